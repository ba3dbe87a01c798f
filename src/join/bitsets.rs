//! Bitsets as join terms. Their item is the index.

use hibitset::{AtomicBitSet, BitSet, BitSetAnd, BitSetLike, BitSetNot, BitSetOr, BitSetXor};
use turnstile_storages::{Index, internal::Cursor};

use super::join_term;

#[derive(Clone, Copy)]
pub struct Indices;

impl Cursor for Indices {
    type Item = Index;

    #[inline(always)]
    unsafe fn get(&mut self, index: usize) -> Index {
        index as Index
    }
}

#[cfg(feature = "parallel")]
impl super::Fork for Indices {
    fn fork(&self) -> Self {
        Self
    }
}

macro_rules! bitset_terms {
    ($($generics:tt $set:ty, negated: $negated:literal;)*) => {$(
        // SAFETY: the item is the index itself.
        join_term! {
            unsafe impl $generics Join, LendJoin, ParJoin for $set where [] {
                type Item = Index;
                type Mask = $set;
                type Cursor = Indices;
                const UNCONSTRAINED = $negated;
                fn open(self) { (self, Indices) }
            }
        }
    )*};
}

bitset_terms! {
    [] BitSet, negated: false;
    ['a] &'a BitSet, negated: false;
    [] AtomicBitSet, negated: false;
    ['a] &'a AtomicBitSet, negated: false;
    ['a] &'a dyn BitSetLike, negated: false;
    [A: BitSetLike] BitSetNot<A>, negated: true;
    ['a, A: BitSetLike] &'a BitSetNot<A>, negated: true;
    [A: BitSetLike, B: BitSetLike] BitSetAnd<A, B>, negated: false;
    ['a, A: BitSetLike, B: BitSetLike] &'a BitSetAnd<A, B>, negated: false;
    [A: BitSetLike, B: BitSetLike] BitSetOr<A, B>, negated: false;
    ['a, A: BitSetLike, B: BitSetLike] &'a BitSetOr<A, B>, negated: false;
    [A: BitSetLike, B: BitSetLike] BitSetXor<A, B>, negated: false;
}
