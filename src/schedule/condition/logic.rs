//! `not`, `and` and `or`.

use crate::system::{Param, SystemFn};

/// A function system that returns `bool`, for [`run_if`](crate::schedule::IntoSystems::run_if).
///
/// `and` and `or` always ask both sides, so one that watches events or time is never behind.
///
/// The ready ones are [`every`](super::every), [`on_event`](super::on_event),
/// [`resource_exists`](super::resource_exists), [`resource_equals`](super::resource_equals),
/// [`resource_changed`](super::resource_changed), [`any_with`](super::any_with) and
/// [`in_state`](crate::in_state). They work in read-only schedules too.
///
/// ```rust
/// use std::time::Duration;
/// use turnstile_ecs::prelude::*;
///
/// #[derive(Component)]
/// struct Enemy;
///
/// #[derive(Component)]
/// struct Boss;
///
/// fn send_enemy(mut commands: Commands) {
///     commands.spawn(Enemy);
/// }
///
/// let is_due = every(Duration::from_secs(2)).and(not(any_with::<Boss>));
/// let mut schedule = Schedule::builder().add(Stage::Update, send_enemy.run_if(is_due)).build()?;
/// let mut world = World::new();
/// for _ in 0..7 {
///     schedule.run_for(&mut world, Duration::from_secs(1))?;
/// }
/// assert_eq!(world.read_storage::<Enemy>().count(), 3);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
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
