//! Rows, and sets of them.
//!
//! A *row* is what one record describes. The first word of 64 is set aside, for the resources' row,
//! and the server's entities follow in the order of their indices.

use turnstile_ecs::{Entity, storage::TouchedWord};

pub(crate) type Row = u32;

pub(crate) const RESOURCES: Row = 0;
pub(crate) const FIRST_ENTITY: Row = 64;
pub(crate) const END: Row = FIRST_ENTITY + (1 << 24);

#[inline]
pub(crate) fn row_of_index(index: u32) -> Row {
    index.saturating_add(FIRST_ENTITY)
}

#[inline]
pub(crate) fn row_of(entity: Entity) -> Row {
    row_of_index(entity.id())
}

/// The row's word, and its bit there.
#[inline]
pub(crate) fn split(row: Row) -> (usize, u64) {
    (row as usize / 64, 1 << (row % 64))
}

/// A word has 64 rows on every target, so the core's `ones` would not do.
#[inline]
pub(crate) fn rows_in(word: usize, mut bits: u64) -> impl Iterator<Item = Row> {
    std::iter::from_fn(move || {
        let bit = (bits != 0).then(|| bits.trailing_zeros())?;
        bits &= bits - 1;
        Some(word as Row * 64 + bit)
    })
}

/// The word of rows that holds a word of the journal, and what moves the journal's bits into it. On a
/// 32-bit target they fill only half of it.
#[inline]
pub(crate) fn place_of(touched: &TouchedWord) -> (usize, impl Fn(usize) -> u64 + use<>) {
    let first = row_of_index(touched.indices().start);
    (split(first).0, move |bits| (bits as u64) << (first % 64))
}

/// A set of numbers that is read and written a word at a time.
#[derive(Clone, Default)]
pub(crate) struct Mask {
    words: Vec<u64>,
    /// A bit for each word that is not 0.
    used: Vec<u64>,
}

impl Mask {
    #[inline]
    pub fn word(&self, word: usize) -> u64 {
        self.words.get(word).copied().unwrap_or(0)
    }

    #[inline]
    pub fn contains(&self, row: Row) -> bool {
        let (word, bit) = split(row);
        self.word(word) & bit != 0
    }

    #[inline]
    pub fn add_bits(&mut self, word: usize, bits: u64) {
        if bits != 0 {
            if word >= self.words.len() {
                self.used.resize(word / 64 + 1, 0);
                self.words.resize(self.used.len() * 64, 0);
            }
            self.words[word] |= bits;
            self.used[word / 64] |= 1 << (word % 64);
        }
    }

    #[inline]
    pub fn remove_bits(&mut self, word: usize, bits: u64) {
        if let Some(kept) = self.words.get_mut(word) {
            *kept &= !bits;
            self.used[word / 64] &= !(u64::from(*kept == 0) << (word % 64));
        }
    }

    pub fn set_word(&mut self, word: usize, bits: u64) {
        self.remove_bits(word, !bits);
        self.add_bits(word, bits);
    }

    #[inline]
    pub fn add(&mut self, row: Row) {
        let (word, bit) = split(row);
        self.add_bits(word, bit);
    }

    #[inline]
    pub fn remove(&mut self, row: Row) {
        let (word, bit) = split(row);
        self.remove_bits(word, bit);
    }

    pub fn add_all(&mut self, other: &Self) {
        other.words().for_each(|(word, bits)| self.add_bits(word, bits));
    }

    /// Adds what is in both, and looks only at the words that both use.
    pub fn add_common(&mut self, one: &Self, other: &Self) {
        for (block, (a, b)) in one.used.iter().zip(&other.used).enumerate() {
            for word in rows_in(block, a & b).map(|word| word as usize) {
                self.add_bits(word, one.words[word] & other.words[word]);
            }
        }
    }

    /// Adds the number of each word in which the two differ.
    pub fn add_differing_words(&mut self, one: &Self, other: &Self) {
        let words = one.words().chain(other.words()).map(|(word, _)| word);
        words.filter(|&it| one.word(it) != other.word(it)).for_each(|it| self.add(it as Row));
    }

    pub fn clear(&mut self) {
        for (block, used) in self.used.iter_mut().enumerate() {
            rows_in(block, std::mem::take(used)).for_each(|word| self.words[word as usize] = 0);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.used.iter().all(|&used| used == 0)
    }

    pub fn len(&self) -> usize {
        self.words().map(|(_, bits)| bits.count_ones() as usize).sum()
    }

    /// The words that are not 0, in ascending order.
    #[inline]
    pub fn words(&self) -> impl Iterator<Item = (usize, u64)> {
        let used = self.used.iter().enumerate().flat_map(|(block, &used)| rows_in(block, used));
        used.map(|word| (word as usize, self.words[word as usize]))
    }

    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = Row> {
        self.words().flat_map(|(word, bits)| rows_in(word, bits))
    }
}
