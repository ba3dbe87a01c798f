//! Sharing out independent jobs at an exclusive step.

#[cfg(feature = "parallel")]
use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

#[cfg(feature = "parallel")]
use crate::{
    pool::{Caller, is_occupied},
    sync::pool_size,
};

/// The threads of a plan's pool, or else of rayon's current one.
#[derive(Clone, Default)]
pub struct Workers {
    #[cfg(feature = "parallel")]
    pub(crate) pool: Option<Arc<rayon::ThreadPool>>,
}

#[cfg(feature = "parallel")]
impl Workers {
    /// How many there are. It may start rayon's global pool.
    pub fn count(&self) -> usize {
        pool_size(self.pool.as_deref())
    }

    /// Calls `job` once for each number below `count`. This thread does whatever no worker has come
    /// for, so a busy pool delays nothing. A job must not panic.
    pub fn share_out(&self, count: usize, job: impl Fn(usize) + Sync) {
        let (pool, next) = (self.pool.as_deref(), AtomicUsize::new(0));
        let take = || Some(next.fetch_add(1, Relaxed)).filter(|&number| number < count);
        let work = || std::iter::from_fn(take).for_each(&job);
        let caller = Caller::new(&Arc::default(), 0);
        caller.during(
            |_| _ = (!is_occupied()).then(work),
            || {
                let wanted = 1..count.min(pool_size(pool));
                wanted
                    .take_while(|_| !Caller::has_backlog(pool))
                    .for_each(|_| caller.call_worker(pool));
                work();
            },
        );
    }
}

#[cfg(not(feature = "parallel"))]
impl Workers {
    /// Calls `job` once for each number below `count`.
    pub fn share_out(&self, count: usize, job: impl Fn(usize)) {
        (0..count).for_each(job);
    }
}
