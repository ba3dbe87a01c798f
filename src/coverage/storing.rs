//! How the values of one type are saved and loaded, in each role.

use crate::{portable::Portable, storage::Declaration};

/// A role in which a `T` can be saved and loaded.
pub trait Stored<T>: Sized {
    fn store(declaration: &mut Declaration<T, Self>);
}

impl<T: Portable, R> Stored<T> for R {
    fn store(_: &mut Declaration<T, Self>) {}
}
