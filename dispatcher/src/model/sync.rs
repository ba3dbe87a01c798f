//! `sync.rs` on shuttle's primitives, so that shuttle chooses every interleaving.

use std::{
    cell::Cell,
    ops::{Deref, DerefMut},
    sync::{
        Arc, PoisonError,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

use rayon::ThreadPool;
use shuttle::{
    rand::{Rng, thread_rng},
    sync::{MutexGuard, mpsc},
    thread::{self, JoinHandle},
};
pub(crate) use shuttle::{
    thread::{Thread, current as current_thread},
    thread_local,
};

use crate::{pool::without_systems, tickets::PATIENCE};

/// What becomes of the jobs that the pool is given.
#[derive(Clone, Copy)]
pub(crate) enum Pool {
    Free,
    /// Some go to a worker that is in the middle of a `par_join`.
    Occupied,
    /// The global pool starts none.
    Blocked,
}

// All of a model's threads run on one real thread, so they share these.
std::thread_local! {
    pub(crate) static CLOCK: Cell<Duration> = const { Cell::new(Duration::ZERO) };
    pub(crate) static POOL: Cell<Pool> = const { Cell::new(Pool::Free) };
    pub(crate) static POOL_SIZE: Cell<usize> = const { Cell::new(2) };
    pub(crate) static POOL_HAS_STARTED: Cell<bool> = const { Cell::new(false) };
    /// Whether a wait on a `Condvar` may run out. If not, a lost notification is a deadlock.
    pub(crate) static PATIENCE_RUNS_OUT: Cell<bool> = const { Cell::new(false) };
}

thread_local!(static ON_WORKER: Cell<bool> = Cell::new(false));

#[derive(Default)]
pub(crate) struct Mutex<T>(shuttle::sync::Mutex<T>);

impl<T> Mutex<T> {
    pub(crate) fn new(value: T) -> Self {
        Self(shuttle::sync::Mutex::new(value))
    }

    pub(crate) fn lock(&self) -> Guard<'_, T> {
        Guard(self, self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

/// Knows its mutex, so that a wait that runs out can let go of it and take it again.
pub(crate) struct Guard<'a, T>(&'a Mutex<T>, MutexGuard<'a, T>);

impl<T> Deref for Guard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.1
    }
}

impl<T> DerefMut for Guard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.1
    }
}

#[derive(Default)]
pub(crate) struct Condvar(shuttle::sync::Condvar);

impl Condvar {
    pub(crate) fn wait<'a, T>(
        &self,
        Guard(mutex, guard): Guard<'a, T>,
        _: Duration,
    ) -> (Guard<'a, T>, bool) {
        if PATIENCE_RUNS_OUT.get() {
            drop(guard);
            thread::yield_now();
            return (mutex.lock(), false);
        }
        (Guard(mutex, self.0.wait(guard).unwrap_or_else(PoisonError::into_inner)), true)
    }

    pub(crate) fn notify_all(&self) {
        self.0.notify_all();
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

pub(crate) struct Alarm(Arc<AtomicBool>, Option<JoinHandle<()>>);

impl Alarm {
    /// It may ring at any moment.
    pub(crate) fn set(_: Duration, ring: impl FnOnce() + Send + 'static) -> Self {
        let is_set = Arc::new(AtomicBool::new(true));
        Self(is_set.clone(), Some(thread::spawn(move || _ = is_set.load(Relaxed).then(ring))))
    }
}

impl Drop for Alarm {
    fn drop(&mut self) {
        self.0.store(false, Relaxed);
        let _ = self.1.take().map(JoinHandle::join);
    }
}

/// A pool's real threads would be out of shuttle's sight.
pub(crate) fn new_pool(_: rayon::ThreadPoolBuilder) -> Option<Arc<ThreadPool>> {
    None
}

/// Each job is a new thread, which may start at once or after all the others have ended.
pub(crate) fn spawn(pool: Option<&ThreadPool>, job: impl FnOnce() + Send + 'static) {
    match POOL.get() {
        Pool::Blocked if pool.is_none() && !on_worker() => {}
        // A job that a worker gives itself, once it is free, finds it free.
        Pool::Occupied if !on_worker() || pool.is_some() => start_worker(thread_rng().r#gen(), job),
        _ => start_worker(false, job),
    }
}

pub(crate) fn spawn_on_each_worker(job: impl Fn() + Send + Sync + 'static) {
    let job = Arc::new(job);
    for job in [job.clone(), job] {
        start_worker(thread_rng().r#gen(), move || job());
    }
}

fn start_worker(is_occupied: bool, job: impl FnOnce() + Send + 'static) {
    thread::spawn(move || {
        ON_WORKER.with(|on_worker| on_worker.set(true));
        if is_occupied { without_systems(job) } else { job() }
    });
}

pub(crate) fn on_worker() -> bool {
    ON_WORKER.with(Cell::get)
}

pub(crate) fn is_adopted() -> bool {
    false
}

pub(crate) fn might_start_pool(pool: Option<&ThreadPool>) -> bool {
    pool.is_none() && !POOL_HAS_STARTED.get()
}

pub(crate) fn pool_size(pool: Option<&ThreadPool>) -> usize {
    POOL_HAS_STARTED.set(true);
    pool.map_or(POOL_SIZE.get(), ThreadPool::current_num_threads)
}
