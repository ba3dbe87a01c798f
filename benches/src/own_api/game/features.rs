//! What an optional feature adds to a frame of the game.

use bench_kit::{Game, Routine, work::Feature};
use turnstile_ecs::prelude::*;

use super::Battle;
use crate::specs_api;

pub fn frame(feature: Feature, count: usize, on: bool) -> Routine {
    match feature {
        Feature::SharedDispatcher => shared_dispatcher(count, on),
        Feature::SharedSchedule => shared_schedule(count, on),
        Feature::Profiling => profiling(count, on),
    }
}

fn shared_dispatcher(count: usize, on: bool) -> Routine {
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

fn shared_schedule(count: usize, on: bool) -> Routine {
    let battle = Battle::new(count);
    if !on {
        return battle.routine();
    }
    let Battle { world, mut schedule } = battle.settled();
    let shared = SharedWorld::new(world);
    Routine::repeat(move || schedule.run_shared(&shared).unwrap())
}

fn profiling(count: usize, on: bool) -> Routine {
    let mut battle = Battle::new(count);
    battle.schedule.set_profiling(on);
    battle.routine()
}
