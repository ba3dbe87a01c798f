//! Turnstile's entries.

// Code that no feature reaches is checked, but not compiled to machine code, which is the slow part.
#![cfg_attr(
    not(all(
        feature = "game",
        feature = "joins",
        feature = "many-types",
        feature = "saving",
        feature = "specs-game",
        feature = "structure",
        feature = "systems"
    )),
    allow(unused)
)]

// The shared source asks for `specs`, and here gets Turnstile's stand-in.
extern crate compat as specs;

#[cfg(feature = "gpu")]
mod gpu;
pub mod own_api;
#[cfg(feature = "scene")]
mod scene;
#[path = "../shared/specs_api/mod.rs"]
pub mod specs_api;
#[cfg(feature = "scene")]
mod streaming;

use bench_kit::{Entry, Library, Work};

/// Turnstile's entries for `work`, on both APIs.
pub fn enter(work: Work) -> Vec<Entry> {
    let mut entries = specs_api::enter(work, Library::Compat, "compat");
    entries.extend(own_api::enter(work));
    #[cfg(feature = "gpu")]
    entries.extend(gpu::enter(work));
    #[cfg(feature = "scene")]
    entries.extend(scene::enter(work).into_iter().chain(streaming::enter(work)));
    entries
}
