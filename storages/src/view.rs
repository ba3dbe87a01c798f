//! Raw pointers into a storage, taken once when a join opens.
//!
//! Reaching through a `Vec` for every item keeps the compiler from vectorising. These types cannot
//! be named outside this crate, so only the storages here can fill or read them.

use std::ptr::{NonNull, null_mut};

use crate::mask::WORD_BITS;

/// Each storage uses the fields that it needs, and the optimiser drops the others. Rows are `NonNull`
/// so that it also drops the test for `None` from an `Option` of a reference to one.
#[derive(Clone, Copy)]
pub struct View {
    /// The first row, or the table of pages.
    pub(crate) rows: NonNull<()>,
    /// A dense storage's table from index to row.
    pub(crate) slots: *const u32,
    /// The first row of the current run.
    pub(crate) run: NonNull<()>,
    /// A watched storage's marks.
    pub(crate) marks: *mut u8,
}

// SAFETY: a view is only ever read together with a borrow of its storage, and that borrow decides
// which threads may use it.
unsafe impl Send for View {}
// SAFETY: as for `Send`.
unsafe impl Sync for View {}

impl View {
    pub(crate) const NONE: Self = Self {
        rows: NonNull::dangling(),
        slots: null_mut(),
        run: NonNull::dangling(),
        marks: null_mut(),
    };

    #[inline(always)]
    pub(crate) fn of<T>(rows: NonNull<T>) -> Self {
        Self { rows: rows.cast(), ..Self::NONE }
    }

    /// # Safety
    /// `rows` points at more than `row` values of `T`.
    #[inline(always)]
    pub(crate) unsafe fn row<T>(&self, row: usize) -> NonNull<T> {
        // SAFETY: the caller keeps the offset inside the allocation.
        unsafe { self.rows.cast::<T>().add(row) }
    }

    /// # Safety
    /// `run` points at room for a word's worth of `T`.
    #[inline(always)]
    pub(crate) unsafe fn row_in_run<T>(&self, at: At) -> NonNull<T> {
        // SAFETY: the offset is less than a word. Subtracting, unlike `%`, stays linear in the loop.
        unsafe { self.run.cast::<T>().add(at.index - at.run_start) }
    }
}

/// The row that a join asks for.
#[derive(Clone, Copy)]
pub struct At {
    pub(crate) index: usize,
    /// Whether `begin_run` has prepared the view. It is a constant once inlined.
    pub(crate) in_run: bool,
    run_start: usize,
}

impl At {
    #[inline(always)]
    pub(crate) fn alone(index: usize) -> Self {
        Self { index, in_run: false, run_start: 0 }
    }

    #[inline(always)]
    pub(crate) fn in_run(word: usize, index: usize) -> Self {
        Self { index, in_run: true, run_start: word * WORD_BITS }
    }
}

/// Keeps a hook from being overridden, or called, outside this crate.
#[derive(Clone, Copy)]
pub struct Hook(pub(crate) ());

/// Implements the accessors of `UnprotectedStorage` and `SharedGetMutStorage` for a storage of
/// plain rows, from its `view` and its `unsafe fn row(view: &View, at: At) -> NonNull<T>`.
macro_rules! row_accessors {
    (unprotected) => {
        type AccessMut<'a>
            = &'a mut T
        where
            T: 'a;

        #[inline]
        unsafe fn get(&self, id: Index) -> &T {
            // SAFETY: the view is fresh, and the caller says that the row is filled.
            unsafe { self.get_at(&self.view(), At::alone(id as usize)) }
        }

        #[inline]
        unsafe fn get_mut(&mut self, id: Index) -> &mut T {
            // SAFETY: as in `get`.
            unsafe { self.get_mut_at(&self.view(), At::alone(id as usize)) }
        }

        #[inline(always)]
        unsafe fn get_at(&self, view: &View, at: At) -> &T {
            // SAFETY: the caller says that the row is filled and that nobody writes it.
            unsafe { Self::row(view, at).as_ref() }
        }

        #[inline(always)]
        unsafe fn get_mut_at(&mut self, view: &View, at: At) -> &mut T {
            // SAFETY: the row is filled, and `&mut self` makes the access exclusive.
            unsafe { Self::row(view, at).as_mut() }
        }
    };
    (shared) => {
        #[inline]
        unsafe fn shared_get_mut(&self, id: Index) -> &mut T {
            // SAFETY: the view is fresh, and the rest is the caller's contract.
            unsafe { self.shared_get_mut_at(&self.view(), At::alone(id as usize)) }
        }

        #[inline(always)]
        unsafe fn shared_get_mut_at(&self, view: &View, at: At) -> &mut T {
            // SAFETY: the row is filled and behind a raw pointer or a cell, and the caller has it
            // alone.
            unsafe { Self::row(view, at).as_mut() }
        }
    };
}
pub(crate) use row_accessors;
