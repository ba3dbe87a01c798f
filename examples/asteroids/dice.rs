//! The game's only source of chance.

use crate::vector::{FIELD, Vector};

/// A resource, so the schedule fixes the order in which systems roll.
pub struct Dice(fastrand::Rng);

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(fastrand::Rng::with_seed(seed))
    }

    pub fn below(&mut self, limit: u8) -> u8 {
        self.0.u8(..limit)
    }

    pub fn place(&mut self) -> Vector {
        Vector { x: self.0.f32(), y: self.0.f32() } * FIELD
    }

    /// A vector in any direction, at most `limit` long.
    pub fn drift(&mut self, limit: f32) -> Vector {
        // Rejection needs no sine, whose last bit differs between platforms.
        loop {
            let candidate = Vector { x: self.0.f32() * 2.0 - 1.0, y: self.0.f32() * 2.0 - 1.0 };
            if candidate.length() <= 1.0 {
                return candidate * limit;
            }
        }
    }
}
