//! Typed links between entities, the hierarchy that is made of them, and copies of its trees.

mod any;
mod bundles;
mod definition;
mod depths;
mod guard;
mod join;
mod journal;
pub(crate) mod prefab;
mod propagate;
mod table;
mod upkeep;
mod walks;

pub(crate) use self::table::TableImage;
pub(crate) use self::table::{LinkTable, Side};
pub use self::{
    any::{links_of, move_links},
    bundles::{Children, Link},
    definition::{ChildOf, Relation},
    guard::{Links, ReadLinks, WriteLinks},
    join::Linked,
    prefab::CloneError,
    propagate::Propagate,
    walks::Related,
};
pub use crate::{
    entity::error::RelationError,
    world::registry::{LostLink, OnDelete},
};
#[cfg(feature = "derive")]
pub use turnstile_derive::Relation;
