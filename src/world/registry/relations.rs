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

pub(crate) type LinkWithData = ([Entity; 2], Box<dyn Kept>);

/// Links, each as its source and its target.
pub(crate) type LinkList = Vec<[Entity; 2]>;

/// All that a world does with a relation that it cannot name.
pub(crate) trait RelationType: Sync {
    /// Of its table.
    fn id(&self) -> ResourceId;

    fn rust_name(&self) -> &'static str;

    fn on_delete(&self) -> OnDelete;

    fn list_links_to(&self, _: &mut Editor<'_>, targets: &[Entity], _: &mut LinkList);

    /// The same if their sources go with them. Every deletion asks, so it is one call.
    fn list_dependants(&self, editor: &mut Editor<'_>, targets: &[Entity], links: &mut LinkList) {
        if self.on_delete() == OnDelete::DeleteSources {
            self.list_links_to(editor, targets, links);
        }
    }

    fn list_links_from(&self, _: &mut Editor<'_>, sources: &[Entity], _: &mut LinkList);

    /// Removes every link from or to these entities. If a link's `Drop` panics, that link is gone.
    fn forget(&self, _: &mut Editor<'_>, _: &[Entity]);

    /// Gives the links of the first entity of each pair to the second.
    fn follow_moves(&self, _: &mut Editor<'_>, moved: &[[Entity; 2]]);

    /// Gives the second entity the links that start at the first: in place of its own, or else beside them.
    fn move_links_from(&self, _: &mut Editor<'_>, _: [Entity; 2], replaces: bool);

    /// Has the links that end at the first entity end at the second.
    fn move_links_to(&self, _: &mut Editor<'_>, _: [Entity; 2]);

    /// Gives the copies the links that start at their originals.
    fn copy(&self, _: &mut Editor<'_>, _: &Copies<'_>) -> Result<(), RelationError>;

    /// What a partial restore of these sources from this image would lose.
    fn lost_links(
        &self,
        _: &mut Editor<'_>,
        image: &dyn Any,
        sources: &BitSet,
        _: WillLive<'_>,
    ) -> LinkList;

    /// Takes out the links from the view's entities to these targets.
    fn take_view_links(&self, _: &mut Editor<'_>, targets: &[Entity]) -> Vec<LinkWithData>;

    /// Makes such a link again, unless its source is dead or has been given another.
    fn put_view_link(&self, _: &mut Editor<'_>, ends: [Entity; 2], data: Box<dyn Any>);

    /// The indices of the sources of links.
    #[cfg(feature = "save")]
    fn sources(&self, _: &shred::World) -> BitSet;

    /// Shows the other end and the data of the links from an entity, or else to it, that are at these
    /// positions. Returns how many there are in all.
    #[cfg(feature = "save")]
    fn show_links(
        &self,
        _: &shred::World,
        _: Entity,
        is_source: bool,
        positions: std::ops::Range<usize>,
        visit: &mut dyn FnMut(Entity, &dyn Any),
    ) -> usize;

    /// Whether the view has made links of it, and the simulation has none.
    #[cfg(feature = "save")]
    fn is_of_view(&self, _: &shred::World) -> bool;

    /// How many more links it can hold.
    #[cfg(feature = "save")]
    fn room(&self, _: &mut Editor<'_>) -> usize;
}
