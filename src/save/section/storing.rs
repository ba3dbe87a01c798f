//! The erased operations of a saved type.

use shred::{Resource, ResourceId, World};
use turnstile_storages::internal::Footprint;

use super::{
    Chosen, Shape, Values,
    values::{Item, no_values, typed},
};
use crate::{
    entity::handle::Entity,
    save::portable::Portable,
    world::registry::{Kept, Subject},
};

pub(super) type Taken = Option<(Shape, Box<dyn Values>)>;

/// An extra fact of a type.
#[derive(Clone, Copy)]
pub(crate) struct Storing {
    pub(crate) no_values: fn() -> Box<dyn Values>,
    /// Copies what the world has.
    pub(crate) take: fn(&World, &ResourceId, &Chosen) -> Taken,
    /// Why `put` would fail in this world, if it would.
    pub(crate) obstacle: fn(&World, &ResourceId) -> Option<String>,
    /// Gets the handle of each position. The entities are alive, and have nothing of the type.
    pub(crate) put: fn(&mut World, &ResourceId, Shape, Box<dyn Values>, &[Entity]),
    /// Drops the components, the events or the resource.
    pub(crate) clear: fn(&mut World, &ResourceId),
    /// Of a component, with the size of a row.
    pub(crate) footprint: Option<(Footprint, usize)>,
    /// Of a relation.
    pub(crate) has_many_targets: bool,
    pub(crate) is_acyclic: bool,
}

impl Storing {
    /// Also that of a `Local`, whose values lie in systems.
    pub(crate) fn of_values<T: Portable + Kept>() -> Self {
        Self {
            no_values: no_values::<T>,
            take: |_, _, _| None,
            obstacle: |_, _| None,
            put: |_, _, _, _, _| (),
            clear: |_, _| (),
            footprint: None,
            has_many_targets: false,
            is_acyclic: false,
        }
    }

    pub(crate) fn of_resource<T: Resource + Portable + Kept + Clone>() -> Self {
        Self {
            take: |world, _, _| {
                Some((Shape::Resource, Box::new(vec![Item(T::clone(&*world.try_fetch()?))])))
            },
            put: |world, _, _, values, _| {
                typed::<T>(values).into_iter().for_each(|item| world.insert(item.0));
            },
            clear: |world, _| drop(world.remove::<T>()),
            ..Self::of_values::<T>()
        }
    }
}

impl Subject {
    /// Its stable name and its operations, if it is saved.
    pub(crate) fn saved(&self) -> Option<(&'static str, &Storing)> {
        self.facts.stable_name.zip(self.facts.extra()).filter(|_| !self.facts.is_unsaved)
    }
}
