//! The wall clock, which the network layer leaves to the game.

use std::time::{Duration, Instant};

pub const TICKS_PER_SECOND: u32 = 60;

/// When the next tick is due.
pub struct Pace(Instant);

impl Pace {
    pub fn start() -> Self {
        Self(Instant::now())
    }

    /// `speed` is 1 for the server. After a long stall, it does not try to make up for all of it.
    pub fn wait(&mut self, speed: f64) {
        let (tick, now) =
            (Duration::from_secs(1).div_f64(speed) / TICKS_PER_SECOND, Instant::now());
        self.0 = if now > self.0 + 8 * tick { now } else { self.0 + tick };
        std::thread::sleep(self.0.saturating_duration_since(now));
    }
}
