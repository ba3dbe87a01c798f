//! Turns the time that passes into ticks.

use std::time::Duration;

/// After a stall, no more ticks than this are made up for.
const MOST_TICKS: u32 = 8;

/// Says how many ticks are due, so that a game ticks at one rate however fast it draws. It reads no clock.
///
/// ```
/// # use std::time::Duration;
/// let mut timer = turnstile_net::TickTimer::new(50);
/// assert_eq!(timer.advance(Duration::from_millis(45), 1.0), 2); // Call `play` twice,
/// assert_eq!(timer.fraction(), 0.25); // and pass this to `interpolate`.
/// assert_eq!(timer.until_next(), Duration::from_millis(15)); // With no window, sleep for so long.
///
/// assert_eq!(timer.advance(Duration::from_millis(10), 1.5), 1);
/// assert_eq!(timer.advance(Duration::from_secs(60), 1.0), 8);
/// ```
#[derive(Clone, Debug)]
pub struct TickTimer {
    tick: Duration,
    /// It is less than a tick.
    leftover: Duration,
}

impl TickTimer {
    /// A timer for so many ticks in a second.
    ///
    /// # Panics
    /// If that is 0, or above a million.
    #[track_caller]
    pub fn new(ticks_per_second: u32) -> Self {
        assert!(
            (1..=1_000_000).contains(&ticks_per_second),
            "a `TickTimer` needs from 1 to a million ticks in a second, not {ticks_per_second}"
        );
        Self { tick: Duration::from_secs(1) / ticks_per_second, leftover: Duration::ZERO }
    }

    /// Lets time pass, and returns how many ticks have become due. Any beyond 8 are dropped.
    ///
    /// `speed` is 1 for a server, and [`Client::speed`](crate::Client::speed) for a client.
    ///
    /// # Panics
    /// If `speed` is negative or not finite.
    pub fn advance(&mut self, elapsed: Duration, speed: f64) -> u32 {
        let (passed, tick) =
            ((self.leftover + elapsed.mul_f64(speed)).as_nanos(), self.tick.as_nanos());
        self.leftover = Duration::from_nanos((passed % tick) as u64);
        (passed / tick).min(MOST_TICKS.into()) as u32
    }

    /// How much of a tick has passed since the last one, from 0 to 1.
    pub fn fraction(&self) -> f32 {
        self.leftover.div_duration_f32(self.tick)
    }

    /// How long it is until the next tick, at a speed of 1.
    pub fn until_next(&self) -> Duration {
        self.tick - self.leftover
    }
}
