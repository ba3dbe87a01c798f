//! What the simulation tells the view. How that is drawn is up to the view.

use glam::Vec2;
use serde::{Deserialize, Serialize};
use turnstile_ecs::prelude::*;
use turnstile_net::{from_server, replicated, unreliable};

use super::inventory::Item;

#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[turnstile(saved, with(replicated))]
pub enum Look {
    Tree,
    Boulder,
    Wall,
    Crate,
    Barrel,
    Beacon,
    Pickup(Item),
    Bomb,
    Bolt,
    Monster { colour: [u8; 3], spikes: u8 },
    Hero { number: u8 },
}

/// Something to show once. The game does not depend on it, so it may be lost on the way.
#[derive(Event, Clone, Copy, Debug, Serialize, Deserialize)]
#[turnstile(name = "Effect", with(unreliable, from_server))]
pub enum Effect {
    Broken(Vec2, Look),
    Collected(Vec2, Item),
    Blast(Vec2),
    Healed(Vec2),
    Upgraded(Vec2),
    Lit(Vec2),
}
