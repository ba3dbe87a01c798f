//! Implements the join traits for a term that is a mask and a cursor.

use turnstile_storages::internal::Cursor;

/// A cursor of which each leaf of a parallel join takes its own copy.
#[cfg(feature = "parallel")]
pub(crate) trait Fork: Cursor {
    fn fork(&self) -> Self;
}

/// The cursor of a term that only filters.
#[derive(Clone, Copy)]
pub struct Nothing;

impl Cursor for Nothing {
    type Item = ();

    #[inline(always)]
    unsafe fn get(&mut self, _: usize) {}
}

#[cfg(feature = "parallel")]
impl Fork for Nothing {
    fn fork(&self) -> Self {
        Self
    }
}

/// The user of this macro vouches that the cursor serves every index of the mask: several at once
/// for `Join`, one index repeatedly for `LendJoin`, and from forks on many threads for `ParJoin`.
macro_rules! join_term {
    (impl $generics:tt $($kind:ident),+ for $term:ty where $bounds:tt $body:tt) => {
        $($crate::join::join_term!(@$kind $generics $term, $bounds $body);)+
    };
    (@Join [$($generics:tt)*] $term:ty, [$($bounds:tt)*] { type Item = $item:ty; $($rest:tt)* }) => {
        // SAFETY: the macro's user vouches for the cursor.
        unsafe impl<$($generics)*> $crate::Join for $term where $($bounds)* {
            type Type = $item;
            $crate::join::join_term!(@open $($rest)*);

            #[inline(always)]
            unsafe fn get(value: &mut Self::Value, id: $crate::Index) -> $item {
                // SAFETY: the caller's contract includes the cursor's.
                unsafe { turnstile_storages::internal::Cursor::get(value, id as usize) }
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
        unsafe impl<$($generics)*> $crate::ParJoin for $term where $($bounds)* {
            type Type = $item;
            $crate::join::join_term!(@open $($rest)*);

            #[inline(always)]
            unsafe fn get(value: &Self::Value, id: $crate::Index) -> $item {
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
        impl<'next, $($generics)*> $crate::internal::Lends<'next> for $term where $($bounds)* {
            type Item = $item;
        }

        // SAFETY: the macro's user vouches for the cursor.
        unsafe impl<$($generics)*> $crate::RepeatableLendGet for $term where $($bounds)* {}

        // SAFETY: the macro's user vouches for the cursor.
        unsafe impl<$($generics)*> $crate::LendJoin for $term where $($bounds)* {
            $crate::join::join_term!(@open $($rest)*);

            #[inline(always)]
            unsafe fn get<'next>(value: &'next mut Self::Value, id: $crate::Index) -> $crate::LendJoinType<'next, Self> {
                // SAFETY: the caller's contract includes the cursor's.
                unsafe { turnstile_storages::internal::Cursor::get(value, id as usize) }
            }

            #[inline(always)]
            unsafe fn begin_run(value: &mut Self::Value, word: usize) -> bool {
                // SAFETY: the contracts are the same.
                unsafe { turnstile_storages::internal::Cursor::begin_run(value, word) }
            }

            #[inline(always)]
            unsafe fn get_in_run<'next>(value: &'next mut Self::Value, index: usize) -> $crate::LendJoinType<'next, Self> {
                // SAFETY: the contracts are the same.
                unsafe { turnstile_storages::internal::Cursor::get_in_run(value, index) }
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
