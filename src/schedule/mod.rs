//! Schedules: stages of labelled systems, checked when they are built, and run by the one planner.

mod builder;
mod calling_thread;
mod conflicts;
mod error;
mod frame;
mod host;
mod label;
mod links;
mod names;
mod order;
mod outline;
mod run;
mod stage;
mod systems;
mod task;
mod timestep;
mod worlds;

pub use self::{
    builder::ScheduleBuilder,
    error::{BuildError, Conflict, RunError},
    label::{IntoLabel, Label},
    run::{Schedule, ScheduleState},
    stage::Stage,
    systems::{IntoSystems, Systems, workload},
};
