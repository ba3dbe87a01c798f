//! What an index files a component under.

use crate::storage::Component;

/// A value that is made from a `T`, by which an [index](crate::storage::Storage::index) finds entities.
///
/// A component that is `Clone` is its own key. A component can have any number of other keys.
///
/// A key must depend on the component alone. After a write through a `Cell` or an atomic, call
/// `mark_written`.
///
/// ```
/// # use turnstile_ecs::{IndexKey, prelude::*};
/// #[derive(Component)]
/// struct Position(f32, f32);
///
/// #[derive(Clone, PartialEq, Eq, Hash)]
/// struct Tile(i32, i32);
///
/// impl IndexKey<Position> for Tile {
///     fn of(position: &Position) -> Self {
///         Tile(position.0.floor() as i32, position.1.floor() as i32)
///     }
/// }
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a key of `{T}`",
    note = "implement `IndexKey<{T}>` for it; or, to use the component as its own key, derive `Clone`"
)]
pub trait IndexKey<T>: Clone + Send + Sync + 'static {
    /// The component's key. It must depend on nothing else, since it is asked for again only after
    /// the component, or a neighbour of it, was borrowed mutably.
    fn of(component: &T) -> Self;
}

impl<T: Component + Clone + Send + Sync> IndexKey<T> for T {
    #[inline]
    fn of(component: &T) -> Self {
        component.clone()
    }
}
