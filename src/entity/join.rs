//! The entities as a join term.

use hibitset::{AtomicBitSet, BitSet, BitSetOr};
use turnstile_storages::{
    Index,
    internal::{Cursor, WORD_BITS},
};

use super::{Entities, EntitiesRes, liveness::owner};
use crate::{
    entity::handle::Entity,
    join::{JoinLendIter, LendJoinType, RepeatableLendGet, join_term},
};

#[derive(Clone, Copy)]
pub struct Handles<'a> {
    generations: &'a [i32],
    /// With no bounds check in its way, the compiler reads a generation only where it is used.
    of_word: &'a [i32; WORD_BITS],
}

const NEVER_USED: &[i32; WORD_BITS] = &[0; WORD_BITS];

impl Cursor for Handles<'_> {
    type Item = Entity;

    #[inline(always)]
    unsafe fn get(&mut self, index: usize) -> Entity {
        owner(index as Index, *self.generations.get(index).unwrap_or(&0))
    }

    #[inline(always)]
    unsafe fn begin_word(&mut self, word: usize) {
        self.of_word = self.generations.as_chunks().0.get(word).unwrap_or(NEVER_USED);
    }

    #[inline(always)]
    unsafe fn get_in_word(&mut self, index: usize) -> Entity {
        // As `owner`. The `max` changes no living entity, and lets the compiler see that the handle is
        // no `None` without working its generation out.
        let stored = self.of_word[index % WORD_BITS];
        Entity::new(index as Index, stored.max(1_i32.wrapping_sub(stored)).max(1))
    }
}

#[cfg(feature = "parallel")]
impl crate::join::Fork for Handles<'_> {
    fn fork(&self) -> Self {
        *self
    }
}

// SAFETY: a handle is only read, and any index has one.
join_term! {
    unsafe impl ['a] Join, LendJoin, ParJoin for &'a EntitiesRes where [] {
        type Item = Entity;
        type Mask = BitSetOr<&'a BitSet, &'a AtomicBitSet>;
        type Cursor = Handles<'a>;
        fn open(self) {
            let generations = self.liveness.generations();
            (self.liveness.mask(), Handles { generations, of_word: NEVER_USED })
        }
    }
}

impl<J: crate::join::LendJoin> JoinLendIter<J> {
    /// The item of `entity`, if it is alive and matches. The iterator does not move.
    #[inline]
    pub fn get(&mut self, entity: Entity, entities: &Entities<'_>) -> Option<LendJoinType<'_, J>>
    where
        J: RepeatableLendGet,
    {
        if entities.is_alive(entity) { self.get_unchecked(entity.id()) } else { None }
    }
}
