//! Traits for functions that take either guard, by value or by reference.

use turnstile_storages::AccessMut;

use super::{AccessMutReturn, Component, InsertResult, ReadStorage, Storage, WriteStorage};
use crate::entity::handle::Entity;

/// Cannot be named outside this crate, which seals the traits.
pub struct Seal;

/// A [`ReadStorage`] or a [`WriteStorage`], or a reference to one.
pub trait GenericReadStorage {
    /// The type of its components.
    type Component: Component;

    /// The entity's component.
    fn get(&self, entity: Entity) -> Option<&Self::Component>;

    #[doc(hidden)]
    fn _private() -> Seal;
}

/// A [`WriteStorage`], or a mutable reference to one.
pub trait GenericWriteStorage {
    /// The type of its components.
    type Component: Component;
    /// What mutable access gives.
    type AccessMut<'a>: AccessMut<Target = Self::Component>
    where
        Self: 'a;

    /// The entity's component, mutably.
    fn get_mut(&mut self, entity: Entity) -> Option<AccessMutReturn<'_, Self::Component>>;

    /// The entity's component, which is the default if it had none. `None` if the entity is dead
    /// or dormant.
    fn get_mut_or_default(
        &mut self,
        entity: Entity,
    ) -> Option<AccessMutReturn<'_, Self::Component>>
    where
        Self::Component: Default;

    /// Gives the entity a component.
    fn insert(&mut self, entity: Entity, comp: Self::Component) -> InsertResult<Self::Component>;

    /// Drops the entity's component.
    fn remove(&mut self, entity: Entity);

    #[doc(hidden)]
    fn _private() -> Seal;
}

macro_rules! readers {
    ($($guard:ty),*) => {$(
        impl<T: Component> GenericReadStorage for $guard {
            type Component = T;

            fn get(&self, entity: Entity) -> Option<&T> {
                Storage::get(self, entity)
            }

            fn _private() -> Seal {
                Seal
            }
        }
    )*};
}

macro_rules! writers {
    ($($guard:ty),*) => {$(
        impl<T: Component> GenericWriteStorage for $guard {
            type Component = T;
            type AccessMut<'a> = AccessMutReturn<'a, T> where Self: 'a;

            fn get_mut(&mut self, entity: Entity) -> Option<AccessMutReturn<'_, T>> {
                Storage::get_mut(self, entity)
            }

            fn get_mut_or_default(&mut self, entity: Entity) -> Option<AccessMutReturn<'_, T>>
            where
                T: Default,
            {
                if self.fetched_entities().is_dormant(entity) {
                    return None;
                }
                Some(self.entry(entity).ok()?.or_insert_with(T::default))
            }

            fn insert(&mut self, entity: Entity, comp: T) -> InsertResult<T> {
                Storage::insert(self, entity, comp)
            }

            fn remove(&mut self, entity: Entity) {
                Storage::remove(self, entity);
            }

            fn _private() -> Seal {
                Seal
            }
        }
    )*};
}

readers!(ReadStorage<'_, T>, &ReadStorage<'_, T>, WriteStorage<'_, T>, &WriteStorage<'_, T>);
writers!(WriteStorage<'_, T>, &mut WriteStorage<'_, T>);
