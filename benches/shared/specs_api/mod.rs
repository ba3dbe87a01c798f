//! Every case that is written against the specs API.
//!
//! This source is compiled twice: where `specs` is the real crate, and where it is Turnstile's
//! stand-in.

mod columns;
mod entities;
#[cfg(feature = "specs-game")]
pub mod game;
mod joins;
#[cfg(feature = "saving")]
mod saving;
mod storages;
mod systems;

use bench_kit::{
    Entry, Game, Library, Routine, Work,
    work::{Executor, SpecsOnly, Storage},
};

pub(crate) fn enter(work: Work, library: Library, name: &str) -> Vec<Entry> {
    let build: Box<dyn FnOnce() -> Routine> = match work {
        #[cfg(feature = "joins")]
        Work::Join(case) => Box::new(move || match case.storage {
            Storage::Dense | Storage::Default | Storage::Grouped => joins::dense_join(case),
            Storage::Vec => joins::join(case),
        }),
        #[cfg(feature = "joins")]
        Work::Churn(population) => Box::new(move || joins::churn(population)),
        #[cfg(feature = "joins")]
        Work::Regroup(count) => Box::new(move || joins::regroup(count)),
        #[cfg(feature = "joins")]
        Work::Lookup(population, Storage::Vec) => Box::new(move || joins::lookup(population)),
        #[cfg(feature = "joins")]
        Work::Lookup(population, _) => Box::new(move || joins::dense_lookup(population)),
        #[cfg(feature = "structure")]
        Work::AddRemove | Work::Toggle => Box::new(entities::add_remove),
        #[cfg(feature = "structure")]
        Work::AddRemoveDeferred => Box::new(entities::add_remove_deferred),
        #[cfg(feature = "structure")]
        Work::SpawnDelete | Work::SpawnDeleteBySpawner => Box::new(entities::spawn_delete),
        #[cfg(feature = "structure")]
        Work::SpawnDeleteDeferred => Box::new(entities::spawn_delete_deferred),
        #[cfg(feature = "structure")]
        Work::SpawnBatch => Box::new(entities::spawn_batch),
        #[cfg(feature = "systems")]
        Work::Mandelbrot => Box::new(systems::mandelbrot),
        #[cfg(feature = "systems")]
        Work::EmptySystems(executor) => Box::new(move || systems::empty(executor)),
        #[cfg(feature = "systems")]
        Work::TinySystems => Box::new(systems::tiny),
        #[cfg(feature = "systems")]
        Work::Chains => Box::new(systems::chains),
        #[cfg(feature = "joins")]
        Work::Specs(SpecsOnly::Flagged, count) => Box::new(move || storages::flagged(count)),
        #[cfg(feature = "joins")]
        Work::Specs(SpecsOnly::DerefFlagged, count) => {
            Box::new(move || storages::deref_flagged(count))
        }
        #[cfg(feature = "joins")]
        Work::Specs(SpecsOnly::Restricted, count) => Box::new(move || storages::restricted(count)),
        #[cfg(feature = "joins")]
        Work::Specs(SpecsOnly::LendGet, count) => Box::new(move || storages::lend_get(count)),
        #[cfg(feature = "structure")]
        Work::Specs(SpecsOnly::Entries, count) => Box::new(move || storages::entries(count)),
        #[cfg(feature = "saving")]
        Work::Specs(SpecsOnly::Save, count) => Box::new(move || saving::save(count)),
        #[cfg(feature = "saving")]
        Work::Specs(SpecsOnly::Load, count) => Box::new(move || saving::load(count)),
        #[cfg(feature = "specs-game")]
        Work::SpecsGame(count, executor) => {
            Box::new(move || game::Battle::new(count, executor != Executor::Sequential).routine())
        }
        _ => return Vec::new(),
    };
    vec![library.entry(name, build)]
}
