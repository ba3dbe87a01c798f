//! The rows of a word that has too few for a page.

use std::mem::MaybeUninit;
use std::ptr::NonNull;

/// Each row has a box of its own, so none moves when another comes or goes. Dropping this frees the
/// boxes, and leaves their values alone.
pub(super) struct Boxes<T> {
    bits: usize,
    /// One for each of `bits`, in their order, from `Box::leak`.
    rows: Vec<NonNull<T>>,
}

impl<T> Boxes<T> {
    pub(super) fn new() -> Self {
        Self { bits: 0, rows: Vec::with_capacity(1) }
    }

    #[inline(always)]
    fn position(&self, bit: usize) -> usize {
        (self.bits & !(!0 << bit)).count_ones() as usize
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
        self.bits |= 1 << bit;
        row
    }

    /// Frees the row of `bit`.
    ///
    /// # Safety
    /// `bit` has a row, which is not used again.
    #[inline(never)]
    pub(super) unsafe fn free(&mut self, bit: usize) {
        let row = self.rows.remove(self.position(bit));
        self.bits &= !(1 << bit);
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
        while self.bits != 0 {
            // SAFETY: the bit is set, and nothing outlives this.
            unsafe { self.free(self.bits.ilog2() as usize) };
        }
    }
}
