//! The default storage: a page of rows for each word in use, in which a row lies at its bit.
//!
//! ```text
//! words     0      1      2      3
//!           │      ·      │      │       word 1 has no component, and no page
//!           v             v      v
//!          [xxxx.xxx]   [xxxxxxxx]  Boxes ──> x, x       large components that are few
//! ```

mod arena;
mod boxes;
mod slices;

use std::alloc::Layout;
use std::marker::PhantomData;
use std::mem::needs_drop;
use std::ptr::NonNull;

use hibitset::BitSetLike;

use self::arena::{Arena, PageNumber};
use self::boxes::Boxes;
use crate::footprint::Footprint;
use crate::mask::{WORD_BITS, indices};
use crate::panics::discard_all;
use crate::view::{At, Hook, View, row_accessors};
use crate::walk::{Span, rarely};
use crate::{DistinctStorage, Index, SharedGetMutStorage, UnprotectedStorage};

/// Up to this size a component always gets a page, so its joins never ask whether it has one.
const SMALL: usize = 16;
/// Up to this size it gets one on the mere promise that its word will fill.
const MODEST: usize = 128;
/// Set in an address that is that of [`Boxes`]. A page starts at a cache line, so its own has none.
const BOXED: usize = 1;

/// The default storage. It keeps the components of each 64 neighbouring indices in one page.
///
/// A page is aligned to 64 bytes. It is taken for its first component and given back with its last,
/// so memory follows the words that have the component. A component stays at one address until it
/// is removed.
///
/// Components of more than 16 bytes are boxed one by one where they would leave most of a page
/// empty. A zero-sized component takes no memory.
///
/// A word keeps its boxes until it has none left, and each box is a slice of its own in `page_slices`. A
/// word gets a page where the others are mostly full, and where a component of up to 128 bytes is
/// spawned with its entity.
// What every access reads comes first, beside the mask.
#[repr(C)]
pub struct PagedStorage<T> {
    /// It reaches the word of every filled index, unless `T` is zero-sized.
    words: Vec<Word>,
    /// These three choose between a page and boxes, and are kept only if `T` is not small.
    len: usize,
    words_in_use: usize,
    promised: Option<usize>,
    arena: Arena,
    rows: PhantomData<T>,
}

#[derive(Clone, Copy)]
struct Word {
    /// While `len` is above 0, a page of the arena or a leaked box of [`Boxes`].
    rows: NonNull<()>,
    page: PageNumber,
    len: u32,
}

// SAFETY: the storage owns its rows, as a `Vec<Box<T>>` would.
unsafe impl<T: Send> Send for PagedStorage<T> {}
// SAFETY: as for `Send`. Writing through `&self` is left to the contract of `shared_get_mut`.
unsafe impl<T: Sync> Sync for PagedStorage<T> {}

impl<T> PagedStorage<T> {
    const HAS_ROWS: bool = size_of::<T>() > 0;
    const MAY_BOX: bool = size_of::<T>() > SMALL;

    /// What a word's `rows` point at, unless that is a page.
    #[inline(always)]
    fn boxes(rows: NonNull<()>) -> Option<*mut Boxes<T>> {
        (Self::MAY_BOX && rows.addr().get() & BOXED != 0)
            .then(|| rows.as_ptr().wrapping_byte_sub(BOXED).cast())
    }

    /// # Safety
    /// The view holds, and `word` has a filled index.
    #[inline(always)]
    unsafe fn find_rows(view: &mut View, word: usize) {
        if Self::HAS_ROWS {
            // SAFETY: the table reaches the word.
            view.page = unsafe { view.row::<Word>(word).as_ref().rows };
        }
    }

    #[inline(always)]
    unsafe fn row(view: &View, at: At) -> NonNull<T> {
        let (mut view, bit) = (*view, at.index() % WORD_BITS);
        // SAFETY: the index is filled, so its word has a page, or boxes of which one is this bit's.
        unsafe {
            if let At::Alone(index) = at {
                Self::find_rows(&mut view, index / WORD_BITS);
            }
            match Self::boxes(view.page) {
                _ if !Self::HAS_ROWS => NonNull::dangling(),
                Some(boxes) => {
                    rarely();
                    (*boxes).row(bit)
                }
                None => view.page.cast::<T>().add(bit),
            }
        }
    }

    /// Whether a word that gets its first component is likely to fill most of a page.
    fn deserves_page(&mut self, word: usize) -> bool {
        let is_promised = self.promised.take() == Some(word) && size_of::<T>() <= MODEST;
        let others_are_full = self.len * 4 >= self.words_in_use.max(1) * WORD_BITS * 3;
        !Self::MAY_BOX || is_promised || others_are_full
    }

    /// Finds rows for a word that is about to get its first component.
    #[cold]
    #[inline(never)]
    fn open(&mut self, word: usize) {
        if self.words.len() <= word {
            let empty = Word { rows: NonNull::dangling(), page: PageNumber::default(), len: 0 };
            self.words.resize(word + 1, empty);
        }
        if self.deserves_page(word) {
            let (page, rows) = self.arena.take();
            self.words[word] = Word { rows: rows.cast(), page, len: 0 };
        } else {
            let boxes = NonNull::from(Box::leak(Box::new(Boxes::<T>::new())));
            self.words[word].rows = boxes.map_addr(|address| address | BOXED).cast();
        }
        self.words_in_use += 1;
    }

    /// # Safety
    /// The word was opened, and its rows are not used again.
    #[cold]
    #[inline(never)]
    unsafe fn close(&mut self, word: usize) {
        let Word { rows, page, .. } = self.words[word];
        self.words_in_use -= 1;
        // SAFETY: `open` took the page from the arena, or leaked the box.
        unsafe {
            match Self::boxes(rows) {
                Some(boxes) => drop(Box::from_raw(boxes)),
                None => self.arena.give_back(page),
            }
        }
    }

    fn all_boxes(&self) -> impl Iterator<Item = *mut Boxes<T>> {
        let words = if Self::MAY_BOX { self.words.as_slice() } else { &[] };
        words.iter().filter(|word| word.len > 0).filter_map(|word| Self::boxes(word.rows))
    }
}

impl<T> Default for PagedStorage<T> {
    fn default() -> Self {
        let page = Layout::array::<T>(WORD_BITS).and_then(|rows| rows.align_to(64));
        let page = page.expect("a page of components fits in the address space").pad_to_align();
        let (words, len, words_in_use, promised) = Default::default();
        Self { words, arena: Arena::new(page), len, words_in_use, promised, rows: PhantomData }
    }
}

impl<T> Drop for PagedStorage<T> {
    fn drop(&mut self) {
        // SAFETY: `open` leaked each of them, and nothing outlives the storage.
        self.all_boxes().for_each(|boxes| drop(unsafe { Box::from_raw(boxes) }));
    }
}

impl<T> UnprotectedStorage<T> for PagedStorage<T> {
    /// A small component's empty rows count in full. A large one is boxed where its rows are few.
    const FOOTPRINT: Footprint = Footprint {
        rows_together: WORD_BITS,
        spare_bytes_per_index: if Self::MAY_BOX { 4 } else { SMALL },
        bytes_per_index: 0,
    };

    row_accessors!(unprotected);

    const MAY_SLICE: bool = false;

    unsafe fn clean<B: BitSetLike>(&mut self, has: B) {
        // Taken first, so that the memory is freed even if a `Drop` panics.
        let mut old = std::mem::take(self);
        if needs_drop::<T>() {
            // SAFETY: `has` holds the filled indices, and each comes once.
            discard_all(indices(has), |id| unsafe { UnprotectedStorage::drop(&mut old, id) });
        }
    }

    #[inline(always)]
    unsafe fn insert(&mut self, id: Index, value: T) {
        if !Self::HAS_ROWS {
            return std::mem::forget(value);
        }
        let (word, bit) = (id as usize / WORD_BITS, id as usize % WORD_BITS);
        if self.words.get(word).is_none_or(|word| word.len == 0) {
            self.open(word);
        }
        // SAFETY: the word is open now, and the caller says that the row is empty.
        unsafe {
            let Word { rows, len, .. } = self.words.get_unchecked_mut(word);
            *len += 1;
            let row = match Self::boxes(*rows) {
                Some(boxes) => (*boxes).add(bit),
                None => rows.cast::<T>().add(bit),
            };
            row.write(value);
        }
        self.len += usize::from(Self::MAY_BOX);
    }

    #[inline(always)]
    unsafe fn remove(&mut self, id: Index) -> T {
        // SAFETY: the row is filled, so its word is open. It counts as empty from here on.
        unsafe {
            let value = Self::row(&self.view(), At::Alone(id as usize)).read();
            if Self::HAS_ROWS {
                self.len -= usize::from(Self::MAY_BOX);
                let word = self.words.get_unchecked_mut(id as usize / WORD_BITS);
                word.len -= 1;
                if word.len == 0 {
                    self.close(id as usize / WORD_BITS);
                } else if let Some(boxes) = Self::boxes(word.rows) {
                    (*boxes).free(id as usize % WORD_BITS);
                }
            }
            value
        }
    }

    #[inline(always)]
    fn view(&self) -> View {
        View::of(NonNull::from(self.words.as_slice()).cast::<Word>())
    }

    #[inline(always)]
    unsafe fn begin_word(&self, view: &mut View, word: usize) {
        // SAFETY: the contracts are the same.
        unsafe { Self::find_rows(view, word) }
    }

    #[inline(always)]
    unsafe fn span(&self, view: &mut View, span: Span) -> bool {
        if !Self::HAS_ROWS {
            return true;
        }
        Self::boxes(view.page).is_none() && span.is_stretch() && {
            // SAFETY: the index is filled, and its word has begun.
            let first = unsafe { Self::row(view, At::InWord(span.first())) };
            view.span_from(first, span)
        }
    }

    #[inline(always)]
    fn promise(&mut self, word: usize, _: Hook) {
        if Self::MAY_BOX {
            self.promised = Some(word);
        }
    }

    #[inline(always)]
    unsafe fn page_to_fill(&mut self, word: usize, _: Hook) -> Option<NonNull<T>> {
        let rows = self.words.get(word)?.rows;
        Self::boxes(rows).is_none().then(|| rows.cast())
    }

    #[inline(always)]
    unsafe fn count_rows(&mut self, word: usize, count: u32, _: Hook) {
        self.words[word].len += count;
        self.len += if Self::MAY_BOX { count as usize } else { 0 };
    }

    #[inline]
    unsafe fn append(&mut self, span: Span, make: &mut impl FnMut() -> T, _: Hook) -> bool {
        /// Closes a word that has not got its rows, which have nothing to drop.
        struct Opened<'a, T>(&'a mut PagedStorage<T>, usize);

        impl<T> Drop for Opened<'_, T> {
            fn drop(&mut self) {
                if self.0.words[self.1].len == 0 {
                    // SAFETY: it was opened just before, and counts as empty.
                    unsafe { self.0.close(self.1) };
                }
            }
        }

        if !Self::HAS_ROWS || needs_drop::<T>() || span.bits != usize::MAX {
            return false;
        }
        // Every index of the word is empty, so it is closed.
        self.open(span.word);
        let opened = Opened(self, span.word);
        let rows = opened.0.words[span.word].rows;
        if Self::boxes(rows).is_some() {
            return false;
        }
        for bit in 0..WORD_BITS {
            // SAFETY: the page has a row for each bit.
            unsafe { rows.cast::<T>().add(bit).write(make()) };
        }
        opened.0.words[span.word].len = WORD_BITS as u32;
        opened.0.len += if Self::MAY_BOX { WORD_BITS } else { 0 };
        true
    }

    fn heap_bytes(&self, _: Hook) -> Option<usize> {
        // SAFETY: the boxes of an open word are alive, and their list changes only under `&mut self`.
        let boxed: usize = self.all_boxes().map(|boxes| unsafe { (*boxes).heap_bytes() }).sum();
        Some(self.words.capacity() * size_of::<Word>() + self.arena.heap_bytes() + boxed)
    }
}

impl<T> SharedGetMutStorage<T> for PagedStorage<T> {
    row_accessors!(shared);
}

// SAFETY: different indices are different rows, and access writes nothing else.
unsafe impl<T> DistinctStorage for PagedStorage<T> {}
