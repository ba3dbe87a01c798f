//! The forest. It has no end: each cell is made when a hero first comes near, and stored when all have left.

use std::f32::consts::TAU;

use glam::Vec2;
use serde::{Deserialize, Serialize};
use turnstile_ecs::prelude::*;
use turnstile_net::{Interest, SeenByAll};
use turnstile_scene::{Cell, Grid, Observer, Streamed};

use super::{
    damage::{Explosive, Health},
    inventory::Loot,
    looks::Look,
    night::{BEACONS, Beacon, RING},
    physics::{Body, Obstacle, Velocity, placed},
};

/// A guest is sent what is this near to its hero.
pub const SIGHT: f32 = 25.0;
const CELL: f32 = 16.0;
/// A cell has so many plots along each side, and a plot has at most one thing on it.
const PLOTS: u8 = 3;

pub fn plugin(builder: ScheduleBuilder) -> ScheduleBuilder {
    builder.add(Stage::Startup, place_beacons)
}

pub fn grid() -> Grid {
    Grid::new([CELL, CELL, f32::INFINITY])
}

/// Keeps the cells around a hero awake, and those a little further in memory.
pub fn observer() -> Observer {
    Observer::new(SIGHT, SIGHT + CELL, 4.0)
}

pub fn interest() -> Interest {
    Interest::NearCharacter { enter: SIGHT, leave: SIGHT + 3.0 }
}

#[derive(Resource, Clone, Default, Serialize, Deserialize)]
#[turnstile(saved)]
struct Forest {
    seed: u64,
    /// Nothing grows around these.
    clearings: Vec<Vec2>,
}

fn place_beacons(mut random: Write<Random>, mut forest: Write<Forest>, mut commands: Commands) {
    *forest = Forest { seed: random.range(0..=u64::MAX), clearings: vec![Vec2::ZERO] };
    let (mut at, mut heading) = (Vec2::ZERO, random.range(0.0..TAU));
    for nth in 1..=BEACONS {
        heading += random.range(-1.0..1.0);
        at += Vec2::from_angle(heading) * (15.0 + 20.0 * f32::from(nth));
        forest.clearings.push(at);
        let solid = (placed(at, 0.0), Body::Ball { radius: 0.8 }, Obstacle);
        commands.spawn((
            Name::new(format!("Beacon {nth}")),
            Beacon::default(),
            Look::Beacon,
            SeenByAll,
            solid,
        ));
    }
}

/// Fills a cell. What it spawns depends only on the cell and the forest, as streaming asks.
pub fn generate(world: &mut World, Cell([x, y, _]): Cell) {
    let forest = Forest::clone(&world.fetch());
    let key = u64::from(x.cast_unsigned()) << 32 | u64::from(y.cast_unsigned());
    let mut random = Random::new(forest.seed).streams().of_key(key);
    for plot in 0..PLOTS * PLOTS {
        let within =
            [plot % PLOTS, plot / PLOTS].map(|it| f32::from(it) + random.range(0.25..0.75));
        let at = (Vec2::new(x as f32, y as f32) + Vec2::from(within) / f32::from(PLOTS)) * CELL;
        if forest.clearings.iter().any(|it| it.distance(at) < RING) {
            continue;
        }
        let place = (placed(at, random.range(0.0..TAU)), Streamed);
        let size = random.range(1.0..1.6);
        match random.range(0..100) {
            0..24 => world.spawn((place, Look::Tree, Obstacle, Body::Ball { radius: 0.8 * size })),
            24..34 => {
                world.spawn((place, Look::Boulder, Obstacle, Body::Ball { radius: 0.5 * size }))
            }
            34..40 => world.spawn((
                place,
                Look::Wall,
                Obstacle,
                Body::Block { half_size: Vec2::new(1.7, 0.4) },
            )),
            40..47 => world.spawn((place, supply_crate())),
            47..54 => world.spawn((place, barrel())),
            _ => continue,
        };
    }
}

pub fn supply_crate() -> impl Bundle {
    let body = (Body::Block { half_size: Vec2::splat(0.5) }, Velocity::default());
    (Look::Crate, body, Health::new(30), Loot { embers: 2, item_chance: 0.5 })
}

fn barrel() -> impl Bundle {
    (Look::Barrel, Body::Ball { radius: 0.5 }, Velocity::default(), Health::new(20), Explosive)
}
