//! One library's way of doing one piece of work.

use std::{cell::RefCell, rc::Rc};

use criterion::{BatchSize, Bencher};

/// Who an [`Entry`] competes for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Library {
    /// Turnstile through its own API.
    Turnstile,
    /// Turnstile through the specs API.
    Compat,
    Specs,
    Bevy,
    Hecs,
    Legion,
    Shipyard,
    /// No ECS, or Turnstile without the feature whose cost is in question.
    Baseline,
}

/// A contestant. A library may enter several, and is judged by its fastest.
pub struct Entry {
    pub(crate) library: Library,
    pub(crate) name: &'static str,
    /// Deferred, so that listing the entries builds no world.
    pub(crate) build: Box<dyn FnOnce() -> Routine>,
}

impl Library {
    /// Enters the routine that `build` returns under `name`, which is unique within its case.
    pub fn entry(self, name: &'static str, build: impl FnOnce() -> Routine + 'static) -> Entry {
        Entry { library: self, name, build: Box::new(build) }
    }
}

/// The code that is timed. The dynamic call keeps the compiler from merging iterations.
pub struct Routine {
    reset: Option<Box<dyn FnMut()>>,
    run: Box<dyn FnMut()>,
}

impl Routine {
    /// Work that leaves its world fit for the next iteration.
    pub fn repeat(run: impl FnMut() + 'static) -> Self {
        Self { reset: None, run: Box::new(run) }
    }

    /// Work that needs new state each time. Making and dropping the state are not timed.
    pub fn fresh<S: 'static>(
        make: impl Fn() -> S + 'static,
        mut run: impl FnMut(&mut S) + 'static,
    ) -> Self {
        // Until glibc has freed one large block, it returns memory to the kernel after every
        // iteration. Whoever happened to have no such block would be timed taking page faults.
        drop(std::hint::black_box(Vec::<u8>::with_capacity(16 << 20)));
        let state = Rc::new(RefCell::new(make()));
        let next = Rc::clone(&state);
        Self {
            reset: Some(Box::new(move || *next.borrow_mut() = make())),
            run: Box::new(move || run(&mut state.borrow_mut())),
        }
    }

    pub(crate) fn time(&mut self, bencher: &mut Bencher) {
        let run = &mut self.run;
        match &mut self.reset {
            None => bencher.iter(run),
            Some(reset) => bencher.iter_batched(reset, |()| run(), BatchSize::PerIteration),
        }
    }

    pub(crate) fn once(&mut self) {
        if let Some(reset) = &mut self.reset {
            reset();
        }
        (self.run)();
    }
}
