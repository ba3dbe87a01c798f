//! All that a game needs, for `use turnstile_ecs::prelude::*`.

#[cfg(feature = "save")]
pub use crate::save::{Load, Portable, Save};
pub use crate::{
    entity::{Entities, Entity, MapEntities, Name, ViewOnly},
    event::{
        BeforeDelete, DeleteOnExit, EventReader, EventWriter, Old, On, OnAppear, OnInsert,
        OnRemove, OnReplace, OnVanish, State, in_state,
    },
    join::{BitSet, Group, Join, LendJoin},
    relation::{ChildOf, Children, Link, Propagate, ReadLinks, Relation, WriteLinks},
    schedule::{
        Condition, IntoSystems, Label, MisfitTuple as _, Plugin, Schedule, ScheduleBuilder, Stage,
        Time, Timer, any_with, every, not, on_event, resource_changed, resource_equals,
        resource_exists, workload,
    },
    snapshot::{History, Snapshot},
    specs::{
        Builder, ComponentEvent, DerefFlaggedStorage, Dispatcher, DispatcherBuilder,
        FlaggedStorage, LazyUpdate, ReaderId, RunNow, System, SystemData,
    },
    storage::{
        Added, BTreeStorage, Changed, Component, DefaultVecStorage, DenseVecStorage, Foreign,
        HashMapStorage, NullStorage, PagedStorage, ReadStorage, Removed, Storage, VecStorage,
        WatchedStorage, WriteStorage,
    },
    system::{
        Commands, Local, NonSend, NonSendMut, Param, Read, ReadExpect, ViewCommands, Write,
        WriteExpect, two_stage,
    },
    world::{Bundle, Random, Resource, ResourceId, World, WorldExt, WorldOps},
};
#[cfg(feature = "parallel")]
pub use crate::{join::ParJoin, specs::AsyncDispatcher, system::ParCommands, world::SharedWorld};
#[cfg(feature = "parallel")]
pub use rayon::iter::ParallelIterator;
// Without the traits, whose names a game may well use for types of its own.
#[cfg(feature = "derive")]
pub use turnstile_derive::{Event, States};
