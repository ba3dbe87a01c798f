//! Schedules and tickets.

use std::hint::black_box;

use bench_kit::{Routine, population::Population, small_systems, work::SYSTEMS};
use parking_lot::RwLock;
use turnstile_ecs::prelude::*;

use super::{
    columns::{Col, PLAIN_EDITS, col},
    frame::{after_history, scheduled},
    joins::advance_plain,
};

/// One lock takes about as long as the harness's own call, so an iteration takes many.
const TURNS: usize = 1_000;

pub fn empty() -> Routine {
    let builder =
        (0..SYSTEMS).fold(Schedule::builder(), |builder, _| builder.add(Stage::Update, || {}));
    let (mut schedule, mut world) = (builder.build().unwrap(), World::new());
    Routine::repeat(move || schedule.run(&mut world).unwrap())
}

pub fn small(population: Population) -> Routine {
    after_history(population, PLAIN_EDITS, scheduled(small_systems!(advance_plain)))
}

pub fn ticket() -> Routine {
    let mut world = World::new();
    world.spawn((col::<0, 2>(),));
    let shared = SharedWorld::new(world);
    Routine::repeat(move || {
        for _ in 0..TURNS {
            let turn = shared.ticket::<ReadStorage<Col<0>>>().wait().unwrap();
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
