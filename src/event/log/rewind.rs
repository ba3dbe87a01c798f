//! A copy of a log, and of a cursor's place in it.

use std::{
    collections::VecDeque,
    ops::Range,
    sync::{
        Arc, Weak,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use shred::ResourceId;

use super::{Cursor, Event, Events, hold};
use crate::system::{Memo, Recording, Replay};

/// The fields are those of [`Events`].
#[derive(Clone)]
pub(crate) struct LogImage<E> {
    pub(crate) kept: Vec<E>,
    pub(crate) first: u64,
    pub(crate) fresh: u64,
    pub(crate) frame_ends: VecDeque<u64>,
}

impl<E> Default for LogImage<E> {
    fn default() -> Self {
        Self { kept: Vec::new(), first: 0, fresh: 0, frame_ends: VecDeque::new() }
    }
}

impl<E: Event> Events<E> {
    /// With what `copy` makes of each event.
    #[cfg(feature = "save")]
    pub(crate) fn image<'a, U>(&'a self, copy: impl FnMut(&'a E) -> U) -> LogImage<U> {
        LogImage {
            kept: self.kept.iter().map(copy).collect(),
            first: self.first,
            fresh: self.fresh,
            frame_ends: self.frame_ends.clone(),
        }
    }

    /// A cursor that is not rewound too goes on from the nearest place that the log has.
    pub(crate) fn go_back_to(&mut self, image: LogImage<E>) {
        let LogImage { kept, first, fresh, frame_ends } = image;
        self.rewinds += 1;
        let abandoned = std::mem::replace(&mut self.kept, kept);
        (self.first, self.fresh, self.frame_ends) = (first, fresh, frame_ends);
        for number in self.cursors.iter().chain(&self.stretches).filter_map(Weak::upgrade) {
            number.store(number.load(Relaxed).clamp(first, self.end()), Relaxed);
        }
        drop(abandoned);
    }
}

/// Some numbers of a log. A restore cuts off those that it will give to other events.
#[derive(Default)]
pub(in crate::event) struct Stretch([Arc<AtomicU64>; 2]);

impl Stretch {
    pub(in crate::event) fn new<E>(events: &mut Events<E>, numbers: Range<u64>) -> Self {
        Self([numbers.start, numbers.end].map(|number| hold(&mut events.stretches, number)))
    }

    #[inline]
    pub(in crate::event) fn get(&self) -> Range<u64> {
        self.0[0].load(Relaxed)..self.0[1].load(Relaxed)
    }

    #[inline]
    pub(in crate::event) fn set(&mut self, numbers: Range<u64>) {
        self.0[0].store(numbers.start, Relaxed);
        self.0[1].store(numbers.end, Relaxed);
    }
}

impl Cursor {
    #[inline(never)]
    pub(in crate::event) fn record<E: Event>(
        &self,
        read: Range<u64>,
        recording: &mut Recording<'_>,
    ) {
        let (log, world) = (ResourceId::new::<Events<E>>(), recording.world);
        if recording.keeper.rewinds(world, &log)
            && world.try_fetch::<Events<E>>().is_some_and(|it| self.is_in(&it))
        {
            recording.memos.push(Memo::Events { log, next: self.next(), read });
        }
    }

    /// Returns what the reader had read ahead, unless the type is not rewound.
    #[inline(never)]
    pub(in crate::event) fn replay<E: Event>(
        &mut self,
        replay: &mut Replay<'_>,
    ) -> Option<Range<u64>> {
        let id = ResourceId::new::<Events<E>>();
        if !replay.rewinds(&id) {
            return None;
        }
        let place = replay.take(|memo| match memo {
            Memo::Events { log, next, read } if *log == id => Some((*next, read.clone())),
            _ => None,
        });
        let Some((next, read)) = place else {
            *self = Self::default();
            return Some(0..0);
        };
        self.enter(Events::<E>::of(replay.world));
        self.next.store(next, Relaxed);
        Some(read)
    }
}
