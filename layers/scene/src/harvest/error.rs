//! What is wrong with a mesh table.

use std::{error::Error, fmt};

use turnstile_ecs::Entity;

use super::MeshClass;

/// Why a [`MeshTable`](crate::MeshTable) refused a class, or could not harvest.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum HarvestError {
    /// A class was given no level of detail.
    NoLevels,
    /// A level could never be chosen, as its limit is a NaN, negative, or not past the one before.
    #[non_exhaustive]
    BadLimit {
        /// The level, counted from 0.
        level: usize,
        /// Its limit.
        limit: f32,
    },
    /// A camera sees an entity whose class is not in the table.
    #[non_exhaustive]
    UnknownClass {
        /// The entity.
        entity: Entity,
        /// Its class.
        class: MeshClass,
        /// How many classes the table has.
        classes: usize,
    },
}

impl fmt::Display for HarvestError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoLevels => f.write_str("a mesh class needs at least one level of detail"),
            Self::BadLimit { level, limit } => write!(
                f,
                "level {level} of a mesh class could never be chosen, with its limit of {limit}. \
                 List the finest level first: distances rise from 0 or more, and sizes fall to 0 or more"
            ),
            Self::UnknownClass { entity, class: MeshClass(class), classes } => write!(
                f,
                "{entity:?} has mesh class {class}, but the table has only {classes}, numbered from 0. \
                 Give it a class that `MeshTable::add` returned"
            ),
        }
    }
}

impl Error for HarvestError {}
