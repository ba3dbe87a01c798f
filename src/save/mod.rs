//! Saves: a world or some of its entities in any serde format, and the ways back.
//!
//! ```text
//! world --take--> Save --envelope--> packed | by_entity --decoder, validate--> Save --in_place | merge--> world
//! ```

mod allocator;
mod audit;
mod by_entity;
mod contents;
mod decoder;
mod decoding;
mod envelope;
mod error;
#[cfg(feature = "save-files")]
mod files;
mod fit;
mod in_place;
mod load;
mod merge;
mod names;
mod packed;
mod progress;
mod take;
mod validate;

pub use self::{
    contents::Save,
    decoder::Decoder,
    error::{LoadError, SaveError},
    load::{Load, LoadReport},
};
