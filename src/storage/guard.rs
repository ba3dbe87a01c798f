//! The guard through which a storage is used by entity.

use std::{
    marker::PhantomData,
    ops::{Deref, DerefMut},
};

use hibitset::{BitSet, BitSetLike};
use shred::Fetch;
use turnstile_storages::{
    DenseVecStorage, Index, PagedStorage, SliceAccess, UnprotectedStorage, internal::count,
};

use super::{AccessMutReturn, Component, MaskedStorage, held::Held};
use crate::entity::{EntitiesRef, EntitiesRes, error::Error, handle::Entity};

/// The component that an insert replaced, or why the insert was refused.
pub type InsertResult<T> = Result<Option<T>, Error>;

/// The components of one type. Usually named as [`ReadStorage`](crate::storage::ReadStorage) or
/// [`WriteStorage`](crate::storage::WriteStorage).
///
/// A stale handle gets `None` or `Err`. A [disabled](Self::disable) component counts as absent, and so
/// do those of a [dormant](crate::world::WorldOps::set_dormant) entity.
pub struct Storage<'e, T, D> {
    pub(crate) data: Held<D>,
    pub(crate) entities: EntitiesRef<'e>,
    component: PhantomData<T>,
}

impl<'e, T, D> Storage<'e, T, D> {
    /// Pairs a storage with the entities of its world.
    #[inline]
    pub fn new(entities: Fetch<'e, EntitiesRes>, data: D) -> Self {
        Self::among(EntitiesRef::Fetched(entities), Held::own(data))
    }

    #[inline(always)]
    pub(super) fn among(entities: EntitiesRef<'e>, data: Held<D>) -> Self {
        Self { data, entities, component: PhantomData }
    }
}

impl<T, D: Clone> Clone for Storage<'_, T, D> {
    fn clone(&self) -> Self {
        Self::among(self.entities.clone(), self.data.clone())
    }
}

impl<T: Component, D: Deref<Target = MaskedStorage<T>>> Storage<'_, T, D> {
    /// The entity's component.
    #[inline]
    pub fn get(&self, e: Entity) -> Option<&T> {
        self.data.rows.get(e.id()).filter(|_| self.entities.is_owner(e))
    }

    /// The component of a [dormant](crate::world::WorldOps::set_dormant) entity, enabled or not.
    pub fn get_dormant(&self, e: Entity) -> Option<&T> {
        self.data.rows.get_filled(e.id()).filter(|_| self.entities.is_dormant(e))
    }

    /// [`get`](Self::get) for an entity that is awake, and [`get_dormant`](Self::get_dormant) for one that is not.
    #[inline]
    pub fn get_even_if_dormant(&self, e: Entity) -> Option<&T> {
        self.get(e).or_else(|| self.get_dormant(e))
    }

    /// The entity's component, if that is [disabled](Self::disable) and the entity is awake.
    #[inline]
    pub fn get_disabled(&self, e: Entity) -> Option<&T> {
        let rows = &self.data.rows;
        let is_disabled = rows.disabled().contains(e.id()) && self.entities.is_owner(e);
        is_disabled.then(|| rows.get_filled(e.id()))?
    }

    /// Whether the entity has this component.
    #[inline]
    pub fn contains(&self, e: Entity) -> bool {
        self.mask().contains(e.id()) && self.entities.is_owner(e)
    }

    /// How many entities have this component. It counts the mask's bits.
    pub fn count(&self) -> usize {
        count(self.mask())
    }

    /// Whether no entity has this component.
    pub fn is_empty(&self) -> bool {
        self.mask().is_empty()
    }

    /// The indices of the entities that have this component.
    #[inline]
    pub fn mask(&self) -> &BitSet {
        self.data.rows.mask()
    }

    /// The entities of the storage's world.
    #[inline]
    pub fn fetched_entities(&self) -> &EntitiesRes {
        &self.entities
    }

    /// Reports a write that was made through `&T`, say to a `Cell` or an atomic, which neither the
    /// journal nor change detection can see. Returns whether the entity has the component.
    pub fn mark_written(&self, e: Entity) -> bool {
        self.entities.is_alive(e) && self.data.rows.mark_written(e.id())
    }

    /// The storage itself.
    #[inline]
    pub fn unprotected_storage(&self) -> &T::Storage {
        self.data.rows.storage()
    }

    /// The storage's one slice. What lies where depends on the kind of storage.
    // With a projection for `E`, the compiler would not show `SliceAccess`'s advice.
    pub fn as_slice<E>(&self) -> &[E]
    where
        T::Storage: SliceAccess<T, Element = E>,
    {
        self.unprotected_storage().as_slice()
    }
}

impl<T: Component, D: DerefMut<Target = MaskedStorage<T>>> Storage<'_, T, D> {
    /// The entity's component, mutably.
    #[inline]
    pub fn get_mut(&mut self, e: Entity) -> Option<AccessMutReturn<'_, T>> {
        if self.entities.is_owner(e) { self.data.rows.get_mut(e.id()) } else { None }
    }

    /// Gives the entity a component, and returns the one it had, even if that was disabled.
    ///
    /// # Errors
    /// If the entity is not alive.
    #[inline(always)]
    pub fn insert(&mut self, e: Entity, v: T) -> InsertResult<T> {
        self.entities.check(e, "insert component for entity")?;
        Ok(self.data.insert(&self.entities, e, v))
    }

    /// Takes the entity's component out, even if it is disabled.
    #[inline(always)]
    pub fn remove(&mut self, e: Entity) -> Option<T> {
        if self.entities.is_owner(e) { self.data.remove(e.id()) } else { None }
    }

    /// Drops every component.
    pub fn clear(&mut self) {
        self.data.clear();
    }

    /// Switches the entity's component off, and says whether it was on.
    ///
    /// It keeps its value. Joins, lookups and specs' `saveload` take it as absent, and change detection
    /// and flagged storages report it as removed. Snapshots and saves keep it, disabled.
    /// [`disabled`](Self::disabled) joins such components.
    ///
    /// It works in any storage, and only moves one bit to a second mask. `insert`, `remove` and deleting
    /// the entity act on a disabled component too.
    ///
    /// ```rust
    /// use turnstile_ecs::prelude::*;
    ///
    /// #[derive(Component)]
    /// struct Gun {
    ///     ammo: u32,
    /// }
    ///
    /// let mut world = World::new();
    /// let ship = world.spawn(Gun { ammo: 7 });
    /// let mut guns = world.write_storage::<Gun>();
    ///
    /// guns.disable(ship);
    /// assert!(guns.get(ship).is_none());
    /// assert_eq!(guns.disabled().join().count(), 1);
    ///
    /// guns.enable(ship);
    /// assert_eq!(guns.get(ship).unwrap().ammo, 7);
    /// ```
    #[inline]
    pub fn disable(&mut self, e: Entity) -> bool {
        self.entities.is_owner(e) && self.data.rows.set_enabled(e.id(), false)
    }

    /// Switches the entity's component back on, and says whether it was off. It counts as added.
    #[inline]
    pub fn enable(&mut self, e: Entity) -> bool {
        self.entities.is_owner(e) && self.data.rows.set_enabled(e.id(), true)
    }

    /// The storage itself, mutably. The journal takes every component as written.
    ///
    /// # Safety
    /// It must hold the same indices afterwards, since the mask does not follow.
    #[inline]
    pub unsafe fn unprotected_storage_mut(&mut self) -> &mut T::Storage {
        // SAFETY: the contracts are the same.
        unsafe { self.data.rows.parts_mut().2 }
    }

    /// The storage's one slice, mutably. The journal takes every component as written.
    ///
    /// It does not compile for a [`VecStorage`](crate::storage::VecStorage), since safe code could
    /// overwrite one of its `MaybeUninit` rows with nothing. Use a
    /// [`DefaultVecStorage`](crate::storage::DefaultVecStorage). Only a program that depends on
    /// Turnstile's `specs` keeps that method, and must leave every row in the mask initialised.
    ///
    #[cfg_attr(not(feature = "specs-slices"), doc = "```compile_fail,E0080")]
    #[cfg_attr(feature = "specs-slices", doc = "```")]
    /// # use turnstile_ecs::prelude::*;
    /// # struct Hp(u32);
    /// # impl Component for Hp { type Storage = VecStorage<Self>; }
    /// # let mut world = World::new();
    /// # world.spawn(Hp(1));
    /// world.write_storage::<Hp>().as_mut_slice();
    /// ```
    ///
    /// A storage of Turnstile's that has no slice cannot be given one:
    ///
    /// ```compile_fail,E0080
    /// # use turnstile_ecs::{storage::SliceAccess, prelude::*};
    /// # struct Hp(u32);
    /// # impl Component for Hp { type Storage = PagedStorage<Self>; }
    /// impl SliceAccess<Hp> for PagedStorage<Hp> {
    ///     // ...
    /// #   type Element = Hp;
    /// #   fn as_slice(&self) -> &[Hp] { &[] }
    /// #   fn as_mut_slice(&mut self) -> &mut [Hp] { *self = Self::default(); &mut [] }
    /// }
    /// # let mut world = World::new();
    /// # world.spawn(Hp(1));
    /// world.write_storage::<Hp>().as_mut_slice();
    /// ```
    pub fn as_mut_slice<E>(&mut self) -> &mut [E]
    where
        T::Storage: SliceAccess<T, Element = E>,
    {
        const { assert!(T::Storage::MAY_SLICE, "this storage has no slice. Use a join") };
        const {
            assert!(
                cfg!(feature = "specs-slices") || !T::Storage::HAS_UNINIT_SLICE,
                "a `VecStorage` has no safe mutable slice. Use `DefaultVecStorage`, or a join"
            );
        }
        // SAFETY: the impl is the storage's own, and a slice cannot add or remove an index.
        unsafe { self.unprotected_storage_mut() }.as_mut_slice()
    }

    /// Puts the rows of a [`DenseVecStorage`] into index order, for `as_slice`. Joins need no call.
    pub fn sort(&mut self)
    where
        T: Packable,
    {
        self.data.rows.sort();
    }
}

/// A component whose rows can be moved about, for a group or by `sort`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be sorted or be in a group, since its storage does not move its rows",
    note = "give `{Self}` `#[storage(DenseVecStorage)]`, or use a join"
)]
pub trait Packable: Component<Storage = DenseVecStorage<Self>> {}

#[diagnostic::do_not_recommend]
impl<T: Component<Storage = DenseVecStorage<T>>> Packable for T {}

impl<T: Component<Storage = PagedStorage<T>>, D: Deref<Target = MaskedStorage<T>>>
    Storage<'_, T, D>
{
    /// Each stretch of neighbouring components within a page, with its first index.
    pub fn page_slices(&self) -> impl Iterator<Item = (Index, &[T])> {
        self.data.rows.page_slices()
    }

    /// [`page_slices`](Self::page_slices), mutably.
    pub fn page_slices_mut(&mut self) -> impl Iterator<Item = (Index, &mut [T])>
    where
        D: DerefMut,
    {
        self.data.rows.page_slices_mut()
    }
}
