//! What the entities are made of. Distances are in pixels, and times in steps of 1/60 s.

use serde::{Deserialize, Serialize};
use turnstile_ecs::prelude::*;

use crate::vector::Vector;

#[derive(Component, Clone, Serialize, Deserialize)]
#[turnstile(saved)]
pub struct Position(pub Vector);

#[derive(Component, Clone, Serialize, Deserialize)]
#[turnstile(saved)]
pub struct Velocity(pub Vector);

#[derive(Bundle)]
pub struct Body(pub Position, pub Velocity);

impl Body {
    pub fn new(position: Vector, velocity: Vector) -> Self {
        Self(Position(position.wrapped()), Velocity(velocity))
    }
}

#[derive(Component, Clone, Serialize, Deserialize)]
#[turnstile(saved)]
pub struct Rock {
    pub splits_left: u8,
}

impl Rock {
    pub const LARGEST: Self = Self { splits_left: 2 };

    pub const fn radius(&self) -> f32 {
        8.0 + 8.0 * self.splits_left as f32
    }
}

#[derive(Component, Clone, Serialize, Deserialize)]
#[turnstile(saved, version = 2)]
pub struct Bullet;

/// The steps until the entity is deleted.
#[derive(Component, Clone, Serialize, Deserialize)]
#[turnstile(saved)]
pub struct Lifetime(pub u8);

#[derive(Component, Clone, Serialize, Deserialize)]
#[turnstile(saved)]
pub struct Ship {
    pub heading: Vector,
}

impl Ship {
    pub const RADIUS: f32 = 8.0;
}

/// What a ship's pilot wants.
#[derive(Clone, Copy, Component, Default, Serialize, Deserialize)]
#[turnstile(saved)]
pub struct Helm {
    /// From -1 for left to 1 for right.
    pub turn: f32,
    pub thrusts: bool,
    pub fires: bool,
}

/// It is disabled while the ship has a [`Shield`].
#[derive(Component, Clone, Serialize, Deserialize)]
#[turnstile(saved)]
pub struct Gun {
    pub reload: u8,
}

/// The collisions that a ship can still take. It is watched, so only damaged ships are looked at.
#[derive(Component, Clone, Serialize, Deserialize)]
#[storage(WatchedStorage)]
#[turnstile(saved)]
pub struct Hull(pub u8);

impl Hull {
    pub const FULL: u8 = 3;
}

/// The steps for which rocks pass through a ship.
#[derive(Component, Clone, Serialize, Deserialize)]
#[turnstile(saved)]
pub struct Shield(pub u8);

/// Marks a rock that is about to break.
#[derive(Component, Clone, Serialize, Deserialize)]
#[turnstile(saved)]
pub struct Struck;

#[derive(Component, Clone, Serialize, Deserialize)]
#[turnstile(saved)]
pub struct Spark;
