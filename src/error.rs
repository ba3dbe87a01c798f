//! The errors of entities and storages.

use std::{convert::Infallible, error::Error as StdError, fmt};

use crate::handle::{Entity, Generation};

/// The error of an operation on a storage.
#[derive(Debug)]
#[non_exhaustive]
pub enum Error {
    /// An error of the user's own.
    Custom(BoxedErr),
    /// The entity is not alive.
    WrongGeneration(WrongGeneration),
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Custom(error) => error.fmt(f),
            Self::WrongGeneration(error) => error.fmt(f),
        }
    }
}

impl StdError for Error {
    fn source(&self) -> Option<&(dyn StdError + 'static)> {
        match self {
            Self::Custom(error) => Some(error.as_ref()),
            Self::WrongGeneration(error) => Some(error),
        }
    }
}

impl From<Infallible> for Error {
    fn from(never: Infallible) -> Self {
        match never {}
    }
}

impl From<WrongGeneration> for Error {
    fn from(error: WrongGeneration) -> Self {
        Self::WrongGeneration(error)
    }
}

/// A handle was used whose entity is not alive.
#[derive(Debug, PartialEq, Eq)]
pub struct WrongGeneration {
    /// What was refused.
    pub action: &'static str,
    /// The generation that the handle's index has now.
    pub actual_gen: Generation,
    /// The handle.
    pub entity: Entity,
}

impl fmt::Display for WrongGeneration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { action, actual_gen, entity } = self;
        write!(
            f,
            "{action}: {entity:?} is not alive, and its index is at {actual_gen:?}. Check \
             `is_alive` before using a handle that was kept"
        )
    }
}

impl StdError for WrongGeneration {}

/// Any error, boxed.
pub struct BoxedErr(pub Box<dyn StdError + Send + Sync + 'static>);

impl BoxedErr {
    /// Boxes an error.
    pub fn new<T: StdError + Send + Sync + 'static>(err: T) -> Self {
        Self(Box::new(err))
    }
}

impl AsRef<dyn StdError> for BoxedErr {
    fn as_ref(&self) -> &(dyn StdError + 'static) {
        &*self.0
    }
}

impl fmt::Debug for BoxedErr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.0, f)
    }
}

impl fmt::Display for BoxedErr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.0, f)
    }
}

impl StdError for BoxedErr {}
