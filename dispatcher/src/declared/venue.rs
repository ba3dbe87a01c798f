//! Where the frames of a dispatcher run if it was given no pool.
//!
//! shred gives it a pool of its own, so its systems never wait for rayon's global one. So do we, but
//! handing a frame over costs more than a cheap frame does. Such a frame stays on the calling thread,
//! unless its systems have been seen to use rayon.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering::Relaxed},
};

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::{
    frame_world::FrameWorld,
    planner::{Plan, watcher},
    pool::with_pool_for_joins,
    steps::Work,
    sync::{new_pool, on_worker},
};

#[derive(Default)]
pub(super) struct Venue {
    /// Made when it is first needed. It holds `None` where no thread can be started.
    pool: Option<Option<Arc<ThreadPool>>>,
    uses_rayon: bool,
    cheap_frames: u64,
}

impl Venue {
    /// `None` on a worker, which does its systems' parallel work itself.
    pub(super) fn pool(&mut self) -> Option<Arc<ThreadPool>> {
        let own = || self.pool.get_or_insert_with(|| new_pool(ThreadPoolBuilder::new())).clone();
        (!on_worker()).then(own)?
    }

    #[inline]
    pub(super) fn run<W: Work + Send + ?Sized>(
        &mut self,
        plan: &mut Plan<W>,
        world: FrameWorld<'_>,
    ) {
        let is_settled = plan.pool().is_some() || on_worker() || watcher().is_some();
        if is_settled || plan.all().is_empty() {
            plan.run(plan.all(), world);
        } else if self.uses_rayon || !plan.is_cheap_throughout() {
            plan.run_in(self.pool(), world);
        } else {
            self.cheap_frames += 1;
            if self.cheap_frames.is_power_of_two() && self.cheap_frames.ilog2().is_multiple_of(3) {
                return self.run_on_trial(plan, world);
            }
            match &mut self.pool {
                Some(pool) => with_pool_for_joins(pool, || plan.run(plan.all(), world)),
                None => plan.run(plan.all(), world),
            };
        }
    }

    /// Runs a frame on a lone worker that takes its oldest job first. One job is queued beforehand, so
    /// that has run by the end exactly if a system has split any work.
    #[cold]
    fn run_on_trial<W: Work + Send + ?Sized>(&mut self, plan: &mut Plan<W>, world: FrameWorld<'_>) {
        #[expect(deprecated, reason = "what replaces it does not apply to `join`")]
        let Some(lone) = new_pool(ThreadPoolBuilder::new().num_threads(1).breadth_first()) else {
            plan.run(plan.all(), world);
            return;
        };
        self.uses_rayon = lone.install(|| {
            let has_run = Arc::new(AtomicBool::new(false));
            let flag = has_run.clone();
            rayon::spawn(move || flag.store(true, Relaxed));
            plan.run(plan.all(), world);
            has_run.load(Relaxed) || {
                rayon::yield_local();
                lone.current_thread_has_pending_tasks() == Some(true)
            }
        });
    }
}
