//! What the journal tells of one word.

use std::ops::Range;

use hibitset::BitSetLike;
use turnstile_storages::{
    Index,
    internal::{WORD_BITS, lowest_stretch, ones},
};

use crate::{
    entity::{EntitiesRes, handle::Entity},
    join::{Indices, join_term},
};

/// One touched word as it is now. [`Touched::details`](super::Touched::details) gives them.
#[derive(Clone, Copy, Debug)]
pub struct TouchedWord {
    pub(super) word: usize,
    pub(super) members: Members,
    pub(super) written: usize,
    pub(super) arrived: usize,
}

/// The bits of one word that have a value. No two of these overlap.
#[derive(Clone, Copy, Debug, Default)]
pub struct Members {
    pub(crate) enabled: usize,
    pub(crate) disabled: usize,
    pub(crate) dormant: usize,
}

impl TouchedWord {
    /// All the indices of the word, whether or not they have a component.
    #[inline]
    pub fn indices(&self) -> Range<Index> {
        (self.word * WORD_BITS) as Index..((self.word + 1) * WORD_BITS) as Index
    }

    /// The components that a join sees.
    #[inline]
    pub fn enabled(&self) -> WordMask {
        self.mask(self.members.enabled)
    }

    /// The disabled components of entities that are awake.
    #[inline]
    pub fn disabled(&self) -> WordMask {
        self.mask(self.members.disabled)
    }

    /// The components of dormant entities, enabled or not.
    #[inline]
    pub fn dormant(&self) -> WordMask {
        self.mask(self.members.dormant)
    }

    /// The enabled components that may have been written, or have arrived. That is all of them, unless
    /// the reader was made [`with_rows`](super::JournalReader::with_rows). Then it is exact for a watched
    /// storage. For another, it names the rows that `get_mut` or a replacing `insert` took, if nothing else
    /// happened to the word and no other reader read between those calls.
    #[inline]
    pub fn written(&self) -> WordMask {
        self.mask(self.members.enabled & self.written)
    }

    /// The enabled components that may be new: inserted, replaced, restored, enabled or woken, but not
    /// just written in place. That is all of them, unless the reader follows a storage
    /// [`and_arrivals`](super::JournalReader::and_arrivals).
    #[inline]
    pub fn arrived(&self) -> WordMask {
        self.mask(self.members.enabled & self.arrived)
    }

    #[inline]
    fn mask(&self, bits: usize) -> WordMask {
        WordMask { word: self.word, bits }
    }
}

/// Some of the indices of one word. It is a join term, whose item is the index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WordMask {
    word: usize,
    bits: usize,
}

impl WordMask {
    /// A bit for each index of the word, with the first index in the lowest.
    #[inline]
    pub fn bits(self) -> usize {
        self.bits
    }

    /// The indices, in ascending order.
    #[inline]
    pub fn indices(self) -> impl Iterator<Item = Index> {
        ones(self.bits).map(move |bit| (self.word * WORD_BITS + bit) as Index)
    }

    /// The stretches of neighbouring indices, in ascending order.
    #[inline]
    pub fn ranges(self) -> impl Iterator<Item = Range<Index>> {
        let (first, mut bits) = ((self.word * WORD_BITS) as Index, self.bits);
        std::iter::from_fn(move || {
            let stretch = (bits != 0).then(|| lowest_stretch(bits))?;
            bits ^= stretch;
            Some(first + stretch.trailing_zeros()..first + usize::BITS - stretch.leading_zeros())
        })
    }

    /// The entities at the indices. Unlike a join with the entities, it includes dormant ones.
    #[inline]
    pub fn entities(self, entities: &EntitiesRes) -> impl Iterator<Item = Entity> {
        self.indices().map(|index| entities.entity(index))
    }

    #[inline]
    fn summary(&self, layer: u32, position: usize) -> usize {
        let bit = self.word / WORD_BITS.pow(layer - 1);
        usize::from(self.bits != 0 && bit / WORD_BITS == position) << (bit % WORD_BITS)
    }
}

impl BitSetLike for WordMask {
    #[inline]
    fn layer3(&self) -> usize {
        self.summary(3, 0)
    }

    #[inline]
    fn layer2(&self, region: usize) -> usize {
        self.summary(2, region)
    }

    #[inline]
    fn layer1(&self, block: usize) -> usize {
        self.summary(1, block)
    }

    #[inline]
    fn layer0(&self, word: usize) -> usize {
        if word == self.word { self.bits } else { 0 }
    }

    #[inline]
    fn contains(&self, index: Index) -> bool {
        self.layer0(index as usize / WORD_BITS) >> (index as usize % WORD_BITS) & 1 == 1
    }
}

// SAFETY: the item is the index itself.
join_term! {
    unsafe impl [] Join, LendJoin, ParJoin for WordMask where [] {
        type Item = Index;
        type Mask = WordMask;
        type Cursor = Indices;
        fn open(self) { (self, Indices) }
    }
}
