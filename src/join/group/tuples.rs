//! The tuples of components that can be a group.

use shred::World;
use turnstile_dispatcher::{MaybeSend, internal::Access};
use turnstile_storages::{Index, internal::Packing};

use super::{
    member::{Guard, Member, PackedStorage},
    rows::Slice,
};
#[cfg(feature = "parallel")]
use crate::join::ParJoin;
use crate::{
    entity::EntitiesRes,
    join::Join,
    world::{editor::Editor, registry::Members},
};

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
        impl<$($member: Member),+> Groupable for ($($member,)+) {
            type Item<'a> = ($(&'a $member,)+);
            type ItemMut<'a> = ($(&'a mut $member,)+);
            type Slices<'a> = ($(&'a [$member],)+);
            type SlicesMut<'a> = ($(&'a mut [$member],)+);
            type Guards<'w> = ($(Guard<'w, $member>,)+);

            fn list(members: &mut Members) {
                $($member::list(members);)+
            }

            fn declare(access: &mut Access) {
                $($member::declare(access);)+
            }

            fn register(editor: &mut Editor<'_>) {
                $($member::register(editor);)+
            }

            #[inline]
            fn fetch<'w>(world: &'w World, entities: &EntitiesRes) -> Self::Guards<'w> {
                ($($member::fetch(world, entities),)+)
            }

            #[inline]
            fn erased(($($member,)+): &mut Self::Guards<'_>, work: impl FnOnce(&mut [&mut dyn PackedStorage])) {
                work(&mut [$($member::erased($member)),+]);
            }

            #[inline]
            fn slices<'a>(($($member,)+): &'a Self::Guards<'_>, packing: &Packing) -> Self::Slices<'a> {
                ($($member::slice($member, packing),)+)
            }

            #[inline]
            fn slices_mut<'a>(($($member,)+): &'a mut Self::Guards<'_>, packing: &Packing) -> Self::SlicesMut<'a> {
                ($($member::slice_mut($member, packing),)+)
            }

            #[inline]
            fn get<'a>(($($member,)+): &'a Self::Guards<'_>, index: Index) -> Option<Self::Item<'a>> {
                Some(($($member::get($member, index)?,)+))
            }

            #[inline]
            fn get_mut<'a>(($($member,)+): &'a mut Self::Guards<'_>, index: Index) -> Option<Self::ItemMut<'a>> {
                Some(($($member::get_mut($member, index)?,)+))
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
