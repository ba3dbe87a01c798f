//! One type's share of a save: its values, where they belong, and their ways in and out of a world.

mod bounded;
mod budget;
mod chosen;
mod column;
mod links;
mod log;
mod migration;
mod saved;
mod shape;
mod single;
mod stretches;
mod values;

pub(crate) use self::{
    bounded::Guard,
    budget::Budget,
    chosen::Chosen,
    migration::{Migration, Versions},
    saved::{InRole, Saved},
    shape::{Handle, LinkEnds, LocalOwner, LogMarks, Shape},
    stretches::Stretches,
    values::{Values, append_packed},
};
