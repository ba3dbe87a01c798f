//! Turns the time that frames take into a number of fixed steps.

use std::time::Duration;

pub(super) struct Timestep {
    pub(super) step: Duration,
    pub(super) max_steps: u32,
    /// Time that has passed and is less than a step, on the latest world.
    pub(super) leftover: Duration,
}

impl Default for Timestep {
    fn default() -> Self {
        Self { step: Duration::from_secs(1) / 60, max_steps: 8, leftover: Duration::ZERO }
    }
}

impl Timestep {
    /// How many steps are due. Steps over the cap are dropped, so a slow frame cannot snowball.
    pub(super) fn advance(&mut self, elapsed: Duration) -> u32 {
        let steps;
        (steps, self.leftover) = divide(self.leftover.as_nanos() + elapsed.as_nanos(), self.step);
        steps.min(self.max_steps.into()) as u32
    }
}

/// How many whole steps fit into so many nanoseconds, and what is left.
pub(super) fn divide(nanos: u128, step: Duration) -> (u128, Duration) {
    const NANOS_PER_SECOND: u128 = 1_000_000_000;
    let left = nanos % step.as_nanos();
    let left = Duration::new((left / NANOS_PER_SECOND) as u64, (left % NANOS_PER_SECOND) as u32);
    (nanos / step.as_nanos(), left)
}
