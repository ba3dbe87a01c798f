//! Events, out of their log and into it.

use shred::{ResourceId, World};

use crate::{
    entity::handle::Entity,
    event::{Event, Events, LogImage},
    save::portable::{Portable, StableHasher},
    storage::declaration::AsEvent,
    world::registry::{
        Coverage,
        saved::{
            Chosen, InRole, Item, LogMarks, Saved, Shape, Sum, Taken, Values, finish, no_values,
            typed,
        },
    },
};

impl<E: Event + Portable + Clone> Saved for InRole<E, AsEvent> {
    fn no_values(&self) -> Box<dyn Values> {
        no_values::<E>()
    }

    fn coverage(&self) -> Coverage {
        Coverage::Rewound(Events::<E>::REWINDING)
    }

    fn take(&self, world: &World, _: &ResourceId, _: &Chosen) -> Taken {
        let LogImage { kept, first, fresh, frame_ends } =
            world.try_fetch::<Events<E>>()?.image(|event| Item(event.clone()));
        let (latest, frame_ends) = ((fresh, fresh), frame_ends.into());
        let marks = LogMarks { first, latest, frame_ends, unused_frames: 0 };
        Some((Shape::Log { marks, count: kept.len() as u32 }, Box::new(kept)))
    }

    fn put(
        &self,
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

    fn clear(&self, world: &mut World, _: &ResourceId) {
        if let Some(log) = world.get_mut::<Events<E>>() {
            log.go_back_to(LogImage::default());
        }
    }

    fn hash(&self, world: &World, _: &ResourceId, seed: StableHasher, _: &mut Sum) -> u64 {
        let Some(events) = world.try_fetch::<Events<E>>() else { return 0 };
        events.between(0..u64::MAX).iter().fold(0, |earlier, event| {
            let mut hasher = seed;
            hasher.write_u64(earlier);
            finish(hasher, event)
        })
    }
}
