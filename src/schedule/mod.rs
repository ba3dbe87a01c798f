//! Schedules: stages of labelled systems, checked when they are built, and run by the one planner.
//!
//! # Order
//!
//! Two systems *conflict* if one writes a storage or a resource that the other uses. Within a stage,
//! every such pair needs an order, or `build` returns an error that names the pair and its data. A plain
//! tuple orders nothing, and [`IntoSystems`] has the methods that do. The checks are made once, in
//! `build`.
//!
//! `before` and `after` take a system's function, a [`Label`] or a [`Plugin`]. A function is its own
//! label, so write `.after(fly)` and not `.after("fly")`. If the label is in several stages, the systems
//! in this stage count. A condition needs an order against what writes its data.
//!
//! ```rust
//! use turnstile_ecs::prelude::*;
//!
//! #[derive(Component)]
//! struct Fuse(u32);
//!
//! #[derive(Default)]
//! struct Paused(bool);
//!
//! #[derive(Label)]
//! enum Phase {
//!     Lighting,
//!     Burning,
//! }
//!
//! fn light(mut commands: Commands) {
//!     commands.spawn(Fuse(3));
//! }
//!
//! fn burn(mut fuses: WriteStorage<Fuse>) {
//!     (&mut fuses).join().for_each(|fuse| fuse.0 -= 1);
//! }
//!
//! fn explode(entities: Entities, fuses: ReadStorage<Fuse>, mut commands: Commands) {
//!     for (bomb, _) in (&entities, &fuses).join().filter(|(_, fuse)| fuse.0 == 0) {
//!         commands.delete(bomb);
//!     }
//! }
//!
//! fn is_running(paused: Read<Paused>) -> bool {
//!     !paused.0
//! }
//!
//! let unordered = Schedule::builder().add(Stage::Update, (burn, explode)).build();
//! assert!(unordered.unwrap_err().to_string().starts_with("`burn` and `explode` conflict on `Fuse`"));
//!
//! let lighting = workload(Phase::Lighting, light);
//! let burning = workload(Phase::Burning, (burn, explode).in_order()).after(Phase::Lighting);
//! let mut schedule = Schedule::builder().add(Stage::Update, (lighting, burning).run_if(is_running)).build().unwrap();
//!
//! let mut world = World::new();
//! schedule.run(&mut world).unwrap();
//! // The new fuse has already burned, in the frame that lit it.
//! assert!(world.read_storage::<Fuse>().join().map(|fuse| fuse.0).eq([2]));
//! ```
//!
//! # What is repeatable
//!
//! These are the same on any number of threads:
//!
//! - which writes each system sees;
//! - the entity handles from `Commands` or `entities.create()`, and the order of commands and events;
//! - how `par_join` splits its work, and so its `sum`, `reduce` and `collect`;
//! - the order of a group, and of a dense storage's slice.
//!
//! These are not:
//!
//! - which thread runs a system, which systems overlap, and which had already run when one panicked;
//! - where another thread's turn on a shared world falls among the systems;
//! - the order of side effects in a `par_join`, and of writes to your own atomics and mutexes;
//! - handles from `entities.create()` inside a parallel loop, or through a storage's
//!   `fetched_entities()`, so use `Commands` there;
//! - with a specs `Dispatcher`, the handles from `entities.create()` and the order of `LazyUpdate`'s
//!   work, among systems that overlap.
//!
//! # Threads
//!
//! Cheap systems run on the calling thread, and a worker is woken only for work that pays for it. A
//! frame calls workers by giving jobs to a rayon pool: the one from `with_pool`, or else the current
//! one. It waits only for the workers that came, and a job that starts after its frame has ended does
//! nothing.
//!
//! If the pool is busy, the calling thread runs the systems. With `with_pool`, a caller outside that
//! pool must wait for one worker, and so must a `par_join` on a thread that is no worker.
//!
//! While a schedule has no pool and does not know its systems' costs, the caller runs them in order. A
//! short-lived thread starts the global pool after 5 ms, so cheap frames leave rayon's `build_global`
//! possible. `RunningTime::Long` or a `par_join` starts it at once.
//!
//! # Panics in systems
//!
//! When a system panics, running systems finish and no other starts. Every ticket is returned, and the
//! panic reaches the caller. Nothing is poisoned: the data stays as the system left it. A panic over a
//! missing resource, another thread's non-`Send` one, or data that is borrowed outside the frame, gains
//! the system's name and the remedy.

mod assembly;
mod builder;
mod built_in;
mod calling_thread;
mod condition;
mod conflicts;
mod declarations;
mod error;
mod first_state;
mod frame;
mod host;
mod label;
mod links;
mod lost;
mod misfit;
#[cfg(feature = "save")]
mod named_access;
mod names;
mod order;
mod outline;
mod plugin;
mod plugin_list;
mod plugin_tree;
#[cfg(feature = "save")]
mod probe;
mod read_only;
mod read_only_systems;
mod record;
mod remedy;
mod run;
mod setup;
mod shares;
mod stage;
mod stage_order;
mod systems;
mod task;
mod time;
mod timer;
mod timestep;
mod worlds;

#[cfg(feature = "derive")]
pub use turnstile_derive::Label;
pub use turnstile_dispatcher::{Cause, Edge, Graph, GraphNode, Profile, SystemProfile, SystemRun};

pub(crate) use self::lost::note_lost_resources;
#[cfg(feature = "save")]
pub(crate) use self::probe::{Actor, Probe};
pub use self::{
    builder::ScheduleBuilder,
    condition::{
        And, Condition, Not, Or, any_with, every, not, on_event, resource_changed, resource_equals,
        resource_exists,
    },
    declarations::{DeclarationCheck, MissingDeclarations, add_declaration_check},
    error::{BuildError, Conflict, RunError},
    label::{IntoLabel, Label, if_present},
    misfit::MisfitTuple,
    plugin::{Plugin, plugin_named},
    read_only::{ReadOnlySchedule, ReadOnlyScheduleBuilder},
    read_only_systems::{IntoReadOnlySystems, ReadOnlySystems, read_only},
    run::{Schedule, ScheduleState},
    stage_order::{IntoStage, Stage},
    systems::{IntoSystems, Systems, workload},
    time::Time,
    timer::Timer,
};
pub(crate) use self::{
    built_in::declare_time_and_conditions, declarations::undeclared_resources,
    record::ScheduleRecord,
};
