//! The six kinds of entity, each as a tuple of components.

use bench_kit::random::{fraction, hash, roll};

use super::{Entity, components::*, rules::*};

pub type CampParts = (Seed, Pos, Sprite, Treasury);
pub type TowerParts = (Seed, Pos, Sprite, Weapon, Target, Tower);
pub type SoldierParts =
    (Seed, Pos, Vel, Heading, Speed, Sprite, Health, Armour, Wounds, Weapon, Target, Soldier);
pub type ShotParts = (Seed, Pos, Vel, Sprite, Lifetime, Shot);
pub type SparkParts = (Seed, Pos, Vel, Mass, Drag, Angle, Spin, Tint, Lifetime);
pub type PickupParts = (Seed, Pos, Sprite, Angle, Spin, Lifetime, Pickup);

/// What a world starts with. Shots, sparks and pickups soon make up the other half.
pub enum Founder {
    Camp(CampParts),
    Tower(TowerParts),
    Soldier(SoldierParts),
}

/// Founds a world that will settle at about `entities`, one camp and its people at a time.
pub fn found(entities: usize, mut spawn: impl FnMut(Founder) -> Entity) -> Roster {
    let mut roster = Roster::default();
    for number in 0..entities as u64 / 100 {
        let seed = hash(number, 0);
        let camp = spawn(Founder::Camp((Seed(seed), somewhere(seed), sprite(4), Treasury(0))));
        for seed in (1..5).map(|i| hash(seed, i)) {
            spawn(Founder::Tower((
                Seed(seed),
                somewhere(seed),
                sprite(2),
                weapon(seed),
                Target(None),
                Tower,
            )));
        }
        for seed in (5..50).map(|i| hash(seed, i)) {
            let slot = roster.soldiers.len();
            roster.soldiers.push(spawn(Founder::Soldier(soldier(seed, Soldier { slot, camp }))));
        }
    }
    roster
}

/// The soldier who takes a fallen one's slot.
pub fn replacement(seed: &Seed, &Soldier { slot, camp }: &Soldier) -> SoldierParts {
    soldier(hash(seed.0, 1), Soldier { slot, camp })
}

fn soldier(seed: u64, soldier: Soldier) -> SoldierParts {
    (
        Seed(seed),
        somewhere(seed),
        Vel([0.0; 2]),
        Heading([1.0, 0.0]),
        Speed(2.0 + fraction(seed, 3)),
        sprite(8),
        // Some start weak, so that soldiers die from the first frames on.
        Health(1 + roll(seed, 4, FULL_HEALTH as u32) as i32),
        Armour(roll(seed, 5, 6) as i32),
        Wounds::default(),
        weapon(seed),
        Target(None),
        soldier,
    )
}

pub fn shot(shooter: &Seed, clock: &Clock, from: &Pos, victim: Entity, to: &Pos) -> ShotParts {
    let seed = hash(shooter.0, clock.0);
    // Half of the shots carry one of the four harmful effects.
    let effects = (1 << roll(seed, 1, 8)) & (Hasted::BIT - 1);
    let shot = Shot { victim, damage: 10 + roll(seed, 2, 16) as i32, effects };
    let vel = Vel(direction(from, to).map(|x| x * 30.0));
    (Seed(seed), *from, vel, sprite(2), Lifetime(8 + roll(seed, 3, 9)), shot)
}

pub fn spark(shot: &Seed, at: &Pos) -> SparkParts {
    let seed = hash(shot.0, 4);
    (
        Seed(seed),
        *at,
        Vel([fraction(seed, 1) - 0.5, fraction(seed, 2)]),
        Mass(0.5 + fraction(seed, 3)),
        Drag(0.95),
        Angle(0.0),
        Spin(fraction(seed, 4)),
        Tint([1.0; 4]),
        Lifetime(16 + roll(seed, 5, 9)),
    )
}

/// What a fallen soldier leaves for the one it was chasing.
pub fn pickup(fallen: &Seed, at: &Pos, target: &Target) -> PickupParts {
    let seed = hash(fallen.0, 2);
    let pickup = Pickup { finder: target.0, healing: 15 };
    (Seed(seed), *at, sprite(6), Angle(0.0), Spin(0.1), Lifetime(4 + roll(seed, 1, 9)), pickup)
}

fn somewhere(seed: u64) -> Pos {
    Pos([fraction(seed, 6) * ARENA, fraction(seed, 7) * ARENA])
}

fn sprite(cells: u16) -> Sprite {
    Sprite { cell: 0, cells }
}

fn weapon(seed: u64) -> Weapon {
    let period = 24 + roll(seed, 8, 16);
    Weapon { cooldown: roll(seed, 9, period) as u16, period: period as u16 }
}
