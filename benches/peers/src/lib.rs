//! The peers' entries, each through its fastest ordinary API. Where it is not plain which of two
//! is faster, both enter.

// The shared source asks for `specs`, and here gets the real one.
extern crate real_specs as specs;

pub mod bevy;
mod column;
#[cfg(feature = "flecs")]
mod flecs;
#[cfg(feature = "ggrs")]
mod ggrs;
mod hash_map;
pub mod hecs;
mod legion;
#[cfg(feature = "replicon")]
mod replicon;
#[cfg(feature = "scene")]
mod scene;
mod shipyard;
mod slices;
mod sparsey;
#[path = "../../shared/specs_api/mod.rs"]
pub mod specs_api;
mod vecs;

use bench_kit::{Entry, Library, Work};

/// Every peer's entries for `work`.
pub fn enter(work: Work) -> Vec<Entry> {
    [
        specs_api::enter(work, Library::Specs, "specs"),
        bevy::enter(work),
        hecs::enter(work),
        legion::enter(work),
        shipyard::enter(work),
        sparsey::enter(work),
        #[cfg(feature = "flecs")]
        flecs::enter(work),
        slices::enter(work),
        hash_map::enter(work),
        vecs::enter(work),
        #[cfg(feature = "ggrs")]
        ggrs::enter(work),
        #[cfg(feature = "replicon")]
        replicon::enter(work),
        #[cfg(feature = "scene")]
        scene::enter(work),
    ]
    .into_iter()
    .flatten()
    .collect()
}
