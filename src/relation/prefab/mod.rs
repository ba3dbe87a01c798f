//! Cloning entities and trees, and hiding them as templates.

mod components;
mod dormancy;
mod substitution;
mod trees;

pub(crate) use self::trees::Extent;
pub use self::{
    components::{Otherwise, Probe},
    trees::CloneError,
};
