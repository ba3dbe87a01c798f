//! Change detection.

use std::hint::black_box;

use bench_kit::{Routine, kernels::advance, random::shuffled, work::CHANGES};
use turnstile_ecs::prelude::*;

use super::entities::{Col, col};

#[derive(Component)]
#[storage(WatchedStorage)]
struct Tracked([f32; 2]);

fn tracked_pairs(count: usize) -> (World, Vec<Entity>) {
    let mut world = World::new();
    let entities = world.spawn_batch((0..count).map(|_| (Tracked([1.0; 2]), col::<1, 2>())));
    (world, entities)
}

pub fn read(count: usize) -> Routine {
    let (mut world, entities) = tracked_pairs(count);
    let chosen = shuffled(entities)[..CHANGES].to_vec();
    let write = move |mut tracked: WriteStorage<Tracked>| {
        chosen.iter().for_each(|&e| tracked.get_mut(e).unwrap().0[0] += 1.0);
    };
    let read = move |changed: Changed<Tracked>, tracked: ReadStorage<Tracked>| {
        let seen =
            (&changed, &tracked).join().map(|(_, value)| black_box(value.0)).fold(0, |n, _| n + 1);
        // The first run sees everything.
        assert!(seen == CHANGES || seen == count);
    };
    let mut schedule = Schedule::builder()
        .add(Stage::Update, workload("changes", (write, read)).chain())
        .build()
        .unwrap();
    schedule.run(&mut world).unwrap();
    Routine::repeat(move || schedule.run(&mut world).unwrap())
}

pub fn write_all(count: usize) -> Routine {
    let (world, _) = tracked_pairs(count);
    Routine::repeat(move || {
        let (mut a, b) = (world.write_storage::<Tracked>(), world.read_storage::<Col<1>>());
        (&mut a, &b).join().for_each(|(mut a, b)| advance(&mut a.0, [&b.0]));
    })
}
