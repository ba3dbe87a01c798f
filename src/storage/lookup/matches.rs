//! The result of a lookup, which is a join term.

use std::{borrow::Cow, fmt};

use hibitset::BitSetLike;
use turnstile_storages::{Index, internal::SparseSet};

use super::members::Members;
use crate::{
    entity::{EntitiesRes, handle::Entity},
    join::{Nothing, join_term},
};

/// The entities that a lookup found. It is a join term that only filters, and so is a reference to it.
#[derive(Clone)]
pub struct Matches<'a> {
    mask: Found<'a>,
    /// The one match, if the table had its handle. That saves a cache miss in `entities`.
    only: Option<Entity>,
    entities: &'a EntitiesRes,
}

impl<'a> Matches<'a> {
    #[inline(always)]
    pub(super) fn of_members(members: Option<Members<'a>>, entities: &'a EntitiesRes) -> Self {
        match members {
            Some(Members::One(only)) => {
                let mask = Found(Cow::Owned(SparseSet::of(only.id())));
                Self { mask, only: Some(only), entities }
            }
            Some(Members::Several(set)) => Self::of_set(Cow::Borrowed(set), entities),
            None => Self::of_set(Cow::default(), entities),
        }
    }

    #[inline(always)]
    pub(super) fn of_set(set: Cow<'a, SparseSet>, entities: &'a EntitiesRes) -> Self {
        Self { mask: Found(set), only: None, entities }
    }

    /// The entities, in ascending order of index.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = Entity> {
        let (mut only, mut rest) = (self.only, None);
        let is_known = only.is_some();
        std::iter::from_fn(move || {
            if is_known {
                return only.take();
            }
            let index = rest.get_or_insert_with(|| self.mask.0.indices()).next()?;
            Some(self.entities.entity(index))
        })
    }

    /// How many there are, in constant time.
    #[inline]
    pub fn len(&self) -> usize {
        self.mask.0.count()
    }

    /// Whether there are none.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether the entity is among them.
    #[inline]
    pub fn contains(&self, entity: Entity) -> bool {
        self.mask.contains(entity.id()) && self.entities.is_alive(entity)
    }

    /// Their indices, to negate or unite with hibitset's `BitSetNot` and `BitSetOr`.
    #[inline]
    pub fn mask(&self) -> &(impl BitSetLike + use<'a>) {
        &self.mask
    }

    /// A copy that borrows nothing, to join with `&mut` of the storage that was searched.
    pub fn into_owned(self) -> OwnedMatches {
        OwnedMatches(self.mask.0.into_owned())
    }
}

impl fmt::Debug for Matches<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}

/// The join term of [`Matches::into_owned`].
///
/// Like a `BitSet`, it holds indices and follows no later change. So do not keep it past a deletion.
#[derive(Clone)]
pub struct OwnedMatches(SparseSet);

impl fmt::Debug for OwnedMatches {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.0.indices()).finish()
    }
}

#[derive(Clone)]
pub struct Found<'a>(Cow<'a, SparseSet>);

impl BitSetLike for Found<'_> {
    #[inline]
    fn layer3(&self) -> usize {
        self.0.layer3()
    }

    #[inline]
    fn layer2(&self, region: usize) -> usize {
        self.0.layer2(region)
    }

    #[inline]
    fn layer1(&self, block: usize) -> usize {
        self.0.layer1(block)
    }

    #[inline]
    fn layer0(&self, word: usize) -> usize {
        self.0.layer0(word)
    }

    #[inline]
    fn contains(&self, index: Index) -> bool {
        self.0.contains(index)
    }
}

macro_rules! filters {
    ($($generics:tt $term:ty => $mask:ty, |$this:ident| $open:expr;)*) => {$(
        // SAFETY: there are no items.
        join_term! {
            unsafe impl $generics Join, LendJoin, ParJoin for $term where [] {
                type Item = ();
                type Mask = $mask;
                type Cursor = Nothing;
                fn open(self) {
                    let $this = self;
                    ($open, Nothing)
                }
            }
        }
    )*};
}

filters! {
    ['a] Matches<'a> => Found<'a>, |matches| matches.mask;
    ['a] &'a Matches<'_> => &'a SparseSet, |matches| &*matches.mask.0;
    [] OwnedMatches => SparseSet, |matches| matches.0;
    ['a] &'a OwnedMatches => &'a SparseSet, |matches| &matches.0;
}
