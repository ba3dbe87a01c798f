//! The index for ranges of keys.

use std::{
    borrow::{Borrow, Cow},
    collections::BTreeMap,
    fmt,
    ops::{
        Bound::{Excluded, Included},
        Deref, RangeBounds,
    },
};

use hibitset::{BitSet, BitSetLike};
use turnstile_storages::internal::SparseSet;

use super::{
    IndexKey, Matches, UniqueError,
    follow::{Current, KeyTable},
    members::{Members, Sets, Slot, table_of_members},
    unique::unique,
};
use crate::{
    entity::{EntitiesRes, handle::Entity},
    join::Join,
    storage::{Component, MaskedStorage, Storage},
};

#[derive(Clone)]
struct SortedTable<K>(BTreeMap<K, Slot>, Sets);

table_of_members!(SortedTable: Ord);

/// Finds entities by a key or a range of keys. It comes from [`Storage::sorted_index`].
pub struct SortedIndex<'a, K>(Current<'a, SortedTable<K>>);

impl<T: Component, D: Deref<Target = MaskedStorage<T>>> Storage<'_, T, D> {
    /// As [`index`](Self::index), but with ranges, and with lookups in logarithmic time.
    ///
    /// ```
    /// # use turnstile_ecs::prelude::*;
    /// #[derive(Component, Clone, PartialEq, Eq, PartialOrd, Ord)]
    /// struct Level(u8);
    ///
    /// let mut world = World::new();
    /// let [ann, _bob, cy] = [7, 20, 5].map(|level| world.spawn(Level(level)));
    /// let levels = world.read_storage::<Level>();
    /// assert!(levels.sorted_index::<Level>().range(..Level(10)).iter().eq([ann, cy]));
    /// ```
    pub fn sorted_index<K: IndexKey<T> + Ord>(&self) -> SortedIndex<'_, K> {
        SortedIndex(self.current(K::of))
    }
}

impl<K: Ord> SortedIndex<'_, K> {
    /// The entities that have this key.
    #[inline]
    pub fn get<Q: Ord + ?Sized>(&self, key: &Q) -> Matches<'_>
    where
        K: Borrow<Q>,
    {
        Matches::of_members(self.0.table.get(key), self.0.entities)
    }

    /// The one entity that has this key.
    ///
    /// # Errors
    /// If none has it, or several do.
    #[inline]
    pub fn unique<Q: Ord + ?Sized>(&self, key: &Q) -> Result<Entity, UniqueError>
    where
        K: Borrow<Q>,
    {
        unique::<K>(self.0.table.get(key), self.0.entities)
    }

    /// The entities whose keys lie in a range. They are gathered at once, and come in the order of
    /// their indices, not of their keys. A range that ends before it starts is empty.
    pub fn range<Q: Ord + ?Sized>(&self, range: impl RangeBounds<Q>) -> Matches<'_>
    where
        K: Borrow<Q>,
    {
        // The map would panic at these.
        let is_backwards = match (range.start_bound(), range.end_bound()) {
            (Included(start), Included(end)) => start > end,
            (Included(start) | Excluded(start), Included(end) | Excluded(end)) => start >= end,
            _ => false,
        };
        let mut union = SparseSet::new();
        if !is_backwards {
            self.0.table.0.range(range).for_each(|(_, &slot)| match self.0.table.1.members(slot) {
                Members::One(only) => union.insert(only.id()),
                Members::Several(set) => union.insert_all(set),
            });
        }
        Matches::of_set(Cow::Owned(union), self.0.entities)
    }

    /// Joins `terms` in ascending order of the keys, as for drawing. Entities with equal keys come
    /// in the order of their indices, and those without a key are left out.
    ///
    /// It sorts nothing, and looks each entity up in the terms. For a descending order, make a key
    /// that holds a `Reverse`.
    ///
    /// The terms can be any tuple that `join` takes, and may write any storage but the one that holds
    /// the keys. The join takes one bit of memory for each index.
    ///
    /// ```rust
    /// use turnstile_ecs::prelude::*;
    ///
    /// #[derive(Component, Clone, PartialEq, Eq, PartialOrd, Ord)]
    /// struct Layer(i32);
    ///
    /// #[derive(Component)]
    /// struct Sprite(char);
    ///
    /// fn draw(layers: ReadStorage<Layer>, sprites: ReadStorage<Sprite>) -> String {
    ///     let by_layer = layers.sorted_index::<Layer>();
    ///     by_layer.join_in_order(&sprites).map(|sprite| sprite.0).collect()
    /// }
    ///
    /// let mut world = World::new();
    /// world.spawn_batch([(Layer(2), Sprite('@')), (Layer(0), Sprite('.')), (Layer(1), Sprite('#'))]);
    /// assert_eq!(world.run(draw), ".#@");
    /// ```
    pub fn join_in_order<J: Join>(&self, terms: J) -> impl Iterator<Item = J::Type> {
        // SAFETY: the two are used only with each other, below.
        let (mask, mut values) = unsafe { terms.open() };
        // A key whose `Ord` is faulty can leave an index in the table twice.
        let mut visited = BitSet::new();
        let SortedTable(slots, sets) = &*self.0.table;
        slots.values().flat_map(|&slot| sets.members(slot).indices()).filter_map(move |index| {
            let is_due = mask.contains(index) && !visited.add(index);
            // SAFETY: the index is in the mask, and has not been asked for before.
            is_due.then(|| unsafe { J::get(&mut values, index) })
        })
    }
}

impl<K> fmt::Debug for SortedIndex<'_, K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SortedIndex").field("keys", &self.0.table.0.len()).finish_non_exhaustive()
    }
}
