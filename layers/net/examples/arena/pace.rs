//! The wall clock, which the network layer leaves to the game.

use std::{mem, thread, time::Instant};

use turnstile_net::TickTimer;

pub const TICKS_PER_SECOND: u32 = 60;

pub struct Pace {
    timer: TickTimer,
    last: Instant,
    ticks_due: u32,
}

impl Pace {
    pub fn start() -> Self {
        Self { timer: TickTimer::new(TICKS_PER_SECOND), last: Instant::now(), ticks_due: 0 }
    }

    /// Returns when the next tick is due. `speed` is 1 for the server.
    pub fn wait(&mut self, speed: f64) {
        while self.ticks_due == 0 {
            thread::sleep(
                self.timer.until_next().div_f64(speed).saturating_sub(self.last.elapsed()),
            );
            let now = Instant::now();
            self.ticks_due = self.timer.advance(now - mem::replace(&mut self.last, now), speed);
        }
        self.ticks_due -= 1;
    }
}
