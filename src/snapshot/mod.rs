//! Snapshots of a world and its schedules, and the ways back to them.

mod again;
mod audit;
#[cfg(feature = "save")]
mod backup;
#[cfg(feature = "save")]
mod by_name;
mod diff;
mod error;
mod fork;
mod history;
pub(crate) mod image;
mod part;
mod read;
#[cfg(feature = "save")]
mod replay;
mod size;
mod tracker;
mod whole;

#[cfg(feature = "save")]
pub use self::backup::Backup;
#[cfg(feature = "save")]
pub use self::replay::{Divergence, ReplayError, check_replay};
#[cfg(feature = "save")]
pub(crate) use self::whole::settle;
pub use self::{
    diff::{Change, Difference, Item},
    error::SnapshotError,
    history::History,
    part::{RestoreReport, Selection},
    whole::Snapshot,
};
