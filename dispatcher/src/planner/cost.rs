//! Estimates of running time, which decide whether a worker is worth waking.

use std::time::Duration;

use shred::RunningTime;

/// Work below this many nanoseconds is over before a sleeping worker could take it on.
pub(super) const WORTH_A_WORKER: u64 = 40_000;

/// What an unmeasured system is taken to cost.
const DEAR: u64 = 1_000_000_000;

/// A system's two latest running times, in nanoseconds.
pub(super) struct Cost {
    samples: [u64; 2],
    declared_long: bool,
}

impl Default for Cost {
    fn default() -> Self {
        Self { samples: [DEAR; 2], declared_long: false }
    }
}

impl Cost {
    pub(super) fn expect(&mut self, time: RunningTime) {
        self.declared_long = matches!(time, RunningTime::Long | RunningTime::VeryLong);
    }

    pub(super) fn sample(&mut self, running: Duration) {
        self.samples = [running.as_nanos().min(DEAR.into()) as u64, self.samples[0]];
    }

    /// The lesser sample, since one alone may have been stretched by another process.
    #[inline]
    pub(super) fn nanos(&self) -> u64 {
        if self.declared_long { DEAR } else { self.samples[0].min(self.samples[1]) }
    }

    /// Whether the latest sample is dear and still needs a second one to bear it out.
    pub(super) fn is_in_doubt(&self) -> bool {
        self.samples[0] >= WORTH_A_WORKER && self.samples[1] < WORTH_A_WORKER
    }
}
