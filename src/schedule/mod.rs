//! Schedules: stages of labelled systems, checked when they are built, and run by the one planner.

mod builder;
mod error;
mod host;
mod label;
mod order;
mod outline;
mod run;
mod systems;
mod task;
mod timestep;

pub use self::{
    builder::{ScheduleBuilder, Stage},
    error::{BuildError, RunError},
    label::{IntoLabel, Label},
    run::Schedule,
    systems::{IntoSystems, Systems, workload},
};
