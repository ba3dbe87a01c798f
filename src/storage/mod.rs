//! Components: their storages, the guards through which systems use them, changes and indexes.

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
    Watched, WatchedStorage,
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
