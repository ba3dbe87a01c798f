//! Turnstile is an entity component system of the Specs lineage.
//!
//! A [`World`] holds one storage for each [`Component`] type. Each storage has a bitset mask, and a
//! [`Join`] ANDs the masks a word at a time. Systems draw tickets for their data and run when their
//! turn comes, so a parallel frame computes what a sequential one would.
//!
//! | To | Start at |
//! |---|---|
//! | Create entities | [`WorldOps::spawn`], [`Bundle`], [`Commands`] |
//! | Visit components | [`Join`], [`LendJoin`], `ParJoin`, [`Group`] |
//! | Write and order systems | [`Param`], [`Schedule`], [`Plugin`], [`two_stage`] |
//! | Relate entities | [`Relation`], [`Children`], [`Propagate`], [`WorldOps::instantiate`] |
//! | Find entities by value | [`Storage::index`], [`SharedStorage`] |
//! | React | [`Changed`], [`EventWriter`], [`WorldOps::observe`], [`State`], [`JournalReader`] |
//! | Reach data by name, and define types at run time | `Reflection`, `NamedAccess` |
//! | Go back in time | [`Snapshot`], [`History`] |
//! | Save and load | `Save`, `Load` |
//! | Use the world from another thread | `SharedWorld` |
//! | See where time and memory go | [`Profile`], [`Graph`], [`WorldOps::inspect`] |
//! | Keep code written for specs | [`WorldExt`], [`System`], [`DispatcherBuilder`] |
//!
//! | Feature | Adds |
//! |---|---|
//! | `parallel` (default) | Parallel frames, `par_join` and `SharedWorld`. Without it, nothing need be `Send`. |
//! | `derive` (default) | The derive macros |
//! | `save` | `Portable`, which is serde for values that hold handles, and the dynamic `Value` |
//! | `save-files` | Saves to and from a path, as JSON, RON or postcard |
//! | `serde`, `uuid_entity` | Saving and loading, and UUID markers |
//! | `tracing` | A span for each run of a system |
//! | `storage-event-control` | A switch for a flagged storage's events |

extern crate self as turnstile_ecs;

// A ladder: each module imports only from those above it here, and never through this file.

mod handle;

mod error;

#[cfg(feature = "save")]
mod portable;

#[cfg(feature = "serde")]
mod rehearsal;

mod image;

mod editor;

mod join;

mod registry;

mod entity;

mod storage;

mod edit;

mod system;

mod non_send;

mod changes;

mod lookup;

mod group;

mod events;

mod relation;

mod prefab;

mod observe;

#[cfg(feature = "save")]
mod section;

mod coverage;

mod deferred;

#[cfg(feature = "save")]
mod reflect;

mod world;

mod schedule;

mod snapshot;

#[cfg(feature = "save")]
mod replay;

#[cfg(feature = "save")]
mod save;

#[cfg(feature = "serde")]
pub mod saveload;

pub mod prelude;

#[cfg(all(doctest, feature = "derive"))]
mod doctests;

#[cfg(feature = "save")]
pub use self::reflect::{
    ComponentInfo, NamedAccess, ReflectError, Reflection, RuntimeComponent, TypeInfo, TypeRole,
};
#[cfg(feature = "save")]
pub use self::replay::{Divergence, ReplayError, check_replay};
#[cfg(feature = "save")]
pub use self::save::{Decoder, Load, LoadError, LoadReport, Save, SaveError};
#[cfg(feature = "parallel")]
pub use rayon;
pub use shred::{
    Accessor, AccessorCow, BatchAccessor, BatchUncheckedWorld, Fetch, FetchMut, Read, ReadExpect,
    Resource, ResourceId, RunNow, RunningTime, StaticAccessor, System, World, Write, WriteExpect,
};
#[cfg(all(feature = "derive", feature = "serde"))]
pub use turnstile_derive::ConvertSaveload;
#[cfg(all(feature = "derive", feature = "save"))]
pub use turnstile_derive::Portable;
#[cfg(feature = "derive")]
pub use turnstile_derive::{Bundle, Component, Label, MapEntities, Param, SystemData};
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
    UnprotectedStorage, VecStorage, Watched, WatchedStorage, internal::SharedGetMutOnly,
};
pub use turnstile_storages::{Shared, SharedMut, SharedStorage};
pub use {hibitset, hibitset::BitSet, shred, shrev, shrev::ReaderId};

// A glob, so that our `SystemData` derive can shadow the one that shred may export beside its trait.
pub use self::internal::traits::*;
#[cfg(feature = "save")]
pub use self::portable::{AsSerde, Portable, Value, ValueError};
pub use self::{
    changes::{Added, ChangeReader, Changed, Changes, JournalReader, Journaled, Removed, Touched},
    coverage::{AsEvent, AsLocal, AsRelation, AsResource},
    deferred::{Commands, LazyBuilder, LazyUpdate, Spawned},
    edit::{Builder, Bundle, EntityBuilder, EntityResBuilder, Spawner},
    entity::{CreateIterAtomic, Entities, EntitiesRes},
    error::{BoxedErr, Error, RelationError, WrongGeneration},
    events::{CommandError, Event, EventReader, EventWriter, Events, SameFrameReader},
    group::{Group, Groupable},
    handle::{Entity, Generation, MapEntities},
    join::{
        BitAnd, Join, JoinIter, JoinLendIter, LendJoin, LendJoinType, MaybeJoin, RepeatableLendGet,
    },
    lookup::{
        HashIndex, IndexKey, Matches, OwnedMatches, Pairs, PointsAt, SortedIndex, UniqueError,
    },
    non_send::{NonSend, NonSendMut},
    observe::{DeleteOnExit, Old, On, OnInsert, OnRemove, OnReplace, State, States, in_state},
    prefab::CloneError,
    registry::OnDelete,
    relation::{
        ChildOf, Children, Link, Linked, Links, Propagate, ReadLinks, Related, Relation, WriteLinks,
    },
    schedule::{
        BuildError, Conflict, IntoLabel, IntoStage, IntoSystems, Label, Plugin, RunError, Schedule,
        ScheduleBuilder, ScheduleState, Stage, Systems, if_present, plugin_named, workload,
    },
    snapshot::{History, Selection, Snapshot, SnapshotError},
    storage::{
        AccessMutReturn, AntiStorage, AnyStorage, ChangeSet, Component, Declaration, Disabled,
        Drain, Entries, Foreign, GenericReadStorage, GenericWriteStorage, GetManyError,
        InsertResult, MaskedStorage, OccupiedEntry, PairedStorageRead, PairedStorageWriteExclusive,
        PairedStorageWriteShared, ReadStorage, RestrictedStorage, SharedGetOnly, Storage,
        StorageEntry, VacantEntry, WriteStorage,
    },
    system::{
        Ask, Desk, Local, Outcome, Param, Request, SystemFn, SystemState, TwoStageSystem, two_stage,
    },
    world::{CreateIter, StorageReport, WorldExt, WorldOps, WorldReport},
};
#[cfg(feature = "parallel")]
pub use self::{
    deferred::ParCommands,
    join::{JoinParIter, ParJoin},
};
pub use self::{
    schedule::{
        IntoReadOnlySystems, ReadOnlySchedule, ReadOnlyScheduleBuilder, ReadOnlySystems, read_only,
    },
    system::{OutputResource, ReadOnlyFn, ReadOnlyParam},
};

/// What the derives and the `specs` facade build on. It may change in any release.
#[doc(hidden)]
pub mod internal {
    #[cfg(feature = "save")]
    pub use serde;
    pub use turnstile_dispatcher::internal::{Access, short_name};

    #[cfg(feature = "save")]
    pub use crate::portable::adapters;
    pub use crate::{
        edit::{One, Parts},
        handle::{Field, HasNoHandles, Keys},
        join::Lends,
        prefab::{Otherwise, Probe},
        system::{Callback, OnlyReads, Scope},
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
