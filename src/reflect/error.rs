//! Why something could not be done by name.

use std::{error::Error, fmt};

use super::{RuntimeComponent, names::MAX_NAMES};
use crate::{entity::handle::Entity, save::portable::ValueError};

/// Why something could not be done by name. Nothing has changed.
///
/// In each variant, `name` is that of the type. Where `entity` is `None`, the matter is a resource or
/// a template.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum ReflectError {
    /// The world has no saved or run-time type of that name in that role. It has those in `known`.
    #[non_exhaustive]
    UnknownType { name: String, known: Vec<&'static str> },
    /// The entity is not alive.
    #[non_exhaustive]
    Dead { entity: Entity, name: Option<&'static str> },
    /// The entity has no such component, or the world no such resource.
    #[non_exhaustive]
    Absent { entity: Option<Entity>, name: &'static str },
    /// The path leads nowhere, or the value does not suit the type.
    #[non_exhaustive]
    BadValue { entity: Option<Entity>, name: String, path: String, cause: ValueError },
    /// The system's [`NamedAccess`](super::NamedAccess) does not allow it.
    #[non_exhaustive]
    Undeclared { name: &'static str, is_write: bool },
    /// A guard of [`RuntimeComponent`]s was asked for a Rust type.
    #[non_exhaustive]
    NotRuntime { name: &'static str },
    /// A run-time type cannot have that name.
    #[non_exhaustive]
    BadName { name: String },
    /// A Rust type has that name, or a run-time type with another template.
    #[non_exhaustive]
    NameTaken { name: String, is_runtime: bool },
    /// The world has as many run-time types as it may, or the process as many names.
    #[non_exhaustive]
    TooManyTypes { name: String },
}

impl fmt::Display for ReflectError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::UnknownType { name, known } => {
                write!(f, "no such type is named `{}`: ", Clipped(name))?;
                list(f, known)?;
                f.write_str(
                    ". A Rust type must be `saved`, and registered or declared in this world",
                )
            }
            Self::Dead { entity, name } => {
                match name {
                    Some(name) => write!(f, "cannot reach `{name}` of {entity:?}")?,
                    None => write!(f, "cannot list the components of {entity:?}")?,
                }
                f.write_str(
                    ": it is not alive. Check `is_alive` before using a handle that was kept",
                )
            }
            Self::Absent { entity: Some(entity), name } => {
                write!(f, "{entity:?} has no `{name}`. Give it one with `insert_by_name`")
            }
            Self::Absent { entity: None, name } => {
                write!(f, "the resource `{name}` is declared, but has not been inserted")
            }
            Self::BadValue { entity, name, path, cause } => {
                if !path.is_empty() {
                    write!(f, "`{}` in ", Clipped(path))?;
                }
                write!(f, "`{name}`")?;
                entity.iter().try_for_each(|entity| write!(f, " of {entity:?}"))?;
                write!(f, ": {cause}")
            }
            Self::Undeclared { name, is_write } => write!(
                f,
                "this system has not declared that it {0} this world's `{name}`. List it under \
                 `{0}` in the `NamedAccess` that makes the system",
                if *is_write { "writes" } else { "reads" }
            ),
            Self::NotRuntime { name } => write!(
                f,
                "`{name}` is a Rust type, so its storage holds no `RuntimeComponent`s. Use `get`, \
                 `set` and `join`, or fetch it by its type"
            ),
            Self::BadName { name } => write!(
                f,
                "`{}` is no name for a run-time type. That reads `prefix:name`, in at most {} bytes \
                 of letters, digits and `_-./`. A Rust type's name takes `NamedAccess::in_world`",
                Clipped(name),
                RuntimeComponent::MAX_NAME_BYTES
            ),
            Self::NameTaken { name, is_runtime } => write!(
                f,
                "cannot define `{name}`: {} has that name. Choose another",
                if *is_runtime { "a run-time type with another template" } else { "a Rust type" }
            ),
            Self::TooManyTypes { name } => write!(
                f,
                "there is no room for `{name}`: a world has at most {} run-time types, and a process \
                 {MAX_NAMES} names for them",
                RuntimeComponent::MAX_TYPES
            ),
        }
    }
}

impl Error for ReflectError {}

fn list(f: &mut fmt::Formatter<'_>, known: &[&str]) -> fmt::Result {
    const MOST_SHOWN: usize = 20;
    let shown = known[..known.len().min(MOST_SHOWN)].join("`, `");
    match known.len() {
        0 => f.write_str("there are none"),
        1 => write!(f, "there is `{shown}`"),
        2..=MOST_SHOWN => write!(f, "there are `{shown}`"),
        count => write!(f, "there are `{shown}` and {} more", count - MOST_SHOWN),
    }
}

/// Text from a script, which may be of any length.
struct Clipped<'a>(&'a str);

impl fmt::Display for Clipped<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.char_indices().nth(RuntimeComponent::MAX_NAME_BYTES) {
            Some((end, _)) => write!(f, "{}...", &self.0[..end]),
            None => f.write_str(self.0),
        }
    }
}
