//! Every primitive that the protocol blocks, spawns or tells the time with.
//!
//! The model checker replaces this file with `model/sync.rs`.

use std::time::Duration;
pub(crate) use std::{
    thread::{Thread, current as current_thread},
    thread_local,
    time::Instant,
};

pub(crate) use parking_lot::Mutex;
use rayon::ThreadPool;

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
    /// Returns whether a pulse came in time.
    pub(crate) fn wait(&self, limit: Duration) -> bool {
        self.0.recv_timeout(limit).is_ok()
    }
}

/// The workers that a frame can call on.
#[derive(Clone, Copy)]
pub(crate) struct Crew<'a, 'frame>(&'a rayon::Scope<'frame>);

impl<'frame> Crew<'_, 'frame> {
    pub(crate) fn call(self, job: impl FnOnce(Crew<'_, 'frame>) + Send + 'frame) {
        self.0.spawn(|scope| job(Crew(scope)));
    }
}

/// Runs `lead` on this thread, then waits for the jobs it called. A worker runs pool jobs meanwhile.
pub(crate) fn with_crew<'frame>(pool: Option<&ThreadPool>, lead: impl FnOnce(Crew<'_, 'frame>)) {
    match pool {
        Some(pool) => pool.in_place_scope(|scope| lead(Crew(scope))),
        None => rayon::in_place_scope(|scope| lead(Crew(scope))),
    }
}

/// Whether this thread belongs to a rayon pool.
pub(crate) fn on_worker() -> bool {
    rayon::current_thread_index().is_some()
}

/// How many systems may run at once.
pub(crate) fn crew_size(pool: Option<&ThreadPool>) -> usize {
    if cfg!(target_family = "wasm") {
        return 1;
    }
    pool.map_or_else(rayon::current_num_threads, ThreadPool::current_num_threads)
}
