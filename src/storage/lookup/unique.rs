//! The lookup of a key that exactly one entity should have.

use std::{any::type_name, error::Error, fmt};

use turnstile_dispatcher::internal::short_name;

use super::members::Members;
use crate::entity::{EntitiesRes, handle::Entity};

/// Why an index's `unique` has no entity to give.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum UniqueError {
    /// No entity has the key.
    #[non_exhaustive]
    Missing {
        /// The name of the key's type.
        key_type: &'static str,
    },
    /// Several entities have the key.
    #[non_exhaustive]
    Duplicates {
        /// The name of the key's type.
        key_type: &'static str,
        /// All of them, in ascending order of index.
        entities: Vec<Entity>,
    },
}

#[inline(always)]
pub(super) fn unique<K>(
    members: Option<Members<'_>>,
    entities: &EntitiesRes,
) -> Result<Entity, UniqueError> {
    let key_type = type_name::<K>();
    match members {
        Some(Members::One(only)) => Ok(only),
        Some(several) => {
            Err(UniqueError::Duplicates { key_type, entities: list(several, entities) })
        }
        None => Err(UniqueError::Missing { key_type }),
    }
}

#[cold]
fn list(members: Members<'_>, entities: &EntitiesRes) -> Vec<Entity> {
    members.indices().map(|index| entities.entity(index)).collect()
}

impl fmt::Display for UniqueError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const MOST_SHOWN: usize = 8;
        match self {
            Self::Missing { key_type } => write!(
                f,
                "no entity has an enabled component with this `{}`. Use `get` for a key that may \
                 be absent",
                short_name(key_type)
            ),
            Self::Duplicates { key_type, entities } => {
                let (shown, rest) = entities.split_at(entities.len().min(MOST_SHOWN));
                let (count, key_type) = (entities.len(), short_name(key_type));
                write!(f, "{count} entities have the same `{key_type}`: {shown:?}")?;
                if !rest.is_empty() {
                    write!(f, " and {} more", rest.len())?;
                }
                f.write_str(". Give each a key of its own, or use `get` to find them all")
            }
        }
    }
}

impl Error for UniqueError {}
