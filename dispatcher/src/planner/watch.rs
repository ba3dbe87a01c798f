//! A call after each step of every plan that this thread runs. Such a run goes one step at a time.

use std::{cell::Cell, ops::Range};

use shred::World;

use super::Plan;
use crate::{
    frame_world::FrameWorld,
    steps::{Flow, Work},
};

/// Gets the world, and the title of the system that has just run on it.
pub type Watcher = fn(&World, &str);

thread_local!(static WATCHER: Cell<Option<Watcher>> = const { Cell::new(None) });

/// This thread's, if it has one.
#[inline]
pub fn watcher() -> Option<Watcher> {
    WATCHER.get()
}

/// Gives this thread a watcher, or none, for as long as `work` runs.
pub fn with_watcher<R>(watcher: Option<Watcher>, work: impl FnOnce() -> R) -> R {
    struct PutBack(Option<Watcher>);

    impl Drop for PutBack {
        fn drop(&mut self) {
            WATCHER.set(self.0);
        }
    }

    let _put_back = PutBack(WATCHER.replace(watcher));
    work()
}

impl<W: Work + ?Sized> Plan<W> {
    #[cold]
    pub(super) fn run_watched(
        &mut self,
        mut range: Range<usize>,
        world: FrameWorld<'_>,
        watcher: Watcher,
    ) -> Option<usize> {
        range.find(|&position| {
            let (step, work) = (&self.steps[position], self.works[position].get_mut());
            if step.is_junction() {
                return false;
            }
            // A system may hold guards while it runs a plan of its own.
            let flow =
                with_watcher(None, || Self::blaming(step, world, || step.run(&mut **work, world)));
            if flow == Flow::Continue && step.is_system {
                watcher(world.world, step.title());
            }
            flow == Flow::Halt
        })
    }
}
