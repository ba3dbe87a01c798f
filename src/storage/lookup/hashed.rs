//! The index for equal keys.

use std::{borrow::Borrow, fmt, hash::Hash, ops::Deref};

use rustc_hash::FxHashMap;

use super::{
    IndexKey, Matches, UniqueError,
    follow::{Current, KeyTable},
    members::{Members, Sets, Slot, table_of_members},
    unique::unique,
};
use crate::{
    entity::{EntitiesRes, handle::Entity},
    storage::{Component, MaskedStorage, Storage},
};

#[derive(Clone)]
pub(super) struct HashTable<K>(FxHashMap<K, Slot>, Sets);

table_of_members!(HashTable: Eq + Hash);

/// Finds entities by a key, in constant time. It comes from [`Storage::index`].
pub struct HashIndex<'a, K>(Current<'a, HashTable<K>>);

impl<T: Component, D: Deref<Target = MaskedStorage<T>>> Storage<'_, T, D> {
    /// The enabled components, by an [`IndexKey`] of theirs.
    ///
    /// The first call builds a table, which stays with the storage. Each later one brings it up to
    /// date, in time that follows the changes. So call it once, ahead of a loop of lookups.
    ///
    /// It works with any storage, and is declared nowhere. Systems that read in parallel share one
    /// table: the first to ask brings it up to date, and the others wait for that. If a key's code
    /// panics, the next call builds the table afresh.
    ///
    /// The hash is fast, and gives no protection from keys that an attacker chooses. Use
    /// [`sorted_index`](Self::sorted_index) for those.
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
    ///
    /// ```rust
    /// use turnstile_ecs::{IndexKey, prelude::*};
    ///
    /// #[derive(Component)]
    /// struct Position(f32, f32);
    ///
    /// #[derive(Component, Clone, PartialEq, Eq, PartialOrd, Ord)]
    /// struct Health(u32);
    ///
    /// #[derive(Clone, PartialEq, Eq, Hash)]
    /// struct Tile(i32, i32);
    ///
    /// impl IndexKey<Position> for Tile {
    ///     fn of(position: &Position) -> Self {
    ///         Tile(position.0.floor() as i32, position.1.floor() as i32)
    ///     }
    /// }
    ///
    /// fn lava(positions: ReadStorage<Position>, mut health: WriteStorage<Health>) {
    ///     let tiles = positions.index::<Tile>();
    ///     for ((), health) in (tiles.get(&Tile(3, 4)), &mut health).join() {
    ///         health.0 /= 2;
    ///     }
    /// }
    ///
    /// fn first_aid(mut health: WriteStorage<Health>) {
    ///     // An owned result lets go of the storage, which can then be written.
    ///     let wounded = health.sorted_index::<Health>().range(..Health(30)).into_owned();
    ///     for ((), health) in (wounded, &mut health).join() {
    ///         health.0 += 5;
    ///     }
    /// }
    ///
    /// let mut world = World::new();
    /// let hero = world.spawn((Position(3.5, 4.5), Health(40)));
    /// world.run(lava);
    /// world.run(first_aid);
    /// assert_eq!(world.read_storage::<Health>().get(hero).unwrap().0, 25);
    /// assert_eq!(world.read_storage::<Position>().index::<Tile>().unique(&Tile(3, 4)), Ok(hero));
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
        Matches::of_members(self.0.table.get(key), self.0.entities)
    }

    /// The one entity that has this key.
    ///
    /// Nothing stops a duplicate from being inserted, so the error lists the entities that share the
    /// key.
    ///
    /// # Errors
    /// If none has it, or several do.
    #[inline]
    pub fn unique<Q: Eq + Hash + ?Sized>(&self, key: &Q) -> Result<Entity, UniqueError>
    where
        K: Borrow<Q>,
    {
        unique::<K>(self.0.table.get(key), self.0.entities)
    }
}

impl<K> fmt::Debug for HashIndex<'_, K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("HashIndex").field("keys", &self.0.table.0.len()).finish_non_exhaustive()
    }
}
