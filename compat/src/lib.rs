//! Turnstile under the paths of specs 0.20, for use in a `[patch]` line.
//!
//! Each module holds exactly specs' names: users glob them beside their own, so one more name could
//! collide. For the rest of Turnstile, depend on `turnstile-ecs` too. The types are the same.

#![forbid(unsafe_code)]

#[cfg(feature = "specs-derive")]
pub use turnstile_derive::{SpecsComponent as Component, SpecsConvertSaveload as ConvertSaveload};
pub use turnstile_ecs::{
    Entity,
    entity::Entities,
    hibitset,
    join::{Join, LendJoin},
    shrev,
    specs::{
        Builder, ChangeSet, DerefFlaggedStorage, EntityBuilder, FlaggedStorage, LazyUpdate, Tracked,
    },
    storage::{
        DefaultVecStorage, DenseVecStorage, HashMapStorage, NullStorage, ReadStorage, Storage,
        VecStorage, WriteStorage,
    },
    world::WorldExt,
};
#[cfg(feature = "parallel")]
pub use turnstile_ecs::{join::ParJoin, rayon, specs::AsyncDispatcher};
#[cfg(feature = "uuid_entity")]
pub use uuid;

pub use self::{
    hibitset::BitSet,
    shred::{
        Accessor, AccessorCow, BatchAccessor, BatchController, BatchUncheckedWorld, Dispatcher,
        DispatcherBuilder, Read, ReadExpect, RunNow, RunningTime, SendDispatcher, StaticAccessor,
        System, SystemData, World, Write, WriteExpect,
    },
    shrev::ReaderId,
    world::Component,
};

pub mod changeset {
    //! Changes gathered for each entity.

    pub use turnstile_ecs::specs::ChangeSet;
}

pub mod error {
    //! The errors of entities and storages.

    pub use turnstile_ecs::{WrongGeneration, entity::Error, specs::BoxedErr};

    /// The error of a conversion that cannot fail.
    #[deprecated = "write `std::convert::Infallible`"]
    pub type NoError = std::convert::Infallible;
}

pub mod join {
    //! Iteration over the entities that several storages share.

    #[cfg(feature = "parallel")]
    pub use turnstile_ecs::join::{JoinParIter, ParJoin};
    pub use turnstile_ecs::{
        join::{Join, JoinIter, JoinLendIter, LendJoin, MaybeJoin},
        specs::{BitAnd, LendJoinType, RepeatableLendGet},
    };
}

pub mod prelude {
    //! The names that most programs need.

    pub use crate::{
        Accessor, BitSet, Builder, ChangeSet, DefaultVecStorage, DenseVecStorage, Dispatcher,
        DispatcherBuilder, Entities, Entity, EntityBuilder, FlaggedStorage, HashMapStorage, Join,
        LazyUpdate, LendJoin, NullStorage, Read, ReadExpect, ReadStorage, ReaderId, RunNow,
        StaticAccessor, Storage, System, SystemData, Tracked, VecStorage, World, WorldExt, Write,
        WriteExpect, WriteStorage,
        shred::{Resource, ResourceId},
        storage::ComponentEvent,
        world::Component,
    };
    #[cfg(feature = "parallel")]
    pub use crate::{AsyncDispatcher, ParJoin, rayon::iter::ParallelIterator};
}

#[cfg(feature = "serde")]
pub mod saveload {
    //! Saving and loading.

    pub use turnstile_ecs::saveload::{
        ConvertSaveload, DeserializeComponents, EntityData, MarkedBuilder, Marker, MarkerAllocator,
        SerializeComponents, SimpleMarker, SimpleMarkerAllocator,
    };
    #[cfg(feature = "uuid_entity")]
    pub use turnstile_ecs::saveload::{UuidMarker, UuidMarkerAllocator};
}

pub mod shred {
    //! The `shred` crate, with Turnstile's dispatchers in place of its own.

    pub use ::shred::*;
    #[cfg(feature = "shred-derive")]
    pub use turnstile_derive::SpecsSystemData as SystemData;
    #[cfg(feature = "parallel")]
    pub use turnstile_ecs::specs::AsyncDispatcher;
    pub use turnstile_ecs::{
        SendDispatcher,
        specs::{
            BatchController, Dispatcher, DispatcherBuilder, MultiDispatchController,
            MultiDispatcher,
        },
    };
}

pub mod storage {
    //! Storages, and the ways into them.

    pub use turnstile_ecs::{
        AnyStorage, MaskedStorage, UnprotectedStorage,
        specs::{
            AccessMut, ComponentEvent, DerefFlaggedStorage, DistinctStorage, FlaggedAccessMut,
            FlaggedStorage, GenericReadStorage, GenericWriteStorage, PairedStorageRead,
            PairedStorageWriteExclusive, PairedStorageWriteShared, RestrictedStorage,
            SharedGetMutOnly, SharedGetMutStorage, SharedGetOnly, Tracked, TryDefault,
        },
        storage::{
            AntiStorage, BTreeStorage, DefaultVecStorage, DenseVecStorage, Entries, HashMapStorage,
            InsertResult, NullStorage, OccupiedEntry, ReadStorage, SliceAccess, Storage,
            StorageEntry, VacantEntry, VecStorage, WriteStorage,
        },
    };
}

pub mod world {
    //! Entities, and the world that holds them.

    // Not the root's `Component`, which brings Turnstile's own derive if any crate turns it on.
    pub use turnstile_ecs::internal::traits::Component;
    pub use turnstile_ecs::{
        Entity, World,
        entity::{Entities, EntitiesRes, Generation, Index},
        specs::{
            Builder, CreateIter, CreateIterAtomic, EntityBuilder, EntityResBuilder, LazyBuilder,
            LazyUpdate,
        },
        world::WorldExt,
    };
}
