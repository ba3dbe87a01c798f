//! Names for entities, and the entities that keep their handles while their cell is out.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use turnstile_ecs::{JournalReader, entity::Index, prelude::*};

use super::{Cell, dormancy::get_anyway};

/// A component that names an entity for good, with a number of your choice. A clone gets none.
///
/// No two entities may have the same, be they in memory or in the store. The next update of
/// [`Streaming`](crate::Streaming) reports any that do as [`DuplicateId`](crate::StreamError::DuplicateId).
///
/// An entity that has one keeps its handle while its cell is out, and is [`Stored`] meanwhile. In a new
/// world, the handles that cells hold are mended by these numbers.
///
/// | After unloading, in any order | In the same game, or one loaded from a slot | In a new world on the same store |
/// |---|---|---|
/// | A link between streamed entities | It lasts | It lasts |
/// | A link between a streamed entity and one that is not | It lasts | It returns once an entity has the other's id |
/// | A handle within one cell | It lasts | It lasts |
/// | A handle to a streamed entity with an id | It lasts | It lasts |
/// | A handle to an entity that is not streamed | It lasts | It lasts if an entity has that one's id when the cell is loaded |
/// | Any other handle to a streamed entity | It is dead for good | It is dead for good |
#[derive(
    Component, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[turnstile(saved, name = "turnstile_scene::PersistentId", left_out_of_clones)]
pub struct PersistentId(pub u64);

/// A component of an entity whose data is in the store. The entity is dormant, so read this with
/// `get_dormant`.
///
/// An entity stays allocated in this way if it has a [`PersistentId`], a `DeleteOnExit`, or a link that
/// leaves its cell, or if it is linked to another that stays. It keeps its handle and its links. That
/// takes a few hundred bytes of memory. Every other entity of an Outer cell is deleted, and returns under a new
/// handle.
///
/// | If you | Then |
/// |---|---|
/// | Delete it, as `delete_all` does too | Its relations act at once, and it does not return |
/// | Link or unlink it | That holds at once |
/// | Give it a component | That replaces the stored one when it returns |
/// | Give it `Bounds`, or a parent that is in memory | Its cell is read, so that it comes to its new place |
/// | Give it a child | The child joins its cell |
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[turnstile(saved, name = "turnstile_scene::Stored", left_out_of_clones)]
pub struct Stored {
    pub(super) place: Option<Place>,
    pub(super) id: Option<PersistentId>,
}

impl Stored {
    /// The cell that has its data. `None` stands in for an entity of an earlier world that was not
    /// streamed, and holds its links until an entity has its id.
    pub fn cell(&self) -> Option<Cell> {
        self.place.map(|place| place.cell)
    }

    /// The id that it had.
    pub fn id(&self) -> Option<PersistentId> {
        self.id
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Place {
    pub(super) cell: Cell,
    /// 0 is the cell's original, and its version's parts count from 1.
    pub(super) part: u32,
    /// Among the entities of that record.
    pub(super) position: u32,
}

/// Who has which id, and who is stored where. The core's indexes would leave out the dormant.
#[derive(Default)]
pub(super) struct Directory {
    present: Lookup<PersistentId>,
    stored: Lookup<PersistentId>,
    by_cell: Lookup<Option<Cell>>,
}

impl Directory {
    /// Of several, the one with the lowest index.
    pub(super) fn present(&mut self, world: &World, id: PersistentId) -> Option<Entity> {
        self.present.refresh(world, |&id: &PersistentId| Some(id)).get(world, id).next()
    }

    pub(super) fn present_or_stored(&mut self, world: &World, id: PersistentId) -> Option<Entity> {
        let present = self.present(world, id);
        present.or_else(|| self.stored.refresh(world, Stored::id).get(world, id).next())
    }

    /// Each id that has got a second holder since the last call, with two of those.
    pub(super) fn new_duplicates(&mut self, world: &World) -> Vec<(PersistentId, [Entity; 2])> {
        self.present.refresh(world, |&id: &PersistentId| Some(id));
        self.stored.refresh(world, Stored::id);
        let mut ids = std::mem::take(&mut self.present.new_keys);
        ids.append(&mut self.stored.new_keys);
        let stored = world.read_storage::<Stored>();
        // It only waits for the entity that has its id.
        let is_stand_in = |it| get_anyway(&stored, it).is_some_and(|it| it.place.is_none());
        let pair = |id| {
            // One that has been given another id will return with that.
            let waiting = self
                .stored
                .get(world, id)
                .filter(|it| !self.present.by_index.contains_key(&it.id()));
            let holders = self.present.get(world, id).chain(waiting);
            let mut holders = holders.filter(|&it| !is_stand_in(it));
            let first = holders.next()?;
            Some((id, [first, holders.find(|&it| it != first)?]))
        };
        ids.into_iter().filter_map(pair).collect()
    }

    pub(super) fn stored_in(&mut self, world: &World, cell: Option<Cell>) -> Vec<(Entity, Stored)> {
        let stored = world.read_storage::<Stored>();
        let entities = self.by_cell(world).get(world, cell);
        entities.filter_map(|it| Some((it, *get_anyway(&stored, it)?))).collect()
    }

    /// In ascending order.
    pub(super) fn all_stored(&mut self, world: &World) -> impl ExactSizeIterator<Item = Entity> {
        self.by_cell(world).by_index.keys().map(|&index| world.entities().entity(index))
    }

    fn by_cell(&mut self, world: &World) -> &Lookup<Option<Cell>> {
        self.by_cell.refresh(world, |it: &Stored| Some(it.cell()));
        self.by_cell.new_keys.clear();
        &self.by_cell
    }
}

/// The holders of one component by a key, kept up from its journal.
struct Lookup<K> {
    by_index: BTreeMap<Index, K>,
    by_key: BTreeSet<(K, Index)>,
    /// Those that have got a holder, until somebody takes them.
    new_keys: BTreeSet<K>,
    journal: JournalReader,
}

impl<K> Default for Lookup<K> {
    fn default() -> Self {
        let (by_index, by_key, new_keys, journal) = Default::default();
        Self { by_index, by_key, new_keys, journal }
    }
}

impl<K: Copy + Ord> Lookup<K> {
    fn get(&self, world: &World, key: K) -> impl Iterator<Item = Entity> {
        let entities = world.entities();
        self.by_key.range((key, 0)..=(key, Index::MAX)).map(move |it| entities.entity(it.1))
    }

    fn refresh<T: Component>(&mut self, world: &World, key_of: fn(&T) -> Option<K>) -> &Self {
        let (entities, storage) = (world.entities(), world.read_storage::<T>());
        let touched = self.journal.read(&storage);
        if touched.is_restart() {
            self.by_index.clear();
            self.by_key.clear();
        }
        for index in touched.words().flatten() {
            let key = get_anyway(&storage, entities.entity(index)).and_then(key_of);
            let old = match key {
                Some(key) => self.by_index.insert(index, key),
                None => self.by_index.remove(&index),
            };
            if old != key {
                old.map(|old| self.by_key.remove(&(old, index)));
                self.by_key.extend(key.map(|key| (key, index)));
                self.new_keys.extend(key);
            }
        }
        self
    }
}
