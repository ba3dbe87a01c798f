//! A routine that lives in a thread pool of its own.

use std::{cell::RefCell, sync::Mutex, time::Duration};

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::Routine;

// A routine is not `Send`, so it stays with the pool's first thread.
thread_local!(static RESIDENT: RefCell<Option<Routine>> = const { RefCell::new(None) });

pub struct Pooled(ThreadPool);

impl Pooled {
    pub fn new(threads: usize, build: impl FnOnce() -> Routine + Send) -> Self {
        let pooled = Self(ThreadPoolBuilder::new().num_threads(threads).build().unwrap());
        pooled.on_first_thread(|| RESIDENT.set(Some(build())));
        pooled
    }

    pub fn run(&self, iterations: usize) -> Duration {
        self.on_first_thread(|| RESIDENT.with_borrow_mut(|it| it.as_mut().unwrap().run(iterations)))
    }

    /// `install` would pick any thread.
    fn on_first_thread<R: Send>(&self, job: impl FnOnce() -> R + Send) -> R {
        let job = Mutex::new(Some(job));
        let take = || job.lock().unwrap().take().unwrap();
        let mut results = self.0.broadcast(|thread| (thread.index() == 0).then(|| take()()));
        results.swap_remove(0).unwrap()
    }
}

impl Drop for Pooled {
    /// The thread's own end would drop the routine while the next one is timed.
    fn drop(&mut self) {
        self.on_first_thread(|| drop(RESIDENT.take()));
    }
}
