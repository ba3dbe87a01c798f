//! serde for values that hold handles, a dynamic value, and a hash that is the same everywhere.

#![allow(dead_code)]

pub mod adapters;
mod bridge;
mod error;
mod handle;
mod handover;
mod hasher;
mod value;

#[allow(unused_imports)]
pub(crate) use self::{
    bridge::AsSerde,
    handle::HandleText,
    hasher::StableHasher,
    value::{FromValue, IntoValue},
};
pub use self::{bridge::Portable, error::ValueError, value::Value};
