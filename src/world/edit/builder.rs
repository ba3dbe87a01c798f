//! Builders, which give a new entity one component at a time.

use shred::{Fetch, World};
use turnstile_dispatcher::{MaybeSend, MaybeSync};

use crate::{
    entity::{EntitiesRes, fetch_entities, handle::Entity},
    storage::{Component, MaskedStorage, Storage, WriteStorage},
};

/// What the builders of entities have in common.
pub trait Builder {
    /// Adds a component, in place of any other of its type.
    fn with<C: Component + MaybeSend + MaybeSync>(self, c: C) -> Self;

    /// Adds a component, if there is one.
    fn maybe_with<C: Component + MaybeSend + MaybeSync>(self, c: Option<C>) -> Self
    where
        Self: Sized,
    {
        match c {
            Some(component) => self.with(component),
            None => self,
        }
    }

    /// Finishes the entity.
    fn build(self) -> Entity;
}

/// The builder of `create_entity`. If it is dropped unbuilt, the next `maintain` deletes the entity.
#[must_use = "call `build`, or the entity is deleted again"]
pub struct EntityBuilder<'a> {
    /// The entity, which exists already.
    pub entity: Entity,
    /// Its world.
    pub world: &'a World,
    entities: Fetch<'a, EntitiesRes>,
    built: bool,
}

impl<'a> EntityBuilder<'a> {
    #[inline]
    pub(crate) fn new(entity: Entity, world: &'a World) -> Self {
        Self { entity, world, entities: fetch_entities(world), built: false }
    }
}

impl Builder for EntityBuilder<'_> {
    #[inline]
    #[track_caller]
    fn with<C: Component>(self, c: C) -> Self {
        let mut storage = MaskedStorage::<C>::fetch_mut(self.world);
        if let Err(error) = self.entities.check(self.entity, "insert component for entity") {
            panic!("{error}");
        }
        storage.insert(&self.entities, self.entity, c);
        self
    }

    #[inline]
    fn build(mut self) -> Entity {
        self.built = true;
        self.entity
    }
}

impl Drop for EntityBuilder<'_> {
    #[inline]
    fn drop(&mut self) {
        if !self.built {
            // An entity that is dead already needs no deleting.
            let _ = self.entities.delete(self.entity);
        }
    }
}

/// The builder of [`EntitiesRes::build_entity`]. If it is dropped unbuilt, the next `maintain`
/// deletes the entity.
#[must_use = "call `build`, or the entity is deleted again"]
pub struct EntityResBuilder<'a> {
    /// The entity, which exists already.
    pub entity: Entity,
    /// The entities that it is one of.
    pub entities: &'a EntitiesRes,
    built: bool,
}

impl EntitiesRes {
    /// Creates an entity, and returns a builder that adds its components.
    pub fn build_entity(&self) -> EntityResBuilder<'_> {
        EntityResBuilder { entity: self.create(), entities: self, built: false }
    }
}

impl EntityResBuilder<'_> {
    /// Adds a component through its storage.
    #[track_caller]
    pub fn with<T: Component>(self, c: T, storage: &mut WriteStorage<'_, T>) -> Self {
        if let Err(error) = Storage::insert(storage, self.entity, c) {
            panic!("{error}");
        }
        self
    }

    /// Finishes the entity.
    pub fn build(mut self) -> Entity {
        self.built = true;
        self.entity
    }
}

impl Drop for EntityResBuilder<'_> {
    fn drop(&mut self) {
        if !self.built {
            // An entity that is dead already needs no deleting.
            let _ = self.entities.delete(self.entity);
        }
    }
}
