//! Raw pointers into a storage, taken once when a join opens.
//!
//! Reaching through a `Vec` for every item keeps the compiler from vectorising. These types cannot
//! be named outside this crate, so only the storages here can fill or read them.

use std::ptr::{NonNull, null_mut};

use crate::walk::Span;

/// Each storage uses the fields that it needs, and the optimiser drops the others. Rows are `NonNull`
/// so that it also drops the test for `None` from an `Option` of a reference to one.
#[derive(Clone, Copy)]
pub struct View {
    /// The first row, or the table of pages.
    pub(crate) rows: NonNull<()>,
    /// A dense storage's table from index to row.
    pub(crate) row_of: *const u32,
    /// A paged storage's page of the current word.
    pub(crate) page: NonNull<()>,
    /// The first row of the current span.
    pub(crate) span: NonNull<()>,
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
        row_of: null_mut(),
        page: NonNull::dangling(),
        span: NonNull::dangling(),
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

    /// Starts a span at `first`, or says whether `first` is the row that follows the span so far.
    #[inline(always)]
    pub(crate) fn span_from<T>(&mut self, first: NonNull<T>, span: Span) -> bool {
        if span.behind == 0 {
            self.span = first.cast();
            return true;
        }
        self.span.cast::<T>().as_ptr().wrapping_add(span.behind) == first.as_ptr()
    }

    /// [`span_from`](Self::span_from), where each row lies at its index.
    ///
    /// # Safety
    /// `rows` points at values of `T`, and reaches the indices of `span`.
    #[inline(always)]
    pub(crate) unsafe fn span_by_index<T>(&mut self, span: Span) -> bool {
        // SAFETY: the index is one of the span's.
        span.is_stretch() && self.span_from(unsafe { self.row::<T>(span.first()) }, span)
    }
}

/// The row that a join asks for. The variant is a constant once inlined.
#[derive(Clone, Copy)]
pub enum At {
    /// An index.
    Alone(usize),
    /// An index of the word that has begun.
    InWord(usize),
    /// The `nth` row of the current span. `index` holds unless the storage is read by row.
    InSpan { index: usize, nth: usize },
}

impl At {
    #[inline(always)]
    pub(crate) fn index(self) -> usize {
        match self {
            Self::Alone(index) | Self::InWord(index) | Self::InSpan { index, .. } => index,
        }
    }
}

/// Keeps a hook from being overridden, or called, outside this crate.
#[derive(Clone, Copy)]
pub struct Hook(pub(crate) ());

pub(crate) const HOOK: Hook = Hook(());

/// Implements the accessors of `UnprotectedStorage` and `SharedGetMutStorage` for a storage of
/// plain rows, from its `view`, its `span`, and its `unsafe fn row(view: &View, at: At) -> NonNull<T>`,
/// which is asked only outside spans.
macro_rules! row_accessors {
    (@row $view:ident, $at:ident) => {
        match $at {
            At::InSpan { nth, .. } if size_of::<T>() > 0 => $view.span.cast::<T>().add(nth),
            At::InSpan { .. } => NonNull::dangling(),
            _ => Self::row($view, $at),
        }
    };
    (unprotected) => {
        type AccessMut<'a>
            = &'a mut T
        where
            T: 'a;

        const BY_ROW: Option<Hook> = Some(crate::view::HOOK);

        #[inline]
        unsafe fn get(&self, id: Index) -> &T {
            // SAFETY: the view is fresh, and the caller says that the row is filled.
            unsafe { self.get_at(&self.view(), At::Alone(id as usize)) }
        }

        #[inline]
        unsafe fn get_mut(&mut self, id: Index) -> &mut T {
            // SAFETY: as in `get`.
            unsafe { self.get_mut_at(&self.view(), At::Alone(id as usize)) }
        }

        #[inline(always)]
        unsafe fn get_at(&self, view: &View, at: At) -> &T {
            // SAFETY: the caller says that the row is filled and that nobody writes it.
            unsafe { row_accessors!(@row view, at).as_ref() }
        }

        #[inline(always)]
        unsafe fn get_mut_at(&mut self, view: &View, at: At) -> &mut T {
            // SAFETY: the row is filled, and `&mut self` makes the access exclusive.
            unsafe { row_accessors!(@row view, at).as_mut() }
        }
    };
    (shared) => {
        #[inline]
        unsafe fn shared_get_mut(&self, id: Index) -> &mut T {
            // SAFETY: the view is fresh, and the rest is the caller's contract.
            unsafe { self.shared_get_mut_at(&self.view(), At::Alone(id as usize)) }
        }

        #[inline(always)]
        unsafe fn shared_get_mut_at(&self, view: &View, at: At) -> &mut T {
            // SAFETY: the row is filled and behind a raw pointer or a cell, and the caller has it
            // alone.
            unsafe { row_accessors!(@row view, at).as_mut() }
        }
    };
}
pub(crate) use row_accessors;
