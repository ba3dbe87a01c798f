//! What can go wrong while streaming.

use std::{error::Error, fmt, io};

use turnstile_ecs::{Entity, save::SaveError};

use super::{Cell, Observer};

/// Why streaming could not do part of its work. It has done the rest, and has lost no entity.
#[derive(Debug)]
#[non_exhaustive]
pub enum StreamError {
    /// The store could not read this cell, which stays Outer.
    Read(Cell, io::Error),
    /// The store could not write this cell, which stays in memory.
    Write(Cell, io::Error),
    /// A flush has written every cell, and the store could not commit them.
    Commit(io::Error),
    /// What the store has for this cell is damaged, or does not fit the world. It is left as it is.
    Unloadable(Cell, Box<dyn Error + Send + Sync>),
    /// An entity of this cell cannot be saved. The cell stays in memory.
    Unsavable(Cell, Box<SaveError>),
    /// A flush cannot write this cell, since a live snapshot relies on what the store has for it.
    HeldBySnapshot(Cell),
    /// This observer has no box, an empty one, or distances that are out of order.
    BadObserver(Entity),
    /// This observer has more than [`Observer::MAX_CELLS`] in range.
    TooManyCells(Entity),
    /// The world has a snapshot from before streaming began, which would not know its cells.
    EarlierSnapshot,
    /// The thread that reads and writes could not be started.
    NoThread(io::Error),
}

impl StreamError {
    /// The cell that it is about, if any.
    pub fn cell(&self) -> Option<Cell> {
        match *self {
            Self::Read(cell, _)
            | Self::Write(cell, _)
            | Self::Unloadable(cell, _)
            | Self::Unsavable(cell, _)
            | Self::HeldBySnapshot(cell) => Some(cell),
            _ => None,
        }
    }
}

impl fmt::Display for StreamError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Read(cell, cause) => {
                write!(f, "{cell} could not be read: {cause}. It will be tried again")
            }
            Self::Write(cell, cause) => write!(
                f,
                "{cell} could not be written: {cause}. It stays in memory, and will be tried again"
            ),
            Self::Commit(cause) => write!(
                f,
                "the store could not commit the flush: {cause}. Mend the cause, and flush again"
            ),
            Self::Unloadable(cell, cause) => write!(
                f,
                "the file of {cell} cannot be loaded: {cause}. It is left as it is: mend the cause, \
                 put a backup in its place, or remove it to start the cell afresh"
            ),
            Self::Unsavable(cell, cause) => {
                write!(f, "{cell} cannot be saved, and stays in memory: {cause}")
            }
            Self::HeldBySnapshot(cell) => write!(
                f,
                "{cell} was not written, since a snapshot from before it was loaded is alive. Drop \
                 the world's snapshots, and flush again"
            ),
            Self::BadObserver(entity) => write!(
                f,
                "observer {entity:?} needs `Bounds` that are not empty, `0 <= inner <= margin` and \
                 `0 <= hysteresis`, with no NaN. Until it has them, the same cells are wanted"
            ),
            Self::TooManyCells(entity) => write!(
                f,
                "observer {entity:?} has more than {} cells in range. Shrink its box or its margin, \
                 or use larger cells. Until then, the same cells are wanted",
                Observer::MAX_CELLS
            ),
            Self::EarlierSnapshot => f.write_str(
                "the world has a snapshot, which would not know what is streamed in later. Call \
                 `Streaming::new` before the first snapshot",
            ),
            Self::NoThread(cause) => {
                write!(f, "streaming needs a thread, and none could be started: {cause}")
            }
        }
    }
}

impl Error for StreamError {}
