//! The names that most programs need, for `use turnstile_ecs::prelude::*`.

pub use crate::{
    Accessor, Added, BTreeStorage, BitSet, Builder, Bundle, ChangeSet, Changed, Commands,
    Component, ComponentEvent, DefaultVecStorage, DenseVecStorage, DerefFlaggedStorage, Dispatcher,
    DispatcherBuilder, Entities, Entity, EntityBuilder, EventReader, EventWriter, FlaggedStorage,
    Foreign, HashMapStorage, IntoSystems, Join, Label, LazyUpdate, LendJoin, Local, NullStorage,
    PagedStorage, Param, Read, ReadExpect, ReadStorage, ReaderId, Removed, Resource, ResourceId,
    RunNow, Schedule, Stage, StaticAccessor, Storage, System, SystemData, Tracked, VecStorage,
    WatchedStorage, World, WorldExt, WorldOps, Write, WriteExpect, WriteStorage, two_stage,
    workload,
};
#[cfg(feature = "parallel")]
pub use crate::{AsyncDispatcher, ParJoin, SharedWorld, rayon::iter::ParallelIterator};
