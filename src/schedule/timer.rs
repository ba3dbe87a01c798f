//! A countdown that its owner moves on.

use std::time::Duration;

/// A countdown, to keep in a component or a resource. It is rewound and saved with its owner.
///
/// ```
/// # use std::time::Duration;
/// # use turnstile_ecs::prelude::*;
/// let mut reload = Timer::repeating(Duration::from_millis(100));
/// assert!(!reload.tick(Duration::from_millis(60)));
/// assert!(reload.tick(Duration::from_millis(60)));
/// assert_eq!(reload.remaining(), Duration::from_millis(80));
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Timer {
    length: Duration,
    elapsed: Duration,
    repeats: bool,
    is_finished: bool,
}

impl Timer {
    /// A timer that goes off once.
    pub const fn once(length: Duration) -> Self {
        Self { length, elapsed: Duration::ZERO, repeats: false, is_finished: false }
    }

    /// A timer that starts again each time it goes off, and loses no time in doing so. With a length
    /// of zero, it goes off once in each tick.
    pub const fn repeating(length: Duration) -> Self {
        Self { repeats: true, ..Self::once(length) }
    }

    /// Lets time pass, and returns whether the timer went off in it.
    ///
    /// ```rust
    /// use std::time::Duration;
    /// use turnstile_ecs::prelude::*;
    ///
    /// #[derive(Component)]
    /// struct Fuse(Timer);
    ///
    /// fn burn(time: Read<Time>, entities: Entities, mut fuses: WriteStorage<Fuse>, mut commands: Commands) {
    ///     for (bomb, fuse) in (&entities, &mut fuses).join() {
    ///         if fuse.0.tick(time.delta()) {
    ///             commands.delete(bomb);
    ///         }
    ///     }
    /// }
    ///
    /// let mut world = World::new();
    /// let bomb = world.spawn(Fuse(Timer::once(Duration::from_secs(3))));
    /// Schedule::builder().add(Stage::Update, burn).build()?.run_for(&mut world, Duration::from_secs(3))?;
    /// assert!(!world.is_alive(bomb));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn tick(&mut self, delta: Duration) -> bool {
        self.tick_count(delta) > 0
    }

    /// Lets time pass, and returns how often the timer went off in it. A repeating timer that is
    /// shorter than `delta` can do so several times.
    pub fn tick_count(&mut self, delta: Duration) -> u32 {
        self.elapsed = self.elapsed.saturating_add(delta);
        // A step such as 1/60 s is rounded down to a nanosecond, and 60 of them must make a second.
        if self.remaining() > (self.length / 1_000_000).min(delta / 2) {
            return 0;
        }
        self.elapsed = self.elapsed.max(self.length);
        if !self.repeats || self.length.is_zero() {
            self.elapsed = self.length;
            return u32::from(!std::mem::replace(&mut self.is_finished, !self.repeats));
        }
        let count;
        (count, self.elapsed) = super::timestep::divide(self.elapsed.as_nanos(), self.length);
        count.try_into().unwrap_or(u32::MAX)
    }

    /// Whether it has gone off for good. A repeating timer never has.
    pub fn is_finished(&self) -> bool {
        self.is_finished
    }

    /// The time until it goes off.
    pub fn remaining(&self) -> Duration {
        self.length.saturating_sub(self.elapsed)
    }

    /// How much of its length has passed, from 0 to 1.
    pub fn fraction(&self) -> f32 {
        if self.length.is_zero() { 1.0 } else { self.elapsed.div_duration_f32(self.length) }
    }

    /// Starts it again from its full length.
    pub fn reset(&mut self) {
        (self.elapsed, self.is_finished) = (Duration::ZERO, false);
    }
}
