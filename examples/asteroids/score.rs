//! The score, kept from the events of the previous frame.

use serde::{Deserialize, Serialize};
use turnstile_ecs::prelude::*;

#[derive(Event, Clone, Serialize, Deserialize)]
#[turnstile(saved)]
pub struct RockBroken {
    pub splits_left: u8,
    pub by_player: bool,
}

#[derive(Event, Clone, Serialize, Deserialize)]
#[turnstile(saved)]
pub struct ShipLost {
    pub was_players: bool,
}

#[derive(Resource, Clone, Default, Serialize, Deserialize)]
#[turnstile(saved)]
pub struct Score {
    pub points: u64,
    pub rocks_broken: u64,
    pub ships_lost: u64,
    /// The points of the player's present ship.
    pub player_points: u64,
    pub player_best: u64,
}

pub fn keep_score(
    broken: EventReader<RockBroken>,
    lost: EventReader<ShipLost>,
    mut score: Write<Score>,
) {
    for rock in &broken {
        let points = 100 >> rock.splits_left;
        score.rocks_broken += 1;
        score.points += points;
        if rock.by_player {
            score.player_points += points;
            score.player_best = score.player_best.max(score.player_points);
        }
    }
    for ship in &lost {
        score.ships_lost += 1;
        if ship.was_players {
            score.player_points = 0;
        }
    }
}
