//! Estimates of running time, which decide whether a worker is worth waking.

use std::time::Duration;

use shred::RunningTime;

/// Work below this many nanoseconds is over before a sleeping worker could take it on.
pub(crate) const WORTH_A_WORKER: u64 = 40_000;

/// What an unmeasured system is taken to cost.
const DEAR: u64 = 1_000_000_000;

/// A system that is seen to be skipped so often in a row is expected to be skipped again.
const SKIPS_OF_AN_IDLER: u8 = 8;

/// A system's two latest running times, in nanoseconds.
pub(crate) struct Cost {
    samples: [u64; 2],
    sample_count: u8,
    skips_in_a_row: u8,
    declared_long: bool,
}

impl Default for Cost {
    fn default() -> Self {
        Self { samples: [DEAR; 2], sample_count: 0, skips_in_a_row: 0, declared_long: false }
    }
}

impl Cost {
    pub(super) fn expect(&mut self, time: RunningTime) {
        self.declared_long = matches!(time, RunningTime::Long | RunningTime::VeryLong);
    }

    pub(super) fn sample(&mut self, running: Duration) {
        self.samples = [running.as_nanos().min(DEAR.into()) as u64, self.samples[0]];
        (self.sample_count, self.skips_in_a_row) = (self.sample_count.saturating_add(1), 0);
    }

    pub(super) fn skip(&mut self) {
        self.skips_in_a_row = self.skips_in_a_row.saturating_add(1);
    }

    /// The lesser sample, since one alone may have been stretched by another process.
    #[inline]
    pub(crate) fn nanos(&self) -> u64 {
        let has_never_run = self.sample_count == 0 && self.skips_in_a_row > 0;
        if has_never_run || self.skips_in_a_row >= SKIPS_OF_AN_IDLER {
            0
        } else if self.declared_long {
            DEAR
        } else {
            self.samples[0].min(self.samples[1])
        }
    }

    /// Whether the estimate rests on more than a guess, or one run with cold caches.
    pub(crate) fn is_known(&self) -> bool {
        self.declared_long || self.sample_count >= 2
    }

    /// Whether the latest sample is dear and still needs a second one to bear it out.
    pub(crate) fn is_in_doubt(&self) -> bool {
        let has_risen = self.samples[0] >= WORTH_A_WORKER && self.samples[1] < WORTH_A_WORKER;
        has_risen && self.skips_in_a_row == 0
    }
}
