//! One entity's component, straight from the world.

use std::{fmt, ops::Deref};

use shred::World;

use crate::{
    entity::{fetch_entities, handle::Entity},
    storage::{AccessMutReturn, Component, MaskedStorage, ReadStorage},
};

/// The result of [`WorldOps::component`](super::WorldOps::component). It dereferences to the
/// component, and borrows its storage for reading.
pub struct ComponentRef<'w, T: Component> {
    storage: ReadStorage<'w, T>,
    entity: Entity,
}

impl<T: Component> Deref for ComponentRef<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.storage.get(self.entity).expect("a borrowed storage keeps its components")
    }
}

impl<T: Component + fmt::Debug> fmt::Debug for ComponentRef<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}

#[track_caller]
pub(super) fn read<T: Component>(world: &World, entity: Entity) -> Option<ComponentRef<'_, T>> {
    let storage = ReadStorage::<T>::if_registered(world)?;
    storage.contains(entity).then_some(ComponentRef { storage, entity })
}

pub(super) fn write<T: Component>(
    world: &mut World,
    entity: Entity,
) -> Option<AccessMutReturn<'_, T>> {
    let entities = fetch_entities(world);
    if !entities.is_owner(entity) || !world.has_value::<MaskedStorage<T>>() {
        return None;
    }
    drop(MaskedStorage::<T>::fetch_adopted(world, &entities));
    drop(entities);
    world.get_mut::<MaskedStorage<T>>()?.rows.get_mut(entity.id())
}
