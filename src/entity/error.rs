//! The errors of entities and storages.

mod names;

use std::{convert::Infallible, error::Error as StdError, fmt};

use turnstile_dispatcher::internal::short_name;

pub(crate) use self::names::Names;
use crate::entity::handle::{Entity, Generation};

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
///
/// specs gives deletions no other error, so it also says that a relation has
/// [refused](Self::is_refusal) one.
#[derive(Debug, PartialEq, Eq)]
pub struct WrongGeneration {
    /// What was refused, or the type name of the relation that has refused a deletion.
    pub action: &'static str,
    /// The generation that the handle's index has now.
    pub actual_gen: Generation,
    /// The handle.
    pub entity: Entity,
}

impl WrongGeneration {
    /// Whether the entity is alive, and a relation has [refused](crate::OnDelete::Refuse) its deletion.
    pub fn is_refusal(&self) -> bool {
        self.actual_gen.is_alive() && self.actual_gen == self.entity.generation()
    }
}

impl fmt::Display for WrongGeneration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { action, actual_gen, entity } = self;
        if self.is_refusal() {
            return write!(
                f,
                "cannot delete {entity:?}: `{}` refuses the deletion of a target, and that would \
                 take one. Unlink or delete the source first. `try_delete` says which that is",
                short_name(action)
            );
        }
        write!(
            f,
            "{action}: {entity:?} is not alive, and its index is at {actual_gen:?}. Check \
             `is_alive` before using a handle that was kept"
        )
    }
}

impl StdError for WrongGeneration {}

/// Why a link was not made, or an entity not deleted. Nothing has changed.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RelationError {
    /// This entity is not alive.
    Dead(Entity),
    /// The link would close a cycle in a relation that is acyclic.
    #[non_exhaustive]
    Cycle {
        /// The type name of the relation.
        relation: &'static str,
        /// Each would be linked to the next, and the last to the first. The new link comes first.
        cycle: Vec<Entity>,
        #[doc(hidden)]
        names: Names,
    },
    /// The deletion would take the target of a relation that refuses that.
    #[non_exhaustive]
    StillLinked {
        /// The type name of the relation.
        relation: &'static str,
        /// What would be left behind.
        source: Entity,
        /// What would have been deleted.
        target: Entity,
        #[doc(hidden)]
        names: Names,
    },
    /// The simulation would depend on the [view](crate::entity::ViewOnly).
    #[non_exhaustive]
    IntoView {
        /// The type name of the relation.
        relation: &'static str,
        /// A simulated entity.
        source: Entity,
        /// One of the view.
        target: Entity,
    },
    /// A relation has as many links as it can hold.
    #[non_exhaustive]
    Full {
        /// The type name of the relation.
        relation: &'static str,
    },
}

impl RelationError {
    /// Of the entities of a cycle.
    pub(crate) const MOST_SHOWN: usize = 12;
}

impl fmt::Display for RelationError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const MOST_SHOWN: usize = RelationError::MOST_SHOWN;
        match self {
            Self::Dead(entity) => write!(
                f,
                "{entity:?} is not alive. Check `is_alive` before using a handle that was kept"
            ),
            Self::Cycle { relation, cycle, names } => {
                write!(
                    f,
                    "`{}` is acyclic, and this link would close a cycle: ",
                    short_name(relation)
                )?;
                cycle
                    .iter()
                    .take(MOST_SHOWN)
                    .try_for_each(|&it| write!(f, "{} -> ", names.show(it)))?;
                if cycle.len() > MOST_SHOWN {
                    write!(f, "({} more) -> ", cycle.len() - MOST_SHOWN)?;
                }
                cycle.iter().take(1).try_for_each(|&first| f.write_str(&names.show(first)))?;
                f.write_str(". Unlink one of the others first")
            }
            Self::StillLinked { relation, source, target, names } => write!(
                f,
                "{} is linked to {} by `{}`, which refuses the deletion of a target. \
                 Unlink or delete the source first",
                names.show(*source),
                names.show(*target),
                short_name(relation)
            ),
            Self::IntoView { relation, source, target } => write!(
                f,
                "{source:?} is the simulation's, so `{}` cannot link it to {target:?}, which is the \
                 view's. Spawn the source with `ViewOnly`, or link the other way round",
                short_name(relation)
            ),
            Self::Full { relation } => write!(
                f,
                "`{}` has {} links, which is the most that a relation holds. Unlink some, or split \
                 it into several relations",
                short_name(relation),
                turnstile_storages::internal::MAX_INDICES / 16 * 15
            ),
        }
    }
}

impl StdError for RelationError {}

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
