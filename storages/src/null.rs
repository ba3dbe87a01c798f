//! No rows at all, for tags.

use std::marker::PhantomData;
use std::mem::needs_drop;
use std::ptr::NonNull;

use hibitset::BitSetLike;

use crate::mask::indices;
use crate::panics::discard_all;
use crate::view::{At, Hook, View, row_accessors};
use crate::{DistinctStorage, Index, SharedGetMutStorage, UnprotectedStorage};

/// Stores zero-sized components, which need nothing but their mask.
///
/// # Panics
/// On creation, if `T` is not zero-sized.
pub struct NullStorage<T>(PhantomData<T>);

impl<T> NullStorage<T> {
    #[inline(always)]
    unsafe fn row(_: &View, _: At) -> NonNull<T> {
        NonNull::dangling()
    }
}

impl<T> Default for NullStorage<T> {
    fn default() -> Self {
        assert!(
            size_of::<T>() == 0,
            "`NullStorage` stores no data, but `{}` has a size. Give it another storage",
            std::any::type_name::<T>()
        );
        Self(PhantomData)
    }
}

impl<T> UnprotectedStorage<T> for NullStorage<T> {
    row_accessors!(unprotected);

    unsafe fn clean<B: BitSetLike>(&mut self, has: B) {
        if needs_drop::<T>() {
            // SAFETY: `has` holds the filled indices, and each comes once.
            discard_all(indices(has), |id| unsafe { self.drop(id) });
        }
    }

    #[inline]
    unsafe fn insert(&mut self, _: Index, value: T) {
        std::mem::forget(value);
    }

    #[inline]
    unsafe fn remove(&mut self, _: Index) -> T {
        // SAFETY: `T` is zero-sized, and this stands for the value that `insert` forgot.
        unsafe { NonNull::<T>::dangling().read() }
    }

    fn heap_bytes(&self, _: Hook) -> Option<usize> {
        Some(0)
    }
}

impl<T> SharedGetMutStorage<T> for NullStorage<T> {
    row_accessors!(shared);
}

// SAFETY: there is no memory to race on.
unsafe impl<T> DistinctStorage for NullStorage<T> {}
