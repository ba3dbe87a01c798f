//! Turnstile is an entity component system of the Specs lineage.
//!
//! A [`World`] holds one storage for each [`Component`] type. Each storage has a bitset mask, and a
//! [`Join`](join::Join) ANDs the masks a word at a time. Systems draw tickets for their data and run when their
//! turn comes, so a parallel frame computes what a sequential one would.
//!
//! A game needs only the [`prelude`]. Each name has its home in one of these modules.
//!
//! | To | See |
//! |---|---|
//! | Create and delete entities, and use the world from another thread | [`world`], [`entity`] |
//! | Store components, see what has changed, and find entities by value | [`storage`] |
//! | Visit components | [`join`] |
//! | Write systems, and put them in order | [`system`], [`schedule`] |
//! | React to events, insertions and states | [`event`] |
//! | Relate entities, and copy trees of them | [`relation`] |
//! | Go back in time | [`snapshot`] |
//! | Save and load | `save` |
//! | Reach data by name, and define types at run time | `reflect` |
//! | Keep code that was written for specs | [`specs`] |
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

#[cfg(all(doctest, feature = "derive"))]
mod doctests;
pub mod entity;
pub mod event;
pub mod join;
pub mod prelude;
#[cfg(feature = "save")]
pub mod reflect;
pub mod relation;
#[cfg(feature = "save")]
pub mod save;
pub mod schedule;
pub mod snapshot;
pub mod specs;
pub mod storage;
pub mod system;
#[cfg(feature = "serde")]
mod walk;
pub mod world;

#[cfg(feature = "parallel")]
pub use rayon;
pub use {hibitset, shred, shrev};

#[cfg(all(feature = "derive", feature = "serde"))]
pub use crate::specs::ConvertSaveload;
#[cfg(feature = "serde")]
pub use crate::specs::saveload;
#[cfg(feature = "parallel")]
pub use crate::world::TicketError;
pub use crate::{
    entity::{Entity, MapEntities, WrongGeneration},
    event::{
        CommandError, DeleteOnExit, Old, On, OnInsert, OnRemove, OnReplace, SameFrameReader, State,
        in_state,
    },
    join::Group,
    relation::{
        ChildOf, Children, CloneError, Link, OnDelete, Propagate, ReadLinks, Relation, WriteLinks,
    },
    schedule::{
        Plugin, ReadOnlySchedule, RunError, ScheduleBuilder, if_present, plugin_named, read_only,
    },
    snapshot::{History, Snapshot},
    specs::{AnyStorage, MaskedStorage, RunningTime, SendDispatcher},
    storage::{
        ChangeReader, Component, IndexKey, JournalReader, Mut, PointsAt, SharedStorage,
        UnprotectedStorage, Watched,
    },
    system::{NonSend, NonSendMut, OutputResource},
    world::World,
};
#[cfg(feature = "save")]
pub use crate::{
    reflect::{NamedAccess, ReflectError, Reflection},
    save::{Decoder, Load, LoadError, Portable, Save, Value},
    snapshot::check_replay,
};

/// What the derives and the `specs` facade build on. It may change in any release.
#[doc(hidden)]
pub mod internal {
    #[cfg(feature = "derive")]
    pub use inventory;
    #[cfg(feature = "save")]
    pub use serde;
    pub use turnstile_dispatcher::internal::short_name;

    pub use crate::{
        entity::handle::{LinkedMapping, MapHandles, probing},
        join::lending::Lends,
        relation::prefab::{Otherwise, Probe},
        storage::{Declaration, declaration::AsComponent},
        system::{
            custom::{Part, Scope, Uses},
            read_only::OnlyReads,
        },
        world::edit::{One, Parts},
        world::{
            AsEvent, AsLocal, AsRelation, AsResource,
            declare::{
                Attributes,
                comparison::{Comparison, Incomparable},
            },
            registry::{Linked, OnDelete},
        },
    };
    #[cfg(feature = "save")]
    pub use crate::{
        save::codec::hidden::{AsWhole, Hidden, HidesNothing, Looks, Opaque, Versions},
        save::portable::{ByPortable, Keeping, adapters},
    };

    /// Traits without the derives that share their names.
    pub mod traits {
        pub use crate::storage::component::Component;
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
