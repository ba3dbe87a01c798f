//! What can go wrong while streaming.

use std::{error::Error, fmt, io};

use turnstile_ecs::{Entity, save::SaveError};

use super::{Cell, Observer, PersistentId};

/// Why streaming could not do part of its work. It has done the rest, and has lost no entity.
#[non_exhaustive]
pub enum StreamError {
    /// The store could not read this cell, which stays Outer.
    Read(Cell, io::Error),
    /// The store could not write this cell, which stays in memory.
    Write(Cell, io::Error),
    /// The store could not commit a flush, an exit or the deletion of a slot.
    Commit(io::Error),
    /// What the store has for this cell is damaged, or does not fit the world. It is left as it is.
    Unloadable(Cell, Box<dyn Error + Send + Sync>),
    /// An entity of this cell cannot be saved. The cell stays in memory.
    Unsavable(Cell, Box<SaveError>),
    /// Something outside the cells cannot be saved. The store is as it was.
    UnsavableGame(Box<dyn Error + Send + Sync>),
    /// The store's list of saved games could not be read.
    Open(io::Error),
    /// The store was written with cells of another size.
    OtherGrid {
        /// The size of the store's cells.
        stored: [f32; 3],
        /// That of the grid.
        given: [f32; 3],
    },
    /// What the last flush or exit left cannot be loaded, so nothing is streamed until a slot is.
    UnloadableStart(Box<dyn Error + Send + Sync>),
    /// A plain `Save` names what the store no longer has, such as this cell.
    CellsGone(Option<Cell>),
    /// There is no slot of this name.
    UnknownSlot {
        /// The name that was asked for.
        name: String,
        /// Those of the slots, in ascending order.
        known: Vec<String>,
    },
    /// This slot could not be saved, and holds what it did before.
    SlotNotSaved(String, Box<dyn Error + Send + Sync>),
    /// This slot could not be loaded, and the world is as it was.
    SlotNotLoaded(String, Box<dyn Error + Send + Sync>),
    /// The game of the last exit could not be saved then, or cannot be loaded now. The world is as it was.
    NotResumed(Box<dyn Error + Send + Sync>),
    /// The world is not the one that was given to [`Streaming::new`](crate::Streaming::new).
    OtherWorld,
    /// The scene has no [`Streaming`](crate::Streaming).
    NotRegistered,
    /// These two entities have one id. Both are kept, but a new world may take either for the other.
    DuplicateId(PersistentId, [Entity; 2]),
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
            | Self::Unsavable(cell, _) => Some(cell),
            _ => None,
        }
    }
}

/// The message, with its remedy, since this is what `main` and `unwrap` print.
impl fmt::Debug for StreamError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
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
                "the store could not commit: {cause}. Mend the cause, and try again"
            ),
            Self::Unloadable(cell, cause) => write!(
                f,
                "{cell} cannot be loaded: {cause}. It is left as it is: mend the cause, or load \
                 another slot"
            ),
            Self::Unsavable(cell, cause) => {
                write!(f, "{cell} cannot be saved, and stays in memory: {cause}")
            }
            Self::UnsavableGame(cause) => write!(f, "the game cannot be saved: {cause}"),
            Self::Open(cause) => write!(f, "the store cannot be opened: {cause}"),
            Self::OtherGrid { stored, given } => write!(
                f,
                "the store is of a grid with cells of {stored:?}, not {given:?}. Use that grid, or \
                 another store"
            ),
            Self::UnloadableStart(cause) => write!(
                f,
                "what the last flush or exit left cannot be loaded: {cause}. Mend the cause, or load \
                 a slot"
            ),
            Self::CellsGone(cell) => write!(
                f,
                "the store no longer has {} as this game left it. A plain `Save` does not keep its \
                 cells: save the game to a slot, which does",
                cell.map_or("the cells".into(), |cell| cell.to_string())
            ),
            Self::UnknownSlot { name, known } if known.is_empty() => {
                write!(f, "there is no slot `{name}`, and the store has no slots")
            }
            Self::UnknownSlot { name, known } => {
                write!(f, "there is no slot `{name}`. The slots are `{}`", known.join("`, `"))
            }
            Self::SlotNotSaved(name, cause) => {
                write!(f, "slot `{name}` could not be saved, and is as it was: {cause}")
            }
            Self::SlotNotLoaded(name, cause) => write!(f, "slot `{name}` cannot be loaded: {cause}"),
            Self::NotResumed(cause) => {
                write!(f, "the game of the last exit cannot be resumed: {cause}")
            }
            Self::OtherWorld => f.write_str(
                "this world has no `Cells`. Give `Streaming` the world that it was made for",
            ),
            Self::NotRegistered => f.write_str(
                "the scene has no `Streaming`, whose store would hold its saved games. Register one \
                 with `scene.subsystems.register`",
            ),
            Self::DuplicateId(id, [one, other]) => write!(
                f,
                "{one:?} and {other:?} both have {id:?}, so one could be taken for the other. Give \
                 each its own, and ask `find_anywhere` before you spawn one that the store may have"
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
