//! Turnstile's entries, and the list that joins them to the peers'.

// The shared source asks for `specs`, and here gets Turnstile's stand-in.
extern crate compat as specs;

pub mod own_api;
#[path = "../shared/specs_api/mod.rs"]
pub mod specs_api;

use bench_kit::{Entry, Library, Work};

/// Every contestant for `work`.
pub fn enter(work: Work) -> Vec<Entry> {
    let mut entries = specs_api::enter(work, Library::Compat, "compat");
    entries.extend(own_api::enter(work));
    entries.extend(bench_peers::enter(work));
    entries
}
