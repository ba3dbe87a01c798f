//! One number for the state of the game, handles included.

use std::hash::{Hash, Hasher};

use turnstile_ecs::{ChildOf, Relation, State, prelude::*};

use crate::{
    creeps::{Creep, Score},
    damage::Health,
    dice::Dice,
    guns::{Gun, Targets},
    map::{Offset, Position},
    pause::{Clock, Mode, Widget},
    shop::{Gold, Tower},
};

pub fn of(world: &World) -> u64 {
    let mut sum = Fnv::default();
    sum.add_components::<Offset>(world);
    sum.add_components::<Position>(world);
    sum.add_components::<Creep>(world);
    sum.add_components::<Health>(world);
    sum.add_components::<Tower>(world);
    sum.add_components::<Gun>(world);
    sum.add_components::<Widget>(world);
    sum.add_links::<ChildOf>(world);
    sum.add_links::<Targets>(world);
    world.fetch::<State<Mode>>().hash(&mut sum);
    world.fetch::<Clock>().hash(&mut sum);
    world.fetch::<Dice>().hash(&mut sum);
    world.fetch::<Gold>().hash(&mut sum);
    world.fetch::<Score>().hash(&mut sum);
    sum.finish()
}

/// FNV-1a, since std's hasher may change with the version of Rust.
struct Fnv(u64);

impl Fnv {
    fn add_components<T: Component + Hash>(&mut self, world: &World) {
        for (entity, component) in (&world.entities(), &world.read_storage::<T>()).join() {
            (entity.to_bits(), component).hash(self);
        }
    }

    /// Goes by target, so that the order of its sources counts too.
    fn add_links<R: Relation>(&mut self, world: &World) {
        for (target, sources) in (&world.entities(), world.links::<R>().incoming()).join() {
            sources.for_each(|source| (source.to_bits(), target.to_bits()).hash(self));
        }
    }
}

impl Default for Fnv {
    fn default() -> Self {
        Self(0xcbf2_9ce4_8422_2325)
    }
}

impl Hasher for Fnv {
    fn write(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            self.0 = (self.0 ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
        }
    }

    fn finish(&self) -> u64 {
        self.0
    }
}
