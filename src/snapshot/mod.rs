//! Snapshots of a world and its schedules, and the ways back to them.

mod audit;
mod error;
mod history;
mod part;
mod tracker;
mod whole;

pub use self::{error::SnapshotError, history::History, part::Selection, whole::Snapshot};
