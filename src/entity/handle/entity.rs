//! The handle of an entity.

use std::{fmt, num::NonZeroI32};

use turnstile_storages::Index;

/// A handle: an index, and the generation that tells its owners apart.
///
/// It takes 8 bytes, and so does an `Option` of it. Once the entity is deleted, the handle matches
/// nothing, even after its index has been reused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Entity(Index, Generation);

impl Entity {
    /// Of each so many indices, the last 64 are for the view.
    pub(crate) const VIEW_EVERY: Index = 1024;
    /// At those indices, the generations from this one on are the view's.
    pub(crate) const FIRST_OF_VIEW: i32 = 1 << 30;

    /// A generation of 0, which stands for an index that was never used, is taken as 1.
    #[inline(always)]
    pub(crate) fn new(index: Index, generation: i32) -> Self {
        const FIRST: NonZeroI32 = NonZeroI32::new(1).unwrap();
        Self(index, Generation(NonZeroI32::new(generation).unwrap_or(FIRST)))
    }

    /// The entity's position in every mask and storage.
    #[inline]
    pub fn id(self) -> Index {
        self.0
    }

    /// Which owner of its index the entity is.
    #[inline]
    pub fn generation(self) -> Generation {
        self.1
    }

    /// Whether the entity was spawned with [`ViewOnly`](crate::entity::ViewOnly).
    #[inline]
    pub fn is_view(self) -> bool {
        (Self::FIRST_OF_VIEW..i32::MAX).contains(&self.1.id()) && Self::is_in_gap(self.0)
    }

    /// Whether the index is one of those that are for the view.
    #[inline]
    pub(crate) fn is_in_gap(index: Index) -> bool {
        index % Self::VIEW_EVERY >= Self::VIEW_EVERY - 64
    }

    /// The nth of those.
    pub(crate) fn index_of_view(nth: Index) -> Index {
        (nth / 64 + 1) * Self::VIEW_EVERY - 64 + nth % 64
    }

    /// specs' name for [`generation`](Self::generation).
    #[inline]
    pub fn r#gen(self) -> Generation {
        self.1
    }

    /// The handle as a number: the generation in the upper half, and the index in the lower.
    #[inline]
    pub fn to_bits(self) -> u64 {
        u64::from(self.1.id().cast_unsigned()) << 32 | u64::from(self.0)
    }

    /// Undoes [`to_bits`](Self::to_bits). Returns `None` if the upper half is 0.
    #[inline]
    pub const fn from_bits(bits: u64) -> Option<Self> {
        match NonZeroI32::new((bits >> 32) as i32) {
            Some(generation) => Some(Self(bits as Index, Generation(generation))),
            None => None,
        }
    }
}

/// Counts the owners of one index, from 1. It is negative while the index has no owner.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Generation(NonZeroI32);

impl Generation {
    /// The number itself.
    #[inline]
    pub fn id(self) -> i32 {
        self.0.get()
    }

    /// Whether the index had an owner when this was read.
    #[inline]
    pub fn is_alive(self) -> bool {
        self.id() > 0
    }
}

impl fmt::Debug for Generation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Generation").field(&self.id()).finish()
    }
}
