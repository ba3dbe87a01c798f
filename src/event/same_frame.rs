//! The reader that is ordered after its senders, and sees their events at once.

use std::{
    any::{TypeId, type_name},
    ops::Range,
    slice,
    sync::Arc,
};

use shred::{Fetch, World};
use turnstile_dispatcher::internal::Slot;

use super::{
    Event, Events,
    log::{Cursor, Stretch},
    writer::Outbox,
};
use crate::system::{
    BuiltIn, OnlyReads, Param, Recording, Replay, Scope,
    custom::{EventPort, Part, PerWorld, Place, Placed, Rewound, Stash, Turn, Uses},
};

/// A system parameter that reads every event that has been sent so far, each once, without waiting
/// for the next frame.
///
/// It conflicts with the senders of its stage, so it needs an order against them. What a later one
/// sends, it reads the next time. When a condition skips its system, the events wait for its next run.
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
///
/// Here, damage and the death that it causes fall in one frame:
///
/// ```rust
/// use turnstile_ecs::{SameFrameReader, prelude::*};
///
/// #[derive(Component)]
/// struct Health(u32);
///
/// struct Damage(Entity, u32);
///
/// fn strike(entities: Entities, mut damage: EventWriter<Damage>) {
///     damage.extend(entities.join().map(|victim| Damage(victim, 5)));
/// }
///
/// fn suffer(damage: SameFrameReader<Damage>, mut healths: WriteStorage<Health>, mut commands: Commands) {
///     for &Damage(victim, amount) in &damage {
///         let health = healths.get_mut(victim).unwrap();
///         health.0 = health.0.saturating_sub(amount);
///         if health.0 == 0 {
///             commands.delete(victim);
///         }
///     }
/// }
///
/// let mut world = World::new();
/// let [weak, strong] = [world.spawn(Health(5)), world.spawn(Health(9))];
/// Schedule::builder().add(Stage::Update, (strike, suffer).in_order()).build().unwrap().run(&mut world).unwrap();
/// assert!(!world.is_alive(weak) && world.is_alive(strong));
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
    /// Whether it is in a schedule, and no observer.
    is_placed: bool,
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
        Self {
            outboxes: Vec::new(),
            fresh: Vec::new(),
            progress: Progress::default(),
            is_placed: false,
        }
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

    fn declare(uses: &mut Uses) {
        uses.access.read(Slot::of::<Events<E>>());
        uses.reads_at_once.push((TypeId::of::<E>(), type_name::<E>()));
    }

    fn is_built_in(_: BuiltIn) -> bool {
        true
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

    fn init(state: &mut SameFrameState<E>, world: &mut World) {
        let events = Events::<E>::register(world);
        if !state.is_placed {
            state.progress.enter(events);
        }
    }

    #[inline]
    fn parts(state: &mut Self::State, visit: &mut impl FnMut(Part<'_>)) {
        visit(Part::Placed(state));
        visit(Part::PerWorld(state));
        visit(Part::Events(state));
        visit(Part::Turn(state));
        visit(Part::Rewound(state));
    }
}

impl<E: Event> Placed for SameFrameState<E> {
    fn take_place(&mut self, place: &mut Place) {
        self.outboxes = Outbox::all(place).clone();
        self.is_placed = true;
    }
}

impl<E> PerWorld for SameFrameState<E> {
    fn swap_world(&mut self, stash: &mut Stash) {
        stash.swap(&mut self.progress);
    }
}

impl<E: Event> EventPort for SameFrameState<E> {
    fn listen(&mut self, world: &mut World) {
        self.progress.enter(Events::<E>::of(world));
    }

    fn begin_frame(&mut self, world: &mut World) {
        let events = Events::<E>::of(world);
        events.use_in_this_frame();
        self.progress.enter(events);
    }

    fn begin_fixed_step(&mut self, _: &mut World) {}

    fn before_publish(&mut self, world: &mut World) {
        if self.progress.read_ahead == 0 {
            return;
        }
        let (events, progress) = (Events::<E>::of(world), &mut self.progress);
        progress.enter(events);
        let count = std::mem::take(&mut progress.read_ahead) as u64;
        progress.read.set(events.end()..events.end() + count);
        if progress.cursor.next() == events.end() {
            progress.cursor.pass_to(events.end() + count);
        }
    }

    fn publish(&mut self, _: &mut World) {}

    fn let_go(&mut self) {
        self.fresh.clear();
    }

    fn unread(&self, world: &World) -> usize {
        let progress = &self.progress;
        let log = world.try_fetch::<Events<E>>().filter(|log| progress.cursor.is_in(log));
        let unread = progress.unread(progress.cursor.next()..!0);
        log.map_or(0, |log| unread.map(|part| log.between(part).len()).iter().sum())
    }
}

impl<E: Event> Turn for SameFrameState<E> {
    fn before(&mut self, _: &World) {}

    fn after(&mut self, _: &World) {
        self.fresh.clear();
    }

    fn skipped(&mut self, _: &World) {}
}

impl<E: Event> Rewound for SameFrameState<E> {
    fn record(&self, recording: &mut Recording<'_>) {
        self.progress.cursor.record::<E>(self.progress.read.get(), recording);
    }

    fn replay(&mut self, replay: &mut Replay<'_>) {
        if let Some(read) = self.progress.cursor.replay::<E>(replay) {
            let log = replay.world.get_mut::<Events<E>>();
            let read = log.map(|log| Stretch::new(log, read)).unwrap_or_default();
            (self.progress.read, self.progress.read_ahead) = (read, 0);
        }
    }
}
