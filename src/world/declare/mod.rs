//! How types join the simulation, which is what snapshots and saves hold.

mod built_in;
#[cfg(feature = "save")]
mod checksum;
pub(crate) mod comparison;
mod derived;
#[cfg(feature = "save")]
mod hashing;
mod roles;
#[cfg(feature = "save")]
mod saved;

pub use self::derived::{Attributes, meet_attached};
pub(crate) use self::{
    built_in::declare_built_ins,
    derived::meet_resources,
    roles::{declare_event, declare_local, declare_relation, declare_resource},
};
#[cfg(feature = "save")]
pub(crate) use self::{checksum::checksum, derived::ambiguity};
pub use crate::storage::declaration::{AsEvent, AsLocal, AsRelation, AsResource};
