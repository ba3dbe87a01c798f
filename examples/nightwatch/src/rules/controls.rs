//! What a player does in one tick.

use glam::Vec2;
use serde::{Deserialize, Serialize};
use turnstile_ecs::prelude::*;
use turnstile_net::input;

use super::inventory::Item;

/// It holds no floats, so every value that a guest can send is a fair one.
#[derive(Event, Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[turnstile(name = "Controls", with(input))]
pub struct Controls {
    pub walk: [i8; 2],
    /// In thousandths of a radian.
    pub aim: i16,
    pub fires: bool,
    pub dashes: bool,
    pub uses: Option<Item>,
    /// Only the host's counts.
    pub pauses: bool,
}

impl Controls {
    /// Walks in one direction, and aims in another.
    pub fn new(walk: Vec2, aim: Vec2) -> Self {
        let walk = (walk.normalize_or_zero() * 100.0).to_array().map(|it| it as i8);
        Self { walk, aim: (aim.to_angle() * 1000.0) as i16, ..Self::default() }
    }

    /// Without what a press of a key does only once. The host goes on with this if a guest's next input is late.
    pub fn held(self) -> Self {
        Self { dashes: false, uses: None, ..self }
    }

    pub fn walk_direction(self) -> Vec2 {
        Vec2::from(self.walk.map(f32::from)).normalize_or_zero()
    }

    pub fn aim_direction(self) -> Vec2 {
        Vec2::from_angle(f32::from(self.aim) / 1000.0)
    }
}
