//! Turnstile's side of the cases, for a harness that compares commits and not libraries.

use super::{cache::Evictor, child::level_allocator};
use crate::{Enter, Library, Routine, Work, case::Slice, cases};

/// One of Turnstile's contestants in one case.
pub struct Solo {
    /// The case's name and the contestant's, joined by a slash.
    pub name: String,
    enter: Enter,
    work: Work,
    /// Its place among the entries for `work`.
    position: usize,
    threads: Option<usize>,
    slice: Slice,
}

impl Solo {
    /// Builds no world. It leaves out the controls, which repeat other cases.
    pub fn all(enter: Enter) -> Vec<Self> {
        let mut solos = Vec::new();
        for case in cases::all() {
            if case.goals.iter().any(|goal| goal.rivals == [Library::Twin]) {
                continue;
            }
            let (work, threads, slice) = (case.work, case.threads, case.slice);
            for (position, entry) in enter(work).into_iter().enumerate() {
                if case.judges(entry.library) {
                    let name = format!("{}/{}", case.name, entry.name);
                    solos.push(Self { name, enter, work, position, threads, slice });
                }
            }
        }
        solos
    }

    /// Builds the world, with the case's number of threads.
    pub fn build(&self) -> Routine {
        level_allocator();
        let build = || ((self.enter)(self.work).swap_remove(self.position).build)();
        let mut routine = match self.threads {
            Some(threads) => Routine::on_threads(threads, build),
            None => build(),
        };
        if !matches!(self.slice, Slice::Cold) {
            return routine;
        }
        let evictor = Evictor::new();
        let mut once = move || {
            evictor.evict();
            routine.run(1)
        };
        Routine::new(Box::new(move |iterations| (0..iterations).map(|_| once()).sum()))
    }
}
