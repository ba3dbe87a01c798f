//! `sync.rs` on shuttle's primitives, so that shuttle chooses every interleaving.

use std::{cell::Cell, sync::PoisonError, time::Duration};

use rayon::ThreadPool;
use shuttle::{
    sync::{MutexGuard, mpsc},
    thread::Scope,
};
pub(crate) use shuttle::{
    thread::{Thread, current as current_thread},
    thread_local,
};

use crate::tickets::PATIENCE;

// All of a model's threads run on one real thread, so they share these.
std::thread_local! {
    pub(crate) static CLOCK: Cell<Duration> = const { Cell::new(Duration::ZERO) };
    pub(crate) static CREW_SIZE: Cell<usize> = const { Cell::new(2) };
}

thread_local!(static ON_WORKER: Cell<bool> = Cell::new(false));

#[derive(Default)]
pub(crate) struct Mutex<T>(shuttle::sync::Mutex<T>);

impl<T> Mutex<T> {
    pub(crate) fn lock(&self) -> MutexGuard<'_, T> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Time passes only when a system says so. The real clock would keep a seed from repeating.
#[derive(Clone, Copy)]
pub(crate) struct Instant(Duration);

impl Instant {
    pub(crate) fn now() -> Self {
        Self(CLOCK.get())
    }

    pub(crate) fn elapsed(self) -> Duration {
        Self::now().saturating_duration_since(self)
    }

    pub(crate) fn checked_add(self, time: Duration) -> Option<Self> {
        self.0.checked_add(time).map(Self)
    }

    pub(crate) fn saturating_duration_since(self, earlier: Self) -> Duration {
        self.0.saturating_sub(earlier.0)
    }
}

#[derive(Clone)]
pub(crate) struct Pulse(mpsc::SyncSender<()>);

pub(crate) struct Listener(mpsc::Receiver<()>);

pub(crate) fn pulse() -> (Pulse, Listener) {
    let (sender, receiver) = mpsc::sync_channel(1);
    (Pulse(sender), Listener(receiver))
}

impl Pulse {
    pub(crate) fn send(&self) {
        let _ = self.0.try_send(());
    }
}

impl Listener {
    /// A caller's own limit may run out at any moment. The one for the log never does, so a lost
    /// pulse is a deadlock here.
    pub(crate) fn wait(&self, limit: Duration) -> bool {
        assert!(!on_worker(), "a worker sleeps on a ticket");
        if limit < PATIENCE { self.0.try_recv().is_ok() } else { self.0.recv().is_ok() }
    }
}

/// Each call is a new thread, which may start at once or after all the others have ended.
#[derive(Clone, Copy)]
pub(crate) struct Crew<'a, 'frame>(&'a Scope<'a, 'frame>);

impl<'frame> Crew<'_, 'frame> {
    pub(crate) fn call(self, job: impl FnOnce(Crew<'_, 'frame>) + Send + 'frame) {
        self.0.spawn(move || {
            ON_WORKER.with(|on_worker| on_worker.set(true));
            job(self);
        });
    }
}

pub(crate) fn with_crew<'frame>(_: Option<&ThreadPool>, lead: impl FnOnce(Crew<'_, 'frame>)) {
    shuttle::thread::scope(|scope| lead(Crew(scope)));
}

pub(crate) fn on_worker() -> bool {
    ON_WORKER.with(Cell::get)
}

pub(crate) fn crew_size(pool: Option<&ThreadPool>) -> usize {
    pool.map_or(CREW_SIZE.get(), ThreadPool::current_num_threads)
}
