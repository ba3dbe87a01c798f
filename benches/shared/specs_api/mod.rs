//! Every case that is written against the specs API.
//!
//! This source is compiled twice: where `specs` is the real crate, and where it is Turnstile's
//! stand-in.

mod columns;
mod entities;
pub mod game;
mod saving;
mod storages;
mod systems;

use bench_kit::{
    Entry, Game, Library, Routine, Work,
    work::{Executor, SpecsOnly, Storage},
};

pub(crate) fn enter(work: Work, library: Library, name: &'static str) -> Vec<Entry> {
    let build: Box<dyn FnOnce() -> Routine> = match work {
        Work::Join(case) if case.storage == Storage::Dense => {
            Box::new(move || entities::dense_join(case))
        }
        Work::Join(case) => Box::new(move || entities::join(case)),
        Work::Lookup(population) => Box::new(move || entities::lookup(population)),
        Work::AddRemove | Work::Toggle => Box::new(entities::add_remove),
        Work::AddRemoveDeferred => Box::new(entities::add_remove_deferred),
        Work::SpawnDelete => Box::new(entities::spawn_delete),
        Work::SpawnDeleteDeferred => Box::new(entities::spawn_delete_deferred),
        Work::SpawnBatch => Box::new(entities::spawn_batch),
        Work::Mandelbrot => Box::new(systems::mandelbrot),
        Work::EmptySystems(executor) => Box::new(move || systems::empty(executor)),
        Work::Chains => Box::new(systems::chains),
        Work::Specs(part, count) => Box::new(move || match part {
            SpecsOnly::Flagged => storages::flagged(count),
            SpecsOnly::DerefFlagged => storages::deref_flagged(count),
            SpecsOnly::Restricted => storages::restricted(count),
            SpecsOnly::LendGet => storages::lend_get(count),
            SpecsOnly::Entries => storages::entries(count),
            SpecsOnly::Save => saving::save(count),
            SpecsOnly::Load => saving::load(count),
        }),
        Work::Game(count, executor) => {
            Box::new(move || game::Battle::new(count, executor != Executor::Sequential).routine())
        }
        _ => return Vec::new(),
    };
    vec![library.entry(name, build)]
}
