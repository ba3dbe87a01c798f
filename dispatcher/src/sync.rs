//! Every primitive that the protocol blocks, spawns or tells the time with.
//!
//! The model checker replaces this file with `model/sync.rs`.

mod adopted;

use std::{
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    thread::{self, JoinHandle},
    time::Duration,
};
pub(crate) use std::{
    thread::{Thread, current as current_thread},
    thread_local,
    time::Instant,
};

pub(crate) use parking_lot::Mutex;
use parking_lot::MutexGuard;
use rayon::{ThreadPool, Yield};

pub(crate) use self::adopted::is_adopted;

/// Lets threads sleep until what a mutex guards has changed. They run nothing meanwhile.
#[derive(Default)]
pub(crate) struct Condvar(parking_lot::Condvar);

impl Condvar {
    /// Also returns whether it was woken in time.
    pub(crate) fn wait<'a, T>(
        &self,
        mut guard: MutexGuard<'a, T>,
        limit: Duration,
    ) -> (MutexGuard<'a, T>, bool) {
        let in_time = !self.0.wait_for(&mut guard, limit).timed_out();
        (guard, in_time)
    }

    pub(crate) fn notify_all(&self) {
        self.0.notify_all();
    }
}

/// Tells one waiting thread that there is something new to look at.
#[derive(Clone)]
pub(crate) struct Pulse(crossbeam_channel::Sender<()>);

/// The waiting end of a [`Pulse`].
pub(crate) struct Listener(crossbeam_channel::Receiver<()>);

pub(crate) fn pulse() -> (Pulse, Listener) {
    let (sender, receiver) = crossbeam_channel::bounded(1);
    (Pulse(sender), Listener(receiver))
}

impl Pulse {
    pub(crate) fn send(&self) {
        // A full channel already holds a pulse, and one is enough.
        let _ = self.0.try_send(());
    }
}

impl Listener {
    /// Returns whether a pulse came in time. A worker runs its pool's jobs meanwhile, since what it
    /// waits for may need them.
    pub(crate) fn wait(&self, limit: Duration) -> bool {
        // rayon cannot wake a worker that sleeps here, so the worker looks for jobs this often.
        const NAP: Duration = Duration::from_micros(100);
        if !on_worker() {
            return self.0.recv_timeout(limit).is_ok();
        }
        let start = Instant::now();
        while self.0.try_recv().is_err() {
            if start.elapsed() >= limit {
                return false;
            }
            if rayon::yield_now() != Some(Yield::Executed) && self.0.recv_timeout(NAP).is_ok() {
                break;
            }
        }
        true
    }
}

/// Does something after a delay, on a thread of its own, unless it is dropped first.
pub(crate) struct Alarm {
    cancel: Pulse,
    thread: Option<JoinHandle<()>>,
}

impl Alarm {
    /// Where no thread can be started, it never rings.
    pub(crate) fn set(delay: Duration, ring: impl FnOnce() + Send + 'static) -> Self {
        let (cancel, cancelled) = pulse();
        let watch = move || _ = (!cancelled.wait(delay)).then(ring);
        Self { cancel, thread: thread::Builder::new().name("turnstile".into()).spawn(watch).ok() }
    }
}

impl Drop for Alarm {
    fn drop(&mut self) {
        self.cancel.send();
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

/// `None` where no thread can be started.
pub(crate) fn new_pool(builder: rayon::ThreadPoolBuilder) -> Option<std::sync::Arc<ThreadPool>> {
    (!cfg!(target_family = "wasm")).then(|| builder.build().ok().map(Into::into))?
}

/// Gives a job to `pool`, or else to rayon's current pool.
pub(crate) fn spawn(pool: Option<&ThreadPool>, job: impl FnOnce() + Send + 'static) {
    match pool {
        Some(pool) => pool.spawn(job),
        None => rayon::spawn(job),
    }
}

/// Gives a job to each worker of this worker's pool.
pub(crate) fn spawn_on_each_worker(job: impl Fn() + Send + Sync + 'static) {
    rayon::spawn_broadcast(move |_| job());
}

/// Whether this thread belongs to a rayon pool.
pub(crate) fn on_worker() -> bool {
    rayon::current_thread_index().is_some()
}

/// rayon cannot be asked whether its global pool has started without starting it.
static GLOBAL_POOL_HAS_STARTED: AtomicBool = AtomicBool::new(false);

/// Whether [`pool_size`] or [`spawn`] might be what starts rayon's global pool.
pub(crate) fn might_start_pool(pool: Option<&ThreadPool>) -> bool {
    let is_global = pool.is_none() && !cfg!(target_family = "wasm") && !on_worker();
    is_global && !GLOBAL_POOL_HAS_STARTED.load(Relaxed)
}

/// How many systems may run at once.
pub(crate) fn pool_size(pool: Option<&ThreadPool>) -> usize {
    if cfg!(target_family = "wasm") {
        return 1;
    }
    if might_start_pool(pool) {
        GLOBAL_POOL_HAS_STARTED.store(true, Relaxed);
    }
    pool.map_or_else(rayon::current_num_threads, ThreadPool::current_num_threads)
}
