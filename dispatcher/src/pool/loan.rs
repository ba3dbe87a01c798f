//! Lends a borrowed closure to jobs that may start at any time, or never.
//!
//! A rayon scope waits for every job that it spawned. A loan waits only for those that are using it.

use crate::{
    sync::{Condvar, Mutex},
    tickets::PATIENCE,
};

pub(super) struct Loan<A: 'static> {
    state: Mutex<State<A>>,
    returned: Condvar,
}

struct State<A: 'static> {
    /// Not really `'static`: it lives until the `lend` that put it here returns.
    lent: Option<&'static (dyn Fn(A) + Sync)>,
    borrowers: usize,
}

impl<A> Default for Loan<A> {
    fn default() -> Self {
        Self { state: Mutex::new(State { lent: None, borrowers: 0 }), returned: Condvar::default() }
    }
}

impl<A> Loan<A> {
    /// Lets other threads call `closure` while `lender` runs, and then waits for their calls to end.
    #[expect(unsafe_code)]
    pub(super) fn lend(&self, closure: &(dyn Fn(A) + Sync), lender: impl FnOnce()) {
        let _recall = Recall(self);
        // SAFETY: only the lifetime changes. The reference leaves `lent` only in `call`, which counts
        // itself as a borrower under the same lock, until it has done with it. `_recall` empties
        // `lent` and waits for all borrowers before this function returns or unwinds, and as a local
        // here it cannot be forgotten.
        let closure = unsafe {
            std::mem::transmute::<&(dyn Fn(A) + Sync), &'static (dyn Fn(A) + Sync)>(closure)
        };
        self.state.lock().lent = Some(closure);
        lender();
    }

    /// Calls the closure that is lent now, if there is one.
    pub(super) fn call(&self, argument: A) {
        let mut state = self.state.lock();
        let Some(closure) = state.lent else { return };
        state.borrowers += 1;
        drop(state);
        let _borrower = Borrower(self);
        closure(argument);
    }
}

struct Recall<'a, A: 'static>(&'a Loan<A>);

impl<A> Drop for Recall<'_, A> {
    fn drop(&mut self) {
        let mut state = self.0.state.lock();
        state.lent = None;
        while state.borrowers > 0 {
            state = self.0.returned.wait(state, PATIENCE).0;
        }
    }
}

struct Borrower<'a, A: 'static>(&'a Loan<A>);

impl<A> Drop for Borrower<'_, A> {
    fn drop(&mut self) {
        self.0.state.lock().borrowers -= 1;
        self.0.returned.notify_all();
    }
}
