//! The routines of the cases on trees, reactions and indexes.
//!
//! Each first checks its contestant's result against a plain model, so all do the same work.

pub mod hierarchy;
pub mod indexes;
pub mod reactions;
pub mod transforms;
