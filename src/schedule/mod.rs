//! Schedules: stages of labelled systems, checked when they are built, and run by the one planner.

mod assembly;
mod builder;
mod calling_thread;
mod conflicts;
mod declarations;
mod error;
mod frame;
mod host;
mod label;
mod links;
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
mod stage;
mod stage_order;
mod systems;
mod task;
mod timestep;
mod worlds;

#[cfg(feature = "derive")]
pub use turnstile_derive::Label;
pub use turnstile_dispatcher::{Cause, Edge, Graph, GraphNode, Profile, SystemProfile};

#[cfg(feature = "save")]
pub(crate) use self::probe::{Actor, Probe};
pub(crate) use self::record::ScheduleRecord;
pub use self::{
    builder::ScheduleBuilder,
    declarations::{DeclarationCheck, MissingDeclarations, add_declaration_check},
    error::{BuildError, Conflict, RunError},
    label::{IntoLabel, Label, if_present},
    plugin::{Plugin, plugin_named},
    read_only::{ReadOnlySchedule, ReadOnlyScheduleBuilder},
    read_only_systems::{IntoReadOnlySystems, ReadOnlySystems, read_only},
    run::{Schedule, ScheduleState},
    stage_order::{IntoStage, Stage},
    systems::{IntoSystems, Systems, workload},
};
