//! Markers that are unique across worlds.

use ahash::AHashMap;
use serde::{Deserialize, Serialize};
use turnstile_storages::VecStorage;
use uuid::Uuid;

use super::{Marker, MarkerAllocator};
use crate::{
    entity::{EntitiesRes, handle::Entity},
    join::Join,
    storage::{Component, Declaration, ReadStorage},
};

/// A marker that is a UUID, so that saves from different worlds can be loaded into one.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct UuidMarker {
    uuid: Uuid,
}

impl UuidMarker {
    /// The marker with this UUID.
    pub fn new(uuid: Uuid) -> Self {
        Self { uuid }
    }

    /// A marker with a random (version 4) UUID.
    pub fn new_random() -> Self {
        Self::new(Uuid::new_v4())
    }

    /// This marker's UUID.
    pub fn uuid(&self) -> Uuid {
        self.uuid
    }
}

impl Component for UuidMarker {
    type Storage = VecStorage<Self>;

    fn declare_to_registry(declaration: Declaration<Self>) -> Declaration<Self> {
        declaration.left_out_of_clones()
    }
}

impl Marker for UuidMarker {
    type Identifier = Uuid;
    type Allocator = UuidMarkerAllocator;

    fn id(&self) -> Uuid {
        self.uuid
    }
}

/// The resource that hands out [`UuidMarker`]s.
#[derive(Clone, Debug, Default)]
pub struct UuidMarkerAllocator {
    entities: AHashMap<Uuid, Entity>,
}

impl UuidMarkerAllocator {
    /// An allocator that knows no markers.
    pub fn new() -> Self {
        Self::default()
    }
}

impl MarkerAllocator<UuidMarker> for UuidMarkerAllocator {
    fn allocate(&mut self, entity: Entity, id: Option<Uuid>) -> UuidMarker {
        let marker = id.map_or_else(UuidMarker::new_random, UuidMarker::new);
        self.entities.insert(marker.uuid, entity);
        marker
    }

    fn retrieve_entity_internal(&self, id: Uuid) -> Option<Entity> {
        self.entities.get(&id).copied()
    }

    fn maintain(&mut self, entities: &EntitiesRes, storage: &ReadStorage<UuidMarker>) {
        self.entities.clear();
        self.entities.extend((storage, entities).join().map(|(marker, e)| (marker.uuid, e)));
    }
}
