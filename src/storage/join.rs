//! Storages as join terms.

use std::ops::{Deref, DerefMut, Not};

use hibitset::{BitSet, BitSetNot};
use turnstile_storages::{
    Masked, SharedGetMutStorage, UnprotectedStorage,
    internal::{LentRows, Rows, SharedGetMutOnly},
};

use super::{AccessMutReturn, Component, MaskedStorage, Storage};
use crate::join::{LendJoin, Lends, Nothing, RepeatableLendGet, join_term};

#[cfg(feature = "parallel")]
impl<'a, T: 'a, S: UnprotectedStorage<T>> crate::join::Fork for Rows<'a, T, S> {
    #[inline(always)]
    fn fork(&self) -> Self {
        self.clone()
    }
}

#[cfg(feature = "parallel")]
impl<T, S: SharedGetMutStorage<T> + turnstile_storages::DistinctStorage> crate::join::Fork
    for SharedGetMutOnly<'_, T, S>
{
    #[inline(always)]
    fn fork(&self) -> Self {
        self.duplicate()
    }
}

/// A mask, and a cursor that gives many of its rows at once.
#[inline(always)]
pub(crate) fn shared_rows<T, S: UnprotectedStorage<T>>(
    rows: &mut Masked<T, S>,
) -> (&BitSet, SharedGetMutOnly<'_, T, S>) {
    // SAFETY: the storage goes to a cursor, which adds and removes no index.
    let (mask, storage, marks) = unsafe { rows.open_mut() };
    (mask, SharedGetMutOnly::new(storage, marks))
}

/// A mask, and a cursor that gives one of its rows at a time.
#[inline(always)]
pub(super) fn lent_rows<T, S: UnprotectedStorage<T>>(
    rows: &mut Masked<T, S>,
) -> (&BitSet, LentRows<'_, T, S>) {
    // SAFETY: the storage goes to a cursor, which adds and removes no index.
    let (mask, storage, marks) = unsafe { rows.open_mut() };
    (mask, LentRows::new(storage, marks))
}

// SAFETY: the mask holds only filled indices, and the rows are only read.
join_term! {
    unsafe impl ['a, T: Component, D] Join, LendJoin, ParJoin for &'a Storage<'_, T, D>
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
        // SAFETY: the mask holds only filled indices, and the bounds allow many rows out at once.
        join_term! {
            unsafe impl ['a, T: Component, D] $kind for &'a mut Storage<'_, T, D>
            where [D: DerefMut<Target = MaskedStorage<T>>, T::Storage: $($bounds)*] {
                type Item = AccessMutReturn<'a, T>;
                type Mask = &'a BitSet;
                type Cursor = SharedGetMutOnly<'a, T, T::Storage>;
                fn open(self) {
                    let rows = &mut self.data.rows;
                    rows.tidy();
                    shared_rows(rows)
                }
            }
        }
    };
}

mutable_term!(Join: SharedGetMutStorage<T>);
mutable_term!(ParJoin: SharedGetMutStorage<T> + turnstile_storages::DistinctStorage);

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
        lent_rows(&mut self.data.rows)
    }

    join_term!(@lend |rows| &mut rows.reborrow());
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

// SAFETY: there are no items.
join_term! {
    unsafe impl ['a] Join, LendJoin, ParJoin for AntiStorage<'a> where [] {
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

// SAFETY: the disabled indices are filled, and the rows are only read.
join_term! {
    unsafe impl ['a, T: Component] Join, LendJoin, ParJoin for Disabled<'a, T> where [] {
        type Item = &'a T;
        type Mask = &'a BitSet;
        type Cursor = Rows<'a, T, T::Storage>;
        fn open(self) { (self.0.disabled(), Rows::new(self.0.storage())) }
    }
}
