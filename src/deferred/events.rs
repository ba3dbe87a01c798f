//! Typed events, which are sent in one frame and read in the next.

use std::any::TypeId;

use shred::{Fetch, World};
use turnstile_dispatcher::internal::{Access, Slot};

use crate::{MaybeSend, MaybeSync, Param, system::Moment, world::Editor};

/// Any type that can be kept in a world.
pub trait Event: MaybeSend + MaybeSync + 'static {}

impl<E: MaybeSend + MaybeSync + 'static> Event for E {}

/// A schedule leaves alone the events that it does not use, as they may be another schedule's.
/// After this many of its frames they are taken to be nobody's.
const UNUSED_FRAMES: u32 = 16;

/// The resource that holds the events of one type. Outside systems, it reads the latest frame's.
pub struct Events<E> {
    /// Events are numbered from 0, in the order they were sent. These are those from `first` on.
    kept: Vec<E>,
    first: u64,
    /// The events of the previous frame.
    readable: std::ops::Range<u64>,
    unused_frames: u32,
}

impl<E: Event> Events<E> {
    pub(crate) fn of(world: &mut World) -> &mut Self {
        if !world.has_value::<Self>() {
            world.insert(Self { kept: Vec::new(), first: 0, readable: 0..0, unused_frames: 0 });
            Editor::new(world)
                .resource(EventTypes::default)
                .0
                .push((TypeId::of::<E>(), Self::begin_frame));
        }
        world.get_mut().expect("it has just been inserted")
    }

    /// The events that readers see in the current frame, in the order they see them.
    pub fn iter(&self) -> std::slice::Iter<'_, E> {
        self.since(self.readable.start).iter()
    }

    pub(crate) fn send(&mut self, event: E) {
        self.kept.push(event);
    }

    fn since(&self, number: u64) -> &[E] {
        let start = number.clamp(self.first, self.readable.end);
        &self.kept[(start - self.first) as usize..(self.readable.end - self.first) as usize]
    }

    fn begin_frame(world: &mut World, usage: Option<&EventUse>, fixed_stage_ran: bool) {
        let Some(events) = world.get_mut::<Self>() else { return };
        events.unused_frames = if usage.is_some() { 0 } else { events.unused_frames + 1 };
        if (1..UNUSED_FRAMES).contains(&events.unused_frames) {
            return;
        }
        events.unused_frames = 0;
        events.readable = events.readable.end..events.first + events.kept.len() as u64;
        if fixed_stage_ran || !usage.is_some_and(|usage| usage.is_read_in_fixed_stage) {
            let expired =
                events.readable.start - std::mem::replace(&mut events.first, events.readable.start);
            events.kept.drain(..expired as usize);
        }
    }
}

/// How one schedule uses one type of event.
pub struct EventUse {
    event: TypeId,
    is_read_in_fixed_stage: bool,
}

impl EventUse {
    fn note<E: Event>(uses: &mut Vec<Self>, is_read_in_fixed_stage: bool) {
        match uses.iter_mut().find(|usage| usage.event == TypeId::of::<E>()) {
            Some(usage) => usage.is_read_in_fixed_stage |= is_read_in_fixed_stage,
            None => uses.push(Self { event: TypeId::of::<E>(), is_read_in_fixed_stage }),
        }
    }
}

type BeginFrame = fn(&mut World, Option<&EventUse>, bool);

#[derive(Default)]
struct EventTypes(Vec<(TypeId, BeginFrame)>);

/// Makes the events that were sent since the last frame began readable, and drops the older ones.
pub(crate) fn begin_frame(world: &mut World, uses: &[EventUse], fixed_stage_ran: bool) {
    let mut position = 0;
    while let Some(&(event, begin)) =
        world.get_mut::<EventTypes>().and_then(|types| types.0.get(position))
    {
        begin(world, uses.iter().find(|usage| usage.event == event), fixed_stage_ran);
        position += 1;
    }
}

/// A system parameter that sends events. It conflicts with no other system.
///
/// Readers see them in the next frame, ordered by their senders' places in the schedule.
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
}

impl<E> Extend<E> for EventWriter<'_, E> {
    fn extend<I: IntoIterator<Item = E>>(&mut self, events: I) {
        self.0.extend(events);
    }
}

impl<E: Event> Param for EventWriter<'_, E> {
    type State = Vec<E>;
    type Item<'w> = EventWriter<'w, E>;

    fn declare(_: &mut Access) {}

    fn fetch<'w>(sent: &'w mut Vec<E>, _: &'w World) -> EventWriter<'w, E> {
        EventWriter(sent)
    }

    #[inline]
    fn notify(sent: &mut Vec<E>, moment: &mut Moment<'_>) {
        match moment {
            Moment::Survey(survey) => {
                survey.sends_events = true;
                EventUse::note::<E>(&mut survey.events, false);
            }
            Moment::EndFrame(world) if !sent.is_empty() => Events::of(world).kept.append(sent),
            _ => {}
        }
    }
}

/// A system parameter that reads the events of the previous frame.
///
/// In the fixed-timestep stage it gets each event exactly once: in the frame's first step, or in the
/// next frame that has a step.
pub struct EventReader<'a, E: Event> {
    events: Fetch<'a, Events<E>>,
    start: u64,
}

impl<E: Event> EventReader<'_, E> {
    /// The events, in an order that is the same in every run.
    pub fn iter(&self) -> std::slice::Iter<'_, E> {
        self.events.since(self.start).iter()
    }
}

impl<'a, E: Event> IntoIterator for &'a EventReader<'_, E> {
    type Item = &'a E;
    type IntoIter = std::slice::Iter<'a, E>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

/// For a reader in the fixed-timestep stage, the number of the first event that it has not had.
#[derive(Default)]
pub struct Unread(Option<u64>);

impl<E: Event> Param for EventReader<'_, E> {
    type State = Unread;
    type Item<'w> = EventReader<'w, E>;

    fn declare(access: &mut Access) {
        access.read(Slot::of::<Events<E>>());
    }

    fn fetch<'w>(unread: &'w mut Unread, world: &'w World) -> EventReader<'w, E> {
        let events = world.fetch::<Events<E>>();
        let unread = unread.0.as_mut().map(|unread| std::mem::replace(unread, events.readable.end));
        EventReader { start: unread.unwrap_or(events.readable.start), events }
    }

    #[inline]
    fn notify(unread: &mut Unread, moment: &mut Moment<'_>) {
        match moment {
            Moment::Survey(survey) => {
                unread.0 = survey.is_fixed_stage.then_some(0);
                EventUse::note::<E>(&mut survey.events, survey.is_fixed_stage);
            }
            Moment::Setup(world) => {
                let end = Events::<E>::of(world).readable.end;
                unread.0 = unread.0.map(|_| end);
            }
            _ => {}
        }
    }
}
