//! A snapshot's copy of a log. A skipped reader makes that long, so copies share their older events.

use std::{any::Any, collections::VecDeque, marker::PhantomData, sync::Arc};

use shred::{ResourceId, World};

use super::{Event, Events, rewind::LogImage};
#[cfg(feature = "save")]
use crate::world::registry::EventVisitor;
use crate::{
    snapshot::image::Scale,
    world::registry::{Images, Kept, Restore, Rewinding, Tracking},
};

/// A chunk ends where the events' numbers reach a multiple of this, or with the log.
const CHUNK: u64 = 256;

struct SharedLog<E> {
    /// Each with the number of its first event. The first may begin before `first`.
    chunks: Vec<(u64, Arc<[E]>)>,
    first: u64,
    fresh: u64,
    frame_ends: VecDeque<u64>,
}

/// The chunks of the latest copy, and the log and the count of its rewinds for which they hold.
struct Latest<E>(Vec<(u64, Arc<[E]>)>, [u64; 2]);

impl<E> Default for Latest<E> {
    fn default() -> Self {
        Self(Vec::new(), [0; 2])
    }
}

impl<E> Latest<E> {
    fn chunks_of(&mut self, log: &Events<E>) -> &mut Vec<(u64, Arc<[E]>)> {
        if std::mem::replace(&mut self.1, [log.id, log.rewinds]) != self.1 {
            self.0.clear();
        }
        &mut self.0
    }
}

fn end_of<E>((start, events): &(u64, Arc<[E]>)) -> u64 {
    start + events.len() as u64
}

struct OfLog<E>(PhantomData<fn() -> E>);

impl<E: Event + Clone> Events<E> {
    pub(crate) const REWINDING: &'static dyn Rewinding = &OfLog::<E>(PhantomData);
}

impl<E: Event + Clone> Rewinding for OfLog<E> {
    fn capture(
        &self,
        world: &mut World,
        _: &ResourceId,
        tracking: &mut Tracking,
    ) -> Option<Box<dyn Kept>> {
        let log = &*world.get_mut::<Events<E>>()?;
        let chunks = tracking.get::<Latest<E>>().chunks_of(log);
        chunks.retain(|it| end_of(it) > log.first && end_of(it).is_multiple_of(CHUNK));
        let mut start = chunks.last().map_or(log.first, end_of);
        while start < log.end() {
            let end = (start + 1).next_multiple_of(CHUNK);
            chunks.push((start, log.between(start..end).into()));
            start = end;
        }
        let (chunks, frame_ends) = (chunks.clone(), log.frame_ends.clone());
        Some(Box::new(SharedLog { chunks, first: log.first, fresh: log.fresh, frame_ends }))
    }

    #[cfg(feature = "save")]
    fn show_events(&self, image: &dyn Any, most: usize, visit: EventVisitor<'_>) {
        let Some(SharedLog::<E> { chunks, first, .. }) = image.downcast_ref() else { return };
        let first = chunks.last().map_or(0, end_of).saturating_sub(most as u64).max(*first);
        let chunks = chunks.iter().filter(|chunk| end_of(chunk) > first);
        let events = chunks.flat_map(|(start, events)| (*start..).zip(events.iter()));
        events.filter(|(number, _)| *number >= first).for_each(|(number, it)| visit(number, it));
    }

    fn weigh(&self, images: Images<'_>, scale: &mut Scale<'_>) {
        let [own, other] = images.0.map(|image| {
            image.and_then(<dyn Any>::downcast_ref::<SharedLog<E>>).map_or(&[][..], |it| &it.chunks)
        });
        scale.bytes += size_of_val(own);
        for (start, events) in own {
            let theirs = other.binary_search_by_key(start, |it| it.0).map(|it| &other[it].1);
            if !theirs.is_ok_and(|theirs| Arc::ptr_eq(theirs, events)) {
                scale.add(events);
            }
        }
    }

    fn restore(&self, world: &mut World, restore: Restore<'_>) {
        let Some(image) = restore.image::<SharedLog<E>>() else {
            return world
                .get_mut::<Events<E>>()
                .into_iter()
                .for_each(|log| log.go_back_to(LogImage::default()));
        };
        let (log, latest) = (Events::<E>::of(world), restore.tracking.get::<Latest<E>>());
        let pairs = latest.chunks_of(log).iter().zip(&image.chunks);
        let shared = pairs.take_while(|(own, theirs)| Arc::ptr_eq(&own.1, &theirs.1)).last();
        let shared_end = shared.map(|(_, it)| end_of(it)).filter(|_| log.first == image.first);
        // A `clone` may panic before the log is whole again.
        log.rewinds += 1;
        let mut kept = std::mem::take(&mut log.kept);
        kept.truncate(shared_end.map_or(0, |end| (end - image.first) as usize));
        for (start, events) in &image.chunks {
            let have = (image.first + kept.len() as u64).saturating_sub(*start);
            kept.extend_from_slice(events.get(have as usize..).unwrap_or_default());
        }
        let (first, fresh, frame_ends) = (image.first, image.fresh, image.frame_ends.clone());
        log.go_back_to(LogImage { kept, first, fresh, frame_ends });
        latest.chunks_of(log).clone_from(&image.chunks);
    }
}
