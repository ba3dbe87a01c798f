//! What makes a type a component.

use std::{
    any::Any,
    ops::{Deref, DerefMut},
};

use turnstile_dispatcher::{MaybeSend, MaybeSync};
use turnstile_storages::{UnprotectedStorage, VecStorage};

use super::Declaration;

/// Data that an entity can have. Each component type picks its storage.
///
/// ```
/// use turnstile_ecs::prelude::*;
///
/// #[derive(Component)]
/// struct Position([f32; 2]);
///
/// struct Frozen;
///
/// impl Component for Frozen {
///     type Storage = HashMapStorage<Self>;
/// }
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a component",
    note = "add `#[derive(Component)]` to it; for another crate's type, use `Foreign<{Self}>`"
)]
pub trait Component: Any + Sized {
    /// Where the components of this type are kept.
    type Storage: UnprotectedStorage<Self> + Any + MaybeSend + MaybeSync;

    /// Whether it holds the values of run-time types, and so has no storage of its own.
    #[doc(hidden)]
    const STANDS_FOR_RUNTIME_TYPES: bool = false;

    /// Tells a world's registry what its features need of this type.
    #[doc(hidden)]
    fn declare_to_registry(declaration: Declaration<Self>) -> Declaration<Self> {
        declaration
    }
}

/// Makes a component of another crate's type. It dereferences to the value, and is kept in a
/// [`VecStorage`].
///
/// ```
/// # use std::time::Duration;
/// # use turnstile_ecs::prelude::*;
/// let mut world = World::new();
/// let fuse = world.spawn(Foreign(Duration::from_secs(3)));
/// let timers = world.read_storage::<Foreign<Duration>>();
/// assert_eq!(timers.get(fuse).unwrap().as_secs(), 3);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(transparent))]
#[repr(transparent)]
pub struct Foreign<T>(pub T);

impl<T: MaybeSend + MaybeSync + 'static> Component for Foreign<T> {
    type Storage = VecStorage<Self>;
}

impl<T> From<T> for Foreign<T> {
    fn from(value: T) -> Self {
        Self(value)
    }
}

impl<T> Deref for Foreign<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> DerefMut for Foreign<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}

/// What mutable access to a `T` gives: `&mut T`, or its storage's guard.
pub type AccessMutReturn<'a, T> =
    <<T as Component>::Storage as UnprotectedStorage<T>>::AccessMut<'a>;
