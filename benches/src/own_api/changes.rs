//! Change detection.

use std::hint::black_box;

use bench_kit::{Routine, kernels::advance, random::shuffled, work::CHANGES};
use turnstile_ecs::prelude::*;

use super::{
    columns::{Plain, plain},
    frame::{repeated, scheduled},
};

#[derive(Component)]
#[storage(WatchedStorage)]
struct Tracked([f32; 2]);

fn tracked_pairs(count: usize) -> (World, Vec<Entity>) {
    let mut world = World::new();
    let entities = world.spawn_batch((0..count).map(|_| (Tracked([1.0; 2]), plain::<1>())));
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
    let mut frame = scheduled(workload("changes", (write, read)).chain());
    frame(&mut world);
    repeated(world, frame)
}

pub fn write_all(count: usize) -> Routine {
    fn write(mut a: WriteStorage<Tracked>, b: ReadStorage<Plain<1>>) {
        (&mut a, &b).join().for_each(|(mut a, b)| advance(&mut a.0, [&b.0]));
    }
    repeated(tracked_pairs(count).0, scheduled(write))
}
