//! A growable array that starts at a cache line.

use std::marker::PhantomData;
use std::mem::{MaybeUninit, needs_drop};
use std::ptr::NonNull;

use crate::cell::SyncCell;
use crate::panics::discard_all;

const CACHE_LINE: usize = 64;

/// The rows of a vector storage. In a `Vec`, every other 32-byte load would straddle two cache
/// lines, which slows a join by a third.
pub(crate) struct Column<T> {
    /// Aligned by hand, since the system allocator grows an over-aligned block only by copying it.
    block: Vec<MaybeUninit<u8>>,
    /// Points into `block`, at room for `capacity` rows. The first `len` are initialised.
    first: NonNull<u8>,
    len: usize,
    capacity: usize,
    rows: PhantomData<SyncCell<T>>,
}

// SAFETY: the column owns its rows, as a `Vec` would.
unsafe impl<T: Send> Send for Column<T> {}
// SAFETY: as for `SyncCell`.
unsafe impl<T: Sync> Sync for Column<T> {}

impl<T> Column<T> {
    #[inline(always)]
    pub(crate) fn len(&self) -> usize {
        self.len
    }

    /// Rows may be written through it, by whoever has them alone.
    #[inline(always)]
    pub(crate) fn first(&self) -> NonNull<T> {
        self.first.cast()
    }

    /// # Safety
    /// No row may be written while the result lives.
    #[inline]
    pub(crate) unsafe fn as_slice(&self) -> &[T] {
        // SAFETY: `len` rows are initialised, and the caller rules out writes.
        unsafe { std::slice::from_raw_parts(self.first().as_ptr(), self.len) }
    }

    #[inline]
    pub(crate) fn as_mut_slice(&mut self) -> &mut [T] {
        // SAFETY: `len` rows are initialised, and the borrow is exclusive.
        unsafe { std::slice::from_raw_parts_mut(self.first().as_ptr(), self.len) }
    }

    pub(crate) fn heap_bytes(&self) -> usize {
        self.block.capacity()
    }

    #[inline]
    pub(crate) fn push(&mut self, row: T) {
        self.reserve_up_to(self.len.saturating_add(1));
        // SAFETY: there is room.
        unsafe { self.first().add(self.len).write(row) };
        self.len += 1;
    }

    /// Pushes `count` rows, or none if `make` panics.
    #[inline]
    pub(crate) fn push_all(&mut self, count: usize, mut make: impl FnMut() -> T) {
        struct Unfinished<T>(NonNull<T>, usize);

        impl<T> Drop for Unfinished<T> {
            fn drop(&mut self) {
                // SAFETY: so many rows have been written, and the column does not count them.
                unsafe { NonNull::slice_from_raw_parts(self.0, self.1).drop_in_place() };
            }
        }

        self.reserve_up_to(self.len.saturating_add(count));
        // SAFETY: there is room for `count` more.
        let mut written = Unfinished(unsafe { self.first().add(self.len) }, 0);
        while written.1 < count {
            // SAFETY: as above.
            unsafe { written.0.add(written.1).write(make()) };
            written.1 += 1;
        }
        std::mem::forget(written);
        self.len += count;
    }

    #[inline]
    pub(crate) fn pop(&mut self) -> Option<T> {
        self.len = self.len.checked_sub(1)?;
        // SAFETY: the row was initialised, and no longer counts as that.
        Some(unsafe { self.first().add(self.len).read() })
    }

    pub(crate) fn clear(&mut self) {
        let (first, len) = (self.first(), std::mem::take(&mut self.len));
        if needs_drop::<T>() {
            // SAFETY: the rows were initialised, no longer count as that, and each comes once.
            discard_all(0..len, |row| unsafe { first.add(row).drop_in_place() });
        }
    }

    /// Makes room for `len` rows in all.
    #[inline(always)]
    pub(crate) fn reserve_up_to(&mut self, len: usize) {
        if len > self.capacity {
            self.grow(len);
        }
    }

    /// A large column grows by a quarter, so that little is wasted.
    #[cold]
    fn grow(&mut self, len: usize) {
        const LARGE_BYTES: usize = 1 << 20;
        let step = if self.block.len() < LARGE_BYTES { self.capacity } else { self.capacity / 4 };
        let capacity = len.max(self.capacity.saturating_add(step)).max(4);
        let alignment = align_of::<T>().max(CACHE_LINE);
        let bytes = capacity.saturating_mul(size_of::<T>()).saturating_add(alignment);
        let old_offset = self.first.addr().get().wrapping_sub(self.block.as_ptr().addr());
        self.block.reserve_exact(bytes - self.block.len());
        // SAFETY: the block has `bytes`, which need no initialising. That is room for the padding
        // and the rows. If there are rows, they have kept their offset in the block.
        unsafe {
            self.block.set_len(bytes);
            let block = self.block.as_mut_ptr();
            let offset = block.addr().wrapping_neg() % alignment;
            if self.len > 0 && offset != old_offset {
                block.add(old_offset).copy_to(block.add(offset), self.len * size_of::<T>());
            }
            self.first = NonNull::new_unchecked(block.add(offset).cast());
        }
        self.capacity = capacity;
    }
}

impl<T> Column<MaybeUninit<T>> {
    /// Makes sure that there is a row at `index`.
    #[inline(always)]
    pub(crate) fn reach(&mut self, index: usize) {
        if index >= self.len {
            let len = index.checked_add(1).expect("an index is less than the address space");
            self.reserve_up_to(len);
            self.len = len;
        }
    }
}

impl<T> Default for Column<T> {
    fn default() -> Self {
        let first = NonNull::<T>::dangling().cast();
        Self { block: Vec::new(), first, len: 0, capacity: 0, rows: PhantomData }
    }
}

impl<T> Drop for Column<T> {
    fn drop(&mut self) {
        self.clear();
    }
}

#[cfg(test)]
mod tests {
    use std::{fmt::Debug, rc::Rc};

    use super::*;

    fn stays_aligned_and_whole<T: Debug + PartialEq>(row: impl Fn(usize) -> T) {
        let (mut column, mut obstacles) = (Column::default(), Vec::new());
        for n in 0..3000 {
            column.push(row(n));
            // Other allocations make the block move to other offsets.
            obstacles.push(vec![0_u8; n % 100]);
            assert_eq!(column.first().addr().get() % align_of::<T>().max(CACHE_LINE), 0);
        }
        assert_eq!(column.pop(), Some(row(2999)));
        assert_eq!(column.as_mut_slice(), (0..2999).map(row).collect::<Vec<_>>());
    }

    #[test]
    fn rows_of_any_layout_stay_aligned_and_whole_as_it_grows() {
        #[derive(Debug, PartialEq)]
        #[repr(align(256))]
        struct Wide<T>(T);

        stays_aligned_and_whole(|n| [n as u8; 3]);
        stays_aligned_and_whole(|n| n.to_string());
        stays_aligned_and_whole(|_| ());
        stays_aligned_and_whole(Wide);
        stays_aligned_and_whole(|_| Wide(()));
    }

    #[test]
    fn each_row_is_dropped_once() {
        let (counted, mut column) = (Rc::new(()), Column::default());
        (0..9).for_each(|_| column.push(counted.clone()));
        column.clear();
        (0..5).for_each(|_| column.push(counted.clone()));
        let mut two = [counted.clone(), counted.clone()].into_iter();
        let three = std::panic::AssertUnwindSafe(|| column.push_all(3, || two.next().unwrap()));
        assert!(std::panic::catch_unwind(three).is_err());
        assert_eq!((column.len(), Rc::strong_count(&counted)), (5, 6));
        drop(column);
        assert_eq!(Rc::strong_count(&counted), 1);
    }
}
