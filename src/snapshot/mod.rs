//! Snapshots of a world and its schedules, and the ways back to them.

mod audit;
mod error;
mod history;
pub(crate) mod image;
mod part;
#[cfg(feature = "save")]
mod replay;
mod tracker;
mod whole;

#[cfg(feature = "save")]
pub use self::replay::{Divergence, ReplayError, check_replay};
#[cfg(feature = "save")]
pub(crate) use self::whole::settle;
pub use self::{error::SnapshotError, history::History, part::Selection, whole::Snapshot};
