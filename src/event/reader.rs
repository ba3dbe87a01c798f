//! The reader that needs no order.

use std::{marker::PhantomData, ops::Range};

use shred::{Fetch, World};
use turnstile_dispatcher::internal::Slot;

use super::{Event, Events, log::Cursor};
use crate::system::{
    BuiltIn, OnlyReads, Param, Recording, Replay, Scope,
    custom::{EventPort, Part, PerWorld, Place, Placed, Rewound, Stash, Uses},
};

/// A system parameter that reads the events that were sent before its schedule's frame began, each
/// once. It conflicts with no sender.
///
/// In the fixed stage the unit is the fixed step: it reads what was sent before that began, in the
/// same frame or not. When a condition skips its system, the events wait for its next run.
///
/// Any number of schedules can share a type of event, at any ratio of their runs. Events are kept for a
/// reader from its schedule's first frame on the world, or from `schedule.setup`, and are dropped when
/// every reader has passed them. With no reader, only the events of the senders' latest frame are kept,
/// for up to 1,024 frames.
///
/// A reader may never run again, so there is a limit to what waits for it: 65,536 events, or those of
/// 1,024 frames if that is more. Beyond it the oldest go, [`lost`](Self::lost) says how many, and a
/// warning is logged.
///
/// An event from an `EventWriter` is logged at the end of its stage, one from `Commands` when those
/// apply, and one from `world.send_event` at once.
///
/// ```rust
/// use turnstile_ecs::prelude::*;
///
/// struct Scored(u32);
///
/// #[derive(Default)]
/// struct Total(u32);
///
/// fn shoot(mut events: EventWriter<Scored>) {
///     events.send(Scored(10));
/// }
///
/// fn tally(events: EventReader<Scored>, mut total: Write<Total>) {
///     for Scored(points) in &events {
///         total.0 += points;
///     }
/// }
///
/// let mut world = World::new();
/// let mut schedule = Schedule::builder().add(Stage::Update, (shoot, tally)).build().unwrap();
///
/// world.send_event(Scored(1));
/// schedule.run(&mut world).unwrap();
/// assert_eq!(world.read_resource::<Total>().0, 1);
///
/// schedule.run(&mut world).unwrap();
/// assert_eq!(world.read_resource::<Total>().0, 11);
/// ```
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

    /// How many earlier events were dropped unread, because the reader had fallen more than 65,536
    /// events and 1,024 frames behind.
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

pub struct ReaderState<E> {
    /// Unset under `world.run`, which has no frames of its own.
    unit: Option<Unit>,
    cursor: Cursor,
    /// The end of the log when the current unit began.
    end: u64,
    event: PhantomData<fn() -> E>,
}

impl<E> Default for ReaderState<E> {
    fn default() -> Self {
        Self { unit: None, cursor: Cursor::default(), end: 0, event: PhantomData }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Unit {
    Frame,
    FixedStep,
}

impl<E: Event> ReaderState<E> {
    fn begin_unit(&mut self, events: &mut Events<E>) {
        self.cursor.enter(events);
        self.end = events.end();
    }

    #[inline]
    fn pass_unit(&mut self, events: &Events<E>) -> Range<u64> {
        // An exclusive system may have restored a shorter log since the unit began.
        self.cursor.pass_to(self.end.min(events.end()))
    }
}

impl<E: Event> OnlyReads for EventReader<'_, E> {}

impl<E: Event> Param for EventReader<'_, E> {
    type State = ReaderState<E>;
    type Item<'w> = EventReader<'w, E>;

    fn declare(uses: &mut Uses) {
        uses.access.read(Slot::of::<Events<E>>());
    }

    fn is_built_in(_: BuiltIn) -> bool {
        true
    }

    fn fetch<'w>(
        state: &'w mut ReaderState<E>,
        Scope { world, .. }: Scope<'w>,
    ) -> EventReader<'w, E> {
        let events = world.try_fetch::<Events<E>>();
        let (numbers, lost) = match &events {
            Some(events) if state.unit.is_none() => (events.fresh(), 0),
            Some(events) if state.cursor.is_in(events) => {
                let numbers = state.pass_unit(events);
                (numbers.clone(), state.cursor.count_lost(events, &numbers))
            }
            // The log was replaced in this frame, so all that it holds is for the next.
            _ => (0..0, 0),
        };
        EventReader { events, numbers, lost }
    }

    fn init(_: &mut ReaderState<E>, world: &mut World) {
        Events::<E>::register(world);
    }

    #[inline]
    fn parts(state: &mut Self::State, visit: &mut impl FnMut(Part<'_>)) {
        visit(Part::Placed(state));
        visit(Part::PerWorld(state));
        visit(Part::Events(state));
        visit(Part::Rewound(state));
    }
}

impl<E> Placed for ReaderState<E> {
    fn take_place(&mut self, place: &mut Place) {
        self.unit = Some(if place.is_fixed_stage { Unit::FixedStep } else { Unit::Frame });
    }
}

impl<E> PerWorld for ReaderState<E> {
    fn swap_world(&mut self, stash: &mut Stash) {
        stash.swap(&mut self.cursor);
    }
}

impl<E: Event> EventPort for ReaderState<E> {
    fn listen(&mut self, world: &mut World) {
        self.cursor.enter(Events::<E>::of(world));
    }

    fn begin_frame(&mut self, world: &mut World) {
        let events = Events::<E>::of(world);
        events.use_in_this_frame();
        self.begin_unit(events);
    }

    fn begin_fixed_step(&mut self, world: &mut World) {
        if self.unit == Some(Unit::FixedStep) {
            self.begin_unit(Events::of(world));
        }
    }

    fn before_publish(&mut self, _: &mut World) {}

    fn publish(&mut self, _: &mut World) {}

    fn let_go(&mut self) {}

    fn unread(&self, world: &World) -> usize {
        let events = world.try_fetch::<Events<E>>().filter(|log| self.cursor.is_in(log));
        events.map_or(0, |log| log.between(self.cursor.next()..!0).len())
    }
}

impl<E: Event> Rewound for ReaderState<E> {
    fn record(&self, recording: &mut Recording<'_>) {
        self.cursor.record::<E>(0..0, recording);
    }

    fn replay(&mut self, replay: &mut Replay<'_>) {
        self.cursor.replay::<E>(replay);
    }
}
