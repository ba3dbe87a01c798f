//! Tuples of terms. Their mask is the AND of their terms' masks, so what holds for an index of the
//! tuple holds for each term: every contract passes straight through.

#![allow(non_snake_case)]

use turnstile_storages::{
    Index,
    internal::{Cursor, Span},
};

#[cfg(feature = "parallel")]
use super::ParJoin;
use super::{BitAnd, Join, LendJoin, LendJoinType, Lends, RepeatableLendGet};

struct Each<T>(T);

macro_rules! open_each {
    ($kind:ident: $($term:ident)+) => {
        type Value = ($($term::Value,)+);
        type Mask = <($($term::Mask,)+) as BitAnd>::Value;

        #[inline(always)]
        unsafe fn open(self) -> (Self::Mask, Self::Value) {
            let ($($term,)+) = self;
            // SAFETY: the masks and the values stay in step.
            let ($($term,)+) = unsafe { ($($kind::open($term),)+) };
            (($($term.0,)+).and(), ($($term.1,)+))
        }

        #[inline]
        fn is_unconstrained() -> bool {
            $(<$term as $kind>::is_unconstrained())&&+
        }
    };
}

macro_rules! tuple_terms {
    () => {};
    ($first:ident $($rest:ident)*) => {
        tuple_terms!(@impl $first $($rest)*);
        tuple_terms!($($rest)*);
    };
    (@impl $($term:ident)+) => {
        impl<$($term: Cursor),+> Cursor for Each<($($term,)+)> {
            type Item = ($($term::Item,)+);

            const BY_ROW: bool = $($term::BY_ROW)&&+;

            #[inline(always)]
            unsafe fn get(&mut self, index: usize) -> Self::Item {
                let ($($term,)+) = &mut self.0;
                // SAFETY: the contract passes through.
                unsafe { ($($term.get(index),)+) }
            }

            #[inline(always)]
            unsafe fn begin_word(&mut self, word: usize) {
                let ($($term,)+) = &mut self.0;
                // SAFETY: the contract passes through.
                unsafe { $($term.begin_word(word);)+ }
            }

            #[inline(always)]
            unsafe fn get_in_word(&mut self, index: usize) -> Self::Item {
                let ($($term,)+) = &mut self.0;
                // SAFETY: the contract passes through.
                unsafe { ($($term.get_in_word(index),)+) }
            }

            #[inline(always)]
            unsafe fn span(&mut self, span: Span) -> bool {
                let ($($term,)+) = &mut self.0;
                // SAFETY: the contract passes through. A term keeps only a span's start, so one that
                // has agreed to add to it is as it was if another refuses.
                unsafe { $($term.span(span))&&+ }
            }

            #[inline(always)]
            unsafe fn get_in_span(&mut self, index: usize, nth: usize) -> Self::Item {
                let ($($term,)+) = &mut self.0;
                // SAFETY: the contract passes through, and every term has agreed to the span.
                unsafe { ($($term.get_in_span(index, nth),)+) }
            }
        }

        // SAFETY: the contract passes through.
        unsafe impl<$($term: Join),+> Join for ($($term,)+) {
            type Type = ($($term::Type,)+);
            open_each!(Join: $($term)+);

            #[inline(always)]
            unsafe fn get(($($term,)+): &mut Self::Value, id: Index) -> Self::Type {
                // SAFETY: the contract passes through.
                unsafe { ($($term::get($term, id),)+) }
            }

            #[inline(always)]
            unsafe fn begin_word(($($term,)+): &mut Self::Value, word: usize) {
                // SAFETY: the contract passes through.
                unsafe { $($term::begin_word($term, word);)+ }
            }

            #[inline(always)]
            unsafe fn get_in_word(($($term,)+): &mut Self::Value, index: usize) -> Self::Type {
                // SAFETY: the contract passes through.
                unsafe { ($($term::get_in_word($term, index),)+) }
            }

            #[inline(always)]
            fn cursor(($($term,)+): Self::Value) -> impl Cursor<Item = Self::Type> {
                Each(($($term::cursor($term),)+))
            }
        }

        #[cfg(feature = "parallel")]
        // SAFETY: the contract passes through.
        unsafe impl<$($term: ParJoin),+> ParJoin for ($($term,)+) {
            type Type = ($($term::Type,)+);
            open_each!(ParJoin: $($term)+);

            #[inline(always)]
            unsafe fn get(($($term,)+): &Self::Value, id: Index) -> Self::Type {
                // SAFETY: the contract passes through.
                unsafe { ($($term::get($term, id),)+) }
            }

            #[inline(always)]
            fn cursor(($($term,)+): &Self::Value) -> impl Cursor<Item = Self::Type> {
                Each(($($term::cursor($term),)+))
            }
        }

        impl<'next, $($term: LendJoin),+> Lends<'next> for ($($term,)+) {
            type Item = ($(LendJoinType<'next, $term>,)+);
        }

        // SAFETY: the contract passes through.
        unsafe impl<$($term: RepeatableLendGet),+> RepeatableLendGet for ($($term,)+) {}

        // SAFETY: the contract passes through.
        unsafe impl<$($term: LendJoin),+> LendJoin for ($($term,)+) {
            open_each!(LendJoin: $($term)+);

            #[inline(always)]
            unsafe fn get<'next>(($($term,)+): &'next mut Self::Value, id: Index) -> LendJoinType<'next, Self> {
                // SAFETY: the contract passes through.
                unsafe { ($($term::get($term, id),)+) }
            }

            #[inline(always)]
            unsafe fn begin_word(($($term,)+): &mut Self::Value, word: usize) {
                // SAFETY: the contract passes through.
                unsafe { $($term::begin_word($term, word);)+ }
            }

            #[inline(always)]
            unsafe fn begin_span(($($term,)+): &mut Self::Value, span: Span) -> bool {
                // SAFETY: the contract passes through.
                unsafe { $($term::begin_span($term, span))&&+ }
            }

            #[inline(always)]
            unsafe fn get_in_word<'next>(($($term,)+): &'next mut Self::Value, index: usize, nth: Option<usize>) -> LendJoinType<'next, Self> {
                // SAFETY: the contract passes through.
                unsafe { ($($term::get_in_word($term, index, nth),)+) }
            }
        }
    };
}

tuple_terms!(A B C D E F G H I J K L M N O P);
