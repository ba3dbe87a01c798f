//! One entity's place in a storage, whether or not it is filled.

use std::ops::{Deref, DerefMut};

use hibitset::BitSetAll;
use turnstile_storages::Index;

use super::{AccessMutReturn, Component, MaskedStorage, Storage};
use crate::{
    entity::{error::WrongGeneration, handle::Entity},
    join::{LendJoin, LendJoinType, Lends, RepeatableLendGet},
};

const OCCUPIED: &str = "the entry borrows the storage, so its component is still there";

impl<'e, T: Component, D: DerefMut<Target = MaskedStorage<T>>> Storage<'e, T, D> {
    /// The entity's place, to fill or to change.
    ///
    /// ```
    /// # use turnstile_ecs::prelude::*;
    /// # #[derive(Component)] struct Hits(u32);
    /// # let mut world = World::new();
    /// # world.register::<Hits>();
    /// # let target = world.create_entity().build();
    /// let mut hits = world.write_storage::<Hits>();
    /// hits.entry(target)?.or_insert(Hits(0)).0 += 1;
    /// assert_eq!(hits.get(target).unwrap().0, 1);
    /// # Ok::<(), turnstile_ecs::WrongGeneration>(())
    /// ```
    #[inline]
    pub fn entry<'a>(
        &'a mut self,
        e: Entity,
    ) -> Result<StorageEntry<'a, 'e, T, D>, WrongGeneration> {
        self.entities.check(e, "attempting to get an entry to a storage")?;
        Ok(self.entry_inner(e.id()))
    }

    /// A term for `lend_join` that matches every index, and gives its entry.
    pub fn entries<'a>(&'a mut self) -> Entries<'a, 'e, T, D> {
        Entries(self)
    }

    /// The place at an index, whoever has that index now.
    #[inline]
    pub fn entry_inner<'a>(&'a mut self, id: Index) -> StorageEntry<'a, 'e, T, D> {
        match self.mask().contains(id) {
            true => StorageEntry::Occupied(OccupiedEntry { id, storage: self }),
            false => StorageEntry::Vacant(VacantEntry { id, storage: self }),
        }
    }
}

/// One entity's place in a storage.
pub enum StorageEntry<'a, 'b, T, D> {
    /// The entity has the component.
    Occupied(OccupiedEntry<'a, 'b, T, D>),
    /// It does not.
    Vacant(VacantEntry<'a, 'b, T, D>),
}

impl<'a, T: Component, D: DerefMut<Target = MaskedStorage<T>>> StorageEntry<'a, '_, T, D> {
    /// Puts a component in, and returns the one that was there.
    pub fn replace(self, component: T) -> Option<T> {
        match self {
            Self::Occupied(mut entry) => Some(entry.insert(component)),
            Self::Vacant(entry) => {
                entry.insert(component);
                None
            }
        }
    }

    /// The component, which is `component` if there was none.
    #[inline]
    pub fn or_insert(self, component: T) -> AccessMutReturn<'a, T> {
        self.or_insert_with(|| component)
    }

    /// The component, which `default` makes if there was none.
    #[inline]
    pub fn or_insert_with<F: FnOnce() -> T>(self, default: F) -> AccessMutReturn<'a, T> {
        match self {
            Self::Occupied(entry) => entry.into_mut(),
            Self::Vacant(entry) => entry.insert(default()),
        }
    }
}

/// A place that holds a component.
pub struct OccupiedEntry<'a, 'b, T, D> {
    id: Index,
    storage: &'a mut Storage<'b, T, D>,
}

impl<T: Component, D: Deref<Target = MaskedStorage<T>>> OccupiedEntry<'_, '_, T, D> {
    /// The component.
    #[inline]
    pub fn get(&self) -> &T {
        self.storage.data.rows.get(self.id).expect(OCCUPIED)
    }
}

impl<'a, T: Component, D: DerefMut<Target = MaskedStorage<T>>> OccupiedEntry<'a, '_, T, D> {
    /// The component, mutably.
    #[inline]
    pub fn get_mut(&mut self) -> AccessMutReturn<'_, T> {
        self.storage.data.rows.get_mut(self.id).expect(OCCUPIED)
    }

    /// The component, for as long as the storage is borrowed.
    #[inline]
    pub fn into_mut(self) -> AccessMutReturn<'a, T> {
        self.storage.data.rows.get_mut(self.id).expect(OCCUPIED)
    }

    /// Swaps the component for another.
    pub fn insert(&mut self, component: T) -> T {
        let Storage { data, entities, .. } = &mut *self.storage;
        data.insert(entities, entities.entity(self.id), component).expect(OCCUPIED)
    }

    /// Takes the component out.
    pub fn remove(self) -> T {
        self.storage.data.remove(self.id).expect(OCCUPIED)
    }
}

/// A place that holds no component.
pub struct VacantEntry<'a, 'b, T, D> {
    id: Index,
    storage: &'a mut Storage<'b, T, D>,
}

impl<'a, T: Component, D: DerefMut<Target = MaskedStorage<T>>> VacantEntry<'a, '_, T, D> {
    /// Fills the place.
    ///
    /// # Panics
    /// If no entity has the index, since its next owner would inherit the component. If its entity
    /// is dormant, since that would hide the component.
    #[inline]
    #[track_caller]
    pub fn insert(self, component: T) -> AccessMutReturn<'a, T> {
        let entity = self.storage.entities.entity(self.id);
        assert!(
            !self.storage.entities.is_dormant(entity),
            "cannot fill the entry of {entity:?}: it is dormant, so its components cannot be borrowed \
             mutably. Wake it first, or use `insert`"
        );
        assert!(
            self.storage.insert(entity, component).is_ok(),
            "cannot fill the entry at index {}: no entity has that index. Join `entries()` with `&entities`",
            self.id
        );
        self.storage.data.rows.get_mut(self.id).expect(OCCUPIED)
    }
}

/// The term of [`Storage::entries`].
pub struct Entries<'a, 'b, T, D>(&'a mut Storage<'b, T, D>);

impl<'next, 'b, T, D> Lends<'next> for Entries<'_, 'b, T, D> {
    type Item = StorageEntry<'next, 'b, T, D>;
}

// SAFETY: `get` is safe for any index.
unsafe impl<'a, 'b, T: Component, D: DerefMut<Target = MaskedStorage<T>>> LendJoin
    for Entries<'a, 'b, T, D>
{
    type Value = &'a mut Storage<'b, T, D>;
    type Mask = BitSetAll;

    #[inline]
    unsafe fn open(self) -> (BitSetAll, Self::Value) {
        (BitSetAll, self.0)
    }

    #[inline]
    unsafe fn get<'next>(value: &'next mut Self::Value, id: Index) -> LendJoinType<'next, Self> {
        value.entry_inner(id)
    }

    #[inline]
    fn is_unconstrained() -> bool {
        true
    }
}

// SAFETY: `get` is safe for any index.
unsafe impl<T: Component, D: DerefMut<Target = MaskedStorage<T>>> RepeatableLendGet
    for Entries<'_, '_, T, D>
{
}
