//! The hashes of the entities, and of each saved type under its name.

use std::any::Any;

use hibitset::{BitSetLike, BitSetOr};
use shred::World;

use crate::{
    entity::EntitiesRes,
    save::portable::StableHasher,
    world::registry::{
        Coverage, Role, Subject,
        saved::{Saved, Sum, sum_word},
    },
};

impl Sum {
    /// The living handles of the simulation, and which of them are dormant.
    pub(crate) fn of_entities(&mut self, entities: &EntitiesRes) -> u64 {
        let living = || BitSetOr(entities.mask(), entities.dormant());
        let hash = |index| {
            let mut hasher = StableHasher::new(entities.entity(index).to_bits());
            hasher.write_u64(entities.dormant().contains(index).into());
            hasher.finish()
        };
        self.update(
            |cursor, found| entities.read_journal(cursor, found),
            living(),
            |word, rows| {
                let bits = living().layer0(word) & !entities.view_mask().layer0(word);
                sum_word(word, bits, hash, |index| entities.entity(index), rows)
            },
        )
    }
}

impl Subject {
    fn hashing(&self) -> Option<(&'static dyn Saved, StableHasher)> {
        let is_simulated = !matches!(self.facts.coverage, Coverage::Outside);
        let (saved, mut seed) = (self.facts.saved.filter(|_| is_simulated)?, StableHasher::new(0));
        seed.write_str(self.role.noun());
        seed.write_str(self.facts.stable_name?);
        Some((saved, seed))
    }

    /// The hash of what the world has of a saved type of the simulation. `sum` is asked for only then.
    pub(crate) fn hash<'s>(&self, world: &World, sum: impl FnOnce() -> &'s mut Sum) -> Option<u64> {
        let (saved, seed) = self.hashing().filter(|_| !matches!(self.role, Role::Local))?;
        Some(saved.hash(world, &self.id, seed, sum()))
    }

    /// The hash of the value of a `Local` of this type.
    pub(crate) fn hash_local(&self, value: &dyn Any) -> Option<u64> {
        let (saved, seed) = self.hashing().filter(|_| matches!(self.role, Role::Local))?;
        Some(saved.hash_local(value, seed))
    }
}
