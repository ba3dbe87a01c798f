//! Schedules and tickets.

use std::hint::black_box;

use bench_kit::{
    Routine,
    kernels::{advance, link},
    population::Population,
    small_systems,
    work::{SMALL_MATCHES, SYSTEMS},
};
use parking_lot::RwLock;
use turnstile_ecs::prelude::*;

use super::{
    columns::{PLAIN_EDITS, Plain, plain},
    frame::{after_history, repeated, scheduled},
};

/// One lock takes about as long as the harness's own call, so an iteration takes many.
const TURNS: usize = 1_000;

pub fn empty() -> Routine {
    let builder =
        (0..SYSTEMS).fold(Schedule::builder(), |builder, _| builder.add(Stage::Update, || {}));
    let (mut schedule, mut world) = (builder.build().unwrap(), World::new());
    Routine::repeat(move || schedule.run(&mut world).unwrap())
}

pub fn small() -> Routine {
    fn join<const WRITTEN: usize, const READ: usize>(
        mut a: WriteStorage<Plain<WRITTEN>>,
        b: ReadStorage<Plain<READ>>,
        c: ReadStorage<Plain<0>>,
    ) {
        for (a, b, c) in (&mut a, &b, &c).join() {
            advance(&mut a.0, [&b.0, &c.0]);
        }
    }
    let mut world = World::new();
    PLAIN_EDITS.spawn_each_bundle(&mut world, SMALL_MATCHES);
    repeated(world, scheduled(small_systems!(join)))
}

pub fn independent() -> Routine {
    let system = |mut state: Local<u64>| link(0, 1, &mut state);
    let builder =
        (0..SYSTEMS).fold(Schedule::builder(), |builder, _| builder.add(Stage::Update, system));
    let (mut schedule, mut world) = (builder.build().unwrap(), World::new());
    Routine::repeat(move || schedule.run(&mut world).unwrap())
}

pub fn parallel_join(population: Population) -> Routine {
    fn join(mut a: WriteStorage<Plain<0>>, b: ReadStorage<Plain<1>>) {
        (&mut a, &b).par_join().for_each(|(a, b)| advance(&mut a.0, [&b.0]));
    }
    after_history(population, PLAIN_EDITS, scheduled(join))
}

pub fn ticket() -> Routine {
    let mut world = World::new();
    world.spawn((plain::<0>(),));
    let shared = SharedWorld::new(world);
    Routine::repeat(move || {
        for _ in 0..TURNS {
            let turn = shared.ticket::<ReadStorage<Plain<0>>>().wait().unwrap();
            black_box(&turn.data());
        }
    })
}

pub fn lock() -> Routine {
    let lock = RwLock::new(0);
    Routine::repeat(move || {
        for _ in 0..TURNS {
            black_box(&*lock.read());
        }
    })
}
