//! The entities as a join term.

use hibitset::{AtomicBitSet, BitSet, BitSetOr};
use turnstile_storages::{Index, internal::Cursor};

use super::{EntitiesRes, Entity, liveness::owner};
use crate::join::join_term;

#[derive(Clone, Copy)]
pub struct Handles<'a>(&'a [i32]);

impl Cursor for Handles<'_> {
    type Item = Entity;

    #[inline(always)]
    unsafe fn get(&mut self, index: usize) -> Entity {
        Entity::new(index as Index, owner(self.0, index))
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
        fn open(self) { (self.liveness.mask(), Handles(self.liveness.generations())) }
    }
}
