//! Events, out of their log and into it.

use shred::{ResourceId, World};

use super::{
    Chosen, LogMarks, Shape, Storing, Values,
    storing::Taken,
    values::{Item, typed},
};
use crate::{
    entity::handle::Entity,
    event::{Event, Events, LogImage},
    save::portable::Portable,
};

impl Storing {
    pub(crate) fn of_event<E: Event + Portable + Clone>() -> Self {
        Self {
            take: take::<E>,
            put: put::<E>,
            clear: |world, _| {
                if let Some(log) = world.get_mut::<Events<E>>() {
                    log.go_back_to(LogImage::default());
                }
            },
            ..Self::of_values::<E>()
        }
    }
}

fn take<E: Event + Portable + Clone>(world: &World, _: &ResourceId, _: &Chosen) -> Taken {
    let LogImage { kept, first, fresh, frame_ends } =
        world.try_fetch::<Events<E>>()?.image(|event| Item(event.clone()));
    let (latest, frame_ends) = ((fresh, fresh), frame_ends.into());
    let marks = LogMarks { first, latest, frame_ends, unused_frames: 0 };
    Some((Shape::Log { marks, count: kept.len() as u32 }, Box::new(kept)))
}

fn put<E: Event>(
    world: &mut World,
    _: &ResourceId,
    shape: Shape,
    values: Box<dyn Values>,
    _: &[Entity],
) {
    let Shape::Log { marks, .. } = shape else { return };
    let LogMarks { first, latest, mut frame_ends, .. } = marks;
    let kept: Vec<_> = typed::<E>(values).into_iter().map(|item| item.0).collect();
    let end = first + kept.len() as u64;
    let fresh = latest.1.clamp(first, end);
    frame_ends.retain(|frame_end| (first..=end).contains(frame_end));
    frame_ends.sort_unstable();
    let frame_ends = frame_ends.into();
    Events::of(world).go_back_to(LogImage { kept, first, fresh, frame_ends });
}
