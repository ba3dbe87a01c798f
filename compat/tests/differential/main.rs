//! Runs the same seeded programs on the released specs and on this crate, and compares their traces.
//!
//! The programs stay clear of the cases in which docs/migrating.md says that the two differ.

#![allow(clippy::duplicate_mod, reason = "each file is compiled once for each library")]

macro_rules! side {
    ($name:ident, $library:ident) => {
        #[path = "."]
        mod $name {
            use $library as ecs;

            pub mod components;
            pub mod entities;
            pub mod joins;
            pub mod program;
            pub mod saves;
            pub mod storages;
            pub mod systems;
        }
    };
}
side!(real, real_specs);
side!(ours, specs);

#[derive(Clone, Copy, Debug)]
enum Format {
    Json,
    Ron,
    NamedRon,
    Bincode,
}

const FORMATS: [Format; 4] = [Format::Json, Format::Ron, Format::NamedRon, Format::Bincode];

/// Set `DIFFERENTIAL_SEEDS` for a longer search.
fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("DIFFERENTIAL_SEEDS").map_or(60, |count| count.parse().expect("a number"))
}

fn compare(real: fn(u64) -> Vec<String>, ours: fn(u64) -> Vec<String>) {
    for seed in seeds() {
        let (real, ours) = (real(seed), ours(seed));
        assert!(!real.is_empty());
        for (line, (expected, found)) in real.iter().zip(&ours).enumerate() {
            let before = || real[line.saturating_sub(12)..line].join("\n");
            assert_eq!(expected, found, "seed {seed}, line {line}, after:\n{}", before());
        }
        assert_eq!(real.len(), ours.len(), "seed {seed}");
    }
}

#[test]
fn the_two_sides_are_different_libraries() {
    use std::any::TypeId;
    assert_ne!(TypeId::of::<real_specs::Entity>(), TypeId::of::<specs::Entity>());
}

#[test]
fn entities_storages_joins_events_and_lazy_work_agree() {
    compare(real::program::trace, ours::program::trace);
}

#[test]
fn conflicting_systems_run_in_the_same_order() {
    compare(real::systems::trace, ours::systems::trace);
}

#[test]
fn saves_have_the_same_bytes_and_load_alike() {
    compare(real::saves::trace, ours::saves::trace);
}

#[test]
fn each_side_loads_the_saves_of_the_other() {
    for (seed, format) in seeds().zip(FORMATS.into_iter().cycle()) {
        let (theirs, own) = (real::saves::sample(seed, format), ours::saves::sample(seed, format));
        assert_eq!(ours::saves::reloaded(&theirs, format), real::saves::reloaded(&own, format));
    }
}

#[test]
fn uuid_markers_have_the_same_bytes() {
    assert_eq!(real::saves::uuid_forms(), ours::saves::uuid_forms());
}
