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
        const NANOS_PER_SECOND: u128 = 1_000_000_000;
        let (time, step) = (self.leftover.as_nanos() + elapsed.as_nanos(), self.step.as_nanos());
        let leftover = time % step;
        self.leftover = Duration::new(
            (leftover / NANOS_PER_SECOND) as u64,
            (leftover % NANOS_PER_SECOND) as u32,
        );
        (time / step).min(self.max_steps.into()) as u32
    }
}
