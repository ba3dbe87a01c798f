//! How types join the simulation, which is what snapshots and saves hold.

mod built_in;
#[cfg(feature = "save")]
mod checksum;
#[cfg(feature = "save")]
mod hashing;
#[cfg(feature = "save")]
mod reflecting;
mod roles;
#[cfg(feature = "save")]
mod saved;
#[cfg(feature = "save")]
mod storing;

pub use self::roles::{AsEvent, AsLocal, AsRelation, AsResource};
pub(crate) use self::{
    built_in::declare_built_ins,
    roles::{declare_event, declare_local, declare_relation, declare_resource},
};
#[cfg(feature = "save")]
pub(crate) use self::{
    checksum::checksum,
    hashing::{Sum, WordHashes},
    reflecting::{Moving, Reflecting},
};
