//! Copies the values of a whole word out of a storage, and back in.

use hibitset::BitSetLike;

use crate::mask::{WORD_BITS, ones};
use crate::masked::word_of;
use crate::view::{At, View};
use crate::walk::Span;
use crate::{AccessMut, Index, Masked, UnprotectedStorage};

#[doc(hidden)]
impl<T, S: UnprotectedStorage<T>> Masked<T, S> {
    /// No value lies beyond this many words.
    pub fn words(&self) -> usize {
        let masks = [&self.mask, &self.disabled, &self.dormant];
        masks.map(|mask| mask.layer0_as_slice().len()).into_iter().fold(0, usize::max)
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

    /// A view whose span has all the values of `word`, if they lie side by side.
    #[inline(always)]
    fn span_over(&self, word: usize) -> Option<View> {
        let (bits, mut view) = (self.filled().layer0(word), self.storage.view());
        // SAFETY: the view is fresh, the bits are filled, and the storage is read by row.
        let is_span = S::BY_ROW.is_some()
            && bits != 0
            && unsafe {
                self.storage.begin_word(&mut view, word);
                self.storage.span(&mut view, Span { word, bits, behind: 0 })
            };
        is_span.then_some(view)
    }

    /// Appends what `copy` makes of each value of `word`, in index order.
    #[inline]
    pub fn copy_word<U>(&self, word: usize, copies: &mut Vec<U>, mut copy: impl FnMut(&T) -> U) {
        let (bits, index) = (self.filled().layer0(word), word * WORD_BITS);
        if let Some(view) = self.span_over(word) {
            // SAFETY: the span has a row for each bit, and the storage is borrowed.
            let row = |nth| unsafe { self.storage.get_at(&view, At::InSpan { index, nth }) };
            return copies.extend((0..bits.count_ones() as usize).map(|nth| copy(row(nth))));
        }
        // SAFETY: the indices are filled.
        copies.extend(
            ones(bits).map(|bit| copy(unsafe { self.storage.get((index + bit) as Index) })),
        );
    }

    /// Has `write` change each value of `word`, in index order, for as long as there are `items`.
    #[inline]
    pub fn write_word<I>(
        &mut self,
        word: usize,
        items: impl Iterator<Item = I>,
        mut write: impl FnMut(&mut T, I),
    ) {
        let (bits, index) = (self.filled().layer0(word), word * WORD_BITS);
        self.journal.touch(word);
        if let Some(view) = self.span_over(word) {
            for (nth, item) in (0..bits.count_ones() as usize).zip(items) {
                // SAFETY: the span has a row for each bit, and only this call can reach the storage.
                let mut row = unsafe { self.storage.get_mut_at(&view, At::InSpan { index, nth }) };
                write(row.access_mut(), item);
            }
            return;
        }
        for (bit, item) in ones(bits).zip(items) {
            // SAFETY: the index is filled.
            write(unsafe { self.storage.get_mut((index + bit) as Index) }.access_mut(), item);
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
