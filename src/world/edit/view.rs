//! [`ViewOnly`] as a bundle, and what becomes of the view when the simulation is put back.

use std::any::type_name;

use shred::ResourceId;
use turnstile_storages::internal::HeldPanic;

use super::{Bundle, Parts};
use crate::{
    entity::{ViewOnly, handle::Entity},
    world::{
        editor::Editor,
        registry::{LinkList, Members, OnDelete, Upkeep},
    },
};

impl Bundle for ViewOnly {
    type Parts = Self;

    #[inline(always)]
    fn into_parts(self) -> Self {
        self
    }

    #[inline(always)]
    fn from_parts(parts: Self) -> Self {
        parts
    }
}

// SAFETY: it borrows nothing.
unsafe impl Parts for ViewOnly {
    type Fillers<'a> = ();

    const IS_VIEW: bool = true;

    fn list(members: &mut Members, _: u64) {
        members.push((ResourceId::new::<Self>(), type_name::<Self>()));
    }

    #[inline]
    fn insert(self, entity: Entity, _: &mut Editor<'_>) {
        assert!(
            entity.is_view(),
            "cannot insert `ViewOnly`: {entity:?} is the simulation's, and an entity never changes \
             sides. Spawn a new one with `ViewOnly`"
        );
    }

    fn remove(_: Entity, _: &mut Editor<'_>) -> Option<Self> {
        None
    }
}

impl Editor<'_> {
    /// Takes the components and links of the view's entities to their new handles.
    pub(super) fn follow_moves(&mut self, moved: &[[Entity; 2]], panic: &mut HeldPanic) {
        let mut storages = Vec::new();
        for &[old, new] in moved {
            self.list_storages_of(old, &mut storages);
            for &storage in &storages {
                panic.catch(|| self.keep_up(storage, Upkeep::Move(old.id(), new)));
            }
        }
        for relation in self.entities().registry.relations.clone() {
            relation.follow_moves(self, moved);
        }
    }

    /// Does for the view's links what deleting these entities would have done. A restore or a load has
    /// ended them, and their links are still there.
    pub(super) fn part_view_from(&mut self, gone: &[Entity], panic: &mut HeldPanic) {
        let (mut links, mut orphans) = (LinkList::new(), Vec::new());
        self.each_relation_of(gone, |editor, relation, gone| {
            relation.list_links_to(editor, gone, &mut links);
            let (sources, mut targets): (Vec<_>, Vec<_>) =
                links.drain(..).filter(|link| link[0].is_view()).map(<(_, _)>::from).unzip();
            targets.dedup();
            panic.persist(|| relation.forget(editor, &targets));
            if relation.on_delete() == OnDelete::DeleteSources {
                orphans.extend(sources);
            }
        });
        for orphan in orphans {
            // An earlier one may have taken it along.
            panic.catch(|| self.delete(&[orphan]).conclude());
        }
    }
}
