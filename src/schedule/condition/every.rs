//! The condition that holds every so long.

use std::time::Duration;

use shred::{Read, World};

use crate::{
    schedule::Time,
    system::{
        Memo, OnlyReads, Param, Recording, Replay, Scope,
        custom::{Part, PerWorld, Rewound, Stash, Turn, Uses},
        local_id,
    },
};

/// A condition that holds if [`Time::elapsed`] has reached another multiple of `period` since it
/// was last asked. So it does not drift, and it holds only once in a frame that spans several.
///
/// # Panics
/// If `period` is zero.
#[track_caller]
pub fn every(period: Duration) -> impl Fn(Read<'_, Time>, Latest<'_>) -> bool + Clone {
    assert!(!period.is_zero(), "the period of `every` is zero. To run always, leave `run_if` out");
    move |time, Latest(latest)| {
        let before = std::mem::replace(&mut latest.0, time.elapsed());
        let has_restarted = before > time.elapsed();
        // A step such as 1/60 s is rounded down to a nanosecond, and 60 of them must make a second.
        let step = time.fixed_step().as_nanos().max(1);
        let periods = |elapsed: Duration| {
            let nanos = elapsed.as_nanos();
            (nanos + (nanos / step).min(step / 2)) / period.as_nanos()
        };
        periods(time.elapsed()) > if has_restarted { 0 } else { periods(before) }
    }
}

/// The time at which the condition was last asked. Unlike a `Local`, it moves on when the condition is skipped.
#[derive(Clone, Default)]
#[cfg_attr(feature = "save", derive(serde::Serialize, serde::Deserialize))]
pub struct LatestLook(Duration);

pub struct Latest<'a>(&'a mut LatestLook);

impl OnlyReads for Latest<'_> {}

impl Param for Latest<'_> {
    type State = LatestLook;
    type Item<'w> = Latest<'w>;

    fn declare(_: &mut Uses) {}

    fn fetch<'w>(state: &'w mut LatestLook, _: Scope<'w>) -> Latest<'w> {
        Latest(state)
    }

    fn parts(state: &mut LatestLook, visit: &mut impl FnMut(Part<'_>)) {
        visit(Part::Turn(state));
        visit(Part::PerWorld(state));
        visit(Part::Rewound(state));
    }
}

impl Turn for LatestLook {
    fn before(&mut self, _: &World) {}

    fn after(&mut self, _: &World) {}

    /// A period that ends under an outer condition that does not hold is not made up for.
    fn skipped(&mut self, world: &World) {
        self.0 = world.try_fetch::<Time>().map_or(self.0, |time| time.elapsed());
    }
}

impl PerWorld for LatestLook {
    fn swap_world(&mut self, stash: &mut Stash) {
        stash.swap(self);
    }
}

impl Rewound for LatestLook {
    fn record(&self, recording: &mut Recording<'_>) {
        recording.memos.push(Memo::Local(local_id::<Self>(), Box::new(self.clone())));
    }

    fn replay(&mut self, replay: &mut Replay<'_>) {
        *self = replay.take(Memo::local::<Self>).cloned().unwrap_or_default();
    }
}
