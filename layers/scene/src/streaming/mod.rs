//! What is in memory: cells of a grid that are loaded, woken, parked and written out as observers move.
//!
//! ```text
//!           read, or generate            wake
//!   Outer --------------------> Margin -------> Inner
//!         <--------------------        <-------
//!           write, then delete           park
//! ```
//!
//! All that a later frame depends on is in the world, where snapshots and saves reach it: `Cells` and
//! `Parked`. What `Streaming` holds is derived from journals, or is work under way.

mod cells;
mod dormancy;
mod error;
mod file;
mod grid;
mod identity;
mod interest;
mod members;
mod store;
mod streamer;
mod transfer;
mod worker;

pub use self::{
    cells::{Cells, Transition, Zone},
    error::StreamError,
    grid::{Cell, Grid},
    identity::PersistentId,
    interest::{CellPin, Observer},
    members::Streamed,
    store::{CellStore, FolderStore, MemoryStore},
    streamer::Streaming,
};
