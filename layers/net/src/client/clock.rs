//! The client's two ideas of the server's time: the tick to show, and the tick to predict.

use std::collections::VecDeque;

/// How many reports the lead is judged by, and how many of the worst of those are let off.
const REPORTS: usize = 16;
const OUTLIERS: usize = 3;
/// How much earlier than asked an input may come.
const SLACK: f64 = 2.5;
/// A lead that is too long by so many ticks waits for good for a moment at which nobody would see a step left out.
/// Any more would delay the player's moves noticeably, and take its shots beyond what the server looks back at.
const BEARABLE_EXCESS: f64 = 16.0;
/// For how many ticks a longer one waits.
const PATIENCE: u32 = 240;
const EPSILON: f64 = 1e-6;

/// The newest tick that has been heard of, without the jitter.
#[derive(Default)]
pub(super) struct ServerClock {
    pub newest: u64,
    pub smooth: f64,
    followed: u64,
}

impl ServerClock {
    /// `length` is in the server's ticks.
    pub fn tick(&mut self, length: f64) {
        self.smooth += length;
        if std::mem::replace(&mut self.followed, self.newest) != self.newest {
            let error = self.newest as f64 - self.smooth;
            self.smooth += if error.abs() > 16.0 { error } else { error / 8.0 };
        }
    }
}

/// What would hide a tick in which no step is taken.
#[derive(Clone, Copy)]
pub(super) struct Cover {
    /// The last step has changed nothing.
    pub is_at_rest: bool,
    /// It has changed nothing that the player owns.
    pub is_player_at_rest: bool,
    /// The game draws between the ticks.
    pub is_smoothed: bool,
}

/// Steers the predicted tick, so that inputs reach the server a set margin before their ticks.
///
/// It runs a little faster or slower. If the game stretches its own ticks by `speed`, each of them has one step.
/// Otherwise `position` moves by more or less than 1, and now and then a tick has two steps or none.
pub(super) struct Pace {
    /// The newest input that the server is known to have.
    pub acknowledged: u64,
    pub speed: f64,
    pub is_followed: bool,
    /// The tick from which the others count, so that they keep their precision.
    origin: u64,
    /// The predicted time before and after the last call. Its ceiling is the last tick that was simulated.
    previous: f64,
    position: f64,
    /// The time that has passed, in the server's ticks.
    elapsed: f64,
    /// Each recent input's tick, and when it was made.
    made: VecDeque<(u64, f64)>,
    /// For the latest reports, when the input was made, less the server's tick at which it came.
    reports: VecDeque<f64>,
    /// 1 while it gains time, and -1 while it loses some.
    trend: f64,
    waited: u32,
}

impl Default for Pace {
    fn default() -> Self {
        Self::after(0, false)
    }
}

impl Pace {
    /// For a prediction whose first input comes after `tick`.
    pub fn after(tick: u64, is_followed: bool) -> Self {
        let (previous, position, elapsed, made, reports, trend, waited) = Default::default();
        Self {
            acknowledged: tick,
            speed: 1.0,
            is_followed,
            origin: tick,
            previous,
            position,
            elapsed,
            made,
            reports,
            trend,
            waited,
        }
    }

    /// How many of the server's ticks one of the game's takes.
    pub fn tick_length(&self) -> f64 {
        if self.is_followed { 1.0 / self.speed } else { 1.0 }
    }

    /// The time to show of what is predicted.
    pub fn shown(&self, fraction: f32) -> f64 {
        self.origin as f64 + self.previous + (self.position - self.previous) * f64::from(fraction)
    }

    /// The input of `tick` came when the server was at `arrival`.
    pub fn report(&mut self, tick: u64, arrival: u64) {
        if tick <= self.acknowledged {
            return;
        }
        self.acknowledged = tick;
        let known = self.made.drain(..self.made.partition_point(|it| it.0 <= tick));
        if let Some((_, made)) = { known }.next_back() {
            self.reports.push_back(made - (arrival as f64 - self.origin as f64));
            self.reports.drain(..self.reports.len().saturating_sub(REPORTS));
        }
    }

    /// By how many ticks the prediction should be further ahead.
    fn error(&self, margin: f64) -> f64 {
        let mut reports = Vec::from_iter(self.reports.iter().copied());
        reports.sort_unstable_by(f64::total_cmp);
        reports.get(OUTLIERS).map_or(0.0, |it| margin - (it + self.position - self.elapsed))
    }

    /// Lets one of the game's ticks pass. Returns the tick to predict up to, which is at most `limit`.
    pub fn advance(&mut self, margin: u32, limit: u64, cover: Cover) -> u64 {
        let (margin, before) = (f64::from(margin), self.tick());
        let error = self.error(margin);
        if error > margin / 2.0 + 0.5 || error < -SLACK {
            self.trend = error.signum();
        } else if error * self.trend < EPSILON {
            (self.trend, self.waited) = (0.0, 0);
        }
        self.waited = if self.trend < 0.0 { self.waited.saturating_add(1) } else { 0 };
        let is_hidden = self.is_followed || cover.is_smoothed || cover.is_player_at_rest;
        let is_urgent = self.waited > PATIENCE && error < -BEARABLE_EXCESS;
        let change = match self.trend {
            // Inputs that come late are lost, so that is the more urgent way.
            1.0 => (error / 16.0).clamp(0.05, 0.5),
            -1.0 if cover.is_at_rest && !self.is_followed => 0.25,
            -1.0 if is_hidden || is_urgent => (-error / 64.0).clamp(0.03, 0.1),
            _ => 0.0,
        };
        self.elapsed += self.tick_length();
        self.speed = 1.0 + self.trend * change.min(error.abs());
        self.previous = self.position;
        self.position += if self.is_followed { 1.0 } else { self.speed };
        self.position = self.position.min(limit as f64 - self.origin as f64).max(self.previous);
        self.made.extend(
            (before + 1..=self.tick()).map(|tick| (tick, self.elapsed)).collect::<Vec<_>>(),
        );
        self.made.drain(..self.made.len().saturating_sub(256));
        self.tick()
    }

    fn tick(&self) -> u64 {
        self.origin + (self.position - EPSILON).ceil() as u64
    }
}
