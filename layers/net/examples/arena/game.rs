//! The types and the rules. Heroes roam four rooms, eat pellets, kick a ball and push each other about
//! with shots.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde::{Deserialize, Serialize};
use turnstile_ecs::prelude::*;
use turnstile_net::*;

pub const SIZE: i16 = 1000;
const REACH: i16 = 25;

#[derive(Component, Clone, Copy, Hash, Serialize, Deserialize)]
#[storage(WatchedStorage)] // The server then looks only at what was written.
#[turnstile(saved, with(replicated, interpolated))]
pub struct Position(pub [i16; 2]);

impl Interpolate for Position {
    fn interpolate(&self, next: &Self, share: f32) -> Self {
        let [from, to] = [self, next].map(|it| it.0.map(f32::from));
        Self(from.interpolate(&to, share).map(|it| it.round() as i16))
    }
}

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
    Ball,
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
#[turnstile(name = "Hello", with(reliable, from_client))]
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
    (owners, kinds, balls): (ReadStorage<Owner>, ReadStorage<Kind>, ReadStorage<Predicted>),
    (mut positions, mut ammo): (WriteStorage<Position>, WriteStorage<Ammo>),
    mut commands: Commands,
) {
    let mut kicks = Vec::new();
    for (&owner, mut position, ammo) in (&owners, &mut positions, &mut ammo).join() {
        let Steer { heading, fires } = inputs.get(owner.0).copied().unwrap_or_default();
        position.shift(heading, 4);
        kicks.push((*position, heading));
        if fires && ammo.0 > 0 {
            ammo.0 -= 1;
            let shot = Kind::Shot { heading, expires: inputs.tick().wrapping_add(40) };
            commands.spawn((shot, *position, owner, SpawnKey(inputs.tick())));
        }
    }
    for (_, mut ball) in (&balls, &mut positions).join() {
        if let Some(&(_, heading)) = kicks.iter().find(|(hero, _)| hero.reaches(&ball)) {
            ball.shift(heading, 60);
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

/// Only the server runs it, so a hero that is hit is corrected. A shot hits a hero where its shooter saw that.
pub fn collide(
    entities: Entities,
    (owners, kinds): (ReadStorage<Owner>, ReadStorage<Kind>),
    (mut positions, past): (WriteStorage<Position>, Past<Position>),
    mut round: Write<Round>,
) {
    let all = (&entities, &kinds, &positions, owners.maybe()).join();
    let all = Vec::from_iter(all.map(|(entity, &kind, &at, owner)| (entity, kind, at, owner)));
    for &(hero, _, place, player) in all.iter().filter(|it| matches!(it.1, Kind::Hero)) {
        for &(entity, kind, at, owner) in &all {
            let seen = || past.seen_by(owner?.0).get(hero);
            match kind {
                Kind::Shot { heading, .. }
                    if owner != player && seen().is_some_and(|it| at.reaches(&it)) =>
                {
                    positions.get_mut(hero).unwrap().shift(heading, 30);
                }
                Kind::Pellet if at.reaches(&place) => {
                    round.pellets_eaten += 1;
                    positions.get_mut(entity).unwrap().0 = at.0.map(|it| (it * 7 + 311) % SIZE);
                }
                _ => {}
            }
        }
    }
}

/// Dice for a player, who now and then makes for the ball on the screen.
pub fn player() -> impl FnMut(&World) -> Steer {
    let mut heading = [1, 0];
    move |world| {
        if fastrand::u8(..30) == 0 {
            heading = way_to_ball(world)
                .filter(|_| fastrand::bool())
                .unwrap_or([(); 2].map(|()| fastrand::i8(-1..=1)));
        }
        Steer { heading, fires: fastrand::u8(..10) == 0 }
    }
}

fn way_to_ball(world: &World) -> Option<[i8; 2]> {
    let (kinds, shown) = (world.read_storage::<Kind>(), world.read_storage::<Smoothed<Position>>());
    let (owners, me) = (world.read_storage::<Owner>(), Owner(world.fetch::<LocalPlayer>().0?));
    let (_, ball) = (&kinds, &shown).join().find(|it| matches!(it.0, Kind::Ball))?;
    let (.., hero) =
        (&kinds, &owners, &shown).join().find(|it| matches!(it.0, Kind::Hero) && *it.1 == me)?;
    Some([0, 1].map(|axis| (ball.0[axis] - hero.0[axis]).signum() as i8))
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
