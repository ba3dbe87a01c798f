//! `not`, `and` and `or`.

use crate::system::{Param, SystemFn};

/// A function system that returns `bool`, for [`run_if`](crate::schedule::IntoSystems::run_if).
///
/// `and` and `or` always ask both sides, so one that watches events or time is never behind.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a condition",
    note = "a condition is a function of system parameters that returns `bool`",
    note = "take components as `ReadStorage<T>`, and resources as `Read<T>` or `ReadExpect<T>`"
)]
pub trait Condition<Marker>: SystemFn<Marker, Output = bool> + Sized {
    /// Holds if both do.
    fn and<M, C: Condition<M>>(self, other: C) -> And<Self, C> {
        And(self, other)
    }

    /// Holds if either does.
    fn or<M, C: Condition<M>>(self, other: C) -> Or<Self, C> {
        Or(self, other)
    }
}

#[diagnostic::do_not_recommend]
impl<F: SystemFn<Marker, Output = bool>, Marker> Condition<Marker> for F {}

/// A condition that holds if `condition` does not.
pub fn not<M, C: Condition<M>>(condition: C) -> Not<C> {
    Not(condition)
}

/// The result of [`not`].
#[derive(Clone, Copy, Debug)]
pub struct Not<C>(C);

impl<M, C: Condition<M>> SystemFn<Not<M>> for Not<C> {
    type Output = bool;
    type Params = C::Params;

    fn call(&mut self, params: <C::Params as Param>::Item<'_>) -> bool {
        !self.0.call(params)
    }
}

macro_rules! pairs {
    ($($(#[$doc:meta])* $pair:ident: $operator:tt;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        pub struct $pair<A, B>(A, B);

        impl<M, N, A: Condition<M>, B: Condition<N>> SystemFn<$pair<M, N>> for $pair<A, B> {
            type Output = bool;
            type Params = (A::Params, B::Params);

            fn call(&mut self, (first, second): <Self::Params as Param>::Item<'_>) -> bool {
                self.0.call(first) $operator self.1.call(second)
            }
        }
    )*};
}

pairs! {
    /// The result of [`Condition::and`].
    And: &;
    /// The result of [`Condition::or`].
    Or: |;
}
