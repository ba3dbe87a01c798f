//! All that can be done with the values of a saved type, with the type erased.

mod chosen;
mod migration;
mod runs;
mod shape;
mod stretches;
mod sum;
mod values;

use std::{any::Any, marker::PhantomData};

use shred::{ResourceId, World};
use turnstile_storages::{Index, internal::Footprint};

pub(crate) use self::{
    chosen::Chosen,
    migration::{Migration, Versions},
    shape::{Handle, LinkEnds, LocalOwner, LogMarks, Shape},
    stretches::Stretches,
    sum::{Sum, WordHashes, finish, sum_word},
    values::{Item, RUN_BYTES, RunForm, Trial, ValueFault, Values, no_values, typed},
};
use crate::{
    entity::handle::Entity,
    save::codec::edit::Edit,
    save::portable::{StableHasher, Value, ValueError},
    world::{
        editor::Editor,
        registry::{Coverage, Kept, Subject},
    },
};

pub(crate) type Taken = Option<(Shape, Box<dyn Values>)>;

/// `None` if there is no such value.
pub(crate) type Reached<T> = Option<Result<T, ValueError>>;

/// Stands for the type `T` in the role `R`.
pub(crate) struct InRole<T, R>(pub(crate) PhantomData<fn() -> (T, R)>);

/// Saves, checksums and reflection go through it. Each `id` is that of the type's [`Subject`], and the
/// defaults are for the roles that have no such operation.
pub(crate) trait Saved: Send + Sync {
    fn no_values(&self) -> Box<dyn Values>;

    /// How saves cover the state of systems, even if the type is outside the simulation.
    fn coverage(&self) -> Coverage;

    /// Copies what the world has.
    fn take(&self, _: &World, _id: &ResourceId, _: &Chosen) -> Taken {
        None
    }

    /// Why `put` would fail in this world, if it would.
    fn obstacle(&self, _: &World, _id: &ResourceId) -> Option<String> {
        None
    }

    /// Gets the handle of each position. The entities are alive, and have nothing of the type.
    fn put(&self, _: &mut World, _id: &ResourceId, _: Shape, _: Box<dyn Values>, _: &[Entity]) {}

    /// Drops the components, the events or the resource.
    fn clear(&self, _: &mut World, _id: &ResourceId) {}

    /// Of a component, with the size of a row.
    fn footprint(&self) -> Option<(Footprint, usize)> {
        None
    }

    /// Of a relation: whether it has many targets, and whether it is acyclic.
    fn link_rules(&self) -> (bool, bool) {
        (false, false)
    }

    fn hash(&self, _: &World, _id: &ResourceId, _seed: StableHasher, _: &mut Sum) -> u64 {
        0
    }

    fn hash_local(&self, _value: &dyn Any, _seed: StableHasher) -> u64 {
        0
    }

    /// Reads a resource, which ignores the index, or a component, even a hidden one.
    fn get(&self, _: &World, _id: &ResourceId, _: Index) -> Reached<Value> {
        None
    }

    /// Writes in place. Nothing is borrowed mutably unless the value suits the type.
    fn set(&self, _: &World, _id: &ResourceId, _: Index, _: Edit<'_>) -> Reached<()> {
        None
    }

    /// Makes a component, for `insert`.
    fn make(&self, _: &Value) -> Reached<Box<dyn Kept>> {
        None
    }

    /// The entity is alive.
    fn insert(&self, _: &mut Editor<'_>, _id: ResourceId, _: Entity, _made: Box<dyn Any>) {}

    /// Says whether there was a component.
    fn remove(&self, _: &mut Editor<'_>, _id: ResourceId, _: Entity) -> bool {
        false
    }
}

impl Subject {
    /// Its stable name and its operations, if saves hold it.
    pub(crate) fn saved(&self) -> Option<(&'static str, &'static dyn Saved)> {
        self.facts.stable_name.zip(self.facts.saved).filter(|_| !self.facts.is_unsaved)
    }
}
