//! Changes that a storage notes now and makes later, so that several can make theirs side by side.

use std::mem::needs_drop;
use std::panic::{RefUnwindSafe, UnwindSafe};

use crate::{Index, Masked, UnprotectedStorage};

enum Change<T> {
    Insert(Index, i32, T),
    Discard(Index),
}

/// Empty unless the storage beside it may put changes off.
pub(crate) struct PutOff<T>(Vec<Change<T>>);

// SAFETY: a storage that may put changes off is `Send` only if `T` is, and lies in the same `Masked`.
unsafe impl<T> Send for PutOff<T> {}
// SAFETY: nothing is reached through a shared reference.
unsafe impl<T> Sync for PutOff<T> {}
impl<T> Unpin for PutOff<T> {}
impl<T> UnwindSafe for PutOff<T> {}
impl<T> RefUnwindSafe for PutOff<T> {}

impl<T> Default for PutOff<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

#[doc(hidden)]
impl<T, S: UnprotectedStorage<T>> Masked<T, S> {
    /// The user's code would notice another thread or another order, so it is never put off.
    pub const MAY_PUT_OFF: bool = S::MAY_PUT_OFF.is_some() && !needs_drop::<T>();

    /// Notes an `insert` for that generation of the index.
    #[inline(always)]
    pub fn insert_later(&mut self, index: Index, generation: i32, value: T) {
        self.put_off(Change::Insert(index, generation, value));
    }

    /// Notes a `discard`.
    #[inline(always)]
    pub fn discard_later(&mut self, index: Index) {
        self.put_off(Change::Discard(index));
    }

    #[inline(always)]
    fn put_off(&mut self, change: Change<T>) {
        assert!(Self::MAY_PUT_OFF);
        self.put_off.0.push(change);
    }

    /// Makes the changes that were put off, in their order.
    #[inline(always)]
    pub fn catch_up(&mut self) {
        if Self::MAY_PUT_OFF && !self.put_off.0.is_empty() {
            self.make_changes();
        }
    }

    #[inline(never)]
    fn make_changes(&mut self) {
        /// Room for more is given back, so that one burst is not paid for for good.
        const KEPT_BYTES: usize = 1 << 20;
        let mut changes = std::mem::take(&mut self.put_off.0);
        for change in changes.drain(..) {
            match change {
                Change::Insert(index, generation, value) => {
                    _ = self.insert_for(index, generation, value)
                }
                Change::Discard(index) => _ = self.discard(index),
            }
        }
        changes.shrink_to(KEPT_BYTES / size_of::<Change<T>>());
        self.put_off.0 = changes;
    }
}
