//! Components: their storages, the guards through which systems use them, changes and indexes.
//!
//! Each component type has one storage, keyed by the entity's index. Adding or removing a component
//! touches that storage and one bit of its mask, and no component of another type.
//!
//! # Choosing a storage
//!
//! A plain `#[derive(Component)]` gives a [`PagedStorage`], which suits nearly everything: what all
//! entities have, what comes and goes, large values that are rare, and tags. Name another only for one
//! of these reasons.
//!
//! | Storage | Choose it for |
//! |---|---|
//! | [`WatchedStorage`] | Change detection. It wraps the default, or any other |
//! | [`DenseVecStorage`] | A [`Group`](crate::Group), or one slice without gaps |
//! | [`VecStorage`], [`DefaultVecStorage`] | A slice that is indexed by entity |
//! | [`SharedStorage`] | Large values that many entities have alike |
//! | [`HashMapStorage`], [`BTreeStorage`], [`NullStorage`], `FlaggedStorage` | Code that was written for specs |
//!
//! The three vector storages have `as_slice()`, which starts at a cache line. The two maps are searched
//! for each item of a join.
//!
//! ```rust
//! use std::time::Duration;
//! use turnstile_ecs::prelude::*;
//!
//! #[derive(Component)]
//! struct Name(String);
//!
//! // This one is handed to a renderer as one slice.
//! #[derive(Component)]
//! #[storage(DenseVecStorage)]
//! struct Position([f32; 2]);
//!
//! // `Foreign` makes a component of another crate's type, in a `VecStorage`.
//! type Cooldown = Foreign<Duration>;
//!
//! let mut world = World::new();
//! let hero = world.spawn((Position([0.0; 2]), Name("Hero".into()), Foreign(Duration::from_secs(2))));
//! assert_eq!(world.read_storage::<Cooldown>().get(hero).unwrap().as_secs(), 2);
//! assert_eq!(world.read_storage::<Position>().as_slice().len(), 1);
//! ```
//!
//! # Looking up by value
//!
//! [`Storage::index`] finds the entities with a key, and [`Storage::sorted_index`] those with a key in a
//! range. [`Storage::pairs`] finds entities that point at each other. Each sees only enabled components.
//! Its results, and their order, depend on what the world holds now and on nothing else.
//!
//! A storage that is never asked pays nothing. The first call passes over the storage, and builds a
//! table with a key and a handle for each component and a map entry for each distinct key. That table
//! stays until the storage is dropped or moves to another world. It keeps the journals of the storage
//! and of the entities on, and `inspect` does not count its bytes.
//!
//! A later call takes two locks, and looks once at each 4,096 indices. After changes, it also makes a
//! key for each component in a word that was borrowed mutably, or only for that component after a
//! `get_mut` or a replacing `insert`. It updates the map for each key that differs, however many entities
//! share it.

mod arrival;
mod attachments;
pub(crate) mod change_set;
pub(crate) mod changes;
pub(crate) mod component;
mod data;
pub(crate) mod declaration;
mod drain;
mod editing;
mod entry;
mod flagged;
pub(crate) mod generic;
mod guard;
mod held;
mod join;
pub(crate) mod lookup;
mod many;
pub(crate) mod masked;
pub(crate) mod name;
mod reactions;
mod registration;
pub(crate) mod restrict;
mod rewind;
#[cfg(feature = "save")]
pub(crate) mod runtime;
mod untold;
mod upkeep;

#[cfg(feature = "derive")]
pub use turnstile_derive::Component;
pub use turnstile_storages::{
    BTreeStorage, DefaultVecStorage, DenseVecStorage, HashMapStorage, Mut, NullStorage,
    PagedStorage, Shared, SharedMut, SharedStorage, SliceAccess, UnprotectedStorage, VecStorage,
    Watched, WatchedStorage, internal::ones,
};

pub use self::{
    changes::{
        Added, ChangeReader, Changed, Changes, JournalReader, Journaled, Removed, Touched,
        TouchedWord, WordMask,
    },
    component::{Component, Foreign},
    data::{ReadStorage, WriteStorage},
    declaration::Declaration,
    drain::Drain,
    entry::{Entries, OccupiedEntry, StorageEntry, VacantEntry},
    guard::{InsertResult, Storage},
    join::{AntiStorage, Disabled},
    lookup::{
        HashIndex, IndexKey, Matches, OwnedMatches, Pairs, PointsAt, SortedIndex, UniqueError,
    },
    many::GetManyError,
};
pub(crate) use self::{
    component::AccessMutReturn,
    declaration::AsComponent,
    guard::Packable,
    join::shared_rows,
    masked::{AnyStorage, MaskedStorage, StorageFiller},
    reactions::Occurrence,
};
