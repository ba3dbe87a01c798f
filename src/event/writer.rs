//! Sending events, into a buffer of the system's own.

use std::{
    any::{TypeId, type_name},
    sync::Arc,
};

use parking_lot::Mutex;
use shred::World;

use super::{Event, Events};
use crate::{
    system::{
        BuiltIn, Param, Scope,
        custom::{EventPort, Part, PerWorld, Place, Placed, Stash, Turn, Uses},
    },
    world::editor::Editor,
};

/// A system parameter that sends events. It conflicts only with the
/// [`SameFrameReader`](crate::SameFrameReader)s of their type.
///
/// Readers get them in the order of their stages and fixed steps, and then of their senders' places.
///
/// ```
/// # use turnstile_ecs::prelude::*;
/// struct Scored(u32);
///
/// fn shoot(mut events: EventWriter<Scored>) {
///     events.send(Scored(10));
/// }
///
/// fn tally(events: EventReader<Scored>, mut total: Write<u32>) {
///     *total += events.iter().map(|scored| scored.0).sum::<u32>();
/// }
///
/// let mut world = World::new();
/// let mut schedule = Schedule::builder().add(Stage::Update, (shoot, tally)).build()?;
/// for _ in 0..3 {
///     schedule.run(&mut world)?;
/// }
/// assert_eq!(*world.fetch::<u32>(), 20);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct EventWriter<'a, E>(&'a mut Vec<E>);

impl<E> EventWriter<'_, E> {
    /// Sends one event.
    #[inline]
    pub fn send(&mut self, event: E) {
        self.0.push(event);
    }

    /// Runs `visit` for each item in parallel, and sends its events in the order of the items.
    ///
    /// ```
    /// # use turnstile_ecs::prelude::*;
    /// # #[derive(Component)] struct Hp(u32);
    /// struct Died(Entity);
    ///
    /// fn check(entities: Entities, hp: ReadStorage<Hp>, mut deaths: EventWriter<Died>) {
    ///     deaths.par_for_each((&entities, &hp).par_join(), |deaths, (entity, hp)| {
    ///         if hp.0 == 0 {
    ///             deaths.send(Died(entity));
    ///         }
    ///     });
    /// }
    /// # World::new().run(check);
    /// ```
    #[cfg(feature = "parallel")]
    pub fn par_for_each<I: rayon::iter::ParallelIterator>(
        &mut self,
        items: I,
        visit: impl Fn(&mut EventWriter<'_, E>, I::Item) + Sync,
    ) where
        E: Send,
    {
        use rayon::iter::ParallelIterator;

        let leaves = items.fold(Vec::new, |mut sent, item| {
            visit(&mut EventWriter(&mut sent), item);
            sent
        });
        let leaves: Vec<_> = leaves.filter(|sent| !sent.is_empty()).collect();
        leaves.into_iter().for_each(|mut sent| self.0.append(&mut sent));
    }
}

impl<E> Extend<E> for EventWriter<'_, E> {
    fn extend<I: IntoIterator<Item = E>>(&mut self, events: I) {
        self.0.extend(events);
    }
}

/// Where a sender's events lie from the end of its turn to the end of its stage, for the same-frame
/// readers behind it.
pub(super) struct Outbox<E>(Mutex<Arc<Vec<E>>>);

impl<E> Outbox<E> {
    /// The outboxes of the senders that have taken their places so far.
    pub(super) fn all(place: &mut Place) -> &mut Vec<Arc<Self>>
    where
        E: 'static,
    {
        let all = place.outboxes.entry(TypeId::of::<E>());
        all.or_insert_with(|| Box::new(Vec::<Arc<Self>>::new()))
            .downcast_mut()
            .expect("keyed by type")
    }

    /// The reader lets go of them before the stage ends.
    pub(super) fn share(&self) -> Option<Arc<Vec<E>>> {
        Some(&*self.0.lock()).filter(|sent| !sent.is_empty()).cloned()
    }

    fn swap(&self, events: &mut Vec<E>) {
        std::mem::swap(Arc::get_mut(&mut self.0.lock()).expect("the readers have let go"), events);
    }
}

pub struct WriterState<E> {
    sent: Vec<E>,
    outbox: Option<Arc<Outbox<E>>>,
    is_in_outbox: bool,
}

impl<E> Default for WriterState<E> {
    fn default() -> Self {
        Self { sent: Vec::new(), outbox: None, is_in_outbox: false }
    }
}

impl<E> WriterState<E> {
    /// Moves the events to the outbox, if that has a reader, or back.
    #[inline]
    fn show(&mut self, is_shown: bool) {
        if self.is_in_outbox != is_shown
            && let Some(outbox) = self.outbox.as_ref().filter(|it| Arc::strong_count(it) > 1)
        {
            outbox.swap(&mut self.sent);
            self.is_in_outbox = is_shown;
        }
    }
}

impl<E: Event> Param for EventWriter<'_, E> {
    type State = WriterState<E>;
    type Item<'w> = EventWriter<'w, E>;

    fn declare(uses: &mut Uses) {
        uses.sends.push((TypeId::of::<E>(), type_name::<E>()));
    }

    fn is_built_in(_: BuiltIn) -> bool {
        true
    }

    fn fetch<'w>(state: &'w mut WriterState<E>, _: Scope<'w>) -> EventWriter<'w, E> {
        EventWriter(&mut state.sent)
    }

    fn init(_: &mut WriterState<E>, world: &mut World) {
        Editor::new(world).entities().registry.enrol_subject(Events::<E>::subject());
        if world.has_value::<Events<E>>() {
            Events::<E>::register(world);
        }
    }

    #[inline]
    fn parts(state: &mut Self::State, visit: &mut impl FnMut(Part<'_>)) {
        visit(Part::Placed(state));
        visit(Part::PerWorld(state));
        visit(Part::Events(state));
        visit(Part::Turn(state));
    }
}

impl<E: Event> Placed for WriterState<E> {
    fn take_place(&mut self, place: &mut Place) {
        let outbox = self.outbox.insert(Arc::new(Outbox(Mutex::default())));
        Outbox::all(place).push(outbox.clone());
    }
}

impl<E: Event> PerWorld for WriterState<E> {
    fn swap_world(&mut self, stash: &mut Stash) {
        self.show(false);
        stash.swap(&mut self.sent);
    }
}

impl<E: Event> EventPort for WriterState<E> {
    fn begin_frame(&mut self, world: &mut World) {
        world.get_mut().into_iter().for_each(Events::<E>::use_in_this_frame);
    }

    fn begin_fixed_step(&mut self, _: &mut World) {}

    fn before_publish(&mut self, _: &mut World) {}

    fn publish(&mut self, world: &mut World) {
        self.show(false);
        if !self.sent.is_empty() {
            Events::of(world).append(&mut self.sent);
        }
    }

    fn let_go(&mut self) {}

    fn unread(&self, _: &World) -> usize {
        0
    }
}

impl<E> Turn for WriterState<E> {
    fn before(&mut self, _: &World) {}

    fn after(&mut self, _: &World) {
        self.show(true);
    }

    fn skipped(&mut self, _: &World) {}
}
