//! Rows in pages that come and go.

use std::marker::PhantomData;
use std::mem::{MaybeUninit, needs_drop};
use std::ops::Range;
use std::ptr::{NonNull, null_mut};

use hibitset::BitSetLike;

use crate::footprint::Footprint;
use crate::mask::{WORD_BITS, indices};
use crate::panics::discard_all;
use crate::view::{At, Hook, View, row_accessors};
use crate::walk::Span;
use crate::{DistinctStorage, Index, Masked, SharedGetMutStorage, UnprotectedStorage};

const PAGE_ROWS: usize = 256;

#[repr(C, align(64))]
struct Page<T>([MaybeUninit<T>; PAGE_ROWS]);

/// Keeps the components in pages of 256 rows, aligned to 64 bytes.
///
/// A page is allocated for its first component and freed with its last, so memory follows the
/// entities that have the component. A component stays at one address until it is removed.
pub struct PagedStorage<T> {
    /// Each is from `Box::into_raw` while its entry in `filled` is above 0, and null otherwise.
    pages: Vec<*mut Page<T>>,
    filled: Vec<u16>,
}

// SAFETY: the storage owns its pages, as a `Vec<Box<Page<T>>>` would.
unsafe impl<T: Send> Send for PagedStorage<T> {}
// SAFETY: as for `Send`. Writing through `&self` is left to the contract of `shared_get_mut`.
unsafe impl<T: Sync> Sync for PagedStorage<T> {}

impl<T> PagedStorage<T> {
    #[inline(always)]
    unsafe fn row(view: &View, at: At) -> NonNull<T> {
        // SAFETY: a filled index has a page, and `begin_word` has found that of its word.
        unsafe {
            let page = match at {
                At::InWord(_) => view.page.cast(),
                _ => view.row::<NonNull<T>>(at.index() / PAGE_ROWS).read(),
            };
            page.add(at.index() % PAGE_ROWS)
        }
    }

    #[cold]
    fn add_page(&mut self, page: usize) {
        if self.pages.len() <= page {
            self.pages.resize(page + 1, null_mut());
            self.filled.resize(page + 1, 0);
        }
        self.pages[page] = Box::into_raw(Box::<Page<T>>::new_uninit()).cast();
    }

    fn free_page(&mut self, page: usize) {
        self.filled[page] = 0;
        let page = std::mem::replace(&mut self.pages[page], null_mut());
        if !page.is_null() {
            // SAFETY: `add_page` made the pointer, and it has just left the table.
            drop(unsafe { Box::from_raw(page.cast::<MaybeUninit<Page<T>>>()) });
        }
    }

    fn free_pages(&mut self) {
        (0..self.pages.len()).for_each(|page| self.free_page(page));
    }
}

impl<T> Default for PagedStorage<T> {
    fn default() -> Self {
        Self { pages: Vec::new(), filled: Vec::new() }
    }
}

impl<T> Drop for PagedStorage<T> {
    fn drop(&mut self) {
        self.free_pages();
    }
}

impl<T> UnprotectedStorage<T> for PagedStorage<T> {
    const FOOTPRINT: Footprint = Footprint { rows_together: PAGE_ROWS, ..Footprint::SPARSE };

    row_accessors!(unprotected);

    const MAY_PUT_OFF: Option<Hook> = Some(crate::view::HOOK);

    const MAY_SLICE: bool = false;

    unsafe fn clean<B: BitSetLike>(&mut self, has: B) {
        // Taken first, so that the pages are freed even if a `Drop` panics.
        let mut old = std::mem::take(self);
        if needs_drop::<T>() {
            // SAFETY: `has` holds the filled indices, and each comes once.
            discard_all(indices(has), |id| unsafe { UnprotectedStorage::drop(&mut old, id) });
        }
    }

    #[inline]
    unsafe fn insert(&mut self, id: Index, value: T) {
        let page = id as usize / PAGE_ROWS;
        if self.filled.get(page).is_none_or(|&filled| filled == 0) {
            self.add_page(page);
        }
        self.filled[page] += 1;
        // SAFETY: the page exists now.
        unsafe { Self::row(&self.view(), At::Alone(id as usize)).write(value) };
    }

    #[inline]
    unsafe fn remove(&mut self, id: Index) -> T {
        // SAFETY: the row is filled, and counts as empty from here on.
        let value = unsafe { Self::row(&self.view(), At::Alone(id as usize)).read() };
        let page = id as usize / PAGE_ROWS;
        self.filled[page] -= 1;
        if self.filled[page] == 0 {
            self.free_page(page);
        }
        value
    }

    #[inline(always)]
    fn view(&self) -> View {
        View::of(NonNull::from(self.pages.as_slice()).cast::<*mut Page<T>>())
    }

    #[inline(always)]
    unsafe fn begin_word(&self, view: &mut View, word: usize) {
        // SAFETY: the word has a filled index, so it has a page.
        view.page = unsafe { view.row::<NonNull<()>>(word * WORD_BITS / PAGE_ROWS).read() };
    }

    #[inline(always)]
    unsafe fn span(&self, view: &mut View, span: Span) -> bool {
        // Two pages are two allocations, even where they happen to be neighbours.
        let stays_in_page = span.behind <= span.first() % PAGE_ROWS;
        // SAFETY: the index is filled, and its word has begun.
        let first = unsafe { Self::row(view, At::InWord(span.first())) };
        span.is_stretch() && stays_in_page && view.span_from(first, span)
    }

    fn heap_bytes(&self, _: Hook) -> Option<usize> {
        let pages = self.filled.iter().filter(|&&filled| filled > 0).count();
        let tables = self.pages.capacity() * size_of::<usize>() + self.filled.capacity() * 2;
        Some(pages * size_of::<Page<T>>() + tables)
    }
}

impl<T> SharedGetMutStorage<T> for PagedStorage<T> {
    row_accessors!(shared);
}

// SAFETY: different indices are different rows, and access writes nothing else.
unsafe impl<T> DistinctStorage for PagedStorage<T> {}

impl<T> Masked<T, PagedStorage<T>> {
    /// The values as slices, each with its first index. A page without gaps is one slice.
    pub fn page_slices(&self) -> impl Iterator<Item = (Index, &[T])> {
        // SAFETY: the rows are filled, and `&self` keeps writers away.
        self.stretches::<&T>().map(|(first, rows)| (first, unsafe { &*rows }))
    }

    /// Like [`page_slices`](Self::page_slices), mutably.
    pub fn page_slices_mut(&mut self) -> impl Iterator<Item = (Index, &mut [T])> {
        self.touch_all();
        // SAFETY: the rows are filled, no two stretches overlap, and `self` is borrowed mutably.
        self.stretches::<&mut T>().map(|(first, rows)| (first, unsafe { &mut *rows }))
    }

    /// The longest stretches of the mask that lie within one page.
    ///
    /// A view alone may go to any thread, so the iterator is only as `Send` as the borrow `B`.
    fn stretches<B>(&self) -> impl Iterator<Item = (Index, *mut [T])> {
        let (mask, view, borrow) = (self.mask(), self.storage().view(), PhantomData::<B>);
        let mut left = 0..self.storage().pages.len() * PAGE_ROWS;
        std::iter::from_fn(move || {
            let _captured = &borrow;
            let start = first_set(left.clone(), |word| mask.layer0(word))?;
            let page_end = (start + 1).next_multiple_of(PAGE_ROWS);
            left.start = first_set(start..page_end, |word| !mask.layer0(word)).unwrap_or(page_end);
            // SAFETY: `start` is in the mask.
            let first = unsafe { PagedStorage::<T>::row(&view, At::Alone(start)) }.as_ptr();
            Some((start as Index, std::ptr::slice_from_raw_parts_mut(first, left.start - start)))
        })
    }
}

/// The first set bit in `range`, which ends at the edge of a word.
fn first_set(range: Range<usize>, bits_of: impl Fn(usize) -> usize) -> Option<usize> {
    (range.start / WORD_BITS..range.end / WORD_BITS).find_map(|word| {
        let bits = bits_of(word) & (!0 << range.start.saturating_sub(word * WORD_BITS));
        (bits != 0).then(|| word * WORD_BITS + bits.trailing_zeros() as usize)
    })
}
