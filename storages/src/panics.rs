//! Finishing a job although the user's code panics in it.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

/// The first panic of a job, held back until the job is done.
#[derive(Default)]
#[must_use = "call `resume`, or the panic is lost"]
pub struct HeldPanic(Option<Box<dyn Any + Send>>);

impl HeldPanic {
    /// Runs `work`, and returns its result unless it panics.
    #[inline(always)]
    pub fn catch<R>(&mut self, work: impl FnOnce() -> R) -> Option<R> {
        catch_unwind(AssertUnwindSafe(work)).map_err(|payload| self.hold(payload)).ok()
    }

    /// Runs `work` again after each panic. Every try must get further than the one before.
    #[inline(always)]
    pub fn persist<R>(&mut self, mut work: impl FnMut() -> R) -> R {
        loop {
            if let Some(result) = self.catch(&mut work) {
                return result;
            }
        }
    }

    #[cold]
    fn hold(&mut self, payload: Box<dyn Any + Send>) {
        self.0.get_or_insert(payload);
    }

    /// Whether there has been no panic.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    /// Takes over the panic of a part of the job.
    #[inline]
    pub fn absorb(&mut self, part: Self) {
        part.0.into_iter().for_each(|payload| self.hold(payload));
    }

    /// Lets the panic go on, if there was one.
    #[inline]
    pub fn resume(self) {
        if let Some(payload) = self.0 {
            resume_unwind(payload);
        }
    }
}

/// Calls `discard` for every item, even after a call has panicked.
pub(crate) fn discard_all<I: Iterator>(mut items: I, mut discard: impl FnMut(I::Item)) {
    let mut panic = HeldPanic::default();
    panic.persist(|| items.by_ref().for_each(&mut discard));
    panic.resume();
}
