//! A borrowed resource joins as the resource itself does. Every contract passes straight through.

use shred::{Fetch, FetchMut, Read, Resource, Write};
use turnstile_storages::{Index, internal::Cursor};

#[cfg(feature = "parallel")]
use super::ParJoin;
use super::{Join, LendJoin, LendJoinType, Lends, RepeatableLendGet};

macro_rules! open_target {
    ($kind:ident, $target:ty) => {
        type Value = <$target as $kind>::Value;
        type Mask = <$target as $kind>::Mask;

        #[inline(always)]
        unsafe fn open(self) -> (Self::Mask, Self::Value) {
            // SAFETY: the contract passes through.
            unsafe { <$target as $kind>::open(self) }
        }

        #[inline]
        fn is_unconstrained() -> bool {
            <$target as $kind>::is_unconstrained()
        }
    };
}

macro_rules! forward {
    ($([$($handler:ident)?] $guard:ty => $target:ty;)*) => {$(
        // SAFETY: the contract passes through.
        unsafe impl<'a, T: Resource, $($handler)?> Join for $guard where $target: Join {
            type Type = <$target as Join>::Type;
            open_target!(Join, $target);

            #[inline(always)]
            unsafe fn get(value: &mut Self::Value, id: Index) -> Self::Type {
                // SAFETY: the contract passes through.
                unsafe { <$target as Join>::get(value, id) }
            }

            #[inline(always)]
            unsafe fn begin_word(value: &mut Self::Value, word: usize) {
                // SAFETY: the contract passes through.
                unsafe { <$target as Join>::begin_word(value, word) }
            }

            #[inline(always)]
            unsafe fn get_in_word(value: &mut Self::Value, index: usize) -> Self::Type {
                // SAFETY: the contract passes through.
                unsafe { <$target as Join>::get_in_word(value, index) }
            }

            #[inline(always)]
            fn cursor(value: Self::Value) -> impl Cursor<Item = Self::Type> {
                <$target as Join>::cursor(value)
            }
        }

        #[cfg(feature = "parallel")]
        // SAFETY: the contract passes through.
        unsafe impl<'a, T: Resource, $($handler)?> ParJoin for $guard where $target: ParJoin {
            type Type = <$target as ParJoin>::Type;
            open_target!(ParJoin, $target);

            #[inline(always)]
            unsafe fn get(value: &Self::Value, id: Index) -> Self::Type {
                // SAFETY: the contract passes through.
                unsafe { <$target as ParJoin>::get(value, id) }
            }

            #[inline(always)]
            fn cursor(value: &Self::Value) -> impl Cursor<Item = Self::Type> {
                <$target as ParJoin>::cursor(value)
            }
        }

        impl<'next, 'a, T: Resource, $($handler)?> Lends<'next> for $guard where $target: LendJoin {
            type Item = LendJoinType<'next, $target>;
        }

        // SAFETY: the contract passes through.
        unsafe impl<'a, T: Resource, $($handler)?> RepeatableLendGet for $guard where $target: RepeatableLendGet {}

        // SAFETY: the contract passes through.
        unsafe impl<'a, T: Resource, $($handler)?> LendJoin for $guard where $target: LendJoin {
            open_target!(LendJoin, $target);

            #[inline(always)]
            unsafe fn get<'next>(value: &'next mut Self::Value, id: Index) -> LendJoinType<'next, Self> {
                // SAFETY: the contract passes through.
                unsafe { <$target as LendJoin>::get(value, id) }
            }
        }
    )*};
}

forward! {
    [] &'a Fetch<'_, T> => &'a T;
    [F] &'a Read<'_, T, F> => &'a T;
    [] &'a mut FetchMut<'_, T> => &'a mut T;
    [F] &'a mut Write<'_, T, F> => &'a mut T;
}
