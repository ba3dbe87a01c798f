//! The types and the rules. Heroes roam four rooms, eat pellets and push each other about with shots.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde::{Deserialize, Serialize};
use turnstile_ecs::prelude::*;
use turnstile_net::*;

pub const SIZE: i16 = 1000;
const REACH: i16 = 25;

#[derive(Component, Clone, Copy, Hash, Serialize, Deserialize)]
#[storage(WatchedStorage)] // The server then looks only at what was written.
#[turnstile(saved, with(replicated))]
pub struct Position(pub [i16; 2]);

impl Position {
    fn shift(&mut self, by: [i8; 2], speed: i16) {
        self.0 = [0, 1]
            .map(|axis| (self.0[axis] + i16::from(by[axis].signum()) * speed).clamp(0, SIZE - 1));
    }

    fn reaches(&self, other: &Self) -> bool {
        self.0.iter().zip(other.0).all(|(own, other)| (own - other).abs() < REACH)
    }

    pub fn room(&self) -> Room {
        let [x, y] = self.0.map(|it| u32::from(it >= SIZE / 2));
        Room(2 * y + x)
    }
}

#[derive(Component, Clone, Copy, Hash, Serialize, Deserialize)]
#[turnstile(saved, with(replicated))]
pub enum Kind {
    Hero,
    Pellet,
    Shot { heading: [i8; 2], expires: u32 },
}

#[derive(Component, Clone, Serialize, Deserialize)]
#[turnstile(saved, with(replicated, owner_only))]
pub struct Ammo(pub u16);

/// The ticks in which the game runs. A client learns of them early, and so predicts the start and the end.
#[derive(Resource, Clone, Default, Hash, Serialize, Deserialize)]
#[turnstile(saved, with(replicated))]
pub struct Round {
    pub start: u32,
    pub frames: u32,
    pub pellets_eaten: u32,
}

impl Round {
    fn includes(&self, tick: u32) -> bool {
        tick.wrapping_sub(self.start) < self.frames
    }
}

#[derive(Event, Clone, Copy, Default, Serialize, Deserialize)]
#[turnstile(name = "Steer", with(input))]
pub struct Steer {
    pub heading: [i8; 2],
    pub fires: bool,
}

/// A client's first words.
#[derive(Event, Serialize, Deserialize)]
#[turnstile(name = "Hello", with(reliable))]
pub struct Hello {
    pub sees_all: bool,
}

pub fn new_world() -> World {
    let mut world = World::new();
    world.insert(Round::default());
    world
}

pub fn is_running(round: Read<Round>, inputs: Read<Inputs<Steer>>) -> bool {
    round.includes(inputs.tick())
}

/// Both sides run it. On a client, only its own entities have an `Owner`.
pub fn act(
    entities: Entities,
    inputs: Read<Inputs<Steer>>,
    (owners, kinds): (ReadStorage<Owner>, ReadStorage<Kind>),
    (mut positions, mut ammo): (WriteStorage<Position>, WriteStorage<Ammo>),
    mut commands: Commands,
) {
    for (&owner, mut position, ammo) in (&owners, &mut positions, &mut ammo).join() {
        let Steer { heading, fires } = inputs.get(owner.0).copied().unwrap_or_default();
        position.shift(heading, 4);
        if fires && ammo.0 > 0 {
            ammo.0 -= 1;
            let shot = Kind::Shot { heading, expires: inputs.tick().wrapping_add(40) };
            commands.spawn((shot, *position, owner, SpawnKey(inputs.tick())));
        }
    }
    for (entity, _, kind, mut position) in (&entities, &owners, &kinds, &mut positions).join() {
        match *kind {
            Kind::Shot { expires, .. } if expires == inputs.tick() => commands.delete(entity),
            Kind::Shot { heading, .. } => position.shift(heading, 10),
            _ => {}
        }
    }
}

/// Only the server runs it, so a hero that is hit is corrected.
pub fn collide(
    entities: Entities,
    (owners, kinds): (ReadStorage<Owner>, ReadStorage<Kind>),
    mut positions: WriteStorage<Position>,
    mut round: Write<Round>,
) {
    let all = (&entities, &kinds, &positions, owners.maybe()).join();
    let all = Vec::from_iter(all.map(|(entity, &kind, &at, owner)| (entity, kind, at, owner)));
    for &(hero, _, place, player) in all.iter().filter(|it| matches!(it.1, Kind::Hero)) {
        for &(entity, kind, at, owner) in all.iter().filter(|it| it.2.reaches(&place)) {
            match kind {
                Kind::Shot { heading, .. } if owner != player => {
                    positions.get_mut(hero).unwrap().shift(heading, 30);
                }
                Kind::Pellet => {
                    round.pellets_eaten += 1;
                    positions.get_mut(entity).unwrap().0 = at.0.map(|it| (it * 7 + 311) % SIZE);
                }
                _ => {}
            }
        }
    }
}

/// Over all that is not for an owner only. It leaves out a client's guesses, and does not depend on handles.
pub fn checksum(world: &World, is_client: bool) -> u64 {
    fn hash(value: impl Hash) -> u64 {
        let mut hasher = DefaultHasher::new();
        value.hash(&mut hasher);
        hasher.finish()
    }

    let (kinds, positions) = (world.read_storage::<Kind>(), world.read_storage::<Position>());
    let replicas = world.read_storage::<Replica>();
    let all =
        (&kinds, &positions, replicas.maybe()).join().filter(|it| it.2.is_some() == is_client);
    all.map(|it| hash((it.0, it.1))).fold(hash(&*world.fetch::<Round>()), u64::wrapping_add)
}
