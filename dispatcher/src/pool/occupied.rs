//! Whether this thread is in the middle of a system's work.
//!
//! A worker that waits in rayon runs other jobs on top of its stack. If one of those began a system,
//! the work beneath could not go on until that system had ended.

use std::cell::{Cell, RefCell};

use crate::sync::{is_adopted, on_worker, thread_local};

type Errand = Box<dyn FnOnce()>;

thread_local! {
    static IS_OCCUPIED: Cell<bool> = const { Cell::new(false) };
    /// Spares the usual path the look at `ERRANDS`, which has a destructor.
    static HAS_ERRANDS: Cell<bool> = const { Cell::new(false) };
    static ERRANDS: RefCell<Vec<(usize, Errand)>> = const { RefCell::new(Vec::new()) };
}

/// Runs `work`. If it waits in rayon, this thread leaves the systems that are ready to other threads.
#[inline]
pub fn without_systems<R>(work: impl FnOnce() -> R) -> R {
    let _occupation = Occupation { is_outermost: !IS_OCCUPIED.with(|flag| flag.replace(true)) };
    work()
}

pub(crate) fn is_occupied() -> bool {
    IS_OCCUPIED.with(Cell::get)
}

/// Whether this thread may be doing a pool's job, which a ticket's holder may be waiting for.
pub(crate) fn must_not_wait() -> bool {
    on_worker() && (is_occupied() || !is_adopted())
}

/// Puts `errand` off until this thread is no longer occupied. It replaces any with the same `key`.
pub(super) fn when_free(key: usize, errand: Errand) {
    HAS_ERRANDS.with(|flag| flag.set(true));
    ERRANDS.with(|errands| {
        let mut errands = errands.borrow_mut();
        errands.retain(|(other, _)| *other != key);
        errands.push((key, errand));
    });
}

struct Occupation {
    is_outermost: bool,
}

impl Drop for Occupation {
    #[inline]
    fn drop(&mut self) {
        if self.is_outermost {
            IS_OCCUPIED.with(|flag| flag.set(false));
            if HAS_ERRANDS.with(Cell::take) {
                run_errands();
            }
        }
    }
}

#[cold]
fn run_errands() {
    ERRANDS.with(RefCell::take).into_iter().for_each(|(_, errand)| errand());
}
