//! The cases that use what Turnstile adds to the specs API.

mod changes;
mod entities;
pub mod game;
mod systems;

use bench_kit::{
    Entry, Game,
    Library::{Baseline, Turnstile},
    Routine, Work,
    work::{Feature, Storage},
};

pub(crate) fn enter(work: Work) -> Vec<Entry> {
    let build: Box<dyn FnOnce() -> Routine> = match work {
        Work::Join(case) if case.storage == Storage::Paged => {
            Box::new(move || entities::paged_join(case.population))
        }
        Work::Join(case) => Box::new(move || entities::join(case.population)),
        Work::Toggle => Box::new(entities::toggle),
        Work::SpawnDelete => Box::new(entities::spawn_delete),
        Work::SpawnDeleteDeferred => Box::new(entities::spawn_delete_deferred),
        Work::SpawnBatch => Box::new(entities::spawn_batch),
        Work::ReadChanges(population) => Box::new(move || changes::read(population.count)),
        Work::WriteTracked(population) => Box::new(move || changes::write_all(population.count)),
        Work::EmptySystems(_) => Box::new(systems::empty),
        Work::Game(count, _) => Box::new(move || game::Battle::new(count).routine()),
        Work::Ticket => {
            return vec![
                Turnstile.entry("turnstile", systems::ticket),
                Baseline.entry("parking_lot", systems::lock),
            ];
        }
        Work::GameWith(feature, count) => {
            let build = match feature {
                Feature::SharedDispatcher => systems::shared_dispatcher,
                Feature::SharedSchedule => systems::shared_schedule,
                Feature::Profiling => systems::profiling,
            };
            return vec![
                Turnstile.entry("turnstile", move || build(count, true)),
                Baseline.entry("turnstile-plain", move || build(count, false)),
            ];
        }
        _ => return Vec::new(),
    };
    vec![Turnstile.entry("turnstile", build)]
}
