//! The attackers: how they come, walk and go.

use serde::{Deserialize, Serialize};
use turnstile_ecs::prelude::*;

use crate::{
    damage::Health,
    map::{COLUMNS, Offset, ROADS, TILE, Tile},
    pause::Mode,
    shop::Gold,
};

const STEPS_BETWEEN_WAVES: u32 = 100;
const CREEPS_IN_A_WAVE: usize = 1500;

#[derive(Component, Clone, Serialize, Deserialize)]
#[turnstile(saved)]
pub struct Creep {
    speed: i32,
    bounty: u64,
    has_escaped: bool,
}

#[derive(Resource, Clone, Default, Serialize, Deserialize)]
#[turnstile(saved)]
pub struct Score {
    pub waves: u32,
    pub slain: u64,
    pub escaped: u64,
}

pub fn plugin(builder: ScheduleBuilder) -> ScheduleBuilder {
    builder
        .on_setup(|world| world.observe(keep_score))
        .add(Stage::Fixed, (send_wave, march).run_if(in_state(Mode::Playing)))
}

fn send_wave(
    mut steps_to_wait: Local<u32>,
    mut score: Write<Score>,
    mut random: Write<Random>,
    mut commands: Commands,
) {
    if *steps_to_wait == 0 {
        *steps_to_wait = STEPS_BETWEEN_WAVES;
        score.waves += 1;
        let health = Health(20 + 10 * score.waves);
        for _ in 0..CREEPS_IN_A_WAVE {
            let start = Tile { column: -1 - random.range(0..10), row: random.range(0..ROADS) * 2 };
            let has_shield = random.chance(1.0 / 3.0);
            let shield = has_shield.then_some(Children([(health, Offset { x: 30, y: 0 })]));
            let bounty = if has_shield { 15 } else { 8 };
            let creep = Creep { speed: random.range(10..25), bounty, has_escaped: false };
            commands.spawn((creep, health, start.centre(), shield));
        }
    }
    *steps_to_wait -= 1;
}

fn march(
    entities: Entities,
    mut creeps: WriteStorage<Creep>,
    mut offsets: WriteStorage<Offset>,
    mut commands: Commands,
) {
    for (entity, creep, offset) in (&entities, &mut creeps, &mut offsets).join() {
        offset.x += creep.speed;
        if offset.x >= COLUMNS * TILE {
            creep.has_escaped = true;
            commands.delete(entity);
        }
    }
}

/// Sees each creep that goes, whoever deletes it.
fn keep_score(
    _: OnRemove<Creep>,
    creep: Old<Creep>,
    mut score: Write<Score>,
    mut gold: WriteExpect<Gold>,
) {
    if creep.has_escaped {
        score.escaped += 1;
    } else {
        score.slain += 1;
        gold.0 += creep.bounty;
    }
}
