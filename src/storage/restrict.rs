//! Join terms whose items fetch the component only when asked, so a flagged storage flags less.

use std::{
    borrow::{Borrow, BorrowMut},
    marker::PhantomData,
    ops::{Deref, DerefMut},
    ptr,
};

use hibitset::BitSet;
use turnstile_storages::{
    DistinctStorage, Index, SharedGetMutStorage, UnprotectedStorage,
    internal::{Cursor, LentRows, Marks, Rows, SharedGetMutOnly},
};

use super::{AccessMutReturn, Component, MaskedStorage, Storage};
use crate::{
    entity::{EntitiesRes, handle::Entity},
    join::{LendJoin, LendJoinType, Lends, RepeatableLendGet, join_term},
};

/// A storage in which components can be changed, but not added or removed. Join a reference to it.
///
/// ```
/// # use turnstile_ecs::prelude::*;
/// # #[derive(Component)] #[storage(FlaggedStorage)] struct Hp(u32);
/// # let mut world = World::new();
/// world.spawn_batch([Hp(0), Hp(7)]);
/// let mut hp = world.write_storage::<Hp>();
/// let mut reader = hp.register_reader();
/// for mut paired in (&mut hp.restrict_mut()).join().filter(|paired| paired.get().0 == 0) {
///     paired.get_mut().0 = 1;
/// }
/// assert_eq!(hp.channel().read(&mut reader).count(), 1);
/// ```
pub struct RestrictedStorage<'rf, C, S> {
    members: Members<'rf>,
    data: S,
    /// The journal's, if the storage can be written.
    marks: Option<&'rf Marks>,
    /// Where the storage behind the mask lies.
    address: usize,
    /// Invariant, since a subtype may have another impl of `UnprotectedStorage`.
    component: PhantomData<(C, fn(C))>,
}

/// `Borrow` is a safe trait, and an impl for a storage of the user's could return another one.
#[inline(always)]
fn checked<R: Deref<Target: Sized>>(storage: R, address: usize) -> R {
    assert!(
        ptr::from_ref(&*storage).addr() == address,
        "a restricted storage borrowed as a different storage. Remove that `Borrow` or `BorrowMut` impl"
    );
    storage
}

#[derive(Clone, Copy)]
struct Members<'rf> {
    mask: &'rf BitSet,
    entities: &'rf EntitiesRes,
}

impl Members<'_> {
    #[inline]
    fn index_of(self, entity: Entity) -> Option<usize> {
        (self.mask.contains(entity.id()) && self.entities.is_alive(entity))
            .then_some(entity.id() as usize)
    }
}

impl<T: Component, D: Deref<Target = MaskedStorage<T>>> Storage<'_, T, D> {
    /// A view whose join items can also read other entities' components.
    pub fn restrict(&self) -> RestrictedStorage<'_, T, &T::Storage> {
        let rows = &self.data.rows;
        let members = Members { mask: rows.mask(), entities: &self.entities };
        let data = rows.storage();
        RestrictedStorage {
            members,
            marks: None,
            address: ptr::from_ref(data).addr(),
            data,
            component: PhantomData,
        }
    }
}

impl<T: Component, D: DerefMut<Target = MaskedStorage<T>>> Storage<'_, T, D> {
    /// A view whose join items give mutable access on demand.
    pub fn restrict_mut(&mut self) -> RestrictedStorage<'_, T, &mut T::Storage> {
        // SAFETY: the storage only goes to cursors, which add and remove no index.
        let (mask, data, marks) = unsafe { self.data.rows.open_mut() };
        RestrictedStorage {
            members: Members { mask, entities: &self.entities },
            marks,
            address: ptr::from_ref(data).addr(),
            data,
            component: PhantomData,
        }
    }
}

/// An item that reads its own component, and any other.
pub struct PairedStorageRead<'rf, C: Component> {
    index: usize,
    rows: Rows<'rf, C, C::Storage>,
    members: Members<'rf>,
}

impl<C: Component> PairedStorageRead<'_, C> {
    /// This entity's component.
    #[inline]
    pub fn get(&self) -> &C {
        // SAFETY: the index came from the mask, and nothing writes the storage.
        unsafe { self.rows.clone().get(self.index) }
    }

    /// Another entity's component.
    #[inline]
    pub fn get_other(&self, entity: Entity) -> Option<&C> {
        // SAFETY: the index is in the mask, and nothing writes the storage.
        self.members.index_of(entity).map(|index| unsafe { self.rows.clone().get(index) })
    }
}

pub struct Readers<'rf, C: Component>(Rows<'rf, C, C::Storage>, Members<'rf>);

impl<'rf, C: Component> Cursor for Readers<'rf, C> {
    type Item = PairedStorageRead<'rf, C>;

    #[inline(always)]
    unsafe fn get(&mut self, index: usize) -> Self::Item {
        PairedStorageRead { index, rows: self.0.clone(), members: self.1 }
    }
}

#[cfg(feature = "parallel")]
impl<C: Component> crate::join::Fork for Readers<'_, C> {
    fn fork(&self) -> Self {
        Self(self.0.clone(), self.1)
    }
}

// SAFETY: the mask holds only filled indices, and the rows are only read.
join_term! {
    unsafe impl ['rf, C: Component, S] Join, LendJoin, ParJoin for &'rf RestrictedStorage<'rf, C, S>
    where [S: Borrow<C::Storage>] {
        type Item = PairedStorageRead<'rf, C>;
        type Mask = &'rf BitSet;
        type Cursor = Readers<'rf, C>;
        fn open(self) {
            let rows = Rows::new(checked(self.data.borrow(), self.address));
            (self.members.mask, Readers(rows, self.members))
        }
    }
}

/// The state of a mutable join over a restricted storage.
pub struct SharedGetOnly<'a, T, S> {
    rows: SharedGetMutOnly<'a, T, S>,
    /// Several of these write one storage, which only a `DistinctStorage` allows across threads.
    on_one_thread: PhantomData<*const ()>,
}

// SAFETY: distinct indices of this storage may be used from different threads.
unsafe impl<T, S: DistinctStorage + Send + Sync> Send for SharedGetOnly<'_, T, S> {}
// SAFETY: as for `Send`.
unsafe impl<T, S: DistinctStorage + Send + Sync> Sync for SharedGetOnly<'_, T, S> {}

impl<T, S: UnprotectedStorage<T>> SharedGetOnly<'_, T, S> {
    #[inline(always)]
    fn duplicate(&self) -> Self {
        Self { rows: self.rows.duplicate(), on_one_thread: PhantomData }
    }
}

impl<'rf, C: Component> Cursor for SharedGetOnly<'rf, C, C::Storage> {
    type Item = PairedStorageWriteShared<'rf, C>;

    #[inline(always)]
    unsafe fn get(&mut self, index: usize) -> Self::Item {
        PairedStorageWriteShared { index, storage: self.duplicate() }
    }
}

#[cfg(feature = "parallel")]
impl<C: Component<Storage: DistinctStorage>> crate::join::Fork
    for SharedGetOnly<'_, C, C::Storage>
{
    fn fork(&self) -> Self {
        self.duplicate()
    }
}

/// An item that reads and writes its own component, while other items are alive.
pub struct PairedStorageWriteShared<'rf, C: Component> {
    index: usize,
    storage: SharedGetOnly<'rf, C, C::Storage>,
}

impl<C: Component<Storage: SharedGetMutStorage<C>>> PairedStorageWriteShared<'_, C> {
    /// This entity's component. It is not flagged.
    #[inline]
    pub fn get(&self) -> &C {
        // SAFETY: no other item has this index, and `&self` keeps this one from writing.
        unsafe { self.storage.rows.reader().get(self.index) }
    }

    /// This entity's component, mutably.
    #[inline]
    pub fn get_mut(&mut self) -> AccessMutReturn<'_, C> {
        let mut rows: SharedGetMutOnly<'_, C, C::Storage> = self.storage.rows.duplicate();
        // SAFETY: no other item has this index, and the result borrows this one mutably.
        unsafe { rows.get(self.index) }
    }
}

macro_rules! shared_writer_term {
    ($kind:ident: $($bounds:tt)*) => {
        // SAFETY: each item reaches only its own row, and the bounds allow many out at once.
        join_term! {
            unsafe impl ['rf, C: Component, S] $kind for &'rf mut RestrictedStorage<'rf, C, S>
            where [S: BorrowMut<C::Storage>, C::Storage: $($bounds)*] {
                type Item = PairedStorageWriteShared<'rf, C>;
                type Mask = &'rf BitSet;
                type Cursor = SharedGetOnly<'rf, C, C::Storage>;
                fn open(self) {
                    let rows = SharedGetMutOnly::new(checked(self.data.borrow_mut(), self.address), self.marks);
                    (self.members.mask, SharedGetOnly { rows, on_one_thread: PhantomData })
                }
            }
        }
    };
}

shared_writer_term!(Join: SharedGetMutStorage<C>);
shared_writer_term!(ParJoin: SharedGetMutStorage<C> + DistinctStorage);

/// The one live item of a lending join, which reads and writes any entity's component.
pub struct PairedStorageWriteExclusive<'rf, C: Component> {
    index: usize,
    rows: LentRows<'rf, C, C::Storage>,
    members: Members<'rf>,
}

impl<C: Component> PairedStorageWriteExclusive<'_, C> {
    /// This entity's component. It is not flagged.
    #[inline]
    pub fn get(&self) -> &C {
        // SAFETY: the index came from the mask, and `&self` keeps the only item from writing.
        unsafe { self.rows.reader().get(self.index) }
    }

    /// This entity's component, mutably.
    #[inline]
    pub fn get_mut(&mut self) -> AccessMutReturn<'_, C> {
        // SAFETY: the index came from the mask, and the result borrows the only item mutably.
        unsafe { self.rows.reborrow().get(self.index) }
    }

    /// Another entity's component.
    #[inline]
    pub fn get_other(&self, entity: Entity) -> Option<&C> {
        // SAFETY: as in `get`.
        self.members.index_of(entity).map(|index| unsafe { self.rows.reader().get(index) })
    }

    /// Another entity's component, mutably.
    #[inline]
    pub fn get_other_mut(&mut self, entity: Entity) -> Option<AccessMutReturn<'_, C>> {
        // SAFETY: as in `get_mut`.
        self.members.index_of(entity).map(|index| unsafe { self.rows.reborrow().get(index) })
    }
}

impl<'next, 'rf, C: Component, S> Lends<'next> for &'rf mut RestrictedStorage<'rf, C, S> {
    type Item = PairedStorageWriteExclusive<'next, C>;
}

// SAFETY: each item borrows the value, so only one is alive at a time.
unsafe impl<'rf, C: Component, S: BorrowMut<C::Storage>> LendJoin
    for &'rf mut RestrictedStorage<'rf, C, S>
{
    type Value = PairedStorageWriteExclusive<'rf, C>;
    type Mask = &'rf BitSet;

    #[inline(always)]
    unsafe fn open(self) -> (Self::Mask, Self::Value) {
        let (rows, members) = (
            LentRows::new(checked(self.data.borrow_mut(), self.address), self.marks),
            self.members,
        );
        // This one is never handed out, so its index is never used.
        (members.mask, PairedStorageWriteExclusive { index: 0, rows, members })
    }

    #[inline(always)]
    unsafe fn get<'next>(value: &'next mut Self::Value, id: Index) -> LendJoinType<'next, Self> {
        PairedStorageWriteExclusive {
            index: id as usize,
            rows: value.rows.reborrow(),
            members: value.members,
        }
    }
}

// SAFETY: taking an item leaves its component in the storage.
unsafe impl<'rf, C: Component, S: BorrowMut<C::Storage>> RepeatableLendGet
    for &'rf mut RestrictedStorage<'rf, C, S>
{
}
