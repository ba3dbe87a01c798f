//! The time that systems see, which comes from the frames that their schedule is told to run.

use std::time::Duration;

use shred::World;

use super::worlds::WorldSchedules;
use crate::system::{Memo, local_id};

/// The resource that tells a system the time. Take it as `Read<Time>`, or as `Write<Time>` to pause,
/// scale or restart it.
///
/// It never reads the wall clock: a frame lasts as long as [`run_for`](super::Schedule::run_for)
/// says, and one fixed step under [`run`](super::Schedule::run). Each schedule has its own clock on
/// each world, which starts when the world gets this resource. Between frames, and to a read-only
/// schedule, it shows the latest frame. The pause and the scale hold for all the world's schedules.
///
/// Snapshots and saves hold it with the schedules that they are given. Checksums leave it out, so
/// they do not depend on how fixed steps fall into frames.
///
/// A save without a clock starts at zero. A network client and its server each have their own clock.
///
/// A world gets this resource when the first system that takes it is set up. If only an exclusive system
/// or your main loop reads it, call `world.insert(Time::default())` first. A system that takes
/// `Write<Time>` needs an order against those that read it, so it is easiest to put it in
/// `Stage::First`.
///
/// A frame that is made of several schedules does not count several times. Build the later ones with
/// `continuing_frames`, so that they follow the pause and the scale together with the first.
///
/// ```rust
/// use std::time::Duration;
/// use turnstile_ecs::prelude::*;
///
/// #[derive(Component)]
/// struct Height(f32);
///
/// fn rise(time: Read<Time>, mut heights: WriteStorage<Height>) {
///     (&mut heights).join().for_each(|height| height.0 += 8.0 * time.delta_secs());
/// }
///
/// let mut schedule = Schedule::builder().add(Stage::Update, rise).build()?;
/// let mut world = World::new();
/// let balloon = world.spawn(Height(0.0));
///
/// schedule.run_for(&mut world, Duration::from_millis(500))?;
/// world.write_resource::<Time>().set_scale(0.5);
/// schedule.run_for(&mut world, Duration::from_millis(500))?;
/// assert_eq!(world.component::<Height>(balloon).unwrap().0, 6.0);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "save", derive(serde::Serialize, serde::Deserialize))]
pub struct Time {
    pub(super) clock: Clock,
    #[cfg_attr(feature = "save", serde(deserialize_with = "factor"))]
    scale: f64,
    is_paused: bool,
}

impl Default for Time {
    fn default() -> Self {
        Self { clock: Clock::default(), scale: 1.0, is_paused: false }
    }
}

impl Time {
    /// The length of this frame, after the pause and the scale. In the fixed stage it is the step.
    pub fn delta(&self) -> Duration {
        if self.clock.is_in_fixed_step { self.clock.fixed_step } else { self.clock.delta }
    }

    /// [`delta`](Self::delta) in seconds.
    pub fn delta_secs(&self) -> f32 {
        self.delta().as_secs_f32()
    }

    /// The sum of every [`delta`](Self::delta) so far, this one included. In the fixed stage it is
    /// the sum of the steps.
    pub fn elapsed(&self) -> Duration {
        if self.clock.is_in_fixed_step { self.clock.fixed_elapsed } else { self.clock.elapsed }
    }

    /// The length of this frame before the pause and the scale, as for a menu that moves meanwhile.
    pub fn unscaled_delta(&self) -> Duration {
        self.clock.unscaled_delta
    }

    /// The length of a fixed step.
    pub fn fixed_step(&self) -> Duration {
        self.clock.fixed_step
    }

    /// The number of this frame. The first is 1, and paused ones count too.
    pub fn frame(&self) -> u64 {
        self.clock.frame
    }

    /// Has [`elapsed`](Self::elapsed) and [`frame`](Self::frame) count from zero again, as for a new game or
    /// level. They are zero for the rest of this frame, in all the world's schedules. The pause and the scale
    /// stay: to reset those too, insert `Time::default()`.
    pub fn restart(&mut self) {
        self.clock.restart();
    }

    /// Whether time stands still.
    pub fn is_paused(&self) -> bool {
        self.is_paused
    }

    /// From the next frame on, a paused world has no fixed steps, and its other stages run with a
    /// [`delta`](Self::delta) of zero.
    pub fn set_paused(&mut self, is_paused: bool) {
        self.is_paused = is_paused;
    }

    /// How fast time passes. It starts as 1.
    pub fn scale(&self) -> f64 {
        self.scale
    }

    /// Multiplies the length of each later frame. Fixed steps keep their length, and come more or
    /// less often.
    ///
    /// # Panics
    /// If `scale` is negative or not finite.
    #[track_caller]
    pub fn set_scale(&mut self, scale: f64) {
        assert!(
            scale.is_finite() && scale >= 0.0,
            "the scale of `Time` cannot be {scale}. Give it a finite number from 0 up, and go back \
             in time with a snapshot"
        );
        self.scale = scale;
    }

    /// What a schedule multiplies the length of its next frame by.
    pub(super) fn pace(&self, continues_frame: bool) -> f64 {
        match self.is_paused {
            _ if continues_frame && self.clock.frame > 0 => self.clock.pace,
            true => 0.0,
            false => self.scale,
        }
    }
}

#[cfg(feature = "save")]
fn factor<'de, D: serde::Deserializer<'de>>(from: D) -> Result<f64, D::Error> {
    match <f64 as serde::Deserialize>::deserialize(from)? {
        factor if factor.is_finite() && factor >= 0.0 => Ok(factor),
        other => Err(serde::de::Error::custom(format!(
            "the scale of `Time` cannot be {other}. Give it a finite number from 0 up"
        ))),
    }
}

/// The time of one schedule on one world.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "save", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Clock {
    frame: u64,
    unscaled_delta: Duration,
    /// The scale of this frame, or 0 if it is paused.
    #[cfg_attr(feature = "save", serde(deserialize_with = "factor"))]
    pace: f64,
    pub(super) delta: Duration,
    elapsed: Duration,
    fixed_step: Duration,
    fixed_elapsed: Duration,
    pub(super) is_in_fixed_step: bool,
}

impl Clock {
    /// Whether it has been restarted in this frame, or has had none.
    pub(super) fn is_at_zero(&self) -> bool {
        self.frame == 0
    }

    pub(super) fn restart(&mut self) {
        (self.frame, self.elapsed, self.fixed_elapsed) = Default::default();
    }

    /// Whether the game has started `shown` afresh, and so made it this.
    pub(super) fn is_restart_of(&self, shown: &Self) -> bool {
        self.is_at_zero() && self != shown
    }

    pub(super) fn begin_frame(&mut self, length: Duration, fixed_step: Duration, pace: f64) {
        let delta = match pace {
            1.0 => length,
            _ => Duration::try_from_secs_f64(length.as_secs_f64() * pace).unwrap_or(Duration::MAX),
        };
        *self = Self {
            frame: self.frame.saturating_add(1),
            unscaled_delta: length,
            pace,
            delta,
            elapsed: self.elapsed.saturating_add(delta),
            fixed_step,
            fixed_elapsed: self.fixed_elapsed,
            is_in_fixed_step: false,
        };
    }

    pub(super) fn begin_fixed_step(&mut self) {
        if !self.is_at_zero() {
            self.fixed_elapsed = self.fixed_elapsed.saturating_add(self.fixed_step);
        }
        self.is_in_fixed_step = true;
    }
}

/// A clock, and how many of the world's restarts it has followed.
#[derive(Clone, Copy, Default)]
pub(super) struct OwnClock {
    pub(super) now: Clock,
    pub(super) restarts: u64,
    /// Whether it has followed one since its latest frame began.
    pub(super) has_restarted: bool,
}

impl OwnClock {
    /// Says whether a clock that had run is restarted.
    #[inline]
    pub(super) fn follow(&mut self, restarts: u64) -> bool {
        let is_due = std::mem::replace(&mut self.restarts, restarts) != restarts;
        let had_run = self.now.frame > 0;
        if is_due {
            self.now.restart();
            self.has_restarted = had_run;
        }
        is_due && had_run
    }
}

/// What snapshots and saves hold of one schedule's time. They treat it as a `Local`.
#[derive(Clone, Default)]
#[cfg_attr(feature = "save", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct TimeRecord {
    own: Clock,
    shown: Time,
}

impl TimeRecord {
    /// A world without `Time` gives nothing.
    pub(super) fn record(own: Clock, world: &mut World) -> Vec<Memo> {
        let record = world.get_mut::<Time>().map(|time| Self { own, shown: time.clone() });
        Vec::from_iter(record.map(|it| Memo::Local(local_id::<Self>(), Box::new(it))))
    }

    /// Puts the world's `Time` back, and returns the schedule's clock.
    pub(super) fn replay(memos: &[Memo], world: &mut World) -> OwnClock {
        let found = memos.iter().find_map(Memo::local::<Self>);
        let Self { own, shown } = found.cloned().unwrap_or_default();
        let schedules = WorldSchedules::of(world);
        let restarts = schedules.restarts;
        schedules.shown_clock = shown.clock;
        if found.is_some() || world.has_value::<Time>() {
            world.insert(shown);
        }
        OwnClock { now: own, restarts, has_restarted: false }
    }
}
