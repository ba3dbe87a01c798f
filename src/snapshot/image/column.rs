//! A copy of one column, by word.
//!
//! ```text
//! Image ── Block ── slab  [word 0][word 1][word 2][word 3]    of an earlier image, and shared
//!       │        └─ slab  [word 1][word 2]                    the words that have changed since
//!       └─ Block                                              shared whole: nothing has changed
//! ```
//!
//! A block's slabs hold at most twice its values, so a ring of images leaves little behind.

use std::sync::Arc;

use turnstile_storages::{
    Index,
    internal::{WORD_BITS, ones},
};

use super::{Scale, Source};
use crate::entity::handle::Entity;

pub(crate) struct Image<T>(Arc<Vec<Option<Arc<Block<T>>>>>);

struct Block<T> {
    slabs: Vec<Arc<Vec<T>>>,
    /// `None` if each word in use is full and switched on, and they lie in order in one slab.
    words: Option<Box<[Entry; WORD_BITS]>>,
    in_use: usize,
}

#[derive(Clone, Copy, Default)]
struct Entry {
    filled: usize,
    switched_off: usize,
    slab: u8,
    start: u16,
    /// The count of `filled`, which would be slow to work out on each use.
    len: u8,
}

/// What one word had.
pub(crate) struct WordImage<'a, T> {
    pub(crate) word: usize,
    pub(crate) filled: usize,
    pub(crate) switched_off: usize,
    /// One for each bit of `filled`.
    pub(crate) values: &'a [T],
}

impl<'a, T> WordImage<'a, T> {
    pub(crate) fn index(&self, bit: usize) -> Index {
        (self.word * WORD_BITS + bit) as Index
    }

    /// Each bit that has a value, with that value.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (usize, &'a T)> + use<'a, T> {
        ones(self.filled).zip(self.values)
    }
}

impl WordImage<'_, i32> {
    /// Who had this bit, in an image of generations.
    pub(crate) fn entity(&self, bit: usize) -> Option<Entity> {
        let generation = *self.values.get(bit).filter(|&&stored| stored > 0)?;
        Some(Entity::new(self.index(bit), generation))
    }
}

impl<T> Default for Image<T> {
    fn default() -> Self {
        Self(Arc::default())
    }
}

impl<T> Clone for Image<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> Image<T> {
    /// No value lies beyond this many blocks.
    pub(super) fn blocks(&self) -> usize {
        self.0.len()
    }

    fn block(&self, block: usize) -> Option<&Block<T>> {
        self.0.get(block)?.as_deref()
    }

    #[inline]
    pub(crate) fn word(&self, word: usize) -> WordImage<'_, T> {
        let block = self.block(word / WORD_BITS);
        let Entry { filled, switched_off, .. } =
            block.map(|block| block.entry(word % WORD_BITS)).unwrap_or_default();
        let values = block.map_or(&[][..], |block| block.values(word % WORD_BITS));
        WordImage { word, filled, switched_off, values }
    }

    /// The words that have a value, in ascending order.
    pub(crate) fn words(&self) -> impl Iterator<Item = WordImage<'_, T>> {
        (0..self.blocks() * WORD_BITS).map(|word| self.word(word)).filter(|it| it.filled != 0)
    }

    /// The values of as many as `most` words of one block, for as long as they are full, switched on
    /// and in one slice.
    #[inline]
    pub(crate) fn full_words(&self, first: usize, most: usize) -> &[T] {
        let Some(block) = self.block(first / WORD_BITS) else { return &[] };
        let Some(entries) = &block.words else {
            let words = ((block.in_use >> (first % WORD_BITS)).trailing_ones() as usize).min(most);
            return &block.slabs[0][block.start_if_full(first % WORD_BITS)..][..words * WORD_BITS];
        };
        let entries = &entries[first % WORD_BITS..];
        let (slab, start) = (entries[0].slab, usize::from(entries[0].start));
        let follows = |(nth, it): &(usize, &Entry)| {
            (it.filled, it.switched_off, it.slab, it.start.into())
                == (!0, 0, slab, start + nth * WORD_BITS)
        };
        match entries.iter().take(most).enumerate().take_while(follows).count() {
            0 => &[],
            words => &block.slabs[usize::from(slab)][start..][..words * WORD_BITS],
        }
    }

    pub(crate) fn get(&self, index: Index) -> Option<&T> {
        let (word, bit) =
            (self.word(index as usize / WORD_BITS), 1 << (index as usize % WORD_BITS));
        (word.filled & bit != 0)
            .then(|| &word.values[(word.filled & (bit - 1)).count_ones() as usize])
    }

    /// The words that the two do not share, in ascending order, as each has them.
    pub(crate) fn unshared_words(
        [one, other]: [&Self; 2],
    ) -> impl Iterator<Item = [WordImage<'_, T>; 2]> {
        let blocks =
            if Arc::ptr_eq(&one.0, &other.0) { 0 } else { one.blocks().max(other.blocks()) };
        let words =
            move |block| ones(one.differences(other, block)).map(move |it| block * WORD_BITS + it);
        (0..blocks).flat_map(words).map(move |word| [one.word(word), other.word(word)])
    }

    /// The words of a block that the two do not share.
    pub(super) fn differences(&self, other: &Self, block: usize) -> usize {
        match (self.block(block), other.block(block)) {
            (Some(one), Some(other)) if std::ptr::eq(one, other) => 0,
            (Some(one), Some(other)) if size_of::<T>() > 0 && !one.shares_a_slab_with(other) => {
                one.in_use | other.in_use
            }
            (Some(one), Some(other)) => words_where(|word| {
                (one.in_use | other.in_use) >> word & 1 == 1
                    && !std::ptr::eq(one.values(word), other.values(word))
                    // The slices of a type without size all have one address.
                    || one.masks(word) != other.masks(word)
            }),
            (Some(only), None) | (None, Some(only)) => only.in_use,
            (None, None) => 0,
        }
    }

    /// Weighs what the first does not share with the second.
    pub(crate) fn weigh([own, other]: [&Self; 2], scale: &mut Scale<'_>)
    where
        T: 'static,
    {
        if Arc::ptr_eq(&own.0, &other.0) {
            return;
        }
        scale.bytes += size_of_val(own.0.as_slice());
        for number in 0..own.blocks() {
            let (Some(block), theirs) = (own.block(number), other.block(number)) else { continue };
            if theirs.is_some_and(|theirs| std::ptr::eq(block, theirs)) {
                continue;
            }
            scale.bytes += size_of_val(block);
            let shared = theirs.map_or(&[][..], |theirs| &theirs.slabs);
            let is_own = |slab: &&Arc<Vec<T>>| !shared.iter().any(|it| Arc::ptr_eq(it, slab));
            block.slabs.iter().filter(is_own).for_each(|slab| scale.add(slab));
        }
    }

    /// Copies some words of one block anew.
    pub(super) fn renew(&mut self, block: usize, words: usize, source: &impl Source<T>) {
        let renewed = Block::new(self.block(block), block * WORD_BITS, words, source);
        let blocks = Arc::make_mut(&mut self.0);
        if blocks.len() <= block {
            blocks.resize(block + 1, None);
        }
        blocks[block] = (!renewed.slabs.is_empty()).then(|| Arc::new(renewed));
    }
}

fn words_where(mut holds: impl FnMut(usize) -> bool) -> usize {
    (0..WORD_BITS).fold(0, |words, word| words | usize::from(holds(word)) << word)
}

impl<T> Block<T> {
    #[inline]
    fn entry(&self, word: usize) -> Entry {
        match &self.words {
            Some(entries) => entries[word],
            None if self.in_use >> word & 1 == 0 => Entry::default(),
            None => {
                let (start, len) = (self.start_if_full(word) as u16, WORD_BITS as u8);
                Entry { filled: !0, switched_off: 0, slab: 0, start, len }
            }
        }
    }

    #[inline]
    fn start_if_full(&self, word: usize) -> usize {
        (self.in_use & ((1 << word) - 1)).count_ones() as usize * WORD_BITS
    }

    fn masks(&self, word: usize) -> [usize; 2] {
        [self.entry(word).filled, self.entry(word).switched_off]
    }

    fn shares_a_slab_with(&self, other: &Self) -> bool {
        self.slabs.iter().any(|own| other.slabs.iter().any(|it| Arc::ptr_eq(own, it)))
    }

    #[inline]
    fn values(&self, word: usize) -> &[T] {
        let Entry { slab, start, len, .. } = self.entry(word);
        match usize::from(len) {
            0 => &[],
            len => &self.slabs[usize::from(slab)][usize::from(start)..][..len],
        }
    }

    /// Whether these words are at least half of what their slabs hold.
    fn are_worth_sharing(&self, words: usize) -> bool {
        let slabs = ones(words).fold(0, |slabs, word| slabs | 1 << self.entry(word).slab);
        let held: usize = ones(slabs).map(|slab| self.slabs[slab].len()).sum();
        held <= 2 * ones(words).map(|word| self.values(word).len()).sum::<usize>()
    }

    fn new(
        old: Option<&Self>,
        first_word: usize,
        mut fresh: usize,
        source: &impl Source<T>,
    ) -> Self {
        if old.is_none_or(|old| old.in_use & !fresh == 0)
            && let Some(in_use @ 1..) = source.in_use_if_full(first_word / WORD_BITS, fresh)
        {
            return Self::full(first_word, in_use, source);
        }
        let (mut slabs, mut entries) = (Vec::new(), Box::new([Entry::default(); WORD_BITS]));
        if let Some(old) = old.filter(|_| fresh != !0) {
            match old.in_use & !fresh {
                shared if old.are_worth_sharing(shared) => {
                    old.share(shared, &mut slabs, &mut entries)
                }
                copied => fresh |= copied,
            }
        }
        let (slab, room) = (slabs.len() as u8, fresh.count_ones() as usize * WORD_BITS);
        let mut values = Vec::new();
        while fresh != 0 {
            let (word, start) = (fresh.trailing_zeros() as usize, values.len());
            let [filled, switched_off] = source.masks(first_word + word);
            if filled == !0 {
                values.reserve_exact(room - start);
            }
            let neighbours = (fresh >> word).trailing_ones() as usize;
            let full = source.copy_full_words(first_word + word, neighbours, &mut values);
            if full == 0 && filled != 0 {
                source.copy(first_word + word, &mut values);
            }
            let (words, len) = (word..word + full.max(1), (values.len() - start) / full.max(1));
            for (entry, start) in
                entries[words.clone()].iter_mut().zip((start..).step_by(WORD_BITS))
            {
                *entry = Entry { filled, switched_off, slab, start: start as u16, len: len as u8 };
            }
            fresh &= usize::MAX.unbounded_shl(words.end as u32);
        }
        if !values.is_empty() {
            values.shrink_to_fit();
            slabs.push(Arc::new(values));
        }
        Self { slabs, in_use: words_where(|word| entries[word].filled != 0), words: Some(entries) }
    }

    fn full(first_word: usize, in_use: usize, source: &impl Source<T>) -> Self {
        let mut values = Vec::with_capacity(in_use.count_ones() as usize * WORD_BITS);
        let mut left = in_use;
        while left != 0 {
            let word = left.trailing_zeros();
            let (first, most) = (first_word + word as usize, (left >> word).trailing_ones());
            let copied = source.copy_full_words(first, most as usize, &mut values);
            if copied == 0 {
                source.copy(first, &mut values);
            }
            left &= usize::MAX.unbounded_shl(word + copied.max(1) as u32);
        }
        Self { slabs: vec![Arc::new(values)], words: None, in_use }
    }

    /// Gives a new block these words of this one.
    fn share(&self, words: usize, slabs: &mut Vec<Arc<Vec<T>>>, entries: &mut [Entry; WORD_BITS]) {
        let mut numbers = [None; WORD_BITS];
        for word in ones(words) {
            let entry = self.entry(word);
            let slab = *numbers[usize::from(entry.slab)].get_or_insert_with(|| {
                slabs.push(self.slabs[usize::from(entry.slab)].clone());
                slabs.len() as u8 - 1
            });
            entries[word] = Entry { slab, ..entry };
        }
    }
}
