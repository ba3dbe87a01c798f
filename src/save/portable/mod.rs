//! serde for values that hold handles, a dynamic value, and a hash that is the same everywhere.

pub mod adapters;
mod bounded;
mod bridge;
mod budget;
mod error;
mod handle;
mod handover;
mod hasher;
mod template;
mod value;

pub(crate) use self::{
    bounded::{Guard, LEAST_ITEM_SIZE},
    budget::Budget,
    handle::HandleText,
    hasher::StableHasher,
    template::Template,
};
pub use self::{
    bridge::{AsSerde, Portable},
    error::ValueError,
    value::Value,
};
