//! Storages as a world holds them, and the guards through which systems use them.

mod change_set;
mod changes;
mod class;
mod component;
mod data;
mod drain;
mod entry;
mod flagged;
mod generic;
mod guard;
mod join;
mod many;
mod masked;
mod restrict;

pub(crate) use self::class::{class_of, types_in};
pub use self::{
    change_set::ChangeSet,
    changes::{Added, ChangeReader, Changed, Changes, Removed},
    component::{Component, Foreign},
    data::{ReadStorage, WriteStorage},
    drain::Drain,
    entry::{Entries, OccupiedEntry, StorageEntry, VacantEntry},
    generic::{GenericReadStorage, GenericWriteStorage},
    guard::{InsertResult, Storage},
    join::{AntiStorage, Disabled},
    many::GetManyError,
    masked::{AnyStorage, MaskedStorage},
    restrict::{
        PairedStorageRead, PairedStorageWriteExclusive, PairedStorageWriteShared,
        RestrictedStorage, SharedGetOnly,
    },
};

/// What mutable access to a `T` gives: `&mut T`, or its storage's guard.
pub type AccessMutReturn<'a, T> =
    <<T as Component>::Storage as crate::UnprotectedStorage<T>>::AccessMut<'a>;
