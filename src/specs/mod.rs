//! What only a program that was written for specs needs.
//!
//! The `specs` facade gives these names the paths that they have in specs 0.20.

#[cfg(feature = "serde")]
pub mod saveload;

pub use shred::{
    Accessor, AccessorCow, BatchAccessor, BatchUncheckedWorld, RunNow, RunningTime, StaticAccessor,
    System,
};
pub use shrev::ReaderId;
#[cfg(all(feature = "derive", feature = "serde"))]
pub use turnstile_derive::ConvertSaveload;
#[cfg(feature = "derive")]
pub use turnstile_derive::SystemData;
#[cfg(feature = "parallel")]
pub use turnstile_dispatcher::AsyncDispatcher;
pub use turnstile_dispatcher::{
    BatchController, Dispatcher, DispatcherBuilder, MultiDispatchController, MultiDispatcher,
    SendDispatcher,
};
pub use turnstile_storages::{
    AccessMut, ComponentEvent, DerefFlaggedStorage, DistinctStorage, FlaggedAccessMut,
    FlaggedStorage, SharedGetMutStorage, Tracked, TryDefault, internal::SharedGetMutOnly,
};

// A glob, so that our `SystemData` derive can shadow the one that shred may export beside its trait.
pub use self::shadowed::*;
pub use crate::{
    entity::{error::BoxedErr, resource::CreateIterAtomic},
    join::{
        bit_and::BitAnd,
        lending::{LendJoinType, RepeatableLendGet},
    },
    storage::{
        change_set::ChangeSet,
        component::AccessMutReturn,
        generic::{GenericReadStorage, GenericWriteStorage},
        masked::{AnyStorage, MaskedStorage},
        restrict::{
            PairedStorageRead, PairedStorageWriteExclusive, PairedStorageWriteShared,
            RestrictedStorage, SharedGetOnly,
        },
    },
    system::commands::{LazyBuilder, LazyUpdate},
    world::{
        edit::{Builder, EntityBuilder, EntityResBuilder},
        ext::CreateIter,
    },
};

mod shadowed {
    pub use shred::SystemData;
}
