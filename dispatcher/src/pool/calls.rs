//! The jobs that call workers to a run. One that starts after its run has ended does nothing.

use std::{sync::Arc, time::Duration};

use rayon::ThreadPool;

use super::{backlog::Backlog, loan::Loan, occupied::when_free};
use crate::sync::{Alarm, spawn, spawn_on_each_worker};

/// Why a thread comes to a run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Call {
    /// The run asked for one more worker.
    First,
    /// The worker that got the first call was occupied.
    PassedOn,
    /// The run has lasted long enough to be worth starting a pool for.
    Alarm,
}

/// What a plan's runs call their workers through.
#[derive(Default)]
pub(crate) struct Calls {
    /// Its argument says which run the call is for.
    loan: Loan<(u64, Call)>,
}

/// Makes the calls of one run.
#[derive(Clone)]
pub(crate) struct Caller {
    calls: Arc<Calls>,
    run: u64,
}

impl Caller {
    /// `run` must differ from that of every earlier caller.
    pub(crate) fn new(calls: &Arc<Calls>, run: u64) -> Self {
        Self { calls: calls.clone(), run }
    }

    /// Runs `lead` here. The threads that come meanwhile run `answer`, and only they are waited for.
    pub(crate) fn during(&self, answer: impl Fn(Call) + Sync, lead: impl FnOnce()) {
        self.calls.loan.lend(&|(run, call)| _ = (run == self.run).then(|| answer(call)), lead);
    }

    /// Whether the pool is taken up with other things, so that a call would be in vain.
    pub(crate) fn has_backlog(pool: Option<&ThreadPool>) -> bool {
        Backlog::of(pool).is_full()
    }

    pub(crate) fn call_worker(&self, pool: Option<&ThreadPool>) {
        let (caller, token) = (self.clone(), Backlog::of(pool).token());
        spawn(pool, move || {
            drop(token);
            caller.deliver(Call::First);
        });
    }

    /// Finds another worker for a call that this one is too occupied to answer.
    ///
    /// A plain new job would come straight back to this worker. So each worker is asked once, and
    /// those that are occupied ask themselves again when they are free. While some worker takes no
    /// jobs at all, only this one does that, and the run calls again whenever a step ends.
    pub(crate) fn pass_on(&self, call: Call) {
        let caller = self.clone();
        if call == Call::First && !Backlog::Broadcasts.is_full() {
            let token = Backlog::Broadcasts.token();
            spawn_on_each_worker(move || {
                let _counted = &token;
                caller.deliver(Call::PassedOn);
            });
        } else {
            let again = move || spawn(None, move || caller.deliver(Call::PassedOn));
            when_free(Arc::as_ptr(&self.calls).addr(), Box::new(again));
        }
    }

    pub(crate) fn set_alarm(&self, delay: Duration) -> Alarm {
        let caller = self.clone();
        Alarm::set(delay, move || caller.deliver(Call::Alarm))
    }

    fn deliver(&self, call: Call) {
        self.calls.loan.call((self.run, call));
    }
}
