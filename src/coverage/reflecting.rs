//! How the values of one type are reached by name, in each role.

use crate::{portable::Portable, storage::Declaration};

/// A role in which a `T` can be reached by name.
pub trait Reflected<T>: Sized {
    fn reflect(declaration: &mut Declaration<T, Self>);
}

impl<T: Portable, R> Reflected<T> for R {
    fn reflect(_: &mut Declaration<T, Self>) {}
}
