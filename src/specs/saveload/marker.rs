//! Markers, and how entities get them.

use std::{fmt::Debug, hash::Hash};

use serde::{Serialize, de::DeserializeOwned};
use shred::{Resource, World};
use turnstile_storages::AccessMut;

use crate::{
    entity::{EntitiesRes, handle::Entity},
    storage::{Component, ReadStorage, WriteStorage},
    system::commands::LazyBuilder,
    world::{
        WorldExt,
        edit::{EntityBuilder, EntityResBuilder},
    },
};

/// A component that selects an entity for saving, and names it in the save.
pub trait Marker: Clone + Component + Debug + Eq + Hash + DeserializeOwned + Serialize {
    /// The part of the marker that tells entities apart.
    type Identifier;
    /// The resource that hands these markers out.
    type Allocator: MarkerAllocator<Self>;

    /// This marker's identifier.
    fn id(&self) -> Self::Identifier;

    /// Takes in a loaded marker that has the same identifier. By default it replaces this one.
    fn update(&mut self, new_revision: Self) {
        *self = new_revision;
    }
}

/// A resource that hands out markers, and remembers which entity has each.
pub trait MarkerAllocator<M: Marker>: Resource {
    /// Makes a marker for `entity`, with the identifier `id` or else an unused one.
    fn allocate(&mut self, entity: Entity, id: Option<M::Identifier>) -> M;

    /// The entity that was last given `id`. It may have died since.
    fn retrieve_entity_internal(&self, id: M::Identifier) -> Option<Entity>;

    /// The entity that carries `marker`, which is created if there is none.
    fn retrieve_entity(
        &mut self,
        marker: M,
        storage: &mut WriteStorage<M>,
        entities: &EntitiesRes,
    ) -> Entity {
        let known = self.retrieve_entity_internal(marker.id());
        if let Some((entity, mut held)) = known.and_then(|e| Some((e, storage.get_mut(e)?))) {
            held.access_mut().update(marker);
            return entity;
        }
        let created = entities.create();
        let allocated = self.allocate(created, Some(marker.id()));
        storage.insert(created, allocated).expect("a new entity is alive");
        created
    }

    /// Gives `entity` a marker unless it has one. Returns the marker and whether it is new, or
    /// `None` if the entity is dead or dormant.
    fn mark<'m>(
        &mut self,
        entity: Entity,
        storage: &'m mut WriteStorage<M>,
    ) -> Option<(&'m M, bool)> {
        if storage.fetched_entities().is_dormant(entity) {
            return None;
        }
        let mut is_new = false;
        storage.entry(entity).ok()?.or_insert_with(|| {
            is_new = true;
            self.allocate(entity, None)
        });
        Some((storage.get(entity)?, is_new))
    }

    /// Forgets the entities that have died, and learns markers that were inserted by hand.
    fn maintain(&mut self, _entities: &EntitiesRes, _storage: &ReadStorage<M>);
}

/// Adds [`marked`](Self::marked) to entity builders.
pub trait MarkedBuilder {
    /// Gives the entity a marker of type `M`.
    ///
    /// # Panics
    ///
    /// If `M` is not registered, or its allocator is not in the world. A lazy builder finds that
    /// out in `maintain`.
    fn marked<M: Marker>(self) -> Self;
}

impl MarkedBuilder for EntityBuilder<'_> {
    fn marked<M: Marker>(self) -> Self {
        mark_in::<M>(self.world, self.entity);
        self
    }
}

impl MarkedBuilder for LazyBuilder<'_> {
    fn marked<M: Marker>(self) -> Self {
        let entity = self.entity;
        self.lazy.exec(move |world| mark_in::<M>(world, entity));
        self
    }
}

impl EntityResBuilder<'_> {
    /// Gives the entity a marker from `alloc`.
    pub fn marked<M: Marker>(
        self,
        storage: &mut WriteStorage<M>,
        alloc: &mut M::Allocator,
    ) -> Self {
        alloc.mark(self.entity, storage);
        self
    }
}

fn mark_in<M: Marker>(world: &World, entity: Entity) {
    world.write_resource::<M::Allocator>().mark(entity, &mut world.write_storage());
}
