//! The rows of a word that has too few for a page.

use std::mem::MaybeUninit;
use std::ptr::NonNull;

use crate::mask::WORD_BITS;

/// Each row has a box of its own, so none moves when another comes or goes. Dropping this frees the
/// boxes, and leaves their values alone.
pub(super) struct Boxes<T> {
    /// For each bit, how many of those below it have a row. Counting them would swell every loop.
    positions: [u8; WORD_BITS],
    /// In the order of their bits, from `Box::leak`.
    rows: Vec<NonNull<T>>,
}

impl<T> Boxes<T> {
    pub(super) fn new() -> Self {
        Self { positions: [0; WORD_BITS], rows: Vec::with_capacity(1) }
    }

    #[inline(always)]
    fn position(&self, bit: usize) -> usize {
        self.positions[bit % WORD_BITS].into()
    }

    /// # Safety
    /// `bit` has a row.
    #[inline(always)]
    pub(super) unsafe fn row(&self, bit: usize) -> NonNull<T> {
        // SAFETY: there is a row for each bit.
        unsafe { *self.rows.get_unchecked(self.position(bit)) }
    }

    /// Makes an uninitialised row for `bit`, which has none.
    #[inline(never)]
    pub(super) fn add(&mut self, bit: usize) -> NonNull<T> {
        let row = NonNull::from(Box::leak(Box::<T>::new_uninit())).cast();
        self.rows.insert(self.position(bit), row);
        self.positions[bit + 1..].iter_mut().for_each(|position| *position += 1);
        row
    }

    /// Frees the row of `bit`.
    ///
    /// # Safety
    /// `bit` has a row, which is not used again.
    #[inline(never)]
    pub(super) unsafe fn free(&mut self, bit: usize) {
        let row = self.rows.remove(self.position(bit));
        self.positions[bit + 1..].iter_mut().for_each(|position| *position -= 1);
        // SAFETY: `add` leaked it, and it has just left the list.
        drop(unsafe { Box::from_raw(row.cast::<MaybeUninit<T>>().as_ptr()) });
    }

    pub(super) fn heap_bytes(&self) -> usize {
        let list = self.rows.capacity() * size_of::<NonNull<T>>();
        size_of::<Self>() + list + self.rows.len() * size_of::<T>()
    }
}

impl<T> Drop for Boxes<T> {
    fn drop(&mut self) {
        for row in &self.rows {
            // SAFETY: `add` leaked it, and nothing outlives this.
            drop(unsafe { Box::from_raw(row.cast::<MaybeUninit<T>>().as_ptr()) });
        }
    }
}
