//! What is in memory: cells of a grid that are loaded, woken, parked and written out as observers move.
//!
//! ```text
//!           read, or generate            wake
//!   Outer --------------------> Margin -------> Inner
//!         <--------------------        <-------
//!           write, then unload           park
//! ```
//!
//! The store never changes a record. A cell that leaves becomes a new one, and the world says which
//! records each Outer cell has. So all that a later frame depends on is in the world, where snapshots and
//! saves reach it: `Cells`, `Stored`, `Parked` and `Seen`. What `Streaming` holds is derived from journals, or is
//! work under way.

mod archive;
mod cells;
mod depot;
mod dormancy;
mod error;
mod file;
mod grid;
mod identity;
mod interest;
mod ledger;
mod members;
mod packing;
mod restart;
mod store;
mod streamer;
mod transfer;
mod versions;
mod worker;

pub use self::{
    archive::SaveSlot,
    cells::{Cells, Transition, Zone},
    error::StreamError,
    grid::{Cell, Grid},
    identity::{PersistentId, Stored},
    interest::{CellPin, Observer},
    members::Streamed,
    packing::CellPacker,
    store::{CellStore, FolderStore, MemoryStore},
    streamer::Streaming,
};
