//! Takes a `par_join` to its dispatcher's pool, though the frame runs on the calling thread.

use std::{cell::RefCell, sync::Arc};

use rayon::ThreadPool;

use crate::sync::on_worker;

type Pool = Option<Arc<ThreadPool>>;

thread_local!(static POOL: RefCell<Pool> = const { RefCell::new(None) });

/// Lends `pool` to this thread while `work` runs.
#[inline]
pub(crate) fn with_pool_for_joins<R>(pool: &mut Pool, work: impl FnOnce() -> R) -> R {
    struct Lent<'a>(&'a mut Pool);

    impl Drop for Lent<'_> {
        #[inline]
        fn drop(&mut self) {
            swap(self.0);
        }
    }

    swap(pool);
    let _lent = Lent(pool);
    work()
}

#[inline]
fn swap(pool: &mut Pool) {
    // `POOL` is gone while a thread's destructors run.
    _ = POOL.try_with(|current| std::mem::swap(&mut *current.borrow_mut(), pool));
}

/// Calls `work` once: in the pool that this thread has been lent, or else here.
pub fn in_pool_for_joins(work: &mut (dyn FnMut() + Send)) {
    match POOL.try_with(|pool| pool.borrow().clone()).ok().flatten().filter(|_| !on_worker()) {
        Some(pool) => pool.install(work),
        None => work(),
    }
}
