//! Why a save was not made, or not loaded.

use std::{error::Error, fmt, io, path::PathBuf};

use super::envelope::FORMAT;
use crate::{entity::handle::Entity, save::portable::HandleText, world::registry::LostLink};

/// Why a save was not made or not written. A file that was at its path is as it was.
#[non_exhaustive]
pub enum SaveError {
    /// These would be lost, and nothing says that they may be. Each reads like ``component `Hp` ``.
    Unsaved(Vec<String>),
    /// A chosen entity is not alive.
    Dead(Entity),
    /// A panic has cut a frame short, and some of its commands have yet to apply.
    UnfinishedFrame,
    /// The call came from an observer's command.
    InsideObserver,
    /// A value cannot be written, or would not load as it is.
    #[non_exhaustive]
    Unwritable {
        /// Whose it is, where that is known.
        entity: Option<Entity>,
        /// Its role and stable name, where they are known.
        type_name: Option<String>,
        /// What is wrong.
        cause: String,
    },
    /// The file could not be written.
    File(PathBuf, io::Error),
}

/// Why a save was not loaded. The world is as it was.
#[non_exhaustive]
pub enum LoadError {
    /// The world saves no type of this role and name.
    #[non_exhaustive]
    UnknownType {
        /// The file, if it came from one.
        file: Option<PathBuf>,
        /// In text, the first entity that has it. The handle is the saved one.
        entity: Option<Entity>,
        /// It reads like ``component `hp` ``.
        type_name: String,
        /// A saved type whose name differs only in its prefix or its case, or that has another role.
        likely: Option<String>,
    },
    /// The save has this format version, which is of a later release of Turnstile.
    NewerFormat(u32),
    /// A type has a version that is newer than the world's, or one without a migration.
    #[non_exhaustive]
    Version {
        /// Its role and stable name.
        type_name: String,
        /// The version in the save.
        found: u32,
        /// The version in the world.
        current: u32,
    },
    /// The save is damaged, or contradicts itself or the world's declarations.
    #[non_exhaustive]
    Invalid {
        /// The file, if it came from one.
        file: Option<PathBuf>,
        /// Where, as far as it concerns an entity. The handle is the saved one.
        entity: Option<Entity>,
        /// The role and stable name of the type, as far as it concerns one.
        type_name: Option<String>,
        /// What is wrong.
        cause: String,
    },
    /// These links lead to entities that are not in the save, and that were not found outside it.
    #[non_exhaustive]
    LostLinks {
        /// The file, if it came from one.
        file: Option<PathBuf>,
        /// With their saved handles.
        links: Vec<LostLink>,
    },
    /// No system would take these back. Each reads like ``local `u32` of the observer `count` ``.
    LostLocals(Vec<String>),
    /// This part asks for more memory than [the limit](crate::Load::with_memory_limit) allows.
    TooLarge(String),
    /// The call came from an observer's command.
    InsideObserver,
    /// The file could not be read.
    File(PathBuf, io::Error),
}

#[cfg(feature = "save-files")]
impl SaveError {
    pub(super) fn anywhere(cause: impl fmt::Display) -> Self {
        Self::Unwritable { entity: None, type_name: None, cause: cause.to_string() }
    }
}

impl LoadError {
    pub(super) fn invalid(
        entity: Option<Entity>,
        type_name: Option<String>,
        cause: impl fmt::Display,
    ) -> Self {
        Self::Invalid { file: None, entity, type_name, cause: cause.to_string() }
    }

    pub(super) fn unknown(
        entity: Option<Entity>,
        type_name: String,
        likely: Option<String>,
    ) -> Self {
        Self::UnknownType { file: None, entity, type_name, likely }
    }

    #[cfg(feature = "save-files")]
    pub(super) fn in_file(mut self, path: &std::path::Path) -> Self {
        if let Self::UnknownType { file, .. }
        | Self::Invalid { file, .. }
        | Self::LostLinks { file, .. } = &mut self
        {
            *file = Some(path.into());
        }
        self
    }
}

/// Displays where something is wrong, up to the cause.
pub(super) struct Place<'a>(pub(super) Option<Entity>, pub(super) Option<&'a str>);

impl fmt::Display for Place<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.0.map(HandleText), self.1) {
            (Some(entity), Some(name)) => write!(f, "{name} of entity {entity}: "),
            (Some(entity), None) => write!(f, "entity {entity}: "),
            (None, Some(name)) => write!(f, "{name}: "),
            (None, None) => Ok(()),
        }
    }
}

/// Displays a save by its file, if it has one.
struct Origin<'a>(&'a Option<PathBuf>);

impl fmt::Display for Origin<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the save")?;
        self.0.iter().try_for_each(|path| write!(f, " in {}", path.display()))
    }
}

const INSIDE_OBSERVER: &str = "an observer is running, so the world is between two states. Have it \
    leave a note in a resource, and act on that after the frame";

/// The message, with its remedy, since this is what `main` and `unwrap` print.
impl fmt::Debug for SaveError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl fmt::Display for SaveError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unsaved(types) => write!(
                f,
                "the save would lose: {}. Declare each as `saved`, or as `unsaved` if the game works \
                 it out anew, or as `outside_simulation` if no later frame depends on it: in \
                 `#[turnstile(..)]`, or with `world.declare`, `declare_resource`, `declare_event`, \
                 `declare_local` or `declare_relation`",
                types.join(", ")
            ),
            Self::Dead(entity) => write!(
                f,
                "cannot save {entity:?}: it is not alive. Check `is_alive` before using a handle \
                 that was kept"
            ),
            Self::UnfinishedFrame => f.write_str(
                "a panic has cut the latest frame short, and its commands cannot be saved. Run \
                 another frame first",
            ),
            Self::InsideObserver => f.write_str(INSIDE_OBSERVER),
            Self::Unwritable { entity, type_name, cause } => {
                write!(f, "cannot write the save: {}{cause}", Place(*entity, type_name.as_deref()))
            }
            Self::File(path, error) => write!(f, "cannot write {}: {error}", path.display()),
        }
    }
}

/// The message, with its remedy, since this is what `main` and `unwrap` print.
impl fmt::Debug for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl fmt::Display for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::UnknownType { file, entity, type_name, likely } => {
                let call = match type_name.split(' ').next() {
                    Some("component") | None => String::new(),
                    Some(noun) => format!("_{noun}"),
                };
                write!(f, "{} has the {type_name}", Origin(file))?;
                entity.iter().try_for_each(|&it| write!(f, " at entity {}", HandleText(it)))?;
                f.write_str(", which this world does not know. ")?;
                if let Some(likely) = likely {
                    let is_link = likely.starts_with("relation") && call.is_empty();
                    let place =
                        if is_link { ", whose links go in the section `links`" } else { "" };
                    write!(f, "It knows the {likely}{place}. ")?;
                }
                write!(
                    f,
                    "Mend the spelling, give its type \
                     `#[turnstile(saved)]`, or call `world.declare{call}::<T>(|it| it.saved(..))` before \
                     loading. If it was renamed, declare that with `migrate`. To leave it out, use \
                     `skip_unknown`"
                )
            }
            Self::NewerFormat(found) => write!(
                f,
                "the save has format {found}, and this program reads up to {FORMAT}. Load it with a \
                 newer one"
            ),
            Self::Version { type_name, found, current } if found > current => write!(
                f,
                "the save has version {found} of the {type_name}, and this program has only version \
                 {current}. Load it with a newer one"
            ),
            Self::Version { type_name, found, current } => write!(
                f,
                "the save has version {found} of the {type_name}, and nothing leads from there to \
                 the world's version {current}. Declare a way with `migrate`"
            ),
            Self::Invalid { file, entity, type_name, cause } => {
                let place = Place(*entity, type_name.as_deref());
                write!(f, "{} is not valid: {place}{cause}", Origin(file))
            }
            Self::LostLinks { file, links } => {
                write!(
                    f,
                    "{} of the links of {} lead to an entity that it does not have",
                    links.len(),
                    Origin(file)
                )?;
                links.iter().take(1).try_for_each(|link| write!(f, ", such as {link}"))?;
                f.write_str(
                    ". Have a merge find those targets with `with_outside`, or leave the links out \
                     with `skip_lost_links`",
                )
            }
            Self::LostLocals(locals) => write!(
                f,
                "the load would lose: {}. Give it the schedules that were saved, and give a renamed \
                 system its old name with `label`. To leave these out, use `skip_unknown`",
                locals.join(", ")
            ),
            Self::TooLarge(part) => write!(
                f,
                "the save asks for far more memory than its length accounts for, for {part}. If it \
                 is sound, allow that with `with_memory_limit`"
            ),
            Self::InsideObserver => f.write_str(INSIDE_OBSERVER),
            Self::File(path, error) => write!(f, "cannot read {}: {error}", path.display()),
        }
    }
}

impl Error for SaveError {}
impl Error for LoadError {}
