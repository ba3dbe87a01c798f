//! What an image is made from.

use hibitset::{BitSet, BitSetLike};
use turnstile_storages::{
    Masked, UnprotectedStorage,
    internal::{BlockNews, JournalCursor, WORD_BITS, ones},
};

/// A column that has a journal.
pub(crate) trait Source<T> {
    /// As `Journal::read`.
    fn news(&self, cursor: &mut JournalCursor, found: impl FnMut(BlockNews)) -> bool;
    /// No value lies beyond this many words.
    fn words(&self) -> usize;
    /// The words of a block that are the view's, and so are neither copied nor restored.
    fn left_out(&self, _block: usize) -> usize {
        0
    }
    /// Which bits of a word have a value, and which of those are switched off.
    fn masks(&self, word: usize) -> [usize; 2];
    /// Those of some words of a block that are in use, if each of them is full and switched on.
    fn in_use_if_full(&self, _block: usize, _words: usize) -> Option<usize> {
        None
    }
    /// Appends the values of a word.
    fn copy(&self, word: usize, values: &mut Vec<T>);
    /// The same for as many as `most` words that are full and switched on, where that is quicker.
    /// Returns how many it was.
    fn copy_full_words(&self, _first: usize, _most: usize, _values: &mut Vec<T>) -> usize {
        0
    }
}

impl<T: Clone, S: UnprotectedStorage<T>> Source<T> for Masked<T, S> {
    fn news(&self, cursor: &mut JournalCursor, found: impl FnMut(BlockNews)) -> bool {
        self.read_journal(cursor, found)
    }

    fn words(&self) -> usize {
        Self::words(self)
    }

    #[inline]
    fn masks(&self, word: usize) -> [usize; 2] {
        [self.filled().layer0(word), self.switched_off_in(word)]
    }

    #[inline]
    fn in_use_if_full(&self, block: usize, words: usize) -> Option<usize> {
        let in_use = self.filled().layer1(block) & words;
        ones(in_use).all(|it| self.mask().layer0(block * WORD_BITS + it) == !0).then_some(in_use)
    }

    #[inline]
    fn copy(&self, word: usize, values: &mut Vec<T>) {
        match self.word_slice(word) {
            // For a `Copy` type, this is one `memcpy`.
            Some(slice) => values.extend_from_slice(slice),
            None => self.copy_word(word, values, T::clone),
        }
    }

    #[inline]
    fn copy_full_words(&self, first: usize, most: usize, values: &mut Vec<T>) -> usize {
        let slice = self.full_words(first, most);
        values.extend_from_slice(slice);
        slice.len() / WORD_BITS
    }
}

/// A column without the words of a mask.
pub(crate) struct Except<'a, S>(pub(crate) &'a S, pub(crate) &'a BitSet);

impl<T, S: Source<T>> Source<T> for Except<'_, S> {
    fn news(&self, cursor: &mut JournalCursor, found: impl FnMut(BlockNews)) -> bool {
        self.0.news(cursor, found)
    }

    fn words(&self) -> usize {
        self.0.words()
    }

    fn left_out(&self, block: usize) -> usize {
        self.1.layer1(block)
    }

    #[inline]
    fn masks(&self, word: usize) -> [usize; 2] {
        self.0.masks(word)
    }

    #[inline]
    fn in_use_if_full(&self, block: usize, words: usize) -> Option<usize> {
        self.0.in_use_if_full(block, words)
    }

    #[inline]
    fn copy(&self, word: usize, values: &mut Vec<T>) {
        self.0.copy(word, values);
    }

    #[inline]
    fn copy_full_words(&self, first: usize, most: usize, values: &mut Vec<T>) -> usize {
        self.0.copy_full_words(first, most, values)
    }
}
