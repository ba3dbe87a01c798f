//! The tuples of components that can be a group.

use std::any::type_name;

use hibitset::BitSet;

use shred::{FetchMut, ResourceId, World};
use turnstile_dispatcher::{MaybeSend, MaybeSync, internal::Access};
use turnstile_storages::{
    DenseVecStorage, Index,
    internal::{BlockNews, JournalCursor, Packing},
};

use super::rows::Slice;
#[cfg(feature = "parallel")]
use crate::join::ParJoin;
use crate::{
    entity::EntitiesRes,
    join::Join,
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

/// A tuple of 2 to 12 components, each in a plain `DenseVecStorage`, which a [`Group`](crate::Group)
/// can pack.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a group",
    note = "a group is a tuple of 2 to 12 components",
    note = "only a plain `DenseVecStorage` can be packed: give each member `#[storage(DenseVecStorage)]`, or use a join"
)]
pub trait Groupable: 'static {
    /// A reference to each component.
    type Item<'a>: MaybeSend;
    /// A mutable reference to each.
    type ItemMut<'a>: MaybeSend;
    /// A slice of each.
    type Slices<'a>;
    /// A mutable slice of each.
    type SlicesMut<'a>;

    #[doc(hidden)]
    type Guards<'w>;

    #[doc(hidden)]
    fn list(members: &mut Members);
    #[doc(hidden)]
    fn declare(access: &mut Access);
    #[doc(hidden)]
    fn register(editor: &mut Editor<'_>);
    #[doc(hidden)]
    fn fetch<'w>(world: &'w World, entities: &EntitiesRes) -> Self::Guards<'w>;
    #[doc(hidden)]
    fn erased(guards: &mut Self::Guards<'_>, work: impl FnOnce(&mut [&mut dyn PackedStorage]));
    #[doc(hidden)]
    fn slices<'a>(guards: &'a Self::Guards<'_>, packing: &Packing) -> Self::Slices<'a>;
    #[doc(hidden)]
    fn slices_mut<'a>(guards: &'a mut Self::Guards<'_>, packing: &Packing) -> Self::SlicesMut<'a>;
    #[doc(hidden)]
    fn get<'a>(guards: &'a Self::Guards<'_>, index: Index) -> Option<Self::Item<'a>>;
    #[doc(hidden)]
    fn get_mut<'a>(guards: &'a mut Self::Guards<'_>, index: Index) -> Option<Self::ItemMut<'a>>;
    #[doc(hidden)]
    fn terms<'a>(slices: Self::Slices<'a>) -> impl Join<Type = Self::Item<'a>>;
    #[doc(hidden)]
    fn terms_mut<'a>(slices: Self::SlicesMut<'a>) -> impl Join<Type = Self::ItemMut<'a>>;
    #[cfg(feature = "parallel")]
    #[doc(hidden)]
    fn par_terms<'a>(
        slices: Self::Slices<'a>,
    ) -> impl ParJoin<Type = Self::Item<'a>, Mask: Send + Sync, Value: Send + Sync> + Send;
    #[cfg(feature = "parallel")]
    #[doc(hidden)]
    fn par_terms_mut<'a>(
        slices: Self::SlicesMut<'a>,
    ) -> impl ParJoin<Type = Self::ItemMut<'a>, Mask: Send + Sync, Value: Send + Sync> + Send;
}

macro_rules! groups {
    ($last:ident) => {};
    (@impl $($member:ident)+) => {
        #[allow(non_snake_case)]
        impl<$($member: Packable + MaybeSend + MaybeSync),+> Groupable for ($($member,)+) {
            type Item<'a> = ($(&'a $member,)+);
            type ItemMut<'a> = ($(&'a mut $member,)+);
            type Slices<'a> = ($(&'a [$member],)+);
            type SlicesMut<'a> = ($(&'a mut [$member],)+);
            type Guards<'w> = ($(FetchMut<'w, MaskedStorage<$member>>,)+);

            fn list(members: &mut Members) {
                $(members.push((ResourceId::new::<MaskedStorage<$member>>(), type_name::<$member>()));)+
            }

            fn declare(access: &mut Access) {
                $(access.write(MaskedStorage::<$member>::slot());)+
            }

            fn register(editor: &mut Editor<'_>) {
                $(editor.register::<$member>();)+
            }

            #[inline]
            fn fetch<'w>(world: &'w World, entities: &EntitiesRes) -> Self::Guards<'w> {
                ($(MaskedStorage::<$member>::fetch_adopted(world, entities),)+)
            }

            #[inline]
            fn erased(($($member,)+): &mut Self::Guards<'_>, work: impl FnOnce(&mut [&mut dyn PackedStorage])) {
                work(&mut [$(&mut **$member),+]);
            }

            #[inline]
            fn slices<'a>(($($member,)+): &'a Self::Guards<'_>, packing: &Packing) -> Self::Slices<'a> {
                ($($member.rows.packed_rows(packing),)+)
            }

            #[inline]
            fn slices_mut<'a>(($($member,)+): &'a mut Self::Guards<'_>, packing: &Packing) -> Self::SlicesMut<'a> {
                ($($member.rows.packed_rows_mut(packing),)+)
            }

            #[inline]
            fn get<'a>(($($member,)+): &'a Self::Guards<'_>, index: Index) -> Option<Self::Item<'a>> {
                Some(($($member.rows.get(index)?,)+))
            }

            #[inline]
            fn get_mut<'a>(($($member,)+): &'a mut Self::Guards<'_>, index: Index) -> Option<Self::ItemMut<'a>> {
                Some(($($member.rows.get_mut(index)?,)+))
            }

            #[inline]
            fn terms<'a>(($($member,)+): Self::Slices<'a>) -> impl Join<Type = Self::Item<'a>> {
                ($(Slice($member),)+)
            }

            #[inline]
            fn terms_mut<'a>(($($member,)+): Self::SlicesMut<'a>) -> impl Join<Type = Self::ItemMut<'a>> {
                ($(Slice($member),)+)
            }

            #[cfg(feature = "parallel")]
            fn par_terms<'a>(($($member,)+): Self::Slices<'a>) -> impl ParJoin<Type = Self::Item<'a>, Mask: Send + Sync, Value: Send + Sync> + Send {
                ($(Slice($member),)+)
            }

            #[cfg(feature = "parallel")]
            fn par_terms_mut<'a>(($($member,)+): Self::SlicesMut<'a>) -> impl ParJoin<Type = Self::ItemMut<'a>, Mask: Send + Sync, Value: Send + Sync> + Send {
                ($(Slice($member),)+)
            }
        }
    };
    ($first:ident $($rest:ident)+) => {
        groups!(@impl $first $($rest)+);
        groups!($($rest)+);
    };
}

groups!(A B C D E F G H I J K L);
