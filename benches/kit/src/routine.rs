//! The code that is timed, and what lies outside the clock.

use std::{
    cell::RefCell,
    hint::black_box,
    time::{Duration, Instant},
};

/// Runs so many iterations, and says how long their timed parts took.
pub struct Routine {
    run: Box<dyn FnMut(usize) -> Duration>,
    /// In one iteration.
    pub(crate) bytes_sent: Option<f64>,
}

impl Routine {
    fn new(run: Box<dyn FnMut(usize) -> Duration>) -> Self {
        Self { run, bytes_sent: None }
    }

    /// Work that leaves its world fit for the next iteration.
    pub fn repeat(mut run: impl FnMut() + 'static) -> Self {
        Self::new(Box::new(move |iterations| {
            // An opaque call keeps the compiler from merging iterations.
            let run: &mut dyn FnMut() = black_box(&mut run);
            let start = Instant::now();
            (0..iterations).for_each(|_| run());
            start.elapsed()
        }))
    }

    /// Work whose state needs preparing each time, which is not timed.
    pub fn prepared<S: 'static>(
        mut state: S,
        mut prepare: impl FnMut(&mut S) + 'static,
        mut run: impl FnMut(&mut S) + 'static,
    ) -> Self {
        let mut once = move || {
            prepare(&mut state);
            let start = Instant::now();
            run(black_box(&mut state));
            start.elapsed()
        };
        Self::new(Box::new(move |iterations| (0..iterations).map(|_| once()).sum()))
    }

    /// Work that needs new state each time. Making and dropping the state are not timed.
    pub fn fresh<S: 'static>(
        make: impl Fn() -> S + 'static,
        run: impl FnMut(&mut S) + 'static,
    ) -> Self {
        Self::prepared(make(), move |state| *state = make(), run)
    }

    /// Builds, runs and times a routine inside a pool of one thread, whatever the global pool has.
    pub fn on_one_thread(build: impl FnOnce() -> Self + Send) -> Self {
        // A routine is not `Send`, so it stays with the pool's thread.
        thread_local!(static RESIDENT: RefCell<Option<Routine>> = const { RefCell::new(None) });
        let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
        // Leaked, as its thread's end would drop the routine while the process exits.
        let pool = Box::leak(Box::new(pool));
        pool.install(|| RESIDENT.set(Some(build())));
        Self::new(Box::new(move |iterations| {
            pool.install(|| RESIDENT.with_borrow_mut(|it| it.as_mut().unwrap().run(iterations)))
        }))
    }

    pub(crate) fn run(&mut self, iterations: usize) -> Duration {
        (self.run)(iterations)
    }
}
