//! Lookups in a shared storage, which knows the holders of each value and so needs no table.

use std::{borrow::Cow, hash::Hash, ops::Deref};

use turnstile_storages::Shared;

use super::Matches;
use crate::storage::{Component, MaskedStorage, Storage};

impl<T: Component, D: Deref<Target = MaskedStorage<T>>> Storage<'_, T, D> {
    /// The entities whose enabled component equals `value`, in a
    /// [`SharedStorage`](crate::SharedStorage).
    pub fn with_value(&self, value: &T) -> Matches<'_>
    where
        T: Eq + Hash,
        T::Storage: Shared<T>,
    {
        let holders = self.unprotected_storage().shared().holders_of(value);
        Matches::of_set(holders.map(Cow::Borrowed).unwrap_or_default(), &self.entities)
    }

    /// Each distinct value of the enabled components in a [`SharedStorage`](crate::SharedStorage),
    /// with the entities that have it. The values come in the order of their first entities.
    ///
    /// Each call sorts the distinct values into a list.
    ///
    /// ```
    /// # use turnstile_ecs::{SharedStorage, prelude::*};
    /// #[derive(Component, Clone, PartialEq, Eq, Hash)]
    /// #[storage(SharedStorage)]
    /// struct Material(&'static str);
    ///
    /// let mut world = World::new();
    /// world.spawn_batch(["wood", "stone", "wood"].map(Material));
    /// let materials = world.read_storage::<Material>();
    /// let batches = materials.by_value().map(|(material, users)| (material.0, users.len()));
    /// assert!(batches.eq([("wood", 2), ("stone", 1)]));
    /// ```
    ///
    /// ```rust
    /// use turnstile_ecs::{SharedStorage, prelude::*};
    ///
    /// #[derive(Component, Clone, PartialEq, Eq, Hash)]
    /// #[storage(SharedStorage)]
    /// struct Material(&'static str);
    ///
    /// #[derive(Component)]
    /// struct Triangles(u32);
    ///
    /// let mut world = World::new();
    /// let [_, _, door] = [("stone", 10), ("stone", 20), ("stone", 4)]
    ///     .map(|(material, count)| world.spawn((Material(material), Triangles(count))));
    /// let (mut materials, triangles) = (world.write_storage::<Material>(), world.read_storage::<Triangles>());
    ///
    /// materials.get_mut(door).unwrap().0 = "oak";
    /// assert!(materials.with_value(&Material("oak")).iter().eq([door]));
    ///
    /// let batches = materials.by_value().map(|(material, users)| {
    ///     (material.0, (users, &triangles).join().map(|((), count)| count.0).sum::<u32>())
    /// });
    /// assert!(batches.eq([("stone", 30), ("oak", 4)]));
    /// ```
    pub fn by_value(&self) -> impl ExactSizeIterator<Item = (&T, Matches<'_>)>
    where
        T::Storage: Shared<T>,
    {
        let entities = &*self.entities;
        let all = self.unprotected_storage().shared().holders_by_value().into_iter();
        all.map(|(value, holders)| (value, Matches::of_set(Cow::Borrowed(holders), entities)))
    }
}
