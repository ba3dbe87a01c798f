//! Saves: a world or some of its entities in any serde format, and the ways back.

// world --take--> Save --envelope--> binary | by_entity --decoder, validate--> Save --in_place | merge--> world

mod allocator;
mod audit;
mod binary;
mod by_entity;
pub mod codec;
mod contents;
mod decoder;
mod decoding;
mod editing;
mod envelope;
mod error;
#[cfg(feature = "save-files")]
mod files;
mod fit;
mod in_place;
mod load;
mod locals;
mod merge;
mod names;
mod outline;
pub(crate) mod portable;
mod progress;
mod section;
mod take;
mod validate;
mod vetting;

#[cfg(feature = "derive")]
pub use turnstile_derive::Portable;

pub use self::{
    contents::Save,
    decoder::Decoder,
    error::{LoadError, SaveError},
    load::{Load, LoadReport},
    portable::{AsSerde, Portable, Value, ValueError},
};
