//! The erased operations of a type of relation.

use shred::ResourceId;

use super::Copies;
use crate::{entity::handle::Entity, world::editor::Editor};

/// What deleting the target of a link does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum OnDelete {
    /// The link goes, and its source stays.
    Unlink,
    /// The source is deleted too, even if it has other targets.
    DeleteSources,
    /// `try_delete` and `Commands` refuse, unless the source goes in the same deletion. Every other
    /// way of deleting unlinks, and logs a warning.
    Refuse,
}

/// Links, each as its source and its target.
pub(crate) type LinkList = Vec<[Entity; 2]>;

pub(crate) struct RelationType {
    pub(crate) id: fn() -> ResourceId,
    pub(crate) rust_name: fn() -> &'static str,
    pub(crate) on_delete: OnDelete,
    /// Lists the links to these targets.
    pub(crate) list_links_to: fn(&mut Editor<'_>, &[Entity], &mut LinkList),
    /// Whether any of these entities is the source of a link.
    #[cfg(feature = "save")]
    pub(crate) has_links_from: fn(&mut Editor<'_>, &[Entity]) -> bool,
    /// Removes every link from or to these entities. If a link's `Drop` panics, that link is gone.
    pub(crate) forget: fn(&mut Editor<'_>, &[Entity]),
    /// Gives the copies the links that start at their originals.
    pub(crate) copy: fn(&mut Editor<'_>, &Copies<'_>),
}
