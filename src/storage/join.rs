//! Storages as join terms.

use std::ops::{Deref, DerefMut, Not};

use hibitset::{BitSet, BitSetNot};
use turnstile_storages::{
    Index, Masked, SharedGetMutStorage, UnprotectedStorage,
    internal::{Cursor, LentRows, Rows, SharedGetMutOnly},
};

use super::{AccessMutReturn, Component, MaskedStorage, Storage};
use crate::{
    LendJoin, LendJoinType, RepeatableLendGet,
    join::{Lends, Nothing, join_term},
};

#[cfg(feature = "parallel")]
impl<'a, T: 'a, S: UnprotectedStorage<T>> crate::join::Fork for Rows<'a, T, S> {
    #[inline(always)]
    fn fork(&self) -> Self {
        self.clone()
    }
}

#[cfg(feature = "parallel")]
impl<T, S: SharedGetMutStorage<T> + crate::DistinctStorage> crate::join::Fork
    for SharedGetMutOnly<'_, T, S>
{
    #[inline(always)]
    fn fork(&self) -> Self {
        self.duplicate()
    }
}

/// A mask, and the storage to take its items from. Cursors never add or remove an index.
#[inline(always)]
pub(super) fn open_mut<T, S: UnprotectedStorage<T>>(rows: &mut Masked<T, S>) -> (&BitSet, &mut S) {
    // SAFETY: this module's callers only hand the storage to cursors.
    let (mask, _, storage) = unsafe { rows.parts_mut() };
    (mask, storage)
}

join_term! {
    impl ['a, T: Component, D] Join, LendJoin, ParJoin for &'a Storage<'_, T, D>
    where [D: Deref<Target = MaskedStorage<T>>] {
        type Item = &'a T;
        type Mask = &'a BitSet;
        type Cursor = Rows<'a, T, T::Storage>;
        fn open(self) {
            let rows = &self.data.rows;
            (rows.mask(), Rows::new(rows.storage()))
        }
    }
}

macro_rules! mutable_term {
    ($kind:ident: $($bounds:tt)*) => {
        join_term! {
            impl ['a, T: Component, D] $kind for &'a mut Storage<'_, T, D>
            where [D: DerefMut<Target = MaskedStorage<T>>, T::Storage: $($bounds)*] {
                type Item = AccessMutReturn<'a, T>;
                type Mask = &'a BitSet;
                type Cursor = SharedGetMutOnly<'a, T, T::Storage>;
                fn open(self) {
                    let (mask, storage) = open_mut(&mut self.data.rows);
                    (mask, SharedGetMutOnly::new(storage))
                }
            }
        }
    };
}

mutable_term!(Join: SharedGetMutStorage<T>);
mutable_term!(ParJoin: SharedGetMutStorage<T> + crate::DistinctStorage);

impl<'next, T: Component, D> Lends<'next> for &mut Storage<'_, T, D> {
    type Item = AccessMutReturn<'next, T>;
}

// SAFETY: each item borrows the cursor, so only one is alive at a time.
unsafe impl<'a, T: Component, D: DerefMut<Target = MaskedStorage<T>>> LendJoin
    for &'a mut Storage<'_, T, D>
{
    type Value = LentRows<'a, T, T::Storage>;
    type Mask = &'a BitSet;

    #[inline(always)]
    unsafe fn open(self) -> (Self::Mask, Self::Value) {
        let (mask, storage) = open_mut(&mut self.data.rows);
        (mask, LentRows::new(storage))
    }

    #[inline(always)]
    unsafe fn get<'next>(value: &'next mut Self::Value, id: Index) -> LendJoinType<'next, Self> {
        // SAFETY: the index is in the mask, and the borrow shows that no other item is alive.
        unsafe { value.reborrow().get(id as usize) }
    }

    #[inline(always)]
    unsafe fn begin_run(value: &mut Self::Value, word: usize) -> bool {
        // SAFETY: the contracts are the same.
        unsafe { value.begin_run(word) }
    }

    #[inline(always)]
    unsafe fn get_in_run<'next>(
        value: &'next mut Self::Value,
        index: usize,
    ) -> LendJoinType<'next, Self> {
        // SAFETY: as in `get`, and the run has begun.
        unsafe { value.reborrow().get_in_run(index) }
    }
}

// SAFETY: taking an item leaves it in the storage.
unsafe impl<T: Component, D: DerefMut<Target = MaskedStorage<T>>> RepeatableLendGet
    for &mut Storage<'_, T, D>
{
}

/// The term `!&storage`, which matches the indices that lack the component.
pub struct AntiStorage<'a>(pub &'a BitSet);

impl<'a, T: Component, D: Deref<Target = MaskedStorage<T>>> Not for &'a Storage<'_, T, D> {
    type Output = AntiStorage<'a>;

    #[inline]
    fn not(self) -> AntiStorage<'a> {
        AntiStorage(self.mask())
    }
}

join_term! {
    impl ['a] Join, LendJoin, ParJoin for AntiStorage<'a> where [] {
        type Item = ();
        type Mask = BitSetNot<&'a BitSet>;
        type Cursor = Nothing;
        const UNCONSTRAINED = true;
        fn open(self) { (BitSetNot(self.0), Nothing) }
    }
}

/// The term of [`Storage::disabled`], which gives each disabled component.
pub struct Disabled<'a, T: Component>(&'a Masked<T, T::Storage>);

impl<T: Component, D: Deref<Target = MaskedStorage<T>>> Storage<'_, T, D> {
    /// A join term for the components that are switched off.
    ///
    /// ```
    /// # use turnstile_ecs::prelude::*;
    /// # #[derive(Component)] struct Light(u8);
    /// # let mut world = World::new();
    /// let [lamp, _sun] = [world.spawn(Light(1)), world.spawn(Light(200))];
    /// let mut lights = world.write_storage::<Light>();
    /// lights.disable(lamp);
    /// assert!(lights.join().map(|light| light.0).eq([200]));
    /// assert!(lights.disabled().join().map(|light| light.0).eq([1]));
    /// ```
    pub fn disabled(&self) -> Disabled<'_, T> {
        Disabled(&self.data.rows)
    }
}

join_term! {
    impl ['a, T: Component] Join, LendJoin, ParJoin for Disabled<'a, T> where [] {
        type Item = &'a T;
        type Mask = &'a BitSet;
        type Cursor = Rows<'a, T, T::Storage>;
        fn open(self) { (self.0.disabled(), Rows::new(self.0.storage())) }
    }
}
