//! The erased operations of a type of relation.

use std::{any::Any, fmt};

use hibitset::BitSet;
use shred::ResourceId;
use turnstile_dispatcher::internal::short_name;

use super::{Copies, Kept};
use crate::{
    entity::{error::RelationError, handle::Entity},
    world::editor::Editor,
};

/// What deleting the target of a link does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum OnDelete {
    /// The link goes, and its source stays.
    Unlink,
    /// The source is deleted too, even if it has other targets.
    DeleteSources,
    /// The target is not deleted, unless the source goes in the same deletion. The call returns an
    /// error, and a deletion that was queued is reported as a [`CommandError`](crate::CommandError).
    Refuse,
}

/// A link that could not be brought back: its target is gone, or it would close a cycle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LostLink {
    /// The type name of the relation.
    pub relation: &'static str,
    /// Its source, by the handle in the save or the snapshot.
    pub source: Entity,
    /// Its target, likewise.
    pub target: Entity,
}

impl fmt::Display for LostLink {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` from {:?} to {:?}", short_name(self.relation), self.source, self.target)
    }
}

/// Whether an entity will be alive after a change, given a way to ask whether one is now.
pub(crate) type WillLive<'a> = &'a dyn Fn(&dyn Fn(Entity) -> bool, Entity) -> bool;

/// What a partial restore would lose. It gets the image, the indices of the sources that are restored,
/// and whether an entity will be alive afterwards.
type LostLinks = fn(&mut Editor<'_>, Option<&dyn Any>, &BitSet, WillLive<'_>) -> Vec<LostLink>;

pub(crate) type LinkWithData = ([Entity; 2], Box<dyn Kept>);

/// It gets the entity, whether that is the source, the positions to show, and what is shown each
/// other end with the link's data.
#[cfg(feature = "save")]
type ShowLinks = fn(
    &shred::World,
    Entity,
    bool,
    std::ops::Range<usize>,
    &mut dyn FnMut(Entity, &dyn Any),
) -> usize;

/// Links, each as its source and its target.
pub(crate) type LinkList = Vec<[Entity; 2]>;

pub(crate) struct RelationType {
    pub(crate) id: fn() -> ResourceId,
    pub(crate) rust_name: fn() -> &'static str,
    pub(crate) on_delete: OnDelete,
    /// Lists the links to these targets.
    pub(crate) list_links_to: fn(&mut Editor<'_>, &[Entity], &mut LinkList),
    /// Lists the links from these sources.
    pub(crate) list_links_from: fn(&mut Editor<'_>, &[Entity], &mut LinkList),
    /// Whether any of these entities is the source of a link.
    #[cfg(feature = "save")]
    pub(crate) has_links_from: fn(&mut Editor<'_>, &[Entity]) -> bool,
    /// The indices of the sources of links.
    #[cfg(feature = "save")]
    pub(crate) sources: fn(&shred::World) -> BitSet,
    /// Shows some of the links from an entity, or else to it, and says how many there are in all.
    #[cfg(feature = "save")]
    pub(crate) show_links: ShowLinks,
    /// Removes every link from or to these entities. If a link's `Drop` panics, that link is gone.
    pub(crate) forget: fn(&mut Editor<'_>, &[Entity]),
    /// Whether the view has made links of it, and the simulation has none.
    #[cfg(feature = "save")]
    pub(crate) is_of_view: fn(&shred::World) -> bool,
    /// Gives the links of the first entity of each pair to the second.
    pub(crate) follow_moves: fn(&mut Editor<'_>, &[[Entity; 2]]),
    /// Gives the second entity the links that start at the first: in place of its own, or else beside them.
    pub(crate) move_links_from: fn(&mut Editor<'_>, [Entity; 2], bool),
    /// Has the links that end at the first entity end at the second.
    pub(crate) move_links_to: fn(&mut Editor<'_>, [Entity; 2]),
    /// Gives the copies the links that start at their originals.
    pub(crate) copy: fn(&mut Editor<'_>, &Copies<'_>) -> Result<(), RelationError>,
    /// How many more links it can hold.
    #[cfg(feature = "save")]
    pub(crate) room: fn(&mut Editor<'_>) -> usize,
    pub(crate) lost_links: LostLinks,
    /// Takes out the links from the view's entities to these targets.
    pub(crate) take_view_links: fn(&mut Editor<'_>, &[Entity]) -> Vec<LinkWithData>,
    /// Makes such a link again, unless its source is dead or has been given another.
    pub(crate) put_view_link: fn(&mut Editor<'_>, [Entity; 2], Box<dyn Any>),
}
