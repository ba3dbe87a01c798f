//! Turnstile is an entity component system of the Specs lineage.
//!
//! A [`World`] holds one storage for each [`Component`] type. Each storage has a bitset mask, and a
//! [`Join`] ANDs the masks a word at a time. Systems draw tickets for their data and run when their
//! turn comes, so a parallel frame computes what a sequential one would.
//!
//! | To | Start at |
//! |---|---|
//! | Create entities | [`WorldOps::spawn`], [`Bundle`], [`Commands`] |
//! | Visit components | [`Join`], [`LendJoin`], `ParJoin` |
//! | Write and order systems | [`Param`], [`Schedule`], [`two_stage`] |
//! | React | [`Changed`], [`EventWriter`] |
//! | Use the world from another thread | `SharedWorld` |
//! | See where time and memory go | [`Profile`], [`Graph`], [`WorldOps::inspect`] |
//! | Keep code written for specs | [`WorldExt`], [`System`], [`DispatcherBuilder`] |
//!
//! | Feature | Adds |
//! |---|---|
//! | `parallel` (default) | Parallel frames, `par_join` and `SharedWorld`. Without it, nothing need be `Send`. |
//! | `derive` (default) | The derive macros |
//! | `serde`, `uuid_entity` | Saving and loading, and UUID markers |
//! | `tracing` | A span for each run of a system |
//! | `storage-event-control` | A switch for a flagged storage's events |

extern crate self as turnstile_ecs;

mod deferred;
mod entity;
mod error;
mod join;
#[cfg(all(doctest, feature = "derive"))]
mod manual;
pub mod prelude;
#[cfg(all(doctest, feature = "derive"))]
mod refused;
#[cfg(feature = "serde")]
pub mod saveload;
mod schedule;
mod storage;
mod system;
mod world;

#[cfg(feature = "parallel")]
pub use rayon;
pub use shred::{
    Accessor, AccessorCow, BatchAccessor, BatchUncheckedWorld, Fetch, FetchMut, Read, ReadExpect,
    Resource, ResourceId, RunNow, RunningTime, StaticAccessor, System, World, Write, WriteExpect,
};
#[cfg(all(feature = "derive", feature = "serde"))]
pub use turnstile_derive::ConvertSaveload;
#[cfg(feature = "derive")]
pub use turnstile_derive::{Bundle, Component, Label, Param, SystemData};
#[cfg(feature = "parallel")]
pub use turnstile_dispatcher::{
    AsyncDispatcher, ExclusiveTicket, ExclusiveTurn, SharedWorld, Ticket, TicketError, Turn,
};
pub use turnstile_dispatcher::{
    BatchController, Cause, Dispatcher, DispatcherBuilder, Edge, Graph, GraphNode, MaybeSend,
    MaybeSync, MultiDispatchController, MultiDispatcher, Profile, SendDispatcher, SystemProfile,
};
pub use turnstile_storages::{
    AccessMut, BTreeStorage, ComponentEvent, DefaultVecStorage, DenseVecStorage,
    DerefFlaggedStorage, DistinctStorage, FlaggedAccessMut, FlaggedStorage, HashMapStorage, Index,
    Mut, NullStorage, PagedStorage, SharedGetMutStorage, SliceAccess, Tracked, TryDefault,
    UnprotectedStorage, VecStorage, WatchedStorage, internal::SharedGetMutOnly,
};
pub use {hibitset, hibitset::BitSet, shred, shrev, shrev::ReaderId};

// A glob, so that our `SystemData` derive can shadow the one that shred may export beside its trait.
pub use self::internal::traits::*;
#[cfg(feature = "parallel")]
pub use self::{
    deferred::ParCommands,
    join::{JoinParIter, ParJoin},
};
pub use self::{
    deferred::{
        CommandError, Commands, Event, EventReader, EventWriter, Events, LazyBuilder, LazyUpdate,
        Spawned,
    },
    entity::{CreateIterAtomic, Entities, EntitiesRes, Entity, Generation},
    error::{BoxedErr, Error, WrongGeneration},
    join::{
        BitAnd, Join, JoinIter, JoinLendIter, LendJoin, LendJoinType, MaybeJoin, RepeatableLendGet,
    },
    schedule::{
        BuildError, IntoLabel, IntoSystems, Label, RunError, Schedule, ScheduleBuilder, Stage,
        Systems, workload,
    },
    storage::{
        AccessMutReturn, Added, AntiStorage, AnyStorage, ChangeReader, ChangeSet, Changed, Changes,
        Component, Disabled, Drain, Entries, Foreign, GenericReadStorage, GenericWriteStorage,
        GetManyError, InsertResult, MaskedStorage, OccupiedEntry, PairedStorageRead,
        PairedStorageWriteExclusive, PairedStorageWriteShared, ReadStorage, Removed,
        RestrictedStorage, SharedGetOnly, Storage, StorageEntry, VacantEntry, WriteStorage,
    },
    system::{Ask, Desk, Local, Outcome, Param, Request, SystemFn, TwoStageSystem, two_stage},
    world::{
        Builder, Bundle, CreateIter, EntityBuilder, EntityResBuilder, StorageReport, WorldExt,
        WorldOps, WorldReport,
    },
};

/// What the derives and the `specs` facade build on. It may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use turnstile_dispatcher::internal::{Access, short_name};

    pub use crate::{
        join::Lends,
        system::Moment,
        world::{One, Parts},
    };

    /// Traits without the derives that share their names.
    pub mod traits {
        pub use shred::SystemData;

        pub use crate::storage::Component;
    }

    /// Lets graphs and messages name the resources in `D`.
    pub fn learn_data_names<'a, D: shred::SystemData<'a>>() {
        turnstile_dispatcher::internal::learn_names(
            std::any::type_name::<D>(),
            &D::reads(),
            &D::writes(),
        );
    }
}
