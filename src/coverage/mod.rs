//! How types join the simulation, which is what snapshots and saves hold.

mod built_in;
mod roles;

pub use self::roles::{AsEvent, AsLocal, AsRelation, AsResource};
pub(crate) use self::{
    built_in::declare_built_ins,
    roles::{declare_event, declare_local, declare_relation, declare_resource},
};
