//! The game's only source of chance.

use serde::{Deserialize, Serialize};
use turnstile_ecs::prelude::*;

use crate::vector::{FIELD, Vector};

/// A linear congruential generator. It is a resource, so the schedule fixes who rolls when.
#[derive(Resource, Clone, Serialize, Deserialize)]
#[turnstile(saved)]
pub struct Dice(u64);

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(seed)
    }

    /// From 0 up to, but not including, 1.
    fn fraction(&mut self) -> f32 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        // The low bits have short periods.
        (self.0 >> 40) as f32 / (1 << 24) as f32
    }

    pub fn below(&mut self, limit: u8) -> u8 {
        (self.fraction() * f32::from(limit)) as u8
    }

    pub fn place(&mut self) -> Vector {
        Vector { x: self.fraction(), y: self.fraction() } * FIELD
    }

    /// A vector in any direction, at most `limit` long.
    pub fn drift(&mut self, limit: f32) -> Vector {
        // Rejection needs no sine, whose last bit differs between platforms.
        loop {
            let candidate =
                Vector { x: self.fraction() * 2.0 - 1.0, y: self.fraction() * 2.0 - 1.0 };
            if candidate.length() <= 1.0 {
                return candidate * limit;
            }
        }
    }
}
