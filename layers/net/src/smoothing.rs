//! Values to draw: between ticks, and with corrections blended out.

use std::{collections::VecDeque, ops::Deref};

use turnstile_ecs::prelude::*;

const MAX_SAMPLES: usize = 32;
/// A picture of what is simulated here lies among its last few ticks.
const MAX_OWN_SAMPLES: usize = 4;

/// A value that can be blended, for [`interpolated`](crate::interpolated).
pub trait Interpolate: Clone + Send + Sync + 'static {
    /// The value that lies `share` of the way from this one to `next`.
    ///
    /// `share` is from 0 to 1. While a correction is blended out it is also 2, which should go as far again
    /// beyond `next`. The usual `self + (next - self) * share` does that.
    fn interpolate(&self, next: &Self, share: f32) -> Self;
}

impl Interpolate for f32 {
    fn interpolate(&self, next: &Self, share: f32) -> Self {
        self + (next - self) * share
    }
}

impl Interpolate for f64 {
    fn interpolate(&self, next: &Self, share: f32) -> Self {
        self + (next - self) * f64::from(share)
    }
}

impl<T: Interpolate, const N: usize> Interpolate for [T; N] {
    fn interpolate(&self, next: &Self, share: f32) -> Self {
        std::array::from_fn(|at| self[at].interpolate(&next[at], share))
    }
}

#[cfg(feature = "scene")]
impl Interpolate for turnstile_scene::Bounds {
    fn interpolate(&self, next: &Self, share: f32) -> Self {
        let between = |from: [f32; 3], to: [f32; 3]| from.interpolate(&to, share);
        let (min, max) = (
            between(self.min().into(), next.min().into()),
            between(self.max().into(), next.max().into()),
        );
        // An endless side has no place between two others.
        match min.iter().chain(&max).all(|it| it.is_finite()) {
            true => Self::new(min, max).on_layers(next.layers()),
            false => *next,
        }
    }
}

/// How a `T` is blended. It is attached to the type, and is a resource once the type has been set up.
pub(crate) struct Blend<T>(pub fn(&T, &T, f32) -> T);

/// What to draw for an entity's `T`, as of the last [`Client::interpolate`](crate::Client::interpolate) or
/// [`Server::interpolate`](crate::Server::interpolate). It dereferences to that. The `T` itself stays the newest
/// that is known.
#[derive(Clone, Debug)]
pub struct Smoothed<T> {
    shown: T,
    /// With their ticks, oldest first. It is never empty.
    samples: VecDeque<(f64, T)>,
    /// Whether this world simulates the entity, so that the samples are of the predicted ticks.
    is_own: bool,
    correction: Option<Box<Correction<T>>>,
}

/// The picture is off by as much as `drawn` is from `real`.
#[derive(Clone, Debug)]
struct Correction<T> {
    drawn: T,
    real: T,
    ticks_left: u32,
}

impl<T: Send + Sync + 'static> Component for Smoothed<T> {
    type Storage = PagedStorage<Self>;
}

impl<T> Deref for Smoothed<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.shown
    }
}

impl<T: Clone> Smoothed<T> {
    fn new(tick: f64, value: T, is_own: bool) -> Self {
        Self {
            samples: VecDeque::from([(tick, value.clone())]),
            shown: value,
            is_own,
            correction: None,
        }
    }

    fn push(&mut self, tick: f64, value: T, most: usize) {
        self.samples.push_back((tick, value));
        self.samples.drain(..self.samples.len().saturating_sub(most));
    }

    /// What to draw for a tick that has just been simulated.
    fn corrected(&mut self, real: &T, blend: fn(&T, &T, f32) -> T) -> T {
        let Some(mut it) = self.correction.take().filter(|it| it.ticks_left > 1) else {
            return real.clone();
        };
        // That is `drawn + (real - it.real)`: the picture moves as the entity does.
        let moved = blend(&it.real, &blend(&it.drawn, real, 0.5), 2.0);
        let drawn = blend(&moved, real, 1.0 / it.ticks_left as f32);
        *it =
            Correction { drawn: drawn.clone(), real: real.clone(), ticks_left: it.ticks_left - 1 };
        self.correction = Some(it);
        drawn
    }
}

/// The work for one type, with the type erased.
#[derive(Clone, Copy)]
pub(crate) struct Smoother {
    pub set_up: fn(&mut World),
    /// Takes the values that these entities got from the server at these ticks. The number is the time being
    /// shown.
    pub sample: fn(&World, &[(Entity, u64)], f64),
    /// Takes the values that these entities have after a tick that this world has simulated.
    pub sample_own: fn(&World, &[Entity], u64),
    /// The same for every entity.
    pub sample_all: fn(&World, u64),
    /// These entities have been corrected. Their pictures follow within so many ticks.
    pub correct: fn(&World, &[Entity], u32),
    /// Shows a time for what the server has sent, and one for what this world simulates.
    pub show: fn(&World, f64, f64),
}

pub(crate) trait Blendable: Component + Clone + Send + Sync {}

impl<T: Component + Clone + Send + Sync> Blendable for T {}

impl Smoother {
    pub fn of<T: Blendable>() -> Self {
        let set_up = |world: &mut World| {
            world.register::<Smoothed<T>>();
            world.declare::<Smoothed<T>>(|it| it.outside_simulation().cloneable());
            world.attached::<Blend<T>>().for_each(|(_, it)| world.insert(Blend(it.0)));
        };
        Self {
            set_up,
            sample: sample::<T>,
            sample_own: sample_own::<T>,
            sample_all: sample_all::<T>,
            correct: correct::<T>,
            show: show::<T>,
        }
    }
}

fn sample<T: Blendable>(world: &World, news: &[(Entity, u64)], shown: f64) {
    let (values, mut all) = (world.read_storage::<T>(), world.write_storage::<Smoothed<T>>());
    // The storage has only the last value of each entity, so that tick must be met first.
    for &(entity, tick) in news.iter().rev() {
        let tick = tick as f64;
        match (values.get(entity), all.get_mut(entity)) {
            (None, _) => _ = all.remove(entity),
            (Some(value), None) => {
                _ = all.insert(entity, Smoothed::new(tick, value.clone(), false))
            }
            (Some(value), Some(smoothed)) => {
                if smoothed.is_own {
                    *smoothed = Smoothed::new(0.0, smoothed.shown.clone(), false);
                }
                let Some((last, _)) = smoothed.samples.back_mut().filter(|it| it.0 < tick) else {
                    continue;
                };
                // After a rest, it sets out from where it is shown.
                *last = last.max(shown.min(tick - 1.0));
                smoothed.push(tick, value.clone(), MAX_SAMPLES);
            }
        }
    }
}

fn sample_own<T: Blendable>(world: &World, entities: &[Entity], tick: u64) {
    let (values, mut all) = (world.read_storage::<T>(), world.write_storage::<Smoothed<T>>());
    let (blend, tick) = (world.fetch::<Blend<T>>().0, tick as f64);
    for &entity in entities {
        match (values.get(entity), all.get_mut(entity)) {
            (None, _) => _ = all.remove(entity),
            (Some(value), None) => _ = all.insert(entity, Smoothed::new(tick, value.clone(), true)),
            (Some(value), Some(smoothed)) => {
                if !smoothed.is_own || smoothed.samples.back().is_some_and(|it| it.0 >= tick) {
                    smoothed.samples = VecDeque::from([(tick - 1.0, smoothed.shown.clone())]);
                    smoothed.is_own = true;
                }
                let drawn = smoothed.corrected(value, blend);
                smoothed.push(tick, drawn, MAX_OWN_SAMPLES);
            }
        }
    }
}

fn sample_all<T: Blendable>(world: &World, tick: u64) {
    let (values, smoothed) = (world.read_storage::<T>(), world.read_storage::<Smoothed<T>>());
    let entities = (&world.entities(), values.mask() | smoothed.mask())
        .join()
        .map(|it| it.0)
        .collect::<Vec<_>>();
    drop((values, smoothed));
    sample_own::<T>(world, &entities, tick);
}

fn correct<T: Blendable>(world: &World, entities: &[Entity], ticks_left: u32) {
    let (values, mut all) = (world.read_storage::<T>(), world.write_storage::<Smoothed<T>>());
    for &entity in entities {
        if let Some((real, smoothed)) = values.get(entity).zip(all.get_mut(entity)) {
            let last = smoothed.samples.back().filter(|_| smoothed.is_own);
            let drawn = last.map_or(&smoothed.shown, |it| &it.1).clone();
            smoothed.correction =
                Some(Box::new(Correction { drawn, real: real.clone(), ticks_left }));
        }
    }
}

fn show<T: Blendable>(world: &World, sent_time: f64, own_time: f64) {
    let blend = world.fetch::<Blend<T>>().0;
    for Smoothed { shown, samples, is_own, .. } in
        (&mut world.write_storage::<Smoothed<T>>()).join()
    {
        let time = if *is_own { own_time } else { sent_time };
        while samples.get(1).is_some_and(|(tick, _)| *tick <= time) {
            samples.pop_front();
        }
        *shown = match (&samples[0], samples.get(1)) {
            ((start, from), Some((end, to))) if time > *start => {
                blend(from, to, ((time - start) / (end - start)) as f32)
            }
            ((_, only), _) => only.clone(),
        };
    }
}
