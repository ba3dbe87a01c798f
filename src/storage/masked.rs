//! The resource that holds one component type.

use shred::CastFrom;
use turnstile_storages::{Index, Masked};

use super::{Component, class_of};
use crate::Entity;

/// A component's storage together with its mask. Systems reach it through a [`Storage`](crate::Storage).
pub struct MaskedStorage<T: Component> {
    pub(crate) rows: Masked<T, T::Storage>,
    pub(crate) class: usize,
}

impl<T: Component<Storage: Default>> Default for MaskedStorage<T> {
    fn default() -> Self {
        Self::new(T::Storage::default())
    }
}

impl<T: Component> MaskedStorage<T> {
    /// Wraps an empty storage.
    pub fn new(inner: T::Storage) -> Self {
        Self { rows: Masked::new(inner), class: class_of::<T>() }
    }

    /// Drops every component.
    pub fn clear(&mut self) {
        self.rows.clear();
    }

    /// Takes out the component at an index.
    #[inline]
    pub fn remove(&mut self, id: Index) -> Option<T> {
        self.rows.remove(id)
    }

    /// Drops the component at an index, if there is one.
    #[inline]
    pub fn drop(&mut self, id: Index) {
        self.rows.discard(id);
    }

    /// The entity is alive, and its word has noted this storage's class.
    #[inline]
    pub(crate) fn insert(&mut self, entity: Entity, component: T) -> Option<T> {
        let old = self.rows.insert(entity.id(), component);
        self.rows.set_owner(entity.id(), entity.generation().id());
        old
    }
}

/// A resource that is told when entities are deleted.
///
/// Register your own in the world's `MetaTable<dyn AnyStorage>`. Component storages need no entry.
pub trait AnyStorage {
    /// Forgets these entities.
    fn drop(&mut self, entities: &[Entity]);
}

// SAFETY: the cast only attaches a vtable to the same pointer.
unsafe impl<T: AnyStorage + 'static> CastFrom<T> for dyn AnyStorage {
    fn cast(pointer: *mut T) -> *mut Self {
        pointer
    }
}

impl<T: Component> AnyStorage for MaskedStorage<T> {
    fn drop(&mut self, entities: &[Entity]) {
        entities.iter().for_each(|entity| Self::drop(self, entity.id()));
    }
}
