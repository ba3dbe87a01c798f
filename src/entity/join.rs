//! The entities as a join term.

use hibitset::{AtomicBitSet, BitSet, BitSetOr};
use turnstile_storages::{
    Index,
    internal::{Cursor, WORD_BITS},
};

use super::{EntitiesRes, Entity, liveness::owner};
use crate::join::join_term;

#[derive(Clone, Copy)]
pub struct Handles<'a> {
    generations: &'a [i32],
    /// With no bounds check in its way, the compiler reads a generation only where it is used.
    run: &'a [i32; WORD_BITS],
}

const NEVER_USED: &[i32; WORD_BITS] = &[0; WORD_BITS];

impl Cursor for Handles<'_> {
    type Item = Entity;

    #[inline(always)]
    unsafe fn get(&mut self, index: usize) -> Entity {
        owner(index as Index, *self.generations.get(index).unwrap_or(&0))
    }

    #[inline(always)]
    unsafe fn begin_run(&mut self, word: usize) -> bool {
        self.run = self.generations.as_chunks().0.get(word).unwrap_or(NEVER_USED);
        true
    }

    #[inline(always)]
    unsafe fn get_in_run(&mut self, index: usize) -> Entity {
        owner(index as Index, self.run[index % WORD_BITS])
    }
}

#[cfg(feature = "parallel")]
impl crate::join::Fork for Handles<'_> {
    fn fork(&self) -> Self {
        *self
    }
}

join_term! {
    impl ['a] Join, LendJoin, ParJoin for &'a EntitiesRes where [] {
        type Item = Entity;
        type Mask = BitSetOr<&'a BitSet, &'a AtomicBitSet>;
        type Cursor = Handles<'a>;
        fn open(self) {
            let generations = self.liveness.generations();
            (self.liveness.mask(), Handles { generations, run: NEVER_USED })
        }
    }
}
