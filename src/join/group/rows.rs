//! Slices as join terms, whose indices are their rows. They join only with each other.

use turnstile_storages::internal::{FirstRows, SliceRows};

use crate::join::join_term;

pub struct Slice<S>(pub(super) S);

#[cfg(feature = "parallel")]
impl<Item> crate::join::Fork for SliceRows<Item>
where
    Self: turnstile_storages::internal::Cursor,
{
    #[inline(always)]
    fn fork(&self) -> Self {
        self.duplicate()
    }
}

// SAFETY: the mask holds exactly the rows of the slice, which are only read.
join_term! {
    unsafe impl ['a, T] Join, ParJoin for Slice<&'a [T]> where [] {
        type Item = &'a T;
        type Mask = FirstRows;
        type Cursor = SliceRows<&'a T>;
        fn open(self) { SliceRows::shared(self.0) }
    }
}

// SAFETY: the mask holds exactly the rows of the slice, which are distinct.
join_term! {
    unsafe impl ['a, T] Join, ParJoin for Slice<&'a mut [T]> where [] {
        type Item = &'a mut T;
        type Mask = FirstRows;
        type Cursor = SliceRows<&'a mut T>;
        fn open(self) { SliceRows::mutable(self.0) }
    }
}
