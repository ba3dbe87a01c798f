//! The one registry: which types a world has, and what can be done with each without naming it.

mod known;
mod presence;
mod reminders;
mod types;

pub use self::types::Declaration;
pub(crate) use self::{
    known::{known_components, make_known},
    reminders::{Chore, Reminders},
    types::{ComponentType, ErasedStorage, Registry, TypeNumber, Upkeep},
};
