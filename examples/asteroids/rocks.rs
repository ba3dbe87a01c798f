//! Where rocks come from, and how they break.

use turnstile_ecs::prelude::*;

use crate::{components::*, dice::Dice, score::RockBroken};

const ROCKS: usize = 94_000;
const SPARKS_PER_ROCK: usize = 5;
/// New rocks appear at least this far from the player, which is out of sight.
const CLEARANCE: f32 = 600.0;

pub fn scatter_rocks(mut dice: WriteExpect<Dice>, mut commands: Commands) {
    for _ in 0..ROCKS {
        let rock = Rock { splits_left: dice.below(Rock::LARGEST.splits_left + 1) };
        commands.spawn((Body::new(dice.place(), dice.drift(1.0)), rock));
    }
}

pub fn split_rocks(
    entities: Entities,
    struck: ReadStorage<Struck>,
    rocks: ReadStorage<Rock>,
    positions: ReadStorage<Position>,
    mut dice: WriteExpect<Dice>,
    mut broken: EventWriter<RockBroken>,
    mut commands: Commands,
) {
    for (entity, struck, rock, position) in (&entities, &struck, &rocks, &positions).join() {
        commands.delete(entity);
        broken.send(RockBroken { splits_left: rock.splits_left, by_player: struck.by_player });
        if let Some(splits_left) = rock.splits_left.checked_sub(1) {
            let apart = dice.drift(1.5);
            for velocity in [apart, apart * -1.0] {
                commands.spawn((Body::new(position.0, velocity), Rock { splits_left }));
            }
        }
        for _ in 0..SPARKS_PER_ROCK {
            let lifetime = Lifetime(15 + dice.below(15));
            commands.spawn((Body::new(position.0, dice.drift(2.5)), Spark, lifetime));
        }
    }
}

pub fn replenish_rocks(
    rocks: ReadStorage<Rock>,
    players: ReadStorage<Player>,
    positions: ReadStorage<Position>,
    mut dice: WriteExpect<Dice>,
    mut commands: Commands,
) {
    let player = (&players, &positions).join().map(|(_, position)| position.0).next();
    for _ in rocks.count()..ROCKS {
        let place = dice.place();
        if player.is_none_or(|player| player.way_to(place).length() > CLEARANCE) {
            commands.spawn((Body::new(place, dice.drift(1.0)), Rock::LARGEST));
        }
    }
}
