//! One row for each index, with defaults in the gaps.

use std::ptr::NonNull;

use hibitset::BitSetLike;

use crate::column::Column;
use crate::footprint::Footprint;
use crate::view::{At, Hook, View, row_accessors};
use crate::walk::Span;
use crate::{DistinctStorage, Index, SharedGetMutStorage, SliceAccess, UnprotectedStorage};

/// Like [`VecStorage`](crate::VecStorage), but the gaps hold `T::default()`, so the whole slice is
/// safe to read.
pub struct DefaultVecStorage<T> {
    rows: Column<T>,
}

impl<T> DefaultVecStorage<T> {
    #[inline(always)]
    unsafe fn row(view: &View, at: At) -> NonNull<T> {
        // SAFETY: a filled index is below the length.
        unsafe { view.row(at.index()) }
    }
}

impl<T> Default for DefaultVecStorage<T> {
    fn default() -> Self {
        Self { rows: Column::default() }
    }
}

impl<T: Default> UnprotectedStorage<T> for DefaultVecStorage<T> {
    const FOOTPRINT: Footprint = Footprint::BY_INDEX;

    row_accessors!(unprotected);

    unsafe fn clean<B: BitSetLike>(&mut self, _: B) {
        self.rows.clear();
    }

    #[inline]
    unsafe fn insert(&mut self, id: Index, value: T) {
        if let Some(row) = self.rows.as_mut_slice().get_mut(id as usize) {
            *row = value;
        } else {
            self.rows.reserve_up_to(id as usize);
            (self.rows.len()..id as usize).for_each(|_| self.rows.push(T::default()));
            self.rows.push(value);
        }
    }

    #[inline]
    unsafe fn remove(&mut self, id: Index) -> T {
        std::mem::take(&mut self.rows.as_mut_slice()[id as usize])
    }

    #[inline(always)]
    fn view(&self) -> View {
        View::of(self.rows.first())
    }

    #[inline(always)]
    unsafe fn span(&self, view: &mut View, span: Span) -> bool {
        // SAFETY: the span's indices are filled, so they are below the length.
        unsafe { view.span_by_index::<T>(span) }
    }

    fn heap_bytes(&self, _: Hook) -> Option<usize> {
        Some(self.rows.heap_bytes())
    }
}

impl<T: Default> SharedGetMutStorage<T> for DefaultVecStorage<T> {
    row_accessors!(shared);
}

// SAFETY: different indices are different rows, and access writes nothing else.
unsafe impl<T> DistinctStorage for DefaultVecStorage<T> {}

/// The slice is indexed by entity index.
impl<T> SliceAccess<T> for DefaultVecStorage<T> {
    type Element = T;

    #[inline]
    fn as_slice(&self) -> &[T] {
        // SAFETY: `shared_get_mut` forbids this call while its results live.
        unsafe { self.rows.as_slice() }
    }

    #[inline]
    fn as_mut_slice(&mut self) -> &mut [T] {
        self.rows.as_mut_slice()
    }
}
