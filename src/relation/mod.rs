//! Typed links between entities, and the hierarchy that is made of them.

mod bundles;
mod definition;
mod depths;
mod guard;
mod join;
mod journal;
mod propagate;
mod table;
mod upkeep;
mod walks;

pub(crate) use self::table::{Side, Table};
pub use self::{
    bundles::{Children, Link},
    definition::{ChildOf, Relation},
    guard::{Links, ReadLinks, WriteLinks},
    join::Linked,
    propagate::Propagate,
    walks::Related,
};
