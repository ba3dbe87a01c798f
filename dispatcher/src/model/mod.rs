//! The real queues, gate and planner, under the shuttle model checker.
//!
//! ```text
//! RUSTFLAGS='--cfg turnstile_model' cargo test -p turnstile-dispatcher --lib model::
//! ```
//!
//! shuttle reports a deadlock, which is also what a lost pulse comes to. The [`ledger`] checks
//! exclusion and order.

mod frames;
mod ledger;
mod plans;
mod visitors;

use std::{
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
    time::Duration,
};

use shuttle::{
    Config, Runner,
    rand::{Rng, thread_rng},
    scheduler::{PctScheduler, RandomScheduler},
};

use crate::sync::{CLOCK, PATIENCE_RUNS_OUT, POOL, POOL_HAS_STARTED, POOL_SIZE, Pool};

const SEED: u64 = 0x7075_6c73;
/// For each of the two schedulers.
const RUNS: usize = 1000;

/// Runs `scenario` under random interleavings, and under ones that starve a thread for long.
fn check(scenario: fn()) {
    let run = move || {
        CLOCK.set(Duration::ZERO);
        POOL.set([Pool::Free, Pool::Free, Pool::Occupied, Pool::Blocked][pick(4)]);
        POOL_SIZE.set(1 + pick(3));
        POOL_HAS_STARTED.set(pick(4) > 0);
        PATIENCE_RUNS_OUT.set(false);
        scenario();
    };
    let mut config = Config::new();
    config.stack_size = 1 << 18;
    Runner::new(RandomScheduler::new_from_seed(SEED, RUNS), config.clone()).run(run);
    Runner::new(PctScheduler::new_from_seed(SEED, 4, RUNS), config).run(run);
}

/// A number below `count`, which shuttle chooses and can replay.
fn pick(count: usize) -> usize {
    thread_rng().gen_range(0..count)
}

/// Lets any other thread run. Unlike `yield_now`, it leaves this thread's priority alone.
fn pause() {
    shuttle::thread::sleep(Duration::ZERO);
}

struct Injected;

/// Unwinds without the panic hook, which shuttle takes for a failure.
fn inject_panic() -> ! {
    resume_unwind(Box::new(Injected))
}

/// Says whether `work` ended in an injected panic. Any other panic goes on.
fn panics(work: impl FnOnce()) -> bool {
    match catch_unwind(AssertUnwindSafe(work)) {
        Ok(()) => false,
        Err(payload) if payload.is::<Injected>() => true,
        Err(payload) => resume_unwind(payload),
    }
}
