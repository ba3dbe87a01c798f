//! Schedules: stages of labelled systems, checked when they are built, and run by the one planner.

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
