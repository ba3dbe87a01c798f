//! The log of one type of event, and a reader's cursor in it.
//!
//! Events are numbered from 0 as they enter the log, which grows only at exclusive steps.
//!
//! ```text
//!  dropped | kept for a cursor | sent since a frame last began
//!          ^ first             ^ fresh: a new cursor starts here     ^ end
//! ```

use std::{
    any::type_name,
    collections::VecDeque,
    marker::PhantomData,
    ops::Range,
    sync::{
        Arc, Mutex, PoisonError, Weak,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use shred::{ResourceId, World};
use turnstile_dispatcher::{MaybeSend, MaybeSync, internal::short_name};
use turnstile_storages::internal::LAG_LIMIT;

use crate::world::{
    editor::Editor,
    registry::{EventType, Role, Subject},
};

mod image;
mod rewind;

#[cfg(feature = "save")]
pub(crate) use self::rewind::LogImage;
pub(super) use self::rewind::Stretch;

/// Any type that can be kept in a world.
pub trait Event: MaybeSend + MaybeSync + 'static {}

impl<E: MaybeSend + MaybeSync + 'static> Event for E {}

/// A reader that does not run keeps this many events, or those of [`LAG_LIMIT`] frames if they are more.
/// It may never run again, so there has to be a limit.
const BACKLOG: u64 = 1 << 16;

/// Places in a log, each of which keeps the events from its number on.
type Holds = Vec<Weak<AtomicU64>>;

/// Sweeps the list before it would grow, since readers may come and go with no frame between.
fn hold(holds: &mut Holds, number: u64) -> Arc<AtomicU64> {
    if holds.len() == holds.capacity() {
        holds.retain(|hold| hold.strong_count() > 0);
    }
    let hold = Arc::new(number.into());
    holds.push(Arc::downgrade(&hold));
    hold
}

/// A resource that outlives a log that the user removes. It has a hold for each cursor on the start
/// of the next log, which that cursor may not meet for many frames.
struct Bookings<E>(Arc<Mutex<Holds>>, PhantomData<fn() -> E>);

/// The resource that holds the events of one type.
pub struct Events<E> {
    /// Unique in the process, and never 0.
    id: u64,
    /// How often numbers have been given to other events.
    rewinds: u64,
    kept: Vec<E>,
    first: u64,
    fresh: u64,
    /// For each cursor, the first event that it still needs.
    cursors: Holds,
    /// The ends of each [`Stretch`].
    stretches: Holds,
    bookings: Arc<Mutex<Holds>>,
    /// The end of the log at each start of a frame that found it longer, or without a reader.
    frame_ends: VecDeque<u64>,
    /// Whether the frame that is beginning sends or reads this type.
    is_used: bool,
    /// What would be `kept`, while the readers are paused.
    withheld: Option<Vec<E>>,
}

impl<E: Event> Events<E> {
    /// The events that have been logged since the start of the latest frame of a schedule that sends
    /// or reads this type.
    pub fn iter(&self) -> std::slice::Iter<'_, E> {
        self.between(self.fresh()).iter()
    }

    /// The world's log, which is created if need be.
    #[inline]
    pub(crate) fn of(world: &mut World) -> &mut Self {
        if !world.has_value::<Self>() {
            Self::register(world);
        }
        world.get_mut().expect("it has just been inserted")
    }

    pub(crate) fn subject() -> Subject {
        let (id, rust_name) = (ResourceId::new::<Self>(), type_name::<E>());
        Subject {
            id,
            role: Role::Event(&Erased::<E>(PhantomData)),
            rust_name,
            facts: Arc::default(),
        }
    }

    /// Also tells the registry of a log that came from another world.
    pub(super) fn register(world: &mut World) -> &mut Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);
        Editor::new(world).entities().registry.enrol_log(Self::subject());
        let no_bookings = || Bookings::<E>(Arc::default(), PhantomData);
        let bookings = world.entry().or_insert_with(no_bookings).0.clone();
        world.entry().or_insert_with(|| Self {
            id: NEXT_ID.fetch_add(1, Relaxed),
            rewinds: 0,
            kept: Vec::new(),
            first: 0,
            fresh: 0,
            cursors: bookings.lock().unwrap_or_else(PoisonError::into_inner).clone(),
            stretches: Holds::new(),
            bookings: Arc::default(),
            frame_ends: VecDeque::new(),
            is_used: false,
            withheld: None,
        });
        let events: &mut Self = world.get_mut().expect("it has just been inserted");
        events.bookings = bookings;
        events
    }

    pub(crate) fn send(&mut self, event: E) {
        if let Some(withheld) = &mut self.withheld {
            return withheld.push(event);
        }
        // No frame announces this sender, so its first event since one began stands for that.
        if self.frame_ends.back() == Some(&self.end()) {
            self.fresh = self.end();
        }
        self.kept.push(event);
    }

    pub(super) fn append(&mut self, events: &mut Vec<E>) {
        self.withheld.as_mut().unwrap_or(&mut self.kept).append(events);
    }

    pub(super) fn use_in_this_frame(&mut self) {
        self.is_used = true;
    }

    pub(super) fn end(&self) -> u64 {
        self.first + self.kept.len() as u64
    }

    pub(super) fn fresh(&self) -> Range<u64> {
        self.fresh..self.end()
    }

    /// Those of the numbered events that are kept.
    pub(crate) fn between(&self, numbers: Range<u64>) -> &[E] {
        let position = |number: u64| (number.clamp(self.first, self.end()) - self.first) as usize;
        self.kept.get(position(numbers.start)..position(numbers.end)).unwrap_or_default()
    }

    /// Counts a frame for this log, as each schedule does when it begins one, and drops the events that
    /// are too old. Code that sends events to a world that may run no schedule calls it once in each
    /// tick, before it sends.
    ///
    /// Events wait for their readers as usual. With no reader, they go when a later tick sends more.
    pub fn age(&mut self) {
        if self.withheld.is_some() {
            return;
        }
        let end = self.end();
        self.cursors.retain(|cursor| cursor.strong_count() > 0);
        let has_grown = end > self.frame_ends.back().copied().unwrap_or(self.first);
        if has_grown || self.cursors.is_empty() && !self.kept.is_empty() {
            self.frame_ends.push_back(end);
        }
        if std::mem::take(&mut self.is_used) {
            self.fresh = end;
        }
        self.drop_unneeded();
    }

    /// While it is paused, the log looks empty, and each reader keeps its place. So frames that are run again
    /// do not take the events that are meant for the next new one. Pause only a log that is not rewound.
    pub fn set_paused(&mut self, is_paused: bool) {
        match self.withheld.take() {
            Some(events) if !is_paused => self.kept = events,
            None if is_paused => self.withheld = Some(std::mem::take(&mut self.kept)),
            same => self.withheld = same,
        }
    }

    /// A number that changes whenever a reader in a schedule gets events, and when one comes or goes.
    pub fn reading_progress(&self) -> u64 {
        let mut sum = 0_u64;
        for cursor in &self.cursors {
            sum = sum.wrapping_add(cursor.upgrade().map_or(0, |next| next.load(Relaxed)));
        }
        sum
    }

    fn drop_unneeded(&mut self) {
        let cursors = self.cursors.iter().filter_map(Weak::upgrade);
        let needed = cursors.map(|cursor| cursor.load(Relaxed)).fold(self.fresh, u64::min);
        let too_old = self.frame_ends.len().saturating_sub(LAG_LIMIT as usize + 1);
        self.frame_ends.drain(..too_old);
        let is_lagging = self.frame_ends.len() > LAG_LIMIT as usize;
        let backlog = if self.cursors.is_empty() { 0 } else { BACKLOG };
        let oldest = self.frame_ends.front().filter(|_| is_lagging);
        let first =
            needed.max(oldest.map_or(0, |&end| end.min(self.end().saturating_sub(backlog))));
        let unneeded = first.saturating_sub(self.first) as usize;
        // Dropping moves all the others, so a long log waits until that is worth it.
        if unneeded > 0 && unneeded * 8 >= self.kept.len() {
            self.first = first;
            self.fresh = self.fresh.max(first);
            self.frame_ends.drain(..self.frame_ends.partition_point(|&end| end <= first));
            self.kept.drain(..unneeded);
        }
    }
}

struct Erased<E>(PhantomData<fn() -> E>);

impl<E: Event> EventType for Erased<E> {
    fn begin_frame(&self, world: &mut World) {
        world.get_mut().into_iter().for_each(Events::<E>::age);
    }

    #[cfg(feature = "save")]
    fn show(&self, world: &World, most: usize, visit: crate::world::registry::EventVisitor<'_>) {
        let Some(log) = world.try_fetch::<Events<E>>() else { return };
        let first = log.first.max(log.end().saturating_sub(most as u64));
        (first..).zip(log.between(first..log.end())).for_each(|(number, it)| visit(number, it));
    }
}

/// Lets each of the world's logs drop what nobody needs any more.
pub(crate) fn begin_frame(world: &mut World) {
    let mut nth = 0;
    while let Some(event) = Editor::new(world).entities().registry.event(nth) {
        event.begin_frame(world);
        nth += 1;
    }
}

/// One reader's place in one world's log, which keeps the events from there on.
#[derive(Default)]
pub(super) struct Cursor {
    log: u64,
    /// The reader's ticket orders the relaxed accesses.
    next: Arc<AtomicU64>,
    booking: Option<Arc<AtomicU64>>,
    has_warned: bool,
}

impl Cursor {
    pub(super) fn is_in<E>(&self, events: &Events<E>) -> bool {
        self.log == events.id
    }

    /// Takes a place in the log, unless the cursor has one.
    #[inline]
    pub(super) fn enter<E>(&mut self, events: &mut Events<E>) {
        if !self.is_in(events) {
            self.enter_anew(events);
        }
    }

    #[cold]
    fn enter_anew<E>(&mut self, events: &mut Events<E>) {
        let has_booked = self.booking.take().is_some_and(|booking| {
            events.cursors.iter().any(|hold| hold.as_ptr() == Arc::as_ptr(&booking))
        });
        let start = if has_booked { 0 } else { events.fresh };
        (self.log, self.next) = (events.id, hold(&mut events.cursors, start));
        let bookings = &mut events.bookings.lock().unwrap_or_else(PoisonError::into_inner);
        self.booking = Some(hold(bookings, 0));
    }

    pub(super) fn next(&self) -> u64 {
        self.next.load(Relaxed)
    }

    /// Moves on to `end`, and returns the numbers that it has passed.
    pub(super) fn pass_to(&mut self, end: u64) -> Range<u64> {
        let passed = self.next()..end.max(self.next());
        self.next.store(passed.end, Relaxed);
        passed
    }

    /// How many of these events have been dropped. It warns of the first loss.
    pub(super) fn count_lost<E>(&mut self, events: &Events<E>, numbers: &Range<u64>) -> usize {
        let lost = events.first.clamp(numbers.start, numbers.end) - numbers.start;
        if lost > 0 && !std::mem::replace(&mut self.has_warned, true) {
            log::warn!(
                "a reader of `{}` has lost its {lost} oldest events, since it had fallen more than \
                 {BACKLOG} events and {LAG_LIMIT} frames behind. Run it more often. If it is to \
                 ignore them, replace its `run_if` with an early return",
                short_name(type_name::<E>())
            );
        }
        lost.try_into().unwrap_or(usize::MAX)
    }
}
