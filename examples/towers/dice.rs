//! The game's only source of chance.

use serde::{Deserialize, Serialize};
use turnstile_ecs::prelude::*;

/// A linear congruential generator. It is a resource, so the schedule fixes who rolls when.
#[derive(Resource, Clone, Serialize, Deserialize)]
#[turnstile(saved)]
pub struct Dice(u64);

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(seed)
    }

    /// A number from 0 up to, but not including, `limit`.
    pub fn below(&mut self, limit: i32) -> i32 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        // The low bits have short periods.
        (self.0 >> 33) as i32 % limit
    }
}
