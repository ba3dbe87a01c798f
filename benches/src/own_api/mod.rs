//! The cases that use what Turnstile adds to the specs API.

mod changes;
mod columns;
mod entities;
mod events;
mod frame;
#[cfg(feature = "gameplay")]
mod gameplay;
#[cfg(feature = "game")]
pub mod games;
mod groups;
#[cfg(feature = "inspector")]
mod inspector;
mod joins;
mod journal;
#[cfg(feature = "net")]
mod net;
#[cfg(feature = "rollback")]
mod rollback;
mod systems;

use bench_kit::{
    Entry, Game,
    Library::{Reference, Turnstile},
    Routine, Work,
    work::{Delivery, Storage},
};

use columns::with_fifteen_types;

fn only(build: impl FnOnce() -> Routine + 'static) -> Vec<Entry> {
    vec![Turnstile.entry("turnstile", build)]
}

pub(crate) fn enter(work: Work) -> Vec<Entry> {
    match work {
        #[cfg(feature = "joins")]
        Work::Join(case) if case.storage == Storage::Grouped => groups::join(case),
        #[cfg(feature = "joins")]
        Work::Join(case) => only(move || joins::join(case)),
        #[cfg(feature = "joins")]
        Work::Churn(population) => only(move || joins::churn(population)),
        #[cfg(feature = "joins")]
        Work::Regroup(count) => groups::regroup(count),
        #[cfg(feature = "joins")]
        Work::Lookup(population, Storage::Default) => only(move || joins::lookup(population)),
        #[cfg(feature = "joins")]
        Work::WriteJournalled(population, style) => vec![
            Turnstile.entry("turnstile", move || journal::drained(population, style)),
            Reference.entry("turnstile-plain", move || journal::off(population, style)),
        ],
        #[cfg(feature = "joins")]
        Work::ReadChanges(population) => only(move || changes::read(population.count)),
        #[cfg(feature = "joins")]
        Work::WriteTracked(population) => only(move || changes::write_all(population.count)),
        #[cfg(feature = "structure")]
        Work::Toggle => only(entities::toggle),
        #[cfg(feature = "structure")]
        Work::SpawnDelete => only(|| entities::spawn_delete(with_fifteen_types())),
        #[cfg(feature = "many-types")]
        Work::SpawnDeleteAmongManyTypes => vec![
            Turnstile.entry("turnstile", || entities::spawn_delete(entities::with_300_types())),
            Reference.entry("turnstile-15-types", || entities::spawn_delete(with_fifteen_types())),
        ],
        #[cfg(feature = "structure")]
        Work::SpawnDeleteDeferred => only(entities::spawn_delete_deferred),
        #[cfg(feature = "structure")]
        Work::SpawnDeleteBySpawner => only(entities::spawn_delete_by_spawner),
        #[cfg(feature = "structure")]
        Work::SpawnBatch => only(entities::spawn_batch),
        #[cfg(feature = "systems")]
        Work::EmptySystems(_) => only(systems::empty),
        #[cfg(feature = "systems")]
        Work::SmallSystems => only(systems::small),
        #[cfg(feature = "systems")]
        Work::Events(sending, Delivery::NextFrame) => only(move || events::next_frame(sending)),
        #[cfg(feature = "systems")]
        Work::Events(sending, Delivery::SameFrame) => only(move || events::same_frame(sending)),
        #[cfg(feature = "systems")]
        Work::Mandelbrot => vec![Turnstile.entry("turnstile-group", groups::mandelbrot)],
        #[cfg(feature = "systems")]
        Work::ParallelJoin(population) => only(move || systems::parallel_join(population)),
        #[cfg(feature = "systems")]
        Work::IndependentSystems => only(systems::independent),
        #[cfg(feature = "systems")]
        Work::Ticket => vec![
            Turnstile.entry("turnstile", systems::ticket),
            Reference.entry("parking_lot", systems::lock),
        ],
        #[cfg(feature = "game")]
        Work::Game(title, count, _) => only(move || games::new(title, count).routine()),
        #[cfg(feature = "game")]
        Work::GameWith(feature, count) => games::features::enter(feature, count),
        #[cfg(feature = "game")]
        Work::GameBesideOneThread(title, count) => {
            let build = move || games::new(title, count).routine();
            vec![
                Turnstile.entry("turnstile", build),
                Reference.entry("turnstile-1-thread", move || Routine::on_threads(1, build)),
            ]
        }
        #[cfg(feature = "net")]
        Work::Replicate(game) => only(move || net::routine(game)),
        #[cfg(feature = "net")]
        Work::FirstView(count) => net::first_views(count),
        #[cfg(feature = "inspector")]
        Work::Inspect(inspection) => inspector::enter(inspection),
        #[cfg(feature = "rollback")]
        Work::Rewind(_) | Work::Compare(_) | Work::SaveAndLoad(_) => rollback::enter(work),
        #[cfg(feature = "gameplay")]
        _ => gameplay::enter(work),
        #[cfg(not(feature = "gameplay"))]
        _ => Vec::new(),
    }
}
