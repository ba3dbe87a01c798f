//! Copies the values of a whole word out of a storage, and back in.

use std::ptr::NonNull;

use hibitset::{BitSet, BitSetLike};

use crate::mask::{WORD_BITS, ones};
use crate::masked::word_of;
use crate::walk::Span;
use crate::{AccessMut, Index, Masked, UnprotectedStorage};

#[doc(hidden)]
impl<T, S: UnprotectedStorage<T>> Masked<T, S> {
    /// No value lies beyond this many words.
    pub fn words(&self) -> usize {
        let len = |mask: &BitSet| mask.layer0_as_slice().len();
        len(&self.mask).max(len(&self.disabled)).max(len(&self.dormant))
    }

    /// The bits of `word` whose values are disabled, or will be when they wake.
    #[inline]
    pub fn switched_off_in(&self, word: usize) -> usize {
        self.disabled.layer0(word) | self.wakes_disabled.layer0(word)
    }

    /// Enables or disables the value at `index`, dormant or not.
    pub fn set_switched_off(&mut self, index: Index, is_off: bool) {
        if !self.dormant.contains(index) {
            self.set_enabled(index, !is_off);
            return;
        }
        _ = if is_off { self.wakes_disabled.add(index) } else { self.wakes_disabled.remove(index) };
        self.journal.reshape(word_of(index));
    }

    /// Tells the journal that the members of `word` are others than before.
    pub fn mark_reshaped(&mut self, word: usize) {
        self.journal.reshape(word);
    }

    /// The rows of all the values of `word`, if they are plain rows that lie side by side.
    #[inline(always)]
    fn rows_of(&self, word: usize) -> Option<NonNull<[T]>> {
        let (bits, mut view) = (self.filled().layer0(word), self.storage.view());
        if S::BY_ROW.is_none() || size_of::<T>() == 0 || bits == 0 {
            return None;
        }
        // SAFETY: the view is fresh, the bits are filled, and the storage is read by row.
        let is_span = unsafe {
            self.storage.begin_word(&mut view, word);
            self.storage.span(&mut view, Span { word, bits, behind: 0 })
        };
        is_span.then(|| NonNull::slice_from_raw_parts(view.span.cast(), bits.count_ones() as usize))
    }

    /// The values of `word` in index order, if they lie so.
    #[inline(always)]
    pub fn word_slice(&self, word: usize) -> Option<&[T]> {
        // SAFETY: the rows are filled, and the result borrows the storage.
        self.rows_of(word).map(|rows| unsafe { rows.as_ref() })
    }

    /// The same, mutably.
    #[inline(always)]
    pub fn word_slice_mut(&mut self, word: usize) -> Option<&mut [T]> {
        let mut rows = self.rows_of(word)?;
        self.journal.marks().into_iter().for_each(|marks| marks.touch(word));
        // SAFETY: the rows are filled and behind a raw pointer, and the result borrows the storage alone.
        Some(unsafe { rows.as_mut() })
    }

    /// The rows of as many as `most` words from `first` on, for as long as each word is full of
    /// enabled values that follow those of the one before.
    #[inline]
    fn rows_of_full_words(&self, first: usize, most: usize) -> NonNull<[T]> {
        let mut view = self.storage.view();
        let masks = self.mask.layer0_as_slice().iter().skip(first).take(most);
        let is_plain = S::BY_ROW.is_some() && size_of::<T>() > 0;
        let joins_span = |&(nth, &bits): &(usize, &usize)| {
            let (word, behind) = (first + nth, nth * WORD_BITS);
            // SAFETY: the view holds, the word is full, the storage is read by row, and the span has
            // had every word before this one.
            is_plain
                && bits == !0
                && unsafe {
                    self.storage.begin_word(&mut view, word);
                    self.storage.span(&mut view, Span { word, bits, behind })
                }
        };
        match masks.enumerate().take_while(joins_span).count() {
            0 => NonNull::slice_from_raw_parts(NonNull::dangling(), 0),
            words => NonNull::slice_from_raw_parts(view.span.cast(), words * WORD_BITS),
        }
    }

    /// The values of as many as `most` whole words from `first` on, as far as they are one slice.
    #[inline]
    pub fn full_words(&self, first: usize, most: usize) -> &[T] {
        // SAFETY: the rows are filled, and the result borrows the storage.
        unsafe { self.rows_of_full_words(first, most).as_ref() }
    }

    /// The same, mutably.
    #[inline]
    pub fn full_words_mut(&mut self, first: usize, most: usize) -> &mut [T] {
        let mut rows = self.rows_of_full_words(first, most);
        if let Some(marks) = self.journal.marks() {
            (first..first + rows.len() / WORD_BITS).for_each(|word| marks.touch(word));
        }
        // SAFETY: the rows are filled and behind a raw pointer, and the result borrows the storage alone.
        unsafe { rows.as_mut() }
    }

    /// Appends what `copy` makes of each value of `word`, in index order.
    #[inline]
    pub fn copy_word<U>(&self, word: usize, copies: &mut Vec<U>, copy: impl FnMut(&T) -> U) {
        let value = |bit| self.get_filled((word * WORD_BITS + bit) as Index);
        match self.word_slice(word) {
            Some(values) => copies.extend(values.iter().map(copy)),
            None => copies.extend(ones(self.filled().layer0(word)).filter_map(value).map(copy)),
        }
    }

    /// Has `write` change each value of `word`, in index order, for as long as there are `items`.
    #[inline]
    pub fn write_word<I>(
        &mut self,
        word: usize,
        items: impl Iterator<Item = I>,
        mut write: impl FnMut(&mut T, I),
    ) {
        let bits = self.filled().layer0(word);
        for (bit, item) in ones(bits).zip(items) {
            if let Some(mut value) = self.get_filled_mut((word * WORD_BITS + bit) as Index) {
                write(value.access_mut(), item);
            }
        }
    }

    /// Writes the value at `index`, if there is one. Only the journal hears of it.
    pub fn write_unwatched(&mut self, index: Index, write: &mut dyn FnMut(&mut T)) {
        if self.filled().contains(index) {
            self.journal.touch(word_of(index));
            // SAFETY: the index is in one of the masks.
            unsafe { self.storage.write_unwatched(index, write, crate::view::HOOK) };
        }
    }

    /// The value at a [`filled`](Self::filled) index, mutably.
    #[inline]
    pub fn get_filled_mut(&mut self, index: Index) -> Option<S::AccessMut<'_>> {
        if !self.filled().contains(index) {
            return None;
        }
        self.journal.touch(word_of(index));
        // SAFETY: the index is in one of the masks.
        Some(unsafe { self.storage.get_mut(index) })
    }
}
