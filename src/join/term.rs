//! Implements the join traits for a term that is a mask and a cursor.

use turnstile_storages::internal::Cursor;

/// A cursor of which each leaf of a parallel join takes its own copy.
#[cfg(feature = "parallel")]
pub(crate) trait Fork: Cursor {
    fn fork(&self) -> Self;
}

/// The cursor of a term that only filters, by a mask that cannot change during the join.
#[derive(Clone, Copy)]
pub struct Nothing;

impl Cursor for Nothing {
    type Item = ();

    const BY_ROW: bool = true;

    #[inline(always)]
    unsafe fn get(&mut self, _: usize) {}
}

#[cfg(feature = "parallel")]
impl Fork for Nothing {
    fn fork(&self) -> Self {
        Self
    }
}

/// This writes `unsafe` impls, and so is invoked as `join_term! { unsafe impl .. }`, under a comment
/// that says why the cursor serves every index of the mask: several at once for `Join`, one index
/// repeatedly for `LendJoin`, and from forks on many threads for `ParJoin`.
macro_rules! join_term {
    (unsafe impl $generics:tt $($kind:ident),+ for $term:ty where $bounds:tt $body:tt) => {
        $($crate::join::join_term!(@$kind $generics $term, $bounds $body);)+
    };
    (@Join [$($generics:tt)*] $term:ty, [$($bounds:tt)*] { type Item = $item:ty; $($rest:tt)* }) => {
        // SAFETY: the macro's user vouches for the cursor.
        unsafe impl<$($generics)*> $crate::join::Join for $term where $($bounds)* {
            type Type = $item;
            $crate::join::join_term!(@open $($rest)*);

            #[inline(always)]
            unsafe fn get(value: &mut Self::Value, id: turnstile_storages::Index) -> $item {
                // SAFETY: the caller's contract includes the cursor's.
                unsafe { turnstile_storages::internal::Cursor::get(value, id as usize) }
            }

            #[inline(always)]
            unsafe fn begin_word(value: &mut Self::Value, word: usize) {
                // SAFETY: the contracts are the same.
                unsafe { turnstile_storages::internal::Cursor::begin_word(value, word) }
            }

            #[inline(always)]
            unsafe fn get_in_word(value: &mut Self::Value, index: usize) -> $item {
                // SAFETY: the contracts are the same.
                unsafe { turnstile_storages::internal::Cursor::get_in_word(value, index) }
            }

            #[inline(always)]
            fn cursor(value: Self::Value) -> impl turnstile_storages::internal::Cursor<Item = $item> {
                value
            }
        }
    };
    (@ParJoin [$($generics:tt)*] $term:ty, [$($bounds:tt)*] { type Item = $item:ty; $($rest:tt)* }) => {
        #[cfg(feature = "parallel")]
        // SAFETY: the macro's user vouches for the cursor.
        unsafe impl<$($generics)*> $crate::join::ParJoin for $term where $($bounds)* {
            type Type = $item;
            $crate::join::join_term!(@open $($rest)*);

            #[inline(always)]
            unsafe fn get(value: &Self::Value, id: turnstile_storages::Index) -> $item {
                let mut cursor = $crate::join::Fork::fork(value);
                // SAFETY: the caller's contract includes the cursor's.
                unsafe { turnstile_storages::internal::Cursor::get(&mut cursor, id as usize) }
            }

            #[inline(always)]
            fn cursor(value: &Self::Value) -> impl turnstile_storages::internal::Cursor<Item = $item> {
                $crate::join::Fork::fork(value)
            }
        }
    };
    (@LendJoin [$($generics:tt)*] $term:ty, [$($bounds:tt)*] { type Item = $item:ty; $($rest:tt)* }) => {
        impl<'next, $($generics)*> $crate::join::Lends<'next> for $term where $($bounds)* {
            type Item = $item;
        }

        // SAFETY: the macro's user vouches for the cursor.
        unsafe impl<$($generics)*> $crate::join::RepeatableLendGet for $term where $($bounds)* {}

        // SAFETY: the macro's user vouches for the cursor.
        unsafe impl<$($generics)*> $crate::join::LendJoin for $term where $($bounds)* {
            $crate::join::join_term!(@open $($rest)*);

            $crate::join::join_term!(@lend |value| value);
        }
    };
    // The methods of `LendJoin`, given how to make a cursor of `&mut Self::Value`.
    (@lend |$value:ident| $cursor:expr) => {
        #[inline(always)]
        unsafe fn get<'next>($value: &'next mut Self::Value, id: turnstile_storages::Index) -> $crate::join::LendJoinType<'next, Self> {
            // SAFETY: the index is in the mask, and the borrow shows that no other item is alive.
            unsafe { turnstile_storages::internal::Cursor::get($cursor, id as usize) }
        }

        #[inline(always)]
        unsafe fn begin_word(value: &mut Self::Value, word: usize) {
            // SAFETY: the contracts are the same.
            unsafe { turnstile_storages::internal::Cursor::begin_word(value, word) }
        }

        #[inline(always)]
        unsafe fn begin_span(value: &mut Self::Value, span: turnstile_storages::internal::Span) -> bool {
            // SAFETY: the contracts are the same.
            unsafe { turnstile_storages::internal::Cursor::span(value, span) }
        }

        #[inline(always)]
        unsafe fn get_in_word<'next>($value: &'next mut Self::Value, index: usize, nth: Option<usize>) -> $crate::join::LendJoinType<'next, Self> {
            // SAFETY: the contracts are the same.
            unsafe {
                match nth {
                    Some(nth) => turnstile_storages::internal::Cursor::get_in_span($cursor, index, nth),
                    None => turnstile_storages::internal::Cursor::get_in_word($cursor, index),
                }
            }
        }
    };
    (@open
        type Mask = $mask:ty;
        type Cursor = $cursor:ty;
        $(const UNCONSTRAINED = $unconstrained:expr;)?
        fn open($this:ident) $open:block
    ) => {
        type Value = $cursor;
        type Mask = $mask;

        #[inline(always)]
        unsafe fn open($this) -> (Self::Mask, Self::Value) $open

        $(#[inline]
        fn is_unconstrained() -> bool {
            $unconstrained
        })?
    };
}
pub(crate) use join_term;
