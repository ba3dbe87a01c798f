//! The cursors over one storage: shared, mutable, and mutable one row at a time.

use std::marker::PhantomData;
use std::ptr::NonNull;

use crate::view::{At, View};
use crate::walk::Cursor;
use crate::{SharedGetMutStorage, UnprotectedStorage};

/// Gives `&T`.
pub struct Rows<'a, T, S> {
    storage: &'a S,
    view: View,
    /// The word of the current run.
    word: usize,
    component: PhantomData<fn() -> T>,
}

impl<'a, T, S: UnprotectedStorage<T>> Rows<'a, T, S> {
    /// Takes the storage's pointers.
    #[inline(always)]
    pub fn new(storage: &'a S) -> Self {
        Self { storage, view: storage.view(), word: 0, component: PhantomData }
    }
}

impl<T, S> Clone for Rows<'_, T, S> {
    #[inline(always)]
    fn clone(&self) -> Self {
        Self { ..*self }
    }
}

/// The methods of `Cursor`, given the storage, its accessor, and what holds `view` and `word`.
macro_rules! cursor {
    (writing: $writing:expr, storage: $storage:expr, $get:ident, |$this:ident| $state:expr) => {
        #[inline(always)]
        unsafe fn get(&mut self, index: usize) -> Self::Item {
            let $this = self;
            // SAFETY: the index is in the mask and has no live item, and the cursor's borrow of
            // the storage keeps the view valid.
            unsafe { $storage.$get(&$state.view, At::alone(index)) }
        }

        #[inline(always)]
        unsafe fn begin_run(&mut self, word: usize) -> bool {
            let $this = self;
            $state.word = word;
            // SAFETY: the word has a filled index, and the view is valid as in `get`.
            unsafe { $storage.begin_run(&mut $state.view, word, $writing) }
        }

        #[inline(always)]
        unsafe fn get_in_run(&mut self, index: usize) -> Self::Item {
            let $this = self;
            // SAFETY: as in `get`, and the run of this word has begun.
            unsafe { $storage.$get(&$state.view, At::in_run($state.word, index)) }
        }
    };
}

impl<'a, T: 'a, S: UnprotectedStorage<T>> Cursor for Rows<'a, T, S> {
    type Item = &'a T;

    cursor!(writing: false, storage: this.storage, get_at, |this| this);
}

/// The state of a mutable join over one storage.
pub struct SharedGetMutOnly<'a, T, S> {
    rows: Rows<'a, T, S>,
    /// Keeps the storage borrowed mutably, and its components on their thread unless `Send`.
    borrow: PhantomData<&'a mut S>,
}

impl<'a, T, S: UnprotectedStorage<T>> SharedGetMutOnly<'a, T, S> {
    #[doc(hidden)]
    #[inline(always)]
    pub fn new(storage: &'a mut S) -> Self {
        Self { rows: Rows::new(storage), borrow: PhantomData }
    }

    /// A second cursor. Taking items is unsafe, and their contract spans all copies.
    #[doc(hidden)]
    #[inline(always)]
    pub fn duplicate(&self) -> Self {
        Self { rows: self.rows.clone(), borrow: PhantomData }
    }

    /// A cursor that only reads, under the same contract.
    #[doc(hidden)]
    #[inline(always)]
    pub fn reader(&self) -> Rows<'a, T, S> {
        self.rows.clone()
    }
}

/// Only the cursors of a `DistinctStorage` may be used on several threads at once.
impl<'a, T, S: SharedGetMutStorage<T>> Cursor for SharedGetMutOnly<'a, T, S> {
    type Item = S::AccessMut<'a>;

    cursor!(writing: true, storage: this.rows.storage, shared_get_mut_at, |this| this.rows);
}

/// Gives mutable access to any storage. Each item must be gone before the next is taken.
pub struct LentRows<'a, T, S> {
    storage: NonNull<S>,
    view: View,
    word: usize,
    borrow: PhantomData<(&'a mut S, &'a mut T)>,
}

// SAFETY: the pointer stands for a `&mut S`.
unsafe impl<T: Send, S: Send> Send for LentRows<'_, T, S> {}
// SAFETY: as for `Send`.
unsafe impl<T: Sync, S: Sync> Sync for LentRows<'_, T, S> {}

impl<'a, T, S: UnprotectedStorage<T>> LentRows<'a, T, S> {
    /// Takes the storage's pointers.
    #[inline(always)]
    pub fn new(storage: &'a mut S) -> Self {
        Self { view: storage.view(), storage: storage.into(), word: 0, borrow: PhantomData }
    }

    /// A cursor that only reads, for as long as this one is not used.
    #[inline(always)]
    pub fn reader(&self) -> Rows<'_, T, S> {
        // SAFETY: the pointer stands for a `&mut S`, and taking a mutable item needs `&mut self`.
        let storage = unsafe { self.storage.as_ref() };
        Rows { storage, view: self.view, word: self.word, component: PhantomData }
    }

    /// The same cursor, with items that live for a shorter time.
    #[inline(always)]
    pub fn reborrow(&mut self) -> LentRows<'_, T, S> {
        LentRows { storage: self.storage, view: self.view, word: self.word, borrow: PhantomData }
    }
}

impl<'a, T, S: UnprotectedStorage<T>> Cursor for LentRows<'a, T, S> {
    type Item = S::AccessMut<'a>;

    cursor!(writing: true, storage: this.storage.as_mut(), get_mut_at, |this| this);
}
