//! Saving and loading entities, in any format that serde has.
//!
//! An entity's handle means nothing in another world, so each entity to be saved carries a
//! [`Marker`], and is written as that marker wherever it is mentioned. A tuple of storages then
//! saves with [`SerializeComponents`] and loads with [`DeserializeComponents`].
//!
//! This module is only for programs and files that come from specs, and it saves no resources. New code
//! is better served by the `save` module, which holds a whole world by name and version.
//!
//! ```rust
//! use std::convert::Infallible;
//!
//! use serde::{Deserialize, Serialize};
//! use turnstile_ecs::{Component, ConvertSaveload, prelude::*, saveload::*};
//!
//! #[derive(Clone, Component, Serialize, Deserialize)]
//! struct Gold(u32);
//!
//! #[derive(Component, ConvertSaveload)]
//! struct Follows(Entity);
//!
//! struct Saved;
//! type Mark = SimpleMarker<Saved>;
//!
//! fn new_world() -> World {
//!     let mut world = World::new();
//!     world.register::<Gold>();
//!     world.register::<Follows>();
//!     world.register::<Mark>();
//!     world.insert(SimpleMarkerAllocator::<Saved>::new());
//!     world
//! }
//!
//! let mut world = new_world();
//! let hero = world.create_entity().with(Gold(7)).marked::<Mark>().build();
//! world.create_entity().with(Follows(hero)).marked::<Mark>().build();
//!
//! let mut bytes = Vec::new();
//! SerializeComponents::<Infallible, Mark>::serialize(
//!     &(world.read_storage::<Gold>(), world.read_storage::<Follows>()),
//!     &world.entities(),
//!     &world.read_storage(),
//!     &mut serde_json::Serializer::new(&mut bytes),
//! )?;
//! assert_eq!(
//!     bytes,
//!     br#"[{"marker":[0],"components":[7,null]},{"marker":[1],"components":[null,[0]]}]"#
//! );
//!
//! let mut copy = new_world();
//! DeserializeComponents::<Infallible, Mark>::deserialize(
//!     &mut (copy.write_storage::<Gold>(), copy.write_storage::<Follows>()),
//!     &copy.entities(),
//!     &mut copy.write_storage(),
//!     &mut copy.write_resource::<SimpleMarkerAllocator<Saved>>(),
//!     &mut serde_json::Deserializer::from_slice(&bytes),
//! )?;
//! copy.maintain();
//! assert_eq!(copy.read_storage::<Follows>().count(), 1);
//! # Ok::<(), serde_json::Error>(())
//! ```
//!
//! A tuple holds up to 16 storages. For more, write several saves of the same markers and load them all.
//!
//! # Markers
//!
//! A [`SimpleMarker`] is a number from 0. Saves from two worlds use the same numbers, so one overwrites
//! the other. A `UuidMarker`, of the feature `uuid_entity`, is random, so saves from different worlds
//! merge. For network ids or revisions, implement [`Marker`] and [`MarkerAllocator`]. An allocator's
//! `maintain` forgets dead entities.
//!
//! `serialize_recursive` also marks and saves every entity that a saved component mentions. It does not
//! know the number of records at the start, which bincode refuses.
//!
//! # Components that hold entities
//!
//! A component that is `Clone`, `Serialize` and `Deserialize` is saved as it is. One that holds entities
//! derives `ConvertSaveload` instead, which writes each as its marker. The derive reaches into tuples,
//! arrays, `Option`, `Vec`, `VecDeque` and other types that derive it, and into a `Box`, set or map
//! whose type names `Entity`. Such a map is saved as a list of pairs.
//!
//! | Attribute on a field | Effect |
//! |---|---|
//! | `#[convert_save_load_as(Vec<Entity>)]` | Says what a type alias stands for |
//! | `#[convert_save_load_skip_convert]` | Clones the field into the saved form as it is |
//! | `#[convert_save_load_attr(serde(default))]` | Puts an attribute on the saved field or variant |
//!
//! Saving fails with the serializer's error, naming both entities, if a component mentions one that is
//! dead or unmarked. To drop such references instead, or to validate what is loaded, implement
//! `ConvertSaveload` by hand. A failed save has already written some bytes, so write to a buffer or a
//! temporary file, and replace the old save afterwards.
//!
//! # The format
//!
//! The bytes are those of specs 0.20, but for the components that are written as null, below.
//!
//! | Part | In serde's terms | In JSON |
//! |---|---|---|
//! | The save | A sequence of records, by ascending entity index | `[…]` |
//! | A record | The struct `EntityData` | `{"marker":…,"components":…}` |
//! | `SimpleMarker` | A tuple struct of one `u64`, below 2^64 − 1 | `[0]` |
//! | `UuidMarker` | A struct | `{"uuid":"…"}` |
//! | `components` | A tuple, with an option for each storage | `[7,null]` |
//! | An `Entity` in a component | Its marker | `[0]` |
//!
//! There is no header, version or component name, so load with the same storages in the same order. A
//! disabled component is saved as absent.
//!
//! JSON and MessagePack write an absent component as null, so specs loses a component that is itself
//! written as null. A tuple of storages keeps it. A unit struct is written as a tuple struct without
//! fields, which is `[]` in JSON, and `Tag()` in RON with struct names. A newtype or a transparent
//! struct that holds `None` or `()`, or in text NaN, an infinity or a unit struct, is written as in
//! specs. Its record then gets a third field, `blank`, that says what it is.
//!
//! Neither changes a byte in bincode or postcard. A hand-written `SerializeComponents` or
//! `DeserializeComponents` handles its own data, and gets neither.
//!
//! # What a load does
//!
//! Records may come in any order. One whose marker the world knows updates that entity, and removes the
//! components that were saved as absent. Any other creates an entity. Entities that the save does not
//! mention are left alone. To load files that refer to each other, first create the shared entities with
//! the allocator's `retrieve_entity`.
//!
//! The whole save is parsed and converted before the first component is stored. Time and memory are
//! linear in the size of the save, whatever numbers it holds. These are refused, with the deserializer's
//! error and the record's number, from 1:
//!
//! | The save | The error says |
//! |---|---|
//! | Is cut short, or has the wrong shape | What the format's parser found |
//! | Has two records for one marker | `an earlier record also has the marker …` |
//! | Mentions a marker that has no record and is not in the world | `it refers to the marker …` |
//! | Has the marker 2^64 − 1 | `marker … is too large` |
//! | Needs more entities than the world has room for | `the world is full` |
//! | Holds a value that your `convert_from` rejects | Your error |
//!
//! After a refusal, every component and marker is as it was. That promise has these limits:
//!
//! - Entities that the load created stay, empty, until the next `maintain`. The allocator does not reuse
//!   their numbers.
//! - A hand-written `DeserializeComponents` keeps what its `deserialize_entity` wrote for earlier
//!   records, unless the refusal came from parsing.
//! - Text after the end of the list is the deserializer's to report, as with serde_json's `end()`, by
//!   when the load is done.
//! - A format may allocate for a length inside a component. With bincode, read from a slice or set
//!   `with_limit`.
//!
//! postcard's errors hold no text: a refused load returns only `SerdeDeCustom`, and a refused save
//! `SerdeSerCustom`. With any such format, the record or entity and the cause are logged as an error
//! through `log`, so install a logger to see them. An error of the format's own, such as
//! `DeserializeUnexpectedEnd`, is returned as it is.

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
