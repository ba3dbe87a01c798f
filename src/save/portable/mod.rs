//! serde for values that hold handles, a dynamic value, and a hash that is the same everywhere.

pub mod adapters;
mod bridge;
mod error;
mod handle;
mod handover;
mod hasher;
mod template;
mod value;

pub use self::{
    bridge::{AsSerde, ByPortable, Keeping, Portable},
    error::ValueError,
    value::Value,
};
pub(crate) use self::{
    handle::HandleText,
    hasher::{StableHasher, digest, digest_in_loop, hash_of_name},
    template::Template,
    value::{FromValue, Source},
};
