//! The five kinds of entity, each as a tuple of components.

use std::ops::Range;

use bench_kit::random::{fraction, hash, roll};

use super::{Entity, components::*, rules::FULL_NECTAR};

/// The slots of one patch.
pub const FLOWERS: Range<u32> = 0..40;
pub const BEES: Range<u32> = 40..65;
pub const SLOTS: u32 = 69;

const PATCH_WIDTH: f32 = 20.0;
const PATCHES_IN_A_ROW: u32 = 100;

pub type HiveParts = (Seed, Transform, Honey);
pub type FlowerParts = (Seed, Transform, Slot, Lifetime, Nectar);
pub type BeeParts = (Seed, Transform, Velocity, Slot, Lifetime, Goal, Bee);
pub type WaspParts = (Seed, Transform, Velocity, Slot, Goal, Wasp);
pub type PollenParts = (Seed, Transform, Velocity, Lifetime, Pollen);

/// What a world starts with. Pollen soon makes up the other 30%.
pub enum Founder {
    Hive(HiveParts),
    Flower(FlowerParts),
    Bee(BeeParts),
    Wasp(WaspParts),
}

/// Founds a world that will settle at about `entities`, one patch at a time.
pub fn found(entities: usize, mut spawn: impl FnMut(Founder) -> Entity) -> Register {
    let mut register = Register::default();
    for patch in 0..entities as u32 / 100 {
        let (seed, first) = (hash(patch.into(), 0), patch * SLOTS);
        let hive = spawn(Founder::Hive((Seed(seed), somewhere(seed, Slot(first)), Honey(0))));
        for place in 0..SLOTS {
            let (seed, slot) = (hash(seed, place.into()), Slot(first + place));
            register.0.push(spawn(if FLOWERS.contains(&place) {
                Founder::Flower(flower(seed, slot))
            } else if BEES.contains(&place) {
                Founder::Bee(bee(seed, slot, hive))
            } else {
                Founder::Wasp(wasp(seed, slot, hive))
            }));
        }
    }
    register
}

impl Seed {
    /// The seed of whoever takes this entity's slot.
    pub fn next(&self) -> u64 {
        hash(self.0, 1)
    }
}

pub fn flower(seed: u64, slot: Slot) -> FlowerParts {
    let nectar = Nectar(1 + roll(seed, 3, FULL_NECTAR as u32) as i32);
    (Seed(seed), somewhere(seed, slot), slot, Lifetime(1 + roll(seed, 2, 600)), nectar)
}

pub fn bee(seed: u64, slot: Slot, hive: Entity) -> BeeParts {
    let (lifetime, bee) = (Lifetime(1 + roll(seed, 2, 200)), Bee { hive, sips: 0 });
    (Seed(seed), somewhere(seed, slot), Velocity([0.0; 3]), slot, lifetime, undecided(hive), bee)
}

fn wasp(seed: u64, slot: Slot, hive: Entity) -> WaspParts {
    (Seed(seed), somewhere(seed, slot), Velocity([0.0; 3]), slot, undecided(hive), Wasp)
}

pub fn pollen(flower: &Seed, at: &Transform, clock: &Clock) -> PollenParts {
    let seed = hash(flower.0, !clock.0);
    let velocity = Velocity([fraction(seed, 1) - 0.5, 0.5, fraction(seed, 2) - 0.5]);
    let transform = Transform { scale: [0.1; 3], ..*at };
    (Seed(seed), transform, velocity, Lifetime(12 + roll(seed, 3, 13)), Pollen)
}

fn undecided(entity: Entity) -> Goal {
    Goal { entity, speed: 0.0, progress: Progress::Lost }
}

fn somewhere(seed: u64, slot: Slot) -> Transform {
    let patch = slot.0 / SLOTS;
    let along = |patches: u32, salt| (patches as f32 + fraction(seed, salt)) * PATCH_WIDTH;
    let (x, z) = (along(patch % PATCHES_IN_A_ROW, 4), along(patch / PATCHES_IN_A_ROW, 5));
    Transform {
        translation: [x, fraction(seed, 6), z],
        rotation: [0.0, 0.0, 0.0, 1.0],
        scale: [1.0; 3],
    }
}
