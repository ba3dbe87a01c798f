//! The one registry: which types a world has, and what can be done with each without naming it.

mod groups;
mod known;
mod presence;
mod reminders;
mod types;

pub(crate) use self::{
    groups::Groups,
    known::{known_components, make_known},
    presence::Presence,
    reminders::{Chore, Reminders},
    types::{ComponentType, ErasedStorage, Registry, TypeNumber, Upkeep},
};
pub use self::{groups::Members, types::Declaration};
