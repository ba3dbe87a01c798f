//! How a type's values are told apart.

use std::marker::PhantomData;

use crate::storage::Declaration;

impl<T: 'static, R> Declaration<T, R> {
    /// Says whether two values are the same, for [`Snapshot::diff`](crate::Snapshot::diff) and partial
    /// restores. A `saved` type is compared by what it serializes, and one whose attributes say
    /// `rewound` by its `PartialEq`, so neither needs this.
    pub fn compared_by(mut self, is_same: fn(&T, &T) -> bool) -> Self {
        self.facts.compare_by(is_same);
        self
    }
}

/// Lets a derive use a type's `PartialEq`. Where there is none, the call falls to [`Incomparable`].
pub struct Comparison<T>(PhantomData<T>);

impl<T> Comparison<T> {
    /// For the type of this declaration.
    pub fn of<R>(_: &Declaration<T, R>) -> Self {
        Self(PhantomData)
    }
}

impl<T: PartialEq + 'static> Comparison<T> {
    /// Declares that comparison.
    pub fn if_partial_eq<R>(&self, declaration: Declaration<T, R>) -> Declaration<T, R> {
        declaration.compared_by(T::eq)
    }
}

/// See [`Comparison`].
pub trait Incomparable<T> {
    /// Declares nothing.
    fn if_partial_eq<R>(&self, declaration: Declaration<T, R>) -> Declaration<T, R> {
        declaration
    }
}

impl<T> Incomparable<T> for Comparison<T> {}
