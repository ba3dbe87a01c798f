//! Values by entity that add up, kept outside any world.

use std::ops::AddAssign;

use hibitset::BitSet;
use turnstile_storages::{
    DenseVecStorage, Index, Masked,
    internal::{Cursor, LentRows, Rows, SharedGetMutOnly},
};

use super::join::{lent_rows, shared_rows};
use crate::{
    entity::handle::Entity,
    join::{LendJoin, Lends, RepeatableLendGet, join_term},
};

/// Sums values for each entity, to be joined with storages afterwards.
///
/// ```
/// # use turnstile_ecs::{prelude::*, specs::ChangeSet};
/// # #[derive(Component)] struct Hp(i32);
/// # let mut world = World::new();
/// let knight = world.spawn(Hp(10));
/// let damage: ChangeSet<i32> = [(knight, 2), (knight, 3)].into_iter().collect();
///
/// let mut hp = world.write_storage::<Hp>();
/// (&mut hp, &damage).join().for_each(|(hp, damage)| hp.0 -= damage);
/// assert_eq!(hp.get(knight).unwrap().0, 5);
/// ```
pub struct ChangeSet<T>(Masked<T, DenseVecStorage<T>>);

impl<T> Default for ChangeSet<T> {
    fn default() -> Self {
        Self(Masked::default())
    }
}

impl<T> ChangeSet<T> {
    /// An empty set.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds to the entity's value, or starts it.
    pub fn add(&mut self, entity: Entity, value: T)
    where
        T: AddAssign,
    {
        match self.0.get_mut(entity.id()) {
            Some(sum) => *sum += value,
            None => drop(self.0.insert(entity.id(), value)),
        }
    }

    /// Drops every value.
    pub fn clear(&mut self) {
        self.0.clear();
    }
}

impl<T: AddAssign> Extend<(Entity, T)> for ChangeSet<T> {
    fn extend<I: IntoIterator<Item = (Entity, T)>>(&mut self, changes: I) {
        changes.into_iter().for_each(|(entity, value)| self.add(entity, value));
    }
}

impl<T: AddAssign> FromIterator<(Entity, T)> for ChangeSet<T> {
    fn from_iter<I: IntoIterator<Item = (Entity, T)>>(changes: I) -> Self {
        let mut set = Self::new();
        set.extend(changes);
        set
    }
}

// SAFETY: the mask holds only filled indices, and the rows are only read.
join_term! {
    unsafe impl ['a, T] Join, LendJoin for &'a ChangeSet<T> where [] {
        type Item = &'a T;
        type Mask = &'a BitSet;
        type Cursor = Rows<'a, T, DenseVecStorage<T>>;
        fn open(self) { (self.0.mask(), Rows::new(self.0.storage())) }
    }
}

// SAFETY: the mask holds only filled indices, and dense rows are distinct.
join_term! {
    unsafe impl ['a, T] Join for &'a mut ChangeSet<T> where [] {
        type Item = &'a mut T;
        type Mask = &'a BitSet;
        type Cursor = SharedGetMutOnly<'a, T, DenseVecStorage<T>>;
        fn open(self) { shared_rows(&mut self.0) }
    }
}

impl<'next, T> Lends<'next> for &mut ChangeSet<T> {
    type Item = &'next mut T;
}

// SAFETY: each item borrows the cursor, so only one is alive at a time.
unsafe impl<'a, T> LendJoin for &'a mut ChangeSet<T> {
    type Value = LentRows<'a, T, DenseVecStorage<T>>;
    type Mask = &'a BitSet;

    unsafe fn open(self) -> (Self::Mask, Self::Value) {
        lent_rows(&mut self.0)
    }

    join_term!(@lend |rows| &mut rows.reborrow());
}

// SAFETY: taking an item leaves it in the set.
unsafe impl<T> RepeatableLendGet for &mut ChangeSet<T> {}

pub struct Consuming<T>(ChangeSet<T>);

impl<T> Cursor for Consuming<T> {
    type Item = T;

    unsafe fn get(&mut self, index: usize) -> T {
        self.0
            .0
            .remove(index as Index)
            .expect("a value can be taken only once. Join `&change_set` to keep it")
    }
}

// SAFETY: the cursor checks each index itself.
join_term! {
    unsafe impl [T] Join, LendJoin for ChangeSet<T> where [] {
        type Item = T;
        type Mask = BitSet;
        type Cursor = Consuming<T>;
        fn open(self) { (self.0.mask().clone(), Consuming(self)) }
    }
}
