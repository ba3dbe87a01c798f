//! The entries whose API the release lacks, so that they cannot be built against it.

mod events;
#[cfg(feature = "gameplay")]
mod gameplay;
mod groups;
mod journal;
#[cfg(feature = "net")]
mod net;
#[cfg(feature = "rollback")]
mod rollback;
mod spawner;

use bench_kit::{
    Entry,
    Library::{Reference, Turnstile},
    Work,
    work::{Delivery, Storage},
};

use super::{
    columns::PLAIN_EDITS,
    frame::{after_history, scheduled},
    joins, only,
};

pub fn enter(work: Work) -> Vec<Entry> {
    match work {
        #[cfg(feature = "joins")]
        Work::Join(case) if case.storage == Storage::Grouped => vec![
            Turnstile.entry("turnstile", move || {
                after_history(case.population, PLAIN_EDITS, scheduled(groups::advance_each))
            }),
            Turnstile.entry("turnstile-slices", move || {
                after_history(case.population, PLAIN_EDITS, scheduled(groups::advance_slices))
            }),
        ],
        #[cfg(feature = "joins")]
        Work::Regroup(count) => {
            only(move || joins::regroup(count, scheduled(groups::advance_each)))
        }
        #[cfg(feature = "joins")]
        Work::WriteJournalled(population, style) => vec![
            Turnstile.entry("turnstile", move || journal::drained(population, style)),
            Reference.entry("turnstile-plain", move || journal::off(population, style)),
        ],
        #[cfg(feature = "net")]
        Work::Replicate(game) => only(move || net::routine(game)),
        #[cfg(feature = "structure")]
        Work::SpawnDeleteBySpawner => only(spawner::spawn_delete),
        #[cfg(feature = "systems")]
        Work::Mandelbrot => vec![Turnstile.entry("turnstile-group", groups::mandelbrot)],
        #[cfg(feature = "systems")]
        Work::Events(sending, Delivery::SameFrame) => only(move || events::same_frame(sending)),
        #[cfg(feature = "rollback")]
        Work::Rewind(_) | Work::SaveAndLoad(_) => rollback::enter(work),
        #[cfg(feature = "gameplay")]
        _ => gameplay::enter(work),
        #[cfg(not(feature = "gameplay"))]
        _ => Vec::new(),
    }
}
