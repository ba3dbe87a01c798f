//! The score, kept from the events of the previous frame.

use serde::{Deserialize, Serialize};
use turnstile_ecs::prelude::*;

#[derive(Event, Clone, Serialize, Deserialize)]
#[turnstile(saved, version = 2)]
pub struct RockBroken {
    pub splits_left: u8,
}

#[derive(Event, Clone, Serialize, Deserialize)]
#[turnstile(saved, version = 2)]
pub struct ShipLost;

#[derive(Resource, Clone, Default, Serialize, Deserialize)]
#[turnstile(saved, version = 2)]
pub struct Score {
    pub points: u64,
    pub rocks_broken: u64,
    pub ships_lost: u64,
}

pub fn keep_score(
    broken: EventReader<RockBroken>,
    lost: EventReader<ShipLost>,
    mut score: Write<Score>,
) {
    for rock in &broken {
        score.rocks_broken += 1;
        score.points += 100 >> rock.splits_left;
    }
    score.ships_lost += lost.iter().count() as u64;
}
