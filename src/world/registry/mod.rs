//! The one registry: which types a world has, and what can be done with each without naming it.

mod coverage;
mod defaulted;
mod deletions;
mod facts;
mod groups;
mod known;
mod linked;
mod presence;
mod relations;
mod reminders;
mod resources;
#[cfg(feature = "save")]
pub(crate) mod saved;
mod source;
mod types;

#[cfg(feature = "save")]
pub(crate) use self::types::EventVisitor;
pub(crate) use self::{
    coverage::{
        Coverage, Held, Images, Kept, Limits, Restore, Rewinding, Role, Subject, Tracking, Unshared,
    },
    deletions::{Deletions, Listing},
    facts::{
        Arrival, Cloning, Copies, Facts, FormerNames, Interest, Lifecycle, OldValue, Receiver,
    },
    groups::Groups,
    known::{known_components, make_known},
    presence::Presence,
    relations::{LinkList, LinkWithData, RelationType, WillLive},
    reminders::{Maintenance, Reminders},
    types::{ComponentType, ErasedStorage, EventType, Registry, TypeNumber, Upkeep},
};
pub use self::{
    groups::Members,
    linked::Linked,
    relations::{LostLink, OnDelete},
    source::Source,
};
pub(crate) use crate::entity::handle::MapHandles;
