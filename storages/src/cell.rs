//! The cell that lets a join hand out many rows of one storage mutably.

use std::cell::UnsafeCell;

/// An `UnsafeCell` that is as `Sync` as its content.
#[derive(Default)]
#[repr(transparent)]
pub(crate) struct SyncCell<T>(UnsafeCell<T>);

// SAFETY: through `&self` the cell gives only a raw pointer. Whoever writes through it proves
// exclusive access, and a `&mut T` made from it crosses threads only if `T: Send`.
unsafe impl<T: Sync> Sync for SyncCell<T> {}

impl<T> SyncCell<T> {
    pub(crate) fn new(value: T) -> Self {
        Self(UnsafeCell::new(value))
    }

    pub(crate) fn get(&self) -> *mut T {
        self.0.get()
    }

    pub(crate) fn get_mut(&mut self) -> &mut T {
        self.0.get_mut()
    }

    pub(crate) fn into_inner(self) -> T {
        self.0.into_inner()
    }
}
