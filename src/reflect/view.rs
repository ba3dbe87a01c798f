//! A world, or a system's share of it, as it is seen by name.

use std::fmt;

use hibitset::BitSetLike;
use shred::{ResourceId, World};
use turnstile_dispatcher::internal::Slot;
use turnstile_storages::{
    Index,
    internal::{WORD_BITS, Words, ones},
};

use super::{NamedAccess, ReflectError, RuntimeComponent, TypeRole, named::Named};
use crate::{
    entity::{EntitiesRes, fetch_entities, handle::Entity},
    save::portable::Value,
    storage::{ReadStorage, Storage, WriteStorage},
    system::{
        Param, Scope,
        custom::{Part, Uses},
    },
    world::registry::Role,
};

/// Reaches the [`saved`](crate::storage::Declaration::saved) and the run-time types of a world by name.
///
/// [`WorldOps::reflect`](crate::world::WorldOps::reflect) gives one for all of them. As a system's parameter,
/// it reaches what the system's [`NamedAccess`] lists, and nothing if there is none.
///
/// A `path` is as for [`Value::get`], so the empty one is the whole value.
///
/// ```
/// # use turnstile_ecs::prelude::*;
/// #[derive(Component, Clone, Portable)]
/// #[turnstile(saved)]
/// struct Health {
///     now: u8,
/// }
///
/// let mut world = World::new();
/// let orc = world.spawn(Health { now: 9 });
/// world.reflect().set(orc, "Health", "now", 4)?;
/// assert_eq!(world.reflect().get(orc, "Health", "now")?.as_i64(), Some(4));
/// # Ok::<(), turnstile_ecs::ReflectError>(())
/// ```
///
/// # Panics
/// Each call borrows the storages or the resource that it names. As with any fetch, that is a panic
/// while a guard that conflicts is held.
#[derive(Clone, Copy)]
pub struct Reflection<'w> {
    pub(super) world: &'w World,
    /// `None` allows everything.
    access: Option<&'w NamedAccess>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Use {
    Read,
    Write,
}

impl<'w> Reflection<'w> {
    pub(crate) fn of_whole(world: &'w World) -> Self {
        Self { world, access: None }
    }

    /// A copy of the entity's component or of a part of it, even if it is disabled or dormant.
    pub fn get(&self, entity: Entity, name: &str, path: &str) -> Result<Value, ReflectError> {
        self.component_of(entity, name, Use::Read)?.get(self.world, Some(entity), path)
    }

    /// Changes the entity's component or a part of it, even if it is disabled or dormant.
    ///
    /// It is a write in place, as through `get_mut`: change detection, indexes and journals see it, and
    /// no hook runs. A `#[serde(skip)]` field keeps its value, as does all of a field that is not changed.
    /// So it is at any depth, in types that derive `Portable`. A nested type with serde's own traits has to be
    /// made anew, so setting a part of it is an error if the component's `Debug` form shows that more would change.
    ///
    /// No path reaches a field while `skip_serializing_if` leaves it out: set what holds that field.
    pub fn set(
        &self,
        entity: Entity,
        name: &str,
        path: &str,
        value: impl Into<Value>,
    ) -> Result<(), ReflectError> {
        self.component_of(entity, name, Use::Write)?.set(
            self.world,
            Some(entity),
            path,
            value.into(),
        )
    }

    /// A copy of a resource, or of a part of it.
    pub fn get_resource(&self, name: &str, path: &str) -> Result<Value, ReflectError> {
        self.find(TypeRole::Resource, name, Use::Read)?.get(self.world, None, path)
    }

    /// As [`set`](Self::set), for a resource that the world has.
    pub fn set_resource(
        &self,
        name: &str,
        path: &str,
        value: impl Into<Value>,
    ) -> Result<(), ReflectError> {
        self.find(TypeRole::Resource, name, Use::Write)?.set(self.world, None, path, value.into())
    }

    /// The entities that have all of `with` and none of `without`, in index order, each with a copy of
    /// its components in `with`. As in any join, what is disabled or dormant counts as absent.
    pub fn join(
        &self,
        with: &[&str],
        without: &[&str],
    ) -> Result<Vec<(Entity, Vec<Value>)>, ReflectError> {
        let find = |names: &[&str]| -> Result<Vec<_>, _> {
            names.iter().map(|name| self.find(TypeRole::Component, name, Use::Read)).collect()
        };
        let (with, without, entities) = (find(with)?, find(without)?, fetch_entities(self.world));
        let mut words = Vec::from_iter(Words::new(entities.mask()));
        with.iter().for_each(|named| self.narrow(&mut words, named, |mask| mask));
        without.iter().for_each(|named| self.narrow(&mut words, named, |mask| !mask));
        let indices = |(word, bits)| ones(bits).map(move |bit| (word * WORD_BITS + bit) as Index);
        let row = |index| {
            let entity = entities.entity(index);
            let values = with.iter().map(|named| named.get(self.world, Some(entity), ""));
            Ok((entity, values.collect::<Result<_, _>>()?))
        };
        words.into_iter().flat_map(indices).map(row).collect()
    }

    /// Leaves in each word the bits that `wanted` gives for the type's mask.
    fn narrow(&self, words: &mut Vec<(usize, usize)>, named: &Named, wanted: fn(usize) -> usize) {
        let mut has_storage = false;
        if let Role::Component(component) = named.subject.role {
            component.inspect(self.world, &mut |storage| {
                has_storage = true;
                let (mask, _) = storage.masks();
                words.iter_mut().for_each(|(word, bits)| *bits &= wanted(mask.layer0(*word)));
            });
        }
        words.retain(|&(_, bits)| bits != 0 && (has_storage || wanted(0) != 0));
    }

    /// Borrows the storage of a run-time type for reading.
    pub fn read(&self, name: &str) -> Result<ReadStorage<'w, RuntimeComponent>, ReflectError> {
        let storage = self.world.try_fetch_by_id(self.runtime_id(name, Use::Read)?);
        Ok(Storage::new(
            fetch_entities(self.world),
            storage.expect("a definition makes the storage"),
        ))
    }

    /// Borrows the storage of a run-time type for writing. The guard checks nothing against the template.
    pub fn write(&self, name: &str) -> Result<WriteStorage<'w, RuntimeComponent>, ReflectError> {
        let storage = self.world.try_fetch_mut_by_id(self.runtime_id(name, Use::Write)?);
        Ok(Storage::new(
            fetch_entities(self.world),
            storage.expect("a definition makes the storage"),
        ))
    }

    fn runtime_id(&self, name: &str, usage: Use) -> Result<ResourceId, ReflectError> {
        let named = self.find(TypeRole::Component, name, usage)?;
        match named.template() {
            Some(_) => Ok(named.subject.id),
            None => Err(ReflectError::NotRuntime { name: named.name }),
        }
    }

    fn component_of(&self, entity: Entity, name: &str, usage: Use) -> Result<Named, ReflectError> {
        let named = self.find(TypeRole::Component, name, usage)?;
        named.check_alive(&fetch_entities(self.world), entity).map(|()| named)
    }

    fn find(&self, role: TypeRole, name: &str, usage: Use) -> Result<Named, ReflectError> {
        let registry = &fetch_entities(self.world).registry;
        let named = Named::try_find(registry, role, name).ok_or(()).or_else(|()| {
            registry.meet_resources(self.world);
            Named::find(registry, role, name)
        })?;
        match self.allows(&named, usage) {
            true => Ok(named),
            false => {
                Err(ReflectError::Undeclared { name: named.name, is_write: usage == Use::Write })
            }
        }
    }

    pub(super) fn allows(&self, named: &Named, usage: Use) -> bool {
        self.access.is_none_or(|access| access.allows(&named.subject.id, usage == Use::Write))
    }
}

impl Param for Reflection<'_> {
    type State = NamedAccess;
    type Item<'w> = Reflection<'w>;

    fn declare(uses: &mut Uses) {
        uses.access.read(Slot::of::<EntitiesRes>());
    }

    fn fetch<'w>(access: &'w mut NamedAccess, Scope { world, .. }: Scope<'w>) -> Reflection<'w> {
        Reflection { world, access: Some(access) }
    }

    fn parts(state: &mut Self::State, visit: &mut impl FnMut(Part<'_>)) {
        visit(Part::Granted(state));
    }
}

impl fmt::Debug for Reflection<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reflection").field("access", &self.access).finish_non_exhaustive()
    }
}
