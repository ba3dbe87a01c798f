//! Inserts many values, and writes the mask once for each word.

use std::ptr::NonNull;

use hibitset::BitSetLike;

use crate::mask::{WORD_BITS, add_word, ones};
use crate::masked::check_limit;
use crate::view::HOOK;
use crate::walk::Span;
use crate::{Index, Masked, UnprotectedStorage};

/// A storage whose mask lags behind by up to one word.
pub struct Filler<'a, T, S: UnprotectedStorage<T>> {
    target: &'a mut Masked<T, S>,
    word: usize,
    /// The bits of `word` that have a value, and are not in the mask yet.
    filled: usize,
    /// Whether `word` had members. Its vacancies are then few, and go into the mask as they are filled.
    is_patching: bool,
    /// Where all of `filled` but its first row were written, of which the storage does not know yet.
    page: Option<NonNull<T>>,
}

impl<'a, T, S: UnprotectedStorage<T>> Filler<'a, T, S> {
    /// # Safety
    /// The filler must be dropped before `target` is used again.
    #[inline]
    pub unsafe fn new(target: &'a mut Masked<T, S>) -> Self {
        Self { target, word: 0, filled: 0, is_patching: false, page: None }
    }

    /// Moves to `word`, and drops any values at its `bits`. Returns whether the word had members.
    #[inline(always)]
    pub fn begin_word(&mut self, word: usize, bits: usize) -> bool {
        self.end_word();
        let target = &mut *self.target;
        let members = target.mask.layer0(word);
        (self.word, self.is_patching) = (word, members != 0);
        if members == 0 || members & bits != 0 || target.has_hidden() || target.journal.is_on() {
            vacate(target, word, bits);
        }
        self.is_patching
    }

    #[inline(always)]
    fn end_word(&mut self) {
        if self.filled != 0 {
            let has_page = self.page.take().is_some();
            write_word(self.target, self.word, std::mem::take(&mut self.filled), has_page);
        }
    }

    /// As `Masked::is_untidy`.
    #[inline(always)]
    pub fn is_untidy(&self) -> bool {
        self.target.is_untidy()
    }

    /// Puts a value at `index`, for that generation of it.
    ///
    /// # Safety
    /// The latest `begin_word` was given `index` and returned, and it has not been inserted since.
    #[inline(always)]
    pub unsafe fn insert(&mut self, index: Index, generation: i32, value: T) {
        let bit = index as usize % WORD_BITS;
        // SAFETY: `begin_word` has emptied the index, and a page has a row for each bit of the word.
        unsafe {
            if let Some(page) = self.page {
                page.add(bit).write(value);
                self.filled |= 1 << bit;
                return;
            }
            self.target.storage.insert(index, value);
        }
        if self.is_patching {
            self.target.mask.add(index);
        } else {
            let is_first = self.filled == 0;
            self.filled |= 1 << bit;
            // SAFETY: the index has just been filled.
            self.page =
                unsafe { self.target.storage.page_to_fill(self.word, HOOK) }.filter(|_| is_first);
        }
        self.target.set_owner(index, generation);
    }

    /// Puts a value at each of `bits`, in index order, if the storage can do that at once.
    ///
    /// # Safety
    /// The latest `begin_word` was given `bits`, which are not 0, and none has been inserted since.
    #[inline(always)]
    pub unsafe fn append(&mut self, bits: usize, mut make: impl FnMut() -> T) -> bool {
        let span = Span { word: self.word, bits, behind: 0 };
        // SAFETY: `begin_word` has emptied the indices.
        let is_done = unsafe { self.target.storage.append(span, &mut make, HOOK) };
        self.filled |= if is_done { bits } else { 0 };
        is_done
    }
}

// Out of line and apart from the filler, so that its state can stay in registers.
#[inline(never)]
fn vacate<T, S: UnprotectedStorage<T>>(target: &mut Masked<T, S>, word: usize, bits: usize) {
    check_limit(word.saturating_mul(WORD_BITS));
    target.journal.reshape(word);
    target.journal.stamp_arrivals(word, bits);
    if bits.count_ones() as usize >= WORD_BITS / 2 {
        target.promise(word);
    }
    let taken = bits & target.filled().layer0(word);
    for bit in ones(taken) {
        target.discard((word * WORD_BITS + bit) as Index);
    }
}

#[inline(never)]
fn write_word<T, S: UnprotectedStorage<T>>(
    target: &mut Masked<T, S>,
    word: usize,
    bits: usize,
    has_page: bool,
) {
    if has_page {
        // SAFETY: the first row went through `insert`, and the others into the page.
        unsafe { target.storage.count_rows(word, bits.count_ones() - 1, HOOK) };
    }
    add_word(&mut target.mask, word, bits);
}

impl<T, S: UnprotectedStorage<T>> Drop for Filler<'_, T, S> {
    #[inline(always)]
    fn drop(&mut self) {
        self.end_word();
    }
}
