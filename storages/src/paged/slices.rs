//! A paged storage's rows as slices.

use std::marker::PhantomData;

use super::PagedStorage;
use crate::mask::{WORD_BITS, Words, lowest_stretch};
use crate::view::At;
use crate::{Index, Masked, UnprotectedStorage};

impl<T> Masked<T, PagedStorage<T>> {
    /// The values as slices, each with its first index. A page without gaps is one slice.
    pub fn page_slices(&self) -> impl Iterator<Item = (Index, &[T])> {
        // SAFETY: the rows are filled, and `&self` keeps writers away.
        self.stretches::<&T>().map(|(first, rows)| (first, unsafe { &*rows }))
    }

    /// Like [`page_slices`](Self::page_slices), mutably.
    pub fn page_slices_mut(&mut self) -> impl Iterator<Item = (Index, &mut [T])> {
        self.touch_all();
        // SAFETY: the rows are filled, no two stretches overlap, and `self` is borrowed mutably.
        self.stretches::<&mut T>().map(|(first, rows)| (first, unsafe { &mut *rows }))
    }

    /// The longest stretches of the mask whose rows lie side by side in one page.
    ///
    /// A view alone may go to any thread, so the iterator is only as `Send` as the borrow `B`.
    fn stretches<B>(&self) -> impl Iterator<Item = (Index, *mut [T])> {
        let (mut words, mut view) = (Words::new(self.mask()), self.storage().view());
        let (mut word, mut bits, borrow) = (0, 0, PhantomData::<B>);
        std::iter::from_fn(move || {
            let _captured = &borrow;
            if bits == 0 {
                (word, bits) = words.next()?;
                // SAFETY: the word has a filled index, and the iterator borrows the storage.
                unsafe { PagedStorage::<T>::find_rows(&mut view, word) };
            }
            let is_page = PagedStorage::<T>::boxes(view.page).is_none();
            let stretch = if is_page { lowest_stretch(bits) } else { bits & bits.wrapping_neg() };
            let start = word * WORD_BITS + bits.trailing_zeros() as usize;
            bits ^= stretch;
            // SAFETY: `start` is in the mask, and the rows of its word have been found.
            let first = unsafe { PagedStorage::<T>::row(&view, At::InWord(start)) }.as_ptr();
            let rows = std::ptr::slice_from_raw_parts_mut(first, stretch.count_ones() as usize);
            Some((start as Index, rows))
        })
    }
}
