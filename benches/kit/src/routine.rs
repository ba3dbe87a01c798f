//! The code that is timed, and what lies outside the clock.

use std::{
    hint::black_box,
    time::{Duration, Instant},
};

use crate::pooled::Pooled;

/// Work that can be timed again and again.
pub struct Routine {
    run: Box<dyn FnMut(usize) -> Duration>,
    /// In one iteration.
    pub(crate) bytes_sent: Option<f64>,
}

impl Routine {
    pub(crate) fn new(run: Box<dyn FnMut(usize) -> Duration>) -> Self {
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

    /// Work that says how long it took, since only a part of it counts.
    pub fn self_timed(mut run: impl FnMut() -> Duration + 'static) -> Self {
        Self::new(Box::new(move |iterations| (0..iterations).map(|_| run()).sum()))
    }

    /// Builds, runs and times a routine inside a pool of its own, whatever the global pool has.
    pub fn on_threads(threads: usize, build: impl FnOnce() -> Self + Send) -> Self {
        let pooled = Pooled::new(threads, build);
        Self::new(Box::new(move |iterations| pooled.run(iterations)))
    }

    /// Runs so many iterations, and says how long their timed parts took.
    pub fn run(&mut self, iterations: usize) -> Duration {
        (self.run)(iterations)
    }
}
