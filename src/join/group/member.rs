//! One component of a group.

use std::any::type_name;

use hibitset::BitSet;
use shred::{FetchMut, ResourceId, World};
use turnstile_dispatcher::{MaybeSend, MaybeSync, internal::Access};
use turnstile_storages::{
    DenseVecStorage, Index,
    internal::{BlockNews, JournalCursor, Packing},
};

use crate::{
    entity::EntitiesRes,
    storage::{Component, MaskedStorage, Packable},
    world::{editor::Editor, registry::Members},
};

/// A storage in a group, whatever its component.
pub trait PackedStorage {
    fn mask(&self) -> &BitSet;
    /// As `Journal::read`, and also `false` if the rows are no longer in the group's order.
    fn news(&self, cursor: &mut JournalCursor, found: &mut dyn FnMut(BlockNews)) -> bool;
    fn pack(&mut self, packing: &Packing, is_afresh: bool);
}

impl<T: Component<Storage = DenseVecStorage<T>>> PackedStorage for MaskedStorage<T> {
    fn mask(&self) -> &BitSet {
        self.rows.mask()
    }

    fn news(&self, cursor: &mut JournalCursor, found: &mut dyn FnMut(BlockNews)) -> bool {
        self.rows.read_journal(cursor, found) && self.rows.is_packed()
    }

    fn pack(&mut self, packing: &Packing, is_afresh: bool) {
        self.rows.pack(packing, is_afresh);
    }
}

pub type Guard<'w, T> = FetchMut<'w, MaskedStorage<T>>;

/// What a tuple does for each of its components. In the tuples' own impls, these bodies would be
/// checked and optimised 77 times.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be in a group",
    note = "derive `Component` for it, with `#[storage(DenseVecStorage)]`, or use a join"
)]
pub trait Member: Component + MaybeSend + MaybeSync {
    fn list(members: &mut Members);
    fn declare(access: &mut Access);
    fn register(editor: &mut Editor<'_>);
    fn fetch<'w>(world: &'w World, entities: &EntitiesRes) -> Guard<'w, Self>;
    fn erased<'a>(guard: &'a mut Guard<'_, Self>) -> &'a mut dyn PackedStorage;
    fn slice<'a>(guard: &'a Guard<'_, Self>, packing: &Packing) -> &'a [Self];
    fn slice_mut<'a>(guard: &'a mut Guard<'_, Self>, packing: &Packing) -> &'a mut [Self];
    fn get<'a>(guard: &'a Guard<'_, Self>, index: Index) -> Option<&'a Self>;
    fn get_mut<'a>(guard: &'a mut Guard<'_, Self>, index: Index) -> Option<&'a mut Self>;
}

#[diagnostic::do_not_recommend]
impl<T: Packable + MaybeSend + MaybeSync> Member for T {
    fn list(members: &mut Members) {
        members.push((ResourceId::new::<MaskedStorage<T>>(), type_name::<T>()));
    }

    fn declare(access: &mut Access) {
        access.write(MaskedStorage::<T>::slot());
    }

    fn register(editor: &mut Editor<'_>) {
        editor.register::<T>();
    }

    #[inline(always)]
    fn fetch<'w>(world: &'w World, entities: &EntitiesRes) -> Guard<'w, Self> {
        MaskedStorage::<T>::fetch_adopted(world, entities)
    }

    #[inline(always)]
    fn erased<'a>(guard: &'a mut Guard<'_, Self>) -> &'a mut dyn PackedStorage {
        &mut **guard
    }

    #[inline(always)]
    fn slice<'a>(guard: &'a Guard<'_, Self>, packing: &Packing) -> &'a [Self] {
        guard.rows.packed_rows(packing)
    }

    #[inline(always)]
    fn slice_mut<'a>(guard: &'a mut Guard<'_, Self>, packing: &Packing) -> &'a mut [Self] {
        guard.rows.packed_rows_mut(packing)
    }

    #[inline(always)]
    fn get<'a>(guard: &'a Guard<'_, Self>, index: Index) -> Option<&'a Self> {
        guard.rows.get(index)
    }

    #[inline(always)]
    fn get_mut<'a>(guard: &'a mut Guard<'_, Self>, index: Index) -> Option<&'a mut Self> {
        guard.rows.get_mut(index)
    }
}
