//! What nearly every game uses, through the prelude: time, conditions, chance, names and lookups.

#![cfg(all(feature = "derive", feature = "parallel"))]

mod arrivals;
mod conditions;
mod joins;
mod mistakes;
mod names;
mod random;
mod time;

use std::time::Duration;

use turnstile_ecs::prelude::*;

fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

/// A schedule of one stage, whose fixed step is 10 ms.
fn schedule<M>(stage: Stage, systems: impl IntoSystems<M>) -> Schedule {
    Schedule::builder().with_fixed_step(ms(10)).add(stage, systems).build().unwrap()
}

fn save(world: &mut World, schedule: &mut Schedule) -> Vec<u8> {
    Save::of(world, [schedule]).unwrap().to_bytes().unwrap()
}

/// A world whose systems may log numbers in a `Vec<u64>`.
fn world_with_log() -> World {
    let mut world = World::new();
    world.declare_resource::<Vec<u64>>(|it| it.saved("log"));
    world
}

fn log(world: &World) -> Vec<u64> {
    Vec::clone(&world.fetch::<Vec<u64>>())
}

/// The log of 12 frames, which must be the same after a restore or a load at any of them.
fn log_of_every_replay(game: impl Fn() -> (World, Schedule)) -> Vec<u64> {
    let play = |world: &mut World, schedule: &mut Schedule, frames| {
        (0..frames).for_each(|_| schedule.run(world).unwrap());
        log(world)
    };
    let (mut world, mut schedule) = game();
    let expected = play(&mut world, &mut schedule, 12);
    for frames in 1..12 {
        let (mut world, mut schedule) = game();
        play(&mut world, &mut schedule, frames);
        let snapshot = Snapshot::take(&mut world, [&mut schedule]).unwrap();
        let bytes = save(&mut world, &mut schedule);
        play(&mut world, &mut schedule, 5);
        snapshot.restore(&mut world, [&mut schedule]).unwrap();
        assert_eq!(play(&mut world, &mut schedule, 12 - frames), expected, "restored at {frames}");

        let (mut world, mut schedule) = game();
        Load::in_place(&mut world, [&mut schedule]).from_bytes(&bytes).unwrap();
        assert_eq!(play(&mut world, &mut schedule, 12 - frames), expected, "loaded at {frames}");
    }
    expected
}
