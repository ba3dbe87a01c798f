//! One row for each index.

use std::mem::{MaybeUninit, needs_drop};
use std::ptr::NonNull;

use hibitset::BitSetLike;

use crate::column::Column;
use crate::footprint::Footprint;
use crate::mask::indices;
use crate::panics::discard_all;
use crate::view::{At, Hook, View, row_accessors};
use crate::walk::Span;
use crate::{DistinctStorage, Index, SharedGetMutStorage, SliceAccess, UnprotectedStorage};

/// Keeps each component at its entity's index in one vector, with gaps.
///
/// The fastest storage to join and to look up. It takes a row for every index up to the highest
/// one in use, so it suits components that most entities have.
pub struct VecStorage<T> {
    rows: Column<MaybeUninit<T>>,
}

impl<T> VecStorage<T> {
    #[inline(always)]
    unsafe fn row(view: &View, at: At) -> NonNull<T> {
        // SAFETY: a filled index is below the length.
        unsafe { view.row(at.index()) }
    }
}

impl<T> Default for VecStorage<T> {
    fn default() -> Self {
        Self { rows: Column::default() }
    }
}

impl<T> UnprotectedStorage<T> for VecStorage<T> {
    const FOOTPRINT: Footprint = Footprint::BY_INDEX;
    const HAS_UNINIT_SLICE: bool = true;

    row_accessors!(unprotected);

    unsafe fn clean<B: BitSetLike>(&mut self, has: B) {
        if needs_drop::<T>() {
            // SAFETY: `has` holds the filled indices, and each comes once.
            discard_all(indices(has), |id| unsafe { self.drop(id) });
        }
    }

    #[inline]
    unsafe fn insert(&mut self, id: Index, value: T) {
        let index = id as usize;
        self.rows.reach(index);
        // SAFETY: the index is now below the length.
        unsafe { self.view().row::<T>(index).write(value) };
    }

    #[inline]
    unsafe fn remove(&mut self, id: Index) -> T {
        // SAFETY: the row is filled, and counts as empty from here on.
        unsafe { self.view().row::<T>(id as usize).read() }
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

    fn reserve(&mut self, _: usize, end: usize, _: Hook) {
        self.rows.reserve_up_to(end);
    }

    fn heap_bytes(&self, _: Hook) -> Option<usize> {
        Some(self.rows.heap_bytes())
    }
}

impl<T> SharedGetMutStorage<T> for VecStorage<T> {
    row_accessors!(shared);
}

// SAFETY: different indices are different rows, and access writes nothing else.
unsafe impl<T> DistinctStorage for VecStorage<T> {}

/// The slice is indexed by entity index. Only the rows in the mask are initialised.
impl<T> SliceAccess<T> for VecStorage<T> {
    type Element = MaybeUninit<T>;

    #[inline]
    fn as_slice(&self) -> &[MaybeUninit<T>] {
        // SAFETY: `shared_get_mut` forbids this call while its results live.
        unsafe { self.rows.as_slice() }
    }

    #[inline]
    fn as_mut_slice(&mut self) -> &mut [MaybeUninit<T>] {
        self.rows.as_mut_slice()
    }
}
