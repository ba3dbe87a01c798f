//! A readable error for a tuple in which something is not a system.
//!
//! The compiler finds no method of [`IntoSystems`] for such a tuple, and would suggest an iterator's.
//! It tries methods that borrow only after those that do not, so these stand in just then, and their
//! bound fails with the message of `IntoSystems`.

use super::{IntoSystems, Systems};

/// Only one impl fits a tuple, so the compiler names the member that fails, and not the whole.
pub trait EachIsSystem<Markers> {}

macro_rules! stand_ins {
    ($($method:ident($($argument:ty)?))*) => {
        /// Has the compiler say which member of a tuple is not a system. It is never called.
        #[doc(hidden)]
        pub trait MisfitTuple: Sized {$(
            fn $method<Marker>(&self $(, _: $argument)?) -> Systems
            where
                Self: EachIsSystem<Marker>,
            {
                // The condition names `Self`, so that only a call has it evaluated.
                const { assert!(align_of::<Self>() == 0, "take the `&` off this tuple of systems") }
                unreachable!()
            }
        )*}
    };
}

stand_ins!(chain() in_order() before(impl Sized) after(impl Sized) run_if(impl Sized));

macro_rules! tuples {
    () => {};
    (@impl $($member:ident $marker:ident)+) => {
        impl<$($member),+> MisfitTuple for ($($member,)+) {}
        impl<$($member: IntoSystems<$marker>, $marker),+> EachIsSystem<($($marker,)+)> for ($($member,)+) {}
    };
    ($member:ident $marker:ident $($rest:ident)*) => {
        tuples!(@impl $member $marker $($rest)*);
        tuples!($($rest)*);
    };
}

tuples!(A Ma B Mb C Mc D Md E Me F Mf G Mg H Mh I Mi J Mj K Mk L Ml M Mm N Mn O Mo P Mp);
