//! The client's two ideas of the server's time: the tick to show, and the tick to predict.

/// After so many reports of inputs that came too early, the prediction waits.
const EARLY_REPORTS: u32 = 16;
/// How much earlier than asked an input may come.
const SLACK: i64 = 2;
const MOST_EXTRA_STEPS: i64 = 8;

/// The newest tick that has been heard of, without the jitter.
#[derive(Default)]
pub(super) struct ServerClock {
    pub newest: u64,
    pub smooth: f64,
    followed: u64,
}

impl ServerClock {
    pub fn tick(&mut self) {
        self.smooth += 1.0;
        if std::mem::replace(&mut self.followed, self.newest) != self.newest {
            let error = self.newest as f64 - self.smooth;
            self.smooth += if error.abs() > 16.0 { error } else { error / 8.0 };
        }
    }
}

/// Steers the predicted tick, so that inputs reach the server a set margin before their ticks.
#[derive(Default)]
pub(super) struct Pace {
    /// The newest input that the server is known to have.
    pub acknowledged: u64,
    /// The reports of inputs up to this tick are from before the last adjustment.
    adjusted: u64,
    /// How many steps the prediction is behind, or if negative, ahead.
    owed: i64,
    /// How many reports in a row were early, and the least by which they were.
    early: (u32, i64),
}

impl Pace {
    /// For a prediction whose first input comes after `tick`.
    pub fn after(tick: u64) -> Self {
        Self { acknowledged: tick, adjusted: tick, ..Self::default() }
    }

    /// The input of `tick` came when the server was at `arrival`.
    pub fn report(&mut self, tick: u64, arrival: u64, margin: u32) {
        if tick <= self.acknowledged {
            return;
        }
        self.acknowledged = tick;
        let excess = tick.cast_signed() - arrival.cast_signed() - i64::from(margin);
        if tick <= self.adjusted || self.owed < 0 {
            return;
        }
        self.early = match self.early {
            _ if excess <= SLACK => (0, 0),
            (0, _) => (1, excess),
            (count, least) => (count + 1, least.min(excess)),
        };
        if excess < -i64::from(margin / 2) {
            self.owed = (-excess).min(MOST_EXTRA_STEPS);
        } else if self.early.0 >= EARLY_REPORTS {
            self.owed = -std::mem::take(&mut self.early).1.min(MOST_EXTRA_STEPS);
        }
    }

    /// How many ticks to predict now, after `predicted`.
    pub fn steps(&mut self, predicted: u64) -> u64 {
        let steps = (1 + self.owed).max(0).cast_unsigned();
        if self.owed != 0 {
            self.adjusted = predicted + steps - 1;
            self.owed = (self.owed + 1).min(0);
        }
        steps
    }
}
