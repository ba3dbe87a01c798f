//! The index for equal keys.

use std::{borrow::Borrow, fmt, hash::Hash, ops::Deref};

use rustc_hash::FxHashMap;

use super::{
    IndexKey, Matches, UniqueError,
    follow::{Current, KeyTable},
    members::{Members, table_of_members},
    unique::unique,
};
use crate::{
    entity::{EntitiesRes, handle::Entity},
    storage::{Component, MaskedStorage, Storage},
};

#[derive(Clone)]
pub(super) struct HashTable<K>(pub(super) FxHashMap<K, Members>);

table_of_members!(HashTable: Eq + Hash);

/// Finds entities by a key, in constant time. It comes from [`Storage::index`].
pub struct HashIndex<'a, K>(Current<'a, HashTable<K>>);

impl<T: Component, D: Deref<Target = MaskedStorage<T>>> Storage<'_, T, D> {
    /// The enabled components, by an [`IndexKey`] of theirs.
    ///
    /// The first call builds a table, which stays with the storage. Each later one brings it up to
    /// date, in time that follows the changes. So call it once, ahead of a loop of lookups.
    ///
    /// ```
    /// # use turnstile_ecs::prelude::*;
    /// #[derive(Component, Clone, PartialEq, Eq, Hash)]
    /// struct Team(u8);
    ///
    /// let mut world = World::new();
    /// let [ann, bob, cy] = [1, 2, 1].map(|team| world.spawn(Team(team)));
    /// let teams = world.read_storage::<Team>();
    /// let by_team = teams.index::<Team>();
    /// assert!(by_team.get(&Team(1)).iter().eq([ann, cy]));
    /// assert_eq!(by_team.unique(&Team(2)), Ok(bob));
    /// ```
    ///
    /// The index borrows the storage until it is dropped, so it cannot go stale:
    ///
    /// ```compile_fail,E0502
    /// # use turnstile_ecs::prelude::*;
    /// # #[derive(Component, Clone, PartialEq, Eq, Hash)] struct Team(u8);
    /// # let world = World::new();
    /// let mut teams = world.write_storage::<Team>();
    /// let by_team = teams.index::<Team>();
    /// teams.clear();
    /// ```
    pub fn index<K: IndexKey<T> + Eq + Hash>(&self) -> HashIndex<'_, K> {
        HashIndex(self.current(K::of))
    }
}

impl<K: Eq + Hash> HashIndex<'_, K> {
    /// The entities that have this key.
    #[inline]
    pub fn get<Q: Eq + Hash + ?Sized>(&self, key: &Q) -> Matches<'_>
    where
        K: Borrow<Q>,
    {
        Matches::of_members(self.0.table.0.get(key), self.0.entities)
    }

    /// The one entity that has this key.
    ///
    /// # Errors
    /// If none has it, or several do.
    #[inline]
    pub fn unique<Q: Eq + Hash + ?Sized>(&self, key: &Q) -> Result<Entity, UniqueError>
    where
        K: Borrow<Q>,
    {
        unique::<K>(self.0.table.0.get(key), self.0.entities)
    }
}

impl<K> fmt::Debug for HashIndex<'_, K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("HashIndex").field("keys", &self.0.table.0.len()).finish_non_exhaustive()
    }
}
