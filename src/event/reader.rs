//! The reader that needs no order.

use std::ops::Range;

use shred::Fetch;
use turnstile_dispatcher::internal::{Access, Slot};

use super::{Event, Events, log::Cursor};
use crate::system::{Callback, OnlyReads, Param, Scope};

/// A system parameter that reads the events that were sent before its schedule's frame began, each
/// once. It conflicts with no sender.
///
/// In the fixed stage the unit is the fixed step: it reads what was sent before that began, in the
/// same frame or not. When a condition skips its system, it misses what it would have read.
pub struct EventReader<'a, E: Event> {
    events: Option<Fetch<'a, Events<E>>>,
    numbers: Range<u64>,
    lost: usize,
}

impl<E: Event> EventReader<'_, E> {
    /// The events, in an order that is the same in every run.
    pub fn iter(&self) -> std::slice::Iter<'_, E> {
        self.events.as_ref().map_or(&[][..], |events| events.between(self.numbers.clone())).iter()
    }

    /// How many earlier events were dropped unread, because the reader did not run in more than
    /// 1,024 frames that brought some.
    pub fn lost(&self) -> usize {
        self.lost
    }
}

impl<'a, E: Event> IntoIterator for &'a EventReader<'_, E> {
    type Item = &'a E;
    type IntoIter = std::slice::Iter<'a, E>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

#[derive(Default)]
pub struct ReaderState {
    /// Unset under `world.run`, which has no frames of its own.
    unit: Option<Unit>,
    cursor: Cursor,
    /// The end of the log when the current unit began.
    end: u64,
}

#[derive(Clone, Copy, PartialEq)]
enum Unit {
    Frame,
    FixedStep,
}

impl ReaderState {
    fn begin_unit<E: Event>(&mut self, events: &mut Events<E>) {
        self.cursor.enter(events);
        self.end = events.end();
    }

    #[inline]
    fn pass_unit<E: Event>(&mut self, events: &Events<E>) -> Range<u64> {
        // An exclusive system may have restored a shorter log since the unit began.
        self.cursor.pass_to(self.end.min(events.end()))
    }
}

impl<E: Event> OnlyReads for EventReader<'_, E> {}

impl<E: Event> Param for EventReader<'_, E> {
    type State = ReaderState;
    type Item<'w> = EventReader<'w, E>;

    fn declare(access: &mut Access) {
        access.read(Slot::of::<Events<E>>());
    }

    fn fetch<'w>(state: &'w mut ReaderState, Scope { world, .. }: Scope<'w>) -> EventReader<'w, E> {
        let events = world.try_fetch::<Events<E>>();
        let (numbers, lost) = match &events {
            Some(events) if state.unit.is_none() => (events.latest(), 0),
            Some(events) if state.cursor.is_in(events) => {
                let numbers = state.pass_unit(events);
                (numbers.clone(), state.cursor.count_lost(events, &numbers))
            }
            // The log was replaced in this frame, so all that it holds is for the next.
            _ => (0..0, 0),
        };
        EventReader { events, numbers, lost }
    }

    #[inline]
    fn notify(state: &mut ReaderState, callback: &mut Callback<'_, '_>) {
        match callback {
            Callback::ListUses(uses) => uses.has_events = true,
            Callback::TakePlace(place) => {
                state.unit = Some(if place.is_fixed_stage { Unit::FixedStep } else { Unit::Frame });
            }
            Callback::SwapWorld(stash) => stash.swap(&mut state.cursor),
            Callback::Setup(world) => {
                let events = Events::<E>::register(world);
                if state.unit.is_some() {
                    state.cursor.enter(events);
                }
            }
            Callback::BeginFrame(world) => {
                let events = Events::<E>::of(world);
                events.use_in_this_frame();
                state.begin_unit(events);
            }
            Callback::BeginFixedStep(world) if state.unit == Some(Unit::FixedStep) => {
                state.begin_unit(Events::<E>::of(world));
            }
            Callback::Skipped(world) => {
                if let Some(events) = world.try_fetch::<Events<E>>() {
                    state.pass_unit(&events);
                }
            }
            Callback::Record(recording) => state.cursor.record::<E>(0..0, recording),
            Callback::Replay(replay) => _ = state.cursor.replay::<E>(replay),
            Callback::Report(world, report) => {
                let events = world.try_fetch::<Events<E>>().filter(|log| state.cursor.is_in(log));
                let unread = |log: Fetch<'_, Events<E>>| log.between(state.cursor.next()..!0).len();
                report.unread_events += events.map_or(0, unread);
            }
            _ => {}
        }
    }
}
