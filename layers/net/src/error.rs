//! What can go wrong in a tick without ending the connection.

use std::{any::type_name, error::Error, fmt, io};

use turnstile_ecs::{Entity, snapshot::SnapshotError};

/// A value or an event that was not sent. Everything else was.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SendError {
    /// Whose component or link it is. It is `None` for a resource, an event or an input.
    pub entity: Option<Entity>,
    /// The type's stable name, or its Rust name if it has none.
    pub type_name: &'static str,
    /// What is wrong, and what to do about it.
    pub cause: String,
}

impl SendError {
    pub(crate) fn new(type_name: &'static str, cause: impl fmt::Display) -> Self {
        Self { entity: None, type_name, cause: cause.to_string() }
    }

    pub(crate) fn of<T>(cause: impl fmt::Display) -> Self {
        Self::new(type_name::<T>(), cause)
    }
}

impl fmt::Display for SendError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { entity, type_name, cause } = self;
        match entity {
            Some(entity) => write!(f, "the `{type_name}` of {entity:?} was not sent: {cause}"),
            None => write!(f, "a `{type_name}` was not sent: {cause}"),
        }
    }
}

impl Error for SendError {}

/// What went wrong first in a tick. The rest of the tick has been done, so the game may go on.
#[non_exhaustive]
pub enum TickError {
    /// The transport has failed. For a client, the connection is over.
    Transport(io::Error),
    /// The game's step returned this.
    Step(Box<dyn Error + Send + Sync>),
    /// The world has types that snapshots do not cover, so it cannot be predicted.
    Snapshot(SnapshotError),
    /// A client could not send something. A server reports that as a [`Notice`](crate::Notice).
    NotSent(SendError),
}

/// The message, with its remedy, since this is what `main` and `unwrap` print.
impl fmt::Debug for TickError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl fmt::Display for TickError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Transport(error) => error.fmt(f),
            Self::Step(error) => write!(f, "the game's step failed: {error}"),
            Self::Snapshot(error) => write!(f, "the world cannot be predicted: {error}"),
            Self::NotSent(error) => error.fmt(f),
        }
    }
}

impl Error for TickError {}

impl From<SnapshotError> for TickError {
    fn from(error: SnapshotError) -> Self {
        Self::Snapshot(error)
    }
}
