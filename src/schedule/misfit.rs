//! A readable error for a tuple in which something is not a system.
//!
//! The compiler finds no method of [`IntoSystems`] for such a tuple, and would suggest an iterator's.
//! It tries methods that borrow only after those that do not, so these stand in just then, and their
//! bound fails with the message of `IntoSystems`.

use super::{IntoSystems, Systems};

macro_rules! stand_ins {
    ($($method:ident($($argument:ty)?))*) => {
        /// Has the compiler say which member of a tuple is not a system. It is never called.
        #[doc(hidden)]
        pub trait MisfitTuple: Sized {$(
            fn $method<Marker>(&self $(, _: $argument)?) -> Systems
            where
                Self: IntoSystems<Marker>,
            {
                const { panic!("systems are added by value: take the `&` off the tuple") }
            }
        )*}
    };
}

stand_ins!(chain() in_order() before(impl Sized) after(impl Sized) run_if(impl Sized));

macro_rules! tuples {
    () => {};
    ($first:ident $($rest:ident)*) => {
        impl<$first, $($rest),*> MisfitTuple for ($first, $($rest,)*) {}
        tuples!($($rest)*);
    };
}

tuples!(A B C D E F G H I J K L M N O P);
