//! Markers that are numbered from zero.

use std::{
    fmt,
    hash::{Hash, Hasher},
    marker::PhantomData,
};

use serde::{Deserialize, Deserializer, Serialize, de::Error};
use turnstile_storages::DenseVecStorage;

use super::{Marker, MarkerAllocator, ids::IdMap};
use crate::{
    entity::{EntitiesRes, handle::Entity},
    join::Join,
    storage::{Component, Declaration, ReadStorage},
};

/// A marker that is a number. `T` is any type, and keeps sets of markers apart.
#[derive(Serialize, Deserialize)]
#[repr(transparent)]
pub struct SimpleMarker<T: ?Sized>(
    #[serde(deserialize_with = "id_with_successor")] u64,
    #[serde(skip)] PhantomData<T>,
);

fn id_with_successor<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u64, D::Error> {
    match u64::deserialize(deserializer)? {
        id @ u64::MAX => Err(D::Error::custom(format_args!(
            "marker {id} is too large, as it leaves no number for the next: give it a smaller one"
        ))),
        id => Ok(id),
    }
}

impl<T: ?Sized + Send + Sync + 'static> Component for SimpleMarker<T> {
    type Storage = DenseVecStorage<Self>;

    fn declare_to_registry(declaration: Declaration<Self>) -> Declaration<Self> {
        declaration.left_out_of_clones()
    }
}

impl<T: ?Sized + Send + Sync + 'static> Marker for SimpleMarker<T> {
    type Identifier = u64;
    type Allocator = SimpleMarkerAllocator<T>;

    fn id(&self) -> u64 {
        self.0
    }
}

/// The resource that hands out [`SimpleMarker`]s, counting on from the highest that it has seen.
pub struct SimpleMarkerAllocator<T: ?Sized> {
    next: u64,
    entities: IdMap,
    set: PhantomData<T>,
}

impl<T: ?Sized> SimpleMarkerAllocator<T> {
    /// An allocator whose first marker is 0.
    pub fn new() -> Self {
        Self { next: 0, entities: IdMap::default(), set: PhantomData }
    }

    /// A loaded marker can put the count at the end of the range. It then goes round, and steps
    /// over the numbers in use.
    fn unused_id(&mut self) -> u64 {
        while self.next == u64::MAX || self.entities.get(self.next).is_some() {
            self.next = self.next.wrapping_add(1);
        }
        self.next
    }
}

impl<T: ?Sized + Send + Sync + 'static> MarkerAllocator<SimpleMarker<T>>
    for SimpleMarkerAllocator<T>
{
    fn allocate(&mut self, entity: Entity, id: Option<u64>) -> SimpleMarker<T> {
        let id = id.unwrap_or_else(|| self.unused_id());
        self.next = self.next.max(id.saturating_add(1));
        self.entities.insert(id, entity);
        SimpleMarker(id, PhantomData)
    }

    fn retrieve_entity_internal(&self, id: u64) -> Option<Entity> {
        self.entities.get(id)
    }

    fn maintain(&mut self, entities: &EntitiesRes, storage: &ReadStorage<SimpleMarker<T>>) {
        self.entities = IdMap::default();
        for (entity, marker) in (entities, storage).join() {
            self.entities.insert(marker.0, entity);
        }
    }
}

// Deriving the impls below would demand the same traits of `T`.

impl<T: ?Sized> Copy for SimpleMarker<T> {}

impl<T: ?Sized> Clone for SimpleMarker<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: ?Sized> Eq for SimpleMarker<T> {}

impl<T: ?Sized> PartialEq for SimpleMarker<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<T: ?Sized> Hash for SimpleMarker<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.0);
    }
}

impl<T: ?Sized> fmt::Debug for SimpleMarker<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(id, set) = self;
        f.debug_tuple("SimpleMarker").field(id).field(set).finish()
    }
}

impl<T: ?Sized> Default for SimpleMarkerAllocator<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: ?Sized> Clone for SimpleMarkerAllocator<T> {
    fn clone(&self) -> Self {
        Self { entities: self.entities.clone(), ..*self }
    }
}

impl<T: ?Sized> fmt::Debug for SimpleMarkerAllocator<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { next, entities, .. } = self;
        let mut fields = f.debug_struct("SimpleMarkerAllocator");
        fields.field("next", next).field("entities", entities).finish()
    }
}
