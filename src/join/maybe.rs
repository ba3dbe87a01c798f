//! An optional term.

use hibitset::{BitSetAll, BitSetLike};
use turnstile_storages::{
    Index,
    internal::{Cursor, Span, WORD_BITS},
};

#[cfg(feature = "parallel")]
use super::ParJoin;
use super::{Join, LendJoin, LendJoinType, Lends, RepeatableLendGet};

/// The term of [`LendJoin::maybe`]. It matches every index, and gives an `Option`.
pub struct MaybeJoin<J>(pub J);

/// Asks the inner mask before the inner cursor.
struct Maybe<M, C> {
    mask: M,
    inner: C,
    /// The inner mask's bits in the current word.
    bits: usize,
    /// Whether the current span is one for the inner cursor too.
    inner_spans: bool,
}

impl<M: BitSetLike, C: Cursor> Cursor for Maybe<M, C> {
    type Item = Option<C::Item>;

    #[inline(always)]
    unsafe fn get(&mut self, index: usize) -> Self::Item {
        // SAFETY: the index is in the inner mask, and the caller asks for it once.
        self.mask.contains(index as Index).then(|| unsafe { self.inner.get(index) })
    }

    #[inline(always)]
    unsafe fn begin_word(&mut self, word: usize) {
        self.bits = self.mask.layer0(word);
        if self.bits != 0 {
            // SAFETY: the inner word is not empty.
            unsafe { self.inner.begin_word(word) };
        }
    }

    #[inline(always)]
    unsafe fn get_in_word(&mut self, index: usize) -> Self::Item {
        // SAFETY: the index is in the inner word, which has therefore begun.
        has(self.bits, index).then(|| unsafe { self.inner.get_in_word(index) })
    }

    #[inline(always)]
    unsafe fn span(&mut self, span: Span) -> bool {
        // SAFETY: the span lies in the inner word, and is one stretch, as this is not `BY_ROW`.
        self.inner_spans = span.bits() & !self.bits == 0 && unsafe { self.inner.span(span) };
        true
    }

    #[inline(always)]
    unsafe fn get_in_span(&mut self, index: usize, nth: usize) -> Self::Item {
        // SAFETY: `inner_spans` says whether the inner cursor has the span.
        unsafe {
            match self.inner_spans {
                true => Some(self.inner.get_in_span(index, nth)),
                false => self.get_in_word(index),
            }
        }
    }
}

macro_rules! open_inner {
    () => {
        /// With the inner mask's bits in the current word.
        type Value = (J::Mask, J::Value, usize);
        type Mask = BitSetAll;

        #[inline(always)]
        unsafe fn open(self) -> (BitSetAll, Self::Value) {
            // SAFETY: the inner mask stays with its values.
            let (mask, value) = unsafe { self.0.open() };
            (BitSetAll, (mask, value, 0))
        }

        #[inline]
        fn is_unconstrained() -> bool {
            true
        }
    };
}

macro_rules! begin_inner_word {
    () => {
        #[inline(always)]
        unsafe fn begin_word((mask, value, bits): &mut Self::Value, word: usize) {
            *bits = mask.layer0(word);
            if *bits != 0 {
                // SAFETY: the inner word is not empty.
                unsafe { J::begin_word(value, word) };
            }
        }
    };
}

#[inline(always)]
fn has(bits: usize, index: usize) -> bool {
    bits >> (index % WORD_BITS) & 1 == 1
}

// SAFETY: the inner term is asked only for indices in its own mask.
unsafe impl<J: Join> Join for MaybeJoin<J> {
    type Type = Option<J::Type>;
    open_inner!();
    begin_inner_word!();

    #[inline(always)]
    unsafe fn get_in_word((_, value, bits): &mut Self::Value, index: usize) -> Self::Type {
        // SAFETY: the index is in the inner word, which has therefore begun.
        has(*bits, index).then(|| unsafe { J::get_in_word(value, index) })
    }

    #[inline(always)]
    unsafe fn get((mask, value, _): &mut Self::Value, id: Index) -> Self::Type {
        // SAFETY: the index is in the inner mask, and the caller asks for it once.
        mask.contains(id).then(|| unsafe { J::get(value, id) })
    }

    #[inline(always)]
    fn cursor((mask, value, _): Self::Value) -> impl Cursor<Item = Self::Type> {
        Maybe { mask, inner: J::cursor(value), bits: 0, inner_spans: false }
    }
}

#[cfg(feature = "parallel")]
// SAFETY: the inner term is asked only for indices in its own mask.
unsafe impl<J: ParJoin> ParJoin for MaybeJoin<J> {
    type Type = Option<J::Type>;
    open_inner!();

    #[inline(always)]
    unsafe fn get((mask, value, _): &Self::Value, id: Index) -> Self::Type {
        // SAFETY: the index is in the inner mask, and the caller asks for it once.
        mask.contains(id).then(|| unsafe { J::get(value, id) })
    }

    #[inline(always)]
    fn cursor((mask, value, _): &Self::Value) -> impl Cursor<Item = Self::Type> {
        Maybe { mask, inner: J::cursor(value), bits: 0, inner_spans: false }
    }
}

impl<'next, J: LendJoin> Lends<'next> for MaybeJoin<J> {
    type Item = Option<LendJoinType<'next, J>>;
}

// SAFETY: the inner term is asked only for indices in its own mask.
unsafe impl<J: LendJoin> LendJoin for MaybeJoin<J> {
    open_inner!();
    begin_inner_word!();

    #[inline(always)]
    unsafe fn get_in_word<'next>(
        (_, value, bits): &'next mut Self::Value,
        index: usize,
        _: Option<usize>,
    ) -> LendJoinType<'next, Self> {
        // SAFETY: the index is in the inner word, which has therefore begun.
        has(*bits, index).then(|| unsafe { J::get_in_word(value, index, None) })
    }

    #[inline(always)]
    unsafe fn get<'next>(
        (mask, value, _): &'next mut Self::Value,
        id: Index,
    ) -> LendJoinType<'next, Self> {
        // SAFETY: the index is in the inner mask, and the rest is the caller's contract.
        mask.contains(id).then(|| unsafe { J::get(value, id) })
    }
}

// SAFETY: the inner term may be asked again.
unsafe impl<J: RepeatableLendGet> RepeatableLendGet for MaybeJoin<J> {}
