//! Storages as a world holds them, and the guards through which systems use them.

mod attachments;
mod change_set;
mod component;
mod data;
mod declaration;
mod drain;
mod editing;
mod entry;
mod flagged;
mod generic;
mod guard;
mod join;
mod many;
mod masked;
mod reactions;
mod restrict;
mod rewind;
#[cfg(feature = "save")]
mod runtime;
mod tenancy;
mod upkeep;

pub use self::{
    change_set::ChangeSet,
    component::{Component, Foreign},
    data::{ReadStorage, WriteStorage},
    declaration::{AsComponent, Declaration},
    drain::Drain,
    entry::{Entries, OccupiedEntry, StorageEntry, VacantEntry},
    generic::{GenericReadStorage, GenericWriteStorage},
    guard::{InsertResult, Packable, Storage},
    join::{AntiStorage, Disabled},
    many::GetManyError,
    masked::{AnyStorage, MaskedStorage, StorageFiller},
    restrict::{
        PairedStorageRead, PairedStorageWriteExclusive, PairedStorageWriteShared,
        RestrictedStorage, SharedGetOnly,
    },
};
pub(crate) use self::{join::shared_rows, reactions::Occurrence};

/// What mutable access to a `T` gives: `&mut T`, or its storage's guard.
pub type AccessMutReturn<'a, T> =
    <<T as Component>::Storage as turnstile_storages::UnprotectedStorage<T>>::AccessMut<'a>;
