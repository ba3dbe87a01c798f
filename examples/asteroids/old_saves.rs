//! Opens the saves of version 0.2, which had dice of its own and a ship for the player.

use serde::{Deserialize, Serialize};
use turnstile_ecs::prelude::*;

use crate::{components, score};

#[derive(Serialize, Deserialize)]
struct Dice(u64);

#[derive(Serialize, Deserialize)]
struct Bullet {
    is_players: bool,
}

#[derive(Serialize, Deserialize)]
struct RockBroken {
    splits_left: u8,
    by_player: bool,
}

#[derive(Serialize, Deserialize)]
struct ShipLost {
    was_players: bool,
}

#[derive(Serialize, Deserialize)]
struct Score {
    points: u64,
    rocks_broken: u64,
    ships_lost: u64,
    player_points: u64,
    player_best: u64,
}

/// It marked the player's ship, which the autopilot now flies like any other.
#[derive(Component, Clone, Serialize, Deserialize)]
#[turnstile(saved)]
struct Player;

pub fn declare_migrations(world: &mut World) {
    world.declare_resource::<Random>(|it| it.migrate("Dice", 1, |Dice(state)| Random::new(state)));
    world.declare::<components::Bullet>(|it| {
        it.migrate("Bullet", 1, |_: Bullet| components::Bullet)
    });
    world.declare_event::<score::ShipLost>(|it| {
        it.migrate("ShipLost", 1, |_: ShipLost| score::ShipLost)
    });
    world.declare_event::<score::RockBroken>(|it| {
        it.migrate("RockBroken", 1, |RockBroken { splits_left, .. }| score::RockBroken {
            splits_left,
        })
    });
    world.declare_resource::<score::Score>(|it| {
        it.migrate("Score", 1, |Score { points, rocks_broken, ships_lost, .. }| score::Score {
            points,
            rocks_broken,
            ships_lost,
        })
    });
}
