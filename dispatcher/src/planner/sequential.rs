//! What the parallel API comes to without the `parallel` feature.

use std::ops::Range;

use super::Plan;
use crate::{frame_world::FrameWorld, steps::Work};

/// Runs `work`.
#[inline]
pub fn without_systems<R>(work: impl FnOnce() -> R) -> R {
    work()
}

impl<W: Work + ?Sized> Plan<W> {
    /// Runs `range`. Returns the checkpoint that halted it, if any.
    pub fn run(&mut self, range: Range<usize>, world: FrameWorld<'_>) -> Option<usize> {
        self.run_here(range, world)
    }

    /// This thread alone.
    pub fn workers(&self) -> crate::workers::Workers {
        crate::workers::Workers::default()
    }

    /// Runs `work`.
    pub fn in_pool<R>(&mut self, work: impl FnOnce(&mut Self) -> R) -> R {
        work(self)
    }
}
