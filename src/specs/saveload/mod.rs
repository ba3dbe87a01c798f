//! Saving and loading entities, in any format that serde has.
//!
//! An entity's handle means nothing in another world, so each entity to be saved carries a
//! [`Marker`], and is written as that marker wherever it is mentioned. A tuple of storages then
//! saves with [`SerializeComponents`] and loads with [`DeserializeComponents`].

mod blank;
mod cause;
mod convert;
mod ids;
mod intercept;
mod load;
mod loading;
mod marker;
mod record;
mod save;
mod simple;
#[cfg(feature = "uuid_entity")]
mod uuid;

/// For the `ConvertSaveload` derive, whose users need not depend on serde.
#[doc(hidden)]
pub use serde as __serde;

#[cfg(feature = "uuid_entity")]
pub use self::uuid::{UuidMarker, UuidMarkerAllocator};
pub use self::{
    convert::ConvertSaveload,
    load::DeserializeComponents,
    marker::{MarkedBuilder, Marker, MarkerAllocator},
    record::EntityData,
    save::SerializeComponents,
    simple::{SimpleMarker, SimpleMarkerAllocator},
};

/// Calls `$implement` for each length of tuple, with a type, a variable and a position per item.
macro_rules! for_each_tuple {
    ($implement:ident) => {
        $crate::specs::saveload::for_each_tuple!($implement []
            S0 c0 0, S1 c1 1, S2 c2 2, S3 c3 3, S4 c4 4, S5 c5 5, S6 c6 6, S7 c7 7, S8 c8 8,
            S9 c9 9, S10 c10 10, S11 c11 11, S12 c12 12, S13 c13 13, S14 c14 14, S15 c15 15,);
    };
    ($implement:ident [$($done:tt)*] $ty:ident $local:ident $at:tt, $($rest:tt)*) => {
        $implement!($($done)*);
        $crate::specs::saveload::for_each_tuple!($implement [$($done)* $ty $local $at,] $($rest)*);
    };
    ($implement:ident [$($done:tt)*]) => {
        $implement!($($done)*);
    };
}
use for_each_tuple;
