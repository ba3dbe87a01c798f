//! One library's way of doing one piece of work.

use crate::{Routine, Work};

/// Who an [`Entry`] competes for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Library {
    /// Turnstile through its own API.
    Turnstile,
    /// Turnstile through the specs API.
    Compat,
    /// No ECS, or Turnstile without the feature whose cost is in question.
    Reference,
    /// A second copy of the contestant that a control times.
    Twin,
    Specs,
    Bevy,
    Hecs,
    Legion,
    Shipyard,
    Sparsey,
    Flecs,
    Parry,
    Rstar,
}

/// A contestant. A library may enter several, and is judged by its fastest.
pub struct Entry {
    pub(crate) library: Library,
    pub(crate) name: String,
    /// Deferred, so that listing the entries builds no world.
    pub(crate) build: Box<dyn FnOnce() -> Routine>,
}

/// Lists one crate's entries for a piece of work.
pub type Enter = fn(Work) -> Vec<Entry>;

impl Library {
    /// Enters the routine that `build` returns under `name`, which is unique within its case.
    pub fn entry(self, name: &str, build: impl FnOnce() -> Routine + 'static) -> Entry {
        Entry { library: self, name: name.to_owned(), build: Box::new(build) }
    }
}
