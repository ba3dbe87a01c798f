//! The cursors over one storage: shared, mutable, and mutable one row at a time.

use std::marker::PhantomData;
use std::ptr::NonNull;

use crate::journal::Marks;
use crate::mask::WORD_BITS;
use crate::view::{At, View};
use crate::walk::{Cursor, Span};
use crate::{SharedGetMutStorage, UnprotectedStorage};

/// Gives `&T`.
pub struct Rows<'a, T, S> {
    storage: &'a S,
    view: View,
    component: PhantomData<fn() -> T>,
}

impl<'a, T, S: UnprotectedStorage<T>> Rows<'a, T, S> {
    /// Takes the storage's pointers.
    #[inline(always)]
    pub fn new(storage: &'a S) -> Self {
        Self { storage, view: storage.view(), component: PhantomData }
    }
}

impl<T, S> Clone for Rows<'_, T, S> {
    #[inline(always)]
    fn clone(&self) -> Self {
        Self { ..*self }
    }
}

#[inline(always)]
fn touch(marks: Option<&Marks>, word: usize) {
    if let Some(marks) = marks {
        marks.touch(word);
    }
}

/// The items of `Cursor`, given the storage, its accessor, its view, and the journal's marks.
macro_rules! cursor {
    (|$this:ident| $storage:expr, $get:ident, $view:expr, $marks:expr) => {
        const BY_ROW: bool = S::BY_ROW.is_some();

        #[inline(always)]
        unsafe fn get(&mut self, index: usize) -> Self::Item {
            let $this = self;
            touch($marks, index / WORD_BITS);
            // SAFETY: the index is in the mask and has no live item, and the cursor's borrow of
            // the storage keeps the view valid.
            unsafe { $storage.$get(&$view, At::Alone(index)) }
        }

        #[inline(always)]
        unsafe fn begin_word(&mut self, word: usize) {
            let $this = self;
            touch($marks, word);
            // SAFETY: the word has a filled index, and the view is valid as in `get`.
            unsafe { $storage.begin_word(&mut $view, word) }
        }

        #[inline(always)]
        unsafe fn get_in_word(&mut self, index: usize) -> Self::Item {
            let $this = self;
            // SAFETY: as in `get`, and the word has begun.
            unsafe { $storage.$get(&$view, At::InWord(index)) }
        }

        #[inline(always)]
        unsafe fn span(&mut self, span: Span) -> bool {
            let $this = self;
            // SAFETY: the contracts are the same, and the view is valid as in `get`.
            unsafe { $storage.span(&mut $view, span) }
        }

        #[inline(always)]
        unsafe fn get_in_span(&mut self, index: usize, nth: usize) -> Self::Item {
            let $this = self;
            // SAFETY: as in `get`, and the storage has agreed to the span.
            unsafe { $storage.$get(&$view, At::InSpan { index, nth }) }
        }
    };
}

impl<'a, T: 'a, S: UnprotectedStorage<T>> Cursor for Rows<'a, T, S> {
    type Item = &'a T;

    cursor!(|this| this.storage, get_at, this.view, None);
}

/// The state of a mutable join over one storage.
pub struct SharedGetMutOnly<'a, T, S> {
    rows: Rows<'a, T, S>,
    marks: Option<&'a Marks>,
    /// Keeps the storage borrowed mutably, and its components on their thread unless `Send`.
    borrow: PhantomData<&'a mut S>,
}

impl<'a, T, S: UnprotectedStorage<T>> SharedGetMutOnly<'a, T, S> {
    #[doc(hidden)]
    #[inline(always)]
    pub fn new(storage: &'a mut S, marks: Option<&'a Marks>) -> Self {
        Self { rows: Rows::new(storage), marks, borrow: PhantomData }
    }

    /// A second cursor. Taking items is unsafe, and their contract spans all copies.
    #[doc(hidden)]
    #[inline(always)]
    pub fn duplicate(&self) -> Self {
        Self { rows: self.rows.clone(), marks: self.marks, borrow: PhantomData }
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

    cursor!(|this| this.rows.storage, shared_get_mut_at, this.rows.view, this.marks);
}

/// Gives mutable access to any storage. Each item must be gone before the next is taken.
pub struct LentRows<'a, T, S> {
    storage: NonNull<S>,
    view: View,
    marks: Option<&'a Marks>,
    borrow: PhantomData<(&'a mut S, &'a mut T)>,
}

// SAFETY: the pointer stands for a `&mut S`.
unsafe impl<T: Send, S: Send> Send for LentRows<'_, T, S> {}
// SAFETY: as for `Send`.
unsafe impl<T: Sync, S: Sync> Sync for LentRows<'_, T, S> {}

impl<'a, T, S: UnprotectedStorage<T>> LentRows<'a, T, S> {
    /// Takes the storage's pointers.
    #[inline(always)]
    pub fn new(storage: &'a mut S, marks: Option<&'a Marks>) -> Self {
        Self { view: storage.view(), storage: storage.into(), marks, borrow: PhantomData }
    }

    /// A cursor that only reads, for as long as this one is not used.
    #[inline(always)]
    pub fn reader(&self) -> Rows<'_, T, S> {
        // SAFETY: the pointer stands for a `&mut S`, and taking a mutable item needs `&mut self`.
        let storage = unsafe { self.storage.as_ref() };
        Rows { storage, view: self.view, component: PhantomData }
    }

    /// The same cursor, with items that live for a shorter time.
    #[inline(always)]
    pub fn reborrow(&mut self) -> LentRows<'_, T, S> {
        LentRows { storage: self.storage, view: self.view, marks: self.marks, borrow: PhantomData }
    }
}

impl<'a, T, S: UnprotectedStorage<T>> Cursor for LentRows<'a, T, S> {
    type Item = S::AccessMut<'a>;

    cursor!(|this| this.storage.as_mut(), get_mut_at, this.view, this.marks);
}
