//! Sets of components that are spawned, inserted and removed together.

use super::{One, Parts};
use crate::storage::Component;

/// A component, a tuple of up to 16 bundles, an `Option` of a bundle, or a struct that derives
/// `Bundle`. A [`Link`](crate::Link) and [`Children`](crate::Children) are bundles too.
///
/// Entities that are spawned with the same components share their mask words, which keeps joins on
/// their fast path however the world is mixed.
///
/// A `None` inserts nothing and leaves what the entity has, and a removal gives `None` for what the
/// entity lacked. Each mix of `Some` and `None` is [placed](crate::entity#placement) as a kind of its
/// own.
///
/// ```
/// # use turnstile_ecs::prelude::*;
/// # #[derive(Component)] struct Position(f32);
/// # #[derive(Component)] struct Velocity(f32);
/// # #[derive(Component)] struct Player;
/// #[derive(Bundle)]
/// struct Body {
///     position: Position,
///     velocity: Velocity,
/// }
///
/// let mut world = World::new();
/// let hero = world.spawn((Player, Body { position: Position(0.0), velocity: Velocity(2.0) }));
/// assert_eq!(world.remove_bundle::<Body>(hero).unwrap().velocity.0, 2.0);
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is neither a component nor a bundle",
    note = "derive `Component` or `Bundle` for it; for another crate's type, use `Foreign(value)`"
)]
pub trait Bundle: Sized {
    #[doc(hidden)]
    type Parts: Parts;

    #[doc(hidden)]
    fn into_parts(self) -> Self::Parts;

    #[doc(hidden)]
    fn from_parts(parts: Self::Parts) -> Self;
}

impl<T: Component> Bundle for T {
    type Parts = One<T>;

    #[inline(always)]
    fn into_parts(self) -> One<T> {
        One(self)
    }

    #[inline(always)]
    fn from_parts(parts: One<T>) -> T {
        parts.0
    }
}

/// `None` inserts nothing, and leaves what the entity has. Removal gives `None` for what it lacked.
impl<B: Bundle> Bundle for Option<B> {
    type Parts = Option<B::Parts>;

    #[inline(always)]
    fn into_parts(self) -> Self::Parts {
        self.map(B::into_parts)
    }

    #[inline(always)]
    fn from_parts(parts: Self::Parts) -> Self {
        parts.map(B::from_parts)
    }
}

macro_rules! nested {
    () => { () };
    ($first:tt $($rest:tt)*) => { ($first, nested!($($rest)*)) };
}

macro_rules! tuple_bundles {
    () => { tuple_bundles!(@impl); };
    (@impl $($bundle:ident)*) => {
        #[allow(non_snake_case, unused_parens, clippy::unused_unit)]
        impl<$($bundle: Bundle),*> Bundle for ($($bundle,)*) {
            type Parts = nested!($(($bundle::Parts))*);

            #[inline(always)]
            fn into_parts(self) -> Self::Parts {
                let ($($bundle,)*) = self;
                nested!($(($bundle.into_parts()))*)
            }

            #[inline(always)]
            fn from_parts(nested!($($bundle)*): Self::Parts) -> Self {
                ($($bundle::from_parts($bundle),)*)
            }
        }
    };
    ($first:ident $($rest:ident)*) => {
        tuple_bundles!(@impl $first $($rest)*);
        tuple_bundles!($($rest)*);
    };
}

tuple_bundles!(A B C D E F G H I J K L M N O P);
