//! The reader that is ordered after its senders, and sees their events at once.

use std::{
    any::{TypeId, type_name},
    ops::Range,
    slice,
    sync::Arc,
};

use shred::Fetch;
use turnstile_dispatcher::internal::{Access, Slot};

use super::{
    Event, Events,
    log::{Cursor, Stretch},
    writer::Outbox,
};
use crate::system::{Callback, OnlyReads, Param, Scope};

/// A system parameter that reads every event that has been sent so far, each once, without waiting
/// for the next frame.
///
/// It conflicts with the senders of its stage, so it needs an order against them. What a later one
/// sends, it reads the next time. When a condition skips its system, it misses what it would have read.
///
/// ```
/// # use turnstile_ecs::{SameFrameReader, prelude::*};
/// struct Damage(u32);
///
/// fn strike(mut damage: EventWriter<Damage>) {
///     damage.send(Damage(3));
/// }
///
/// fn suffer(damage: SameFrameReader<Damage>, mut wounds: Write<u32>) {
///     *wounds += damage.iter().map(|damage| damage.0).sum::<u32>();
/// }
///
/// let mut world = World::new();
/// Schedule::builder().add(Stage::Update, (strike, suffer).in_order()).build()?.run(&mut world)?;
/// assert_eq!(*world.fetch::<u32>(), 3);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct SameFrameReader<'a, E: Event> {
    events: Option<Fetch<'a, Events<E>>>,
    logged: [Range<u64>; 2],
    fresh: &'a [Arc<Vec<E>>],
    lost: usize,
}

impl<E: Event> SameFrameReader<'_, E> {
    /// The events, in an order that is the same in every run.
    pub fn iter(&self) -> impl Iterator<Item = &E> + Clone {
        self.into_iter()
    }

    /// As [`EventReader::lost`](crate::event::EventReader::lost).
    pub fn lost(&self) -> usize {
        self.lost
    }
}

impl<'a, E: Event> IntoIterator for &'a SameFrameReader<'_, E> {
    type Item = &'a E;
    type IntoIter = Iter<'a, E>;

    fn into_iter(self) -> Iter<'a, E> {
        let logged = |numbers| self.events.as_ref().map_or(&[][..], |log| log.between(numbers));
        let [current, second] = self.logged.clone().map(logged);
        Iter { current: current.iter(), second: Some(second), fresh: self.fresh.iter() }
    }
}

pub struct Iter<'a, E> {
    current: slice::Iter<'a, E>,
    second: Option<&'a [E]>,
    fresh: slice::Iter<'a, Arc<Vec<E>>>,
}

impl<'a, E> Iter<'a, E> {
    fn next_slice(&mut self) -> Option<slice::Iter<'a, E>> {
        self.second.take().or_else(|| Some(self.fresh.next()?.as_slice())).map(<[E]>::iter)
    }
}

impl<E> Clone for Iter<'_, E> {
    fn clone(&self) -> Self {
        Self { current: self.current.clone(), second: self.second, fresh: self.fresh.clone() }
    }
}

impl<'a, E> Iterator for Iter<'a, E> {
    type Item = &'a E;

    #[inline]
    fn next(&mut self) -> Option<&'a E> {
        loop {
            match self.current.next() {
                Some(event) => return Some(event),
                None => self.current = self.next_slice()?,
            }
        }
    }

    #[inline]
    fn fold<A, F: FnMut(A, &'a E) -> A>(mut self, mut folded: A, mut step: F) -> A {
        let mut next = Some(self.current.clone());
        while let Some(events) = next {
            (folded, next) = (events.fold(folded, &mut step), self.next_slice());
        }
        folded
    }
}

pub struct SameFrameState<E> {
    /// Those of the earlier senders of the stage, in order.
    outboxes: Vec<Arc<Outbox<E>>>,
    fresh: Vec<Arc<Vec<E>>>,
    progress: Progress,
}

#[derive(Default)]
struct Progress {
    cursor: Cursor,
    /// How many events it has had from the outboxes. They will be the first that the stage logs.
    read_ahead: usize,
    /// The numbers that the events from the outboxes got. Commands may have logged others first.
    read: Stretch,
}

impl Progress {
    fn enter<E: Event>(&mut self, events: &mut Events<E>) {
        if !self.cursor.is_in(events) {
            self.read = Stretch::new(events, 0..0);
            self.cursor.enter(events);
        }
    }

    /// The numbers of `passed` without those that have been read.
    fn unread(&self, passed: Range<u64>) -> [Range<u64>; 2] {
        let within = |number: u64| number.clamp(passed.start, passed.end);
        let read = self.read.get();
        [passed.start..within(read.start), within(read.end)..passed.end]
    }
}

impl<E> Default for SameFrameState<E> {
    fn default() -> Self {
        Self { outboxes: Vec::new(), fresh: Vec::new(), progress: Progress::default() }
    }
}

impl<E: Event> SameFrameState<E> {
    /// Passes everything that has been sent, and returns the logged part.
    fn pass_all(&mut self, events: Option<&Events<E>>) -> [Range<u64>; 2] {
        self.fresh.extend(self.outboxes.iter().filter_map(|outbox| outbox.share()));
        self.progress.read_ahead = self.fresh.iter().map(|sent| sent.len()).sum();
        // If the log was replaced in this frame, all that it holds is for the next time.
        let Some(events) = events.filter(|log| self.progress.cursor.is_in(log)) else {
            return [0..0, 0..0];
        };
        let passed = self.progress.cursor.pass_to(events.end());
        self.progress.unread(passed)
    }
}

impl<E: Event> OnlyReads for SameFrameReader<'_, E> {}

impl<E: Event> Param for SameFrameReader<'_, E> {
    type State = SameFrameState<E>;
    type Item<'w> = SameFrameReader<'w, E>;

    fn declare(access: &mut Access) {
        access.read(Slot::of::<Events<E>>());
    }

    fn fetch<'w>(
        state: &'w mut SameFrameState<E>,
        Scope { world, .. }: Scope<'w>,
    ) -> SameFrameReader<'w, E> {
        let events = world.try_fetch::<Events<E>>();
        let logged = state.pass_all(events.as_deref());
        let lost =
            |log| logged.iter().map(|part| state.progress.cursor.count_lost(log, part)).sum();
        let lost = events.as_deref().map_or(0, lost);
        SameFrameReader { events, logged, fresh: &state.fresh, lost }
    }

    #[inline]
    fn notify(state: &mut SameFrameState<E>, callback: &mut Callback<'_, '_>) {
        match callback {
            Callback::ListUses(uses) => {
                uses.has_events = true;
                uses.reads_at_once.push((TypeId::of::<E>(), type_name::<E>()));
            }
            Callback::TakePlace(place) => state.outboxes = Outbox::all(place).clone(),
            Callback::SwapWorld(stash) => stash.swap(&mut state.progress),
            Callback::Setup(world) => state.progress.enter(Events::<E>::register(world)),
            Callback::BeginFrame(world) => {
                let events = Events::<E>::of(world);
                events.use_in_this_frame();
                state.progress.enter(events);
            }
            Callback::Skipped(world) => {
                state.pass_all(world.try_fetch().as_deref());
                state.fresh.clear();
            }
            Callback::After(_) | Callback::LetGo => state.fresh.clear(),
            Callback::BeforePublish(world) if state.progress.read_ahead > 0 => {
                let (events, progress) = (Events::<E>::of(world), &mut state.progress);
                progress.enter(events);
                let count = std::mem::take(&mut progress.read_ahead) as u64;
                progress.read.set(events.end()..events.end() + count);
                if progress.cursor.next() == events.end() {
                    progress.cursor.pass_to(events.end() + count);
                }
            }
            Callback::Record(recording) => {
                state.progress.cursor.record::<E>(state.progress.read.get(), recording);
            }
            Callback::Replay(replay) => {
                if let Some(read) = state.progress.cursor.replay::<E>(replay) {
                    let log = replay.world.get_mut::<Events<E>>();
                    let read = log.map(|log| Stretch::new(log, read)).unwrap_or_default();
                    (state.progress.read, state.progress.read_ahead) = (read, 0);
                }
            }
            Callback::Report(world, report) => {
                let progress = &state.progress;
                if let Some(log) =
                    world.try_fetch::<Events<E>>().filter(|log| progress.cursor.is_in(log))
                {
                    let unread = progress.unread(progress.cursor.next()..!0);
                    report.unread_events +=
                        unread.map(|part| log.between(part).len()).iter().sum::<usize>();
                }
            }
            _ => {}
        }
    }
}
