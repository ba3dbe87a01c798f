//! Values between the ticks that a client has heard of.

use std::{collections::VecDeque, ops::Deref};

use turnstile_ecs::{hibitset::BitSetLike, prelude::*};

use crate::components::Owner;

const MAX_SAMPLES: usize = 32;

/// A value that can be blended, for [`interpolated`](crate::interpolated).
pub trait Interpolate: Clone + Send + Sync + 'static {
    /// The value that lies `share` of the way from this one to `next`. `share` is from 0 to 1.
    fn interpolate(&self, next: &Self, share: f32) -> Self;
}

/// What to draw for a replica's `T`, as of the last [`Client::interpolate`](crate::Client::interpolate).
/// It dereferences to that. The `T` itself stays the newest that is known.
#[derive(Clone, Debug)]
pub struct Smoothed<T> {
    shown: T,
    /// With their ticks, oldest first. It is never empty.
    samples: VecDeque<(f64, T)>,
}

impl<T: Interpolate> Component for Smoothed<T> {
    type Storage = PagedStorage<Self>;
}

impl<T> Deref for Smoothed<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.shown
    }
}

/// The work for one type, with the type erased.
#[derive(Clone, Copy)]
pub(crate) struct Smoother {
    pub set_up: fn(&mut World),
    /// Takes the values that these entities got at these ticks. The number is the time being shown.
    pub sample: fn(&World, &[(Entity, u64)], f64),
    /// Shows a time. The flag says whether the client's own entities are predicted.
    pub show: fn(&World, f64, bool),
}

impl Smoother {
    pub fn of<T: Component + Interpolate>() -> Self {
        let set_up = |world: &mut World| {
            world.register::<Smoothed<T>>();
            world.declare::<Smoothed<T>>(|it| it.outside_simulation().cloneable());
        };
        Self { set_up, sample: sample::<T>, show: show::<T> }
    }
}

fn sample<T: Component + Interpolate>(world: &World, news: &[(Entity, u64)], shown: f64) {
    let (values, mut smoothed) = (world.read_storage::<T>(), world.write_storage::<Smoothed<T>>());
    // The storage has only the last value of each entity, so that tick must be met first.
    for &(entity, tick) in news.iter().rev() {
        let tick = tick as f64;
        match (values.get(entity), smoothed.get_mut(entity)) {
            (None, _) => _ = smoothed.remove(entity),
            (Some(value), None) => {
                let samples = VecDeque::from([(tick, value.clone())]);
                _ = smoothed.insert(entity, Smoothed { shown: value.clone(), samples });
            }
            (Some(value), Some(Smoothed { samples, .. })) => {
                let Some((last, _)) = samples.back_mut().filter(|it| it.0 < tick) else { continue };
                // After a rest, it sets out from where it is shown.
                *last = last.max(shown.min(tick - 1.0));
                samples.push_back((tick, value.clone()));
                samples.drain(..samples.len().saturating_sub(MAX_SAMPLES));
            }
        }
    }
}

fn show<T: Component + Interpolate>(world: &World, time: f64, predicts: bool) {
    let (values, mut smoothed) = (world.read_storage::<T>(), world.write_storage::<Smoothed<T>>());
    for Smoothed { shown, samples } in (&mut smoothed).join() {
        while samples.get(1).is_some_and(|(tick, _)| *tick <= time) {
            samples.pop_front();
        }
        *shown = match (&samples[0], samples.get(1)) {
            ((start, from), Some((end, to))) if time > *start => {
                from.interpolate(to, ((time - start) / (end - start)) as f32)
            }
            ((_, only), _) => only.clone(),
        };
    }
    let (entities, owners) = (world.entities(), world.read_storage::<Owner>());
    for entity in owners.mask().iter().filter(|_| predicts).map(|index| entities.entity(index)) {
        let Some(value) = values.get(entity) else {
            smoothed.remove(entity);
            continue;
        };
        let samples = VecDeque::from([(time, value.clone())]);
        _ = smoothed.insert(entity, Smoothed { shown: value.clone(), samples });
    }
}
