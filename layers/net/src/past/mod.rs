//! Lag compensation: components as a player's screen showed them.

#[cfg(feature = "scene")]
mod boxes;
mod timeline;

use std::{collections::BTreeMap, fmt};

use turnstile_ecs::{
    prelude::*,
    snapshot::FrameInput,
    system::custom::{Scope, Uses},
};

use self::timeline::{Moment, Timeline};
use crate::{
    components::{ClientId, Owner, Predicted},
    reason::Reason,
    wire::{Reader, put_number},
};

/// A time travels in so many parts of a tick.
const PARTS: f64 = 256.0;

/// How far a client's picture was behind the tick of an input.
#[derive(Clone, Copy, Default)]
pub(crate) struct Lag {
    /// The ticks since the newest that it had heard of.
    heard: u64,
    /// The parts of a tick by which interpolated values were older still.
    delay: u64,
}

impl Lag {
    pub fn new(heard: u64, shown: f64) -> Self {
        Self { heard, delay: ((shown - heard as f64) * PARTS).round() as u64 }
    }

    pub fn write(self, out: &mut Vec<u8>) {
        put_number(out, self.heard);
        put_number(out, self.delay);
    }

    pub fn read(reader: &mut Reader<'_>) -> Result<Self, Reason> {
        Ok(Self { heard: reader.number()?, delay: reader.number()? })
    }
}

/// The resource that says when each player is.
#[derive(Default)]
pub(crate) struct Viewpoints {
    now: u64,
    most: u64,
    pub lags: BTreeMap<ClientId, Lag>,
    /// One for each type that a system looks back at.
    recorders: Vec<fn(&World, u64, u64)>,
}

impl Viewpoints {
    pub fn register(world: &mut World, max_rewind_ticks: u32) {
        Self::of(world).most = max_rewind_ticks.into();
    }

    fn of(world: &mut World) -> &mut Self {
        world.entry().or_insert_with(Self::default);
        let copy = FrameInput::new(|world| {
            let Self { now, most, ref lags, .. } = *world.fetch::<Self>();
            let lags = lags.clone();
            move |copy: &mut World| {
                let it = Self::of(copy);
                (it.now, it.most, it.lags) = (now, most, lags.clone());
            }
        });
        world.declare_resource::<Self>(|it| it.outside_simulation().attach(copy));
        world.get_mut().expect("it has just been put there")
    }

    pub fn begin(&mut self, now: u64, local: Option<(ClientId, Lag)>) {
        (self.now, self.lags) = (now, local.into_iter().collect());
    }

    /// The oldest tick that any player sees.
    fn earliest(&self) -> u64 {
        self.lags.keys().map(|&client| self.moment(client).shown as u64).min().unwrap_or(self.now)
    }

    fn moment(&self, client: ClientId) -> Moment {
        let Lag { heard, delay } = self.lags.get(&client).copied().unwrap_or_default();
        let shown = (heard as f64 + delay as f64 / PARTS).min(self.most as f64);
        Moment {
            heard: self.now.saturating_sub(heard.min(self.most)),
            shown: self.now as f64 - shown,
        }
    }
}

/// Keeps what the types that systems look back at are like at a tick.
pub(crate) fn record(world: &World, tick: u64) {
    let viewpoints = world.fetch::<Viewpoints>();
    viewpoints.recorders.iter().for_each(|record| record(world, tick, viewpoints.most));
}

/// A system parameter that reads the component `T` as a player saw it, so that a shot hits what it was
/// aimed at.
///
/// Each input says which moment the client's screen showed. An [`interpolated`](crate::interpolated) type is
/// blended for the last [`interpolate`](crate::Client::interpolate) before that input, and any other is as the
/// client last heard of it. Entities that the client predicts are as the last tick left them. No client is believed
/// beyond [`max_rewind_ticks`](crate::ServerConfig::max_rewind_ticks), so a player with a longer delay has to lead
/// the target.
///
/// ```
/// # use serde::{Deserialize, Serialize};
/// # use turnstile_ecs::prelude::*;
/// # use turnstile_net::*;
/// # #[derive(Component, Clone)] struct Position(f32);
/// # #[derive(Component)] struct Hp(u32);
/// struct Aim(f32);
///
/// fn shoot(inputs: Read<Inputs<Aim>>, past: Past<Position>, mut hp: WriteStorage<Hp>) {
///     for (player, aim) in inputs.iter() {
///         for (target, position) in past.seen_by(player).iter() {
///             if let Some(hp) = hp.get_mut(target).filter(|_| (position.0 - aim.0).abs() < 0.5) {
///                 hp.0 -= 1;
///             }
///         }
///     }
/// }
/// ```
///
/// With the feature `scene`, `Past<Bounds>` also answers spatial queries. The system may write `T` beside it,
/// and may run on a client too.
///
/// A type is kept from when a system with this parameter is set up. That costs a copy of each `T`, and a clone
/// in each tick of those that were written, or of their words of 64 unless the storage is watched.
pub struct Past<'a, T> {
    timeline: ReadExpect<'a, Timeline<T>>,
    viewpoints: ReadExpect<'a, Viewpoints>,
    owners: ReadStorage<'a, Owner>,
    predicted: ReadStorage<'a, Predicted>,
}

type Parts<'a, T> = (
    ReadExpect<'a, Timeline<T>>,
    ReadExpect<'a, Viewpoints>,
    ReadStorage<'a, Owner>,
    ReadStorage<'a, Predicted>,
);

impl<T: Component + Clone + Send + Sync> Param for Past<'_, T> {
    type State = ();
    type Item<'w> = Past<'w, T>;

    fn declare(uses: &mut Uses) {
        <Parts<T> as Param>::declare(uses);
    }

    fn fetch<'w>((): &'w mut (), scope: Scope<'w>) -> Past<'w, T> {
        let (timeline, viewpoints, owners, predicted) = SystemData::fetch(scope.world());
        Past { timeline, viewpoints, owners, predicted }
    }

    fn init((): &mut (), world: &mut World) {
        if !world.has_value::<Timeline<T>>() {
            <(ReadStorage<T>, ReadStorage<Owner>, ReadStorage<Predicted>) as SystemData>::setup(
                world,
            );
            world.insert(Timeline::<T>::default());
            let copy = FrameInput::new(|world| {
                Timeline::<T>::copy(world, world.fetch::<Viewpoints>().earliest())
            });
            world.declare_resource::<Timeline<T>>(|it| it.outside_simulation().attach(copy));
            let viewpoints = Viewpoints::of(world);
            viewpoints.recorders.push(Timeline::<T>::record);
            // What is there now counts as having always been.
            Timeline::<T>::record(world, 0, 0);
        }
    }
}

impl<T: Component + Clone + Send + Sync> Past<'_, T> {
    /// What a player saw when making the input for this tick. One who sends no inputs sees the last tick.
    pub fn seen_by(&self, client: ClientId) -> Seen<'_, T> {
        Seen { past: self, client, moment: self.viewpoints.moment(client) }
    }
}

impl<T> fmt::Debug for Past<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Past").finish_non_exhaustive()
    }
}

/// The `T`s on one player's screen, of the entities that are still alive. [`Past::seen_by`] makes it.
pub struct Seen<'a, T> {
    past: &'a Past<'a, T>,
    client: ClientId,
    moment: Moment,
}

impl<T: Component + Clone + Send + Sync> Seen<'_, T> {
    /// One entity's.
    pub fn get(&self, entity: Entity) -> Option<T> {
        let Past { timeline, owners, predicted, .. } = self.past;
        let entities = owners.fetched_entities();
        let is_ahead = self.client != ClientId::HOST
            && (owners.get(entity) == Some(&Owner(self.client)) || predicted.contains(entity));
        let moment = if is_ahead { Moment::LATEST } else { self.moment };
        timeline.at(entity, moment).filter(|_| entities.is_alive(entity))
    }

    /// Every entity's, in the order of their indices.
    pub fn iter(&self) -> impl Iterator<Item = (Entity, T)> {
        self.past.timeline.entities().filter_map(|entity| Some((entity, self.get(entity)?)))
    }
}

impl<T> fmt::Debug for Seen<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Seen").field("client", &self.client).finish_non_exhaustive()
    }
}
