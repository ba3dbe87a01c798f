//! Choosing a target, and firing at it.

use serde::{Deserialize, Serialize};
use turnstile_ecs::{IndexKey, prelude::*};

use crate::{
    damage::{Health, Hit},
    map::{Position, Tile},
    pause::Mode,
};

#[derive(Component, Clone, Serialize, Deserialize)]
#[turnstile(saved)]
pub struct Gun {
    damage: u32,
    steps_to_reload: u32,
    steps_until_ready: u32,
}

impl Gun {
    pub fn new(damage: u32, steps_to_reload: u32) -> Self {
        Self { damage, steps_to_reload, steps_until_ready: 0 }
    }
}

/// From a gun to a creep or a shield. The link goes by itself when that is deleted.
#[derive(Relation, Clone, Serialize, Deserialize)]
#[turnstile(saved)]
pub struct Targets;

pub fn plugin(builder: ScheduleBuilder) -> ScheduleBuilder {
    builder.add(Stage::Fixed, (lose_sight, aim, fire).in_order().run_if(in_state(Mode::Playing)))
}

fn lose_sight(
    entities: Entities,
    positions: ReadStorage<Position>,
    mut targets: WriteLinks<Targets>,
) {
    let mut lost = Vec::new();
    for (gun, position, aimed_at) in (&entities, &positions, targets.outgoing()).join() {
        for target in aimed_at {
            let there = positions.get(target).map(Tile::of);
            if !Tile::of(position).roadside().any(|tile| Some(tile) == there) {
                lost.push((gun, target));
            }
        }
    }
    for (gun, target) in lost {
        targets.unlink(gun, target);
    }
}

/// Each idle gun picks what the fewest others are firing at.
fn aim(
    entities: Entities,
    guns: ReadStorage<Gun>,
    positions: ReadStorage<Position>,
    healths: ReadStorage<Health>,
    targets: ReadLinks<Targets>,
    mut commands: Commands,
) {
    let occupants = positions.index::<Tile>();
    let idle = (&entities, &guns, &positions, !targets.outgoing()).par_join();
    commands.par_for_each(idle, |commands, (gun, _, position, ())| {
        let in_sight = Tile::of(position)
            .roadside()
            .flat_map(|tile| (occupants.get(&tile), &entities, &healths).join())
            .map(|((), target, _)| target);
        if let Some(target) = in_sight.min_by_key(|&target| targets.sources(target).len()) {
            commands.link(gun, Targets, target);
        }
    });
}

fn fire(mut guns: WriteStorage<Gun>, targets: ReadLinks<Targets>, mut commands: Commands) {
    for (gun, aimed_at) in (&mut guns, targets.outgoing().maybe()).join() {
        if gun.steps_until_ready > 0 {
            gun.steps_until_ready -= 1;
        } else if let Some(target) = aimed_at.and_then(|mut all| all.next()) {
            gun.steps_until_ready = gun.steps_to_reload;
            commands.bubble::<ChildOf>(target, Hit { damage: gun.damage });
        }
    }
}
