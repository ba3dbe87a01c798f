//! Both directions of a relation as join terms.

use std::ops::{Deref, Not};

use hibitset::{BitSet, BitSetAnd, BitSetNot};
use turnstile_storages::{Index, internal::Cursor};

use super::{
    Links, Related, Relation,
    table::{LinkTable, Side},
};
use crate::{join::join_term, storage::AntiStorage};

/// The term of [`Links::outgoing`] and [`Links::incoming`]. Its item is [`Related`], which is never
/// empty. `!` negates it.
pub struct Linked<'a, R> {
    table: &'a LinkTable<R>,
    side: Side,
    dormant: &'a BitSet,
}

impl<R: Relation, D: Deref<Target = LinkTable<R>>> Links<'_, R, D> {
    /// A join term that matches each source, and gives its targets. Negated, it matches the roots.
    pub fn outgoing(&self) -> Linked<'_, R> {
        Linked { table: &self.table, side: Side::Source, dormant: self.entities.dormant() }
    }

    /// A join term that matches each target, and gives its sources. Negated, it matches the leaves.
    pub fn incoming(&self) -> Linked<'_, R> {
        Linked { side: Side::Target, ..self.outgoing() }
    }
}

impl<R> Clone for Linked<'_, R> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<R> Copy for Linked<'_, R> {}

impl<'a, R: Relation> Not for Linked<'a, R> {
    type Output = AntiStorage<'a>;

    fn not(self) -> AntiStorage<'a> {
        AntiStorage(self.table.mask(self.side))
    }
}

pub struct Lists<'a, R>(Linked<'a, R>);

impl<'a, R: Relation> Cursor for Lists<'a, R> {
    type Item = Related<'a, R>;

    #[inline(always)]
    unsafe fn get(&mut self, index: usize) -> Related<'a, R> {
        self.0.table.related(self.0.side, index as Index)
    }
}

#[cfg(feature = "parallel")]
impl<R: Relation> crate::join::Fork for Lists<'_, R> {
    fn fork(&self) -> Self {
        Self(self.0)
    }
}

// SAFETY: the cursor only reads, and checks each index itself.
join_term! {
    unsafe impl ['a, R: Relation] Join, LendJoin, ParJoin for Linked<'a, R> where [] {
        type Item = Related<'a, R>;
        type Mask = BitSetAnd<&'a BitSet, BitSetNot<&'a BitSet>>;
        type Cursor = Lists<'a, R>;
        fn open(self) {
            (BitSetAnd(self.table.mask(self.side), BitSetNot(self.dormant)), Lists(self))
        }
    }
}
