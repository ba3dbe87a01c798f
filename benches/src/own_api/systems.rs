//! Schedules, tickets, and what the optional features add to a frame.

use std::hint::black_box;

use bench_kit::{Game, Routine, population::Population, work::SYSTEMS};
use parking_lot::RwLock;
use turnstile_ecs::prelude::*;

use super::{
    entities::{Col, populated},
    game::Battle,
};
use crate::specs_api;

/// One lock takes about as long as the harness's own call, so an iteration takes many.
const TURNS: usize = 1_000;

pub fn empty() -> Routine {
    let builder =
        (0..SYSTEMS).fold(Schedule::builder(), |builder, _| builder.add(Stage::Update, || {}));
    let (mut schedule, mut world) = (builder.build().unwrap(), World::new());
    Routine::repeat(move || schedule.run(&mut world).unwrap())
}

pub fn ticket() -> Routine {
    let shared = SharedWorld::new(populated(Population::pairs(1)).0);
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

pub fn shared_dispatcher(count: usize, on: bool) -> Routine {
    let battle = specs_api::game::Battle::new(count, true);
    if !on {
        return battle.routine();
    }
    let specs_api::game::Battle { world, mut dispatcher, .. } = battle.settled();
    let shared = SharedWorld::new(world);
    Routine::repeat(move || {
        dispatcher.dispatch_shared(&shared).unwrap();
        shared.exclusive().wait().unwrap().maintain();
    })
}

pub fn shared_schedule(count: usize, on: bool) -> Routine {
    let battle = Battle::new(count);
    if !on {
        return battle.routine();
    }
    let Battle { world, mut schedule } = battle.settled();
    let shared = SharedWorld::new(world);
    Routine::repeat(move || schedule.run_shared(&shared).unwrap())
}

pub fn profiling(count: usize, on: bool) -> Routine {
    let mut battle = Battle::new(count);
    battle.schedule.set_profiling(on);
    battle.routine()
}
