//! What becomes of the view's components and children between two updates of the view.
//!
//! A rollback ends the entities that were spawned since its snapshot, and the replay spawns them again
//! under the same handles. The view is told nothing of that, so it must find on them what it had put
//! there. A restore therefore sets those things aside, and the next update gives them back.
//!
//! A deletion or a load drops them for good. If the same handle comes back after that, the view is
//! told of it as of a new entity.

use std::any::Any;

use rustc_hash::{FxHashMap, FxHashSet};
use turnstile_storages::{Index, internal::HeldPanic};

use crate::{
    entity::handle::Entity,
    world::{
        editor::Editor,
        registry::{Coverage, Kept, LinkList, OnDelete, RelationType, TypeNumber, Upkeep},
    },
};

/// The entities that have lost what the view had put on them.
#[derive(Default)]
pub(crate) struct Losses {
    /// The highest generation at each index.
    latest: FxHashMap<Index, i32>,
    are_total: bool,
}

impl Losses {
    pub(crate) fn include(&self, entity: Entity) -> bool {
        let latest = self.latest.get(&entity.id());
        self.are_total && !entity.is_view() || latest >= Some(&entity.generation().id())
    }
}

/// A link from an entity of the view.
struct LinkAside {
    relation: &'static dyn RelationType,
    ends: [Entity; 2],
    data: Box<dyn Kept>,
    /// The source and its descendants, as far as they were awake.
    hidden: Vec<Entity>,
}

/// The resource. Only a world whose view has been updated has one.
#[derive(Default)]
struct Ledger {
    losses: Losses,
    /// Only the first entity to end at an index can be one that the view knows.
    components: FxHashMap<Index, (Entity, Vec<TypeNumber>)>,
    links: Vec<LinkAside>,
}

impl Editor<'_> {
    #[inline]
    fn ledger(&mut self) -> Option<&mut Ledger> {
        self.entities().registry.deletions.are_viewed.then(|| self.existing())?
    }

    /// These entities are losing all that the view has put on them.
    #[inline]
    pub(super) fn note_losses(&mut self, entities: &[Entity]) {
        let Some(ledger) = self.ledger() else { return };
        for entity in entities.iter().filter(|it| !it.is_view()) {
            let latest = ledger.losses.latest.entry(entity.id()).or_default();
            *latest = entity.generation().id().max(*latest);
        }
    }

    /// Every simulated entity is.
    #[cfg(feature = "save")]
    pub(crate) fn note_total_loss(&mut self) {
        self.ledger().into_iter().for_each(|ledger| ledger.losses.are_total = true);
    }

    /// Deletes the view's children of entities that are about to go without a cascade.
    pub(crate) fn take_view_from(&mut self, entities: &[Entity], panic: &mut HeldPanic) {
        self.note_losses(entities);
        let mut links = LinkList::new();
        self.list_dependants(entities, &mut links);
        for [source, _] in
            links.into_iter().filter(|[source, target]| source.is_view() && !target.is_view())
        {
            // An earlier one may have taken it along.
            panic.catch(|| self.delete(&[source]).conclude());
        }
    }

    /// Takes what is the view's off entities that a restore has just ended.
    pub(super) fn set_view_aside(&mut self, gone: &[Entity], panic: &mut HeldPanic) {
        if self.ledger().is_none_or(|ledger| ledger.losses.are_total) {
            return;
        }
        let (mut links, mut storages) = (Vec::new(), Vec::new());
        self.each_relation_of(gone, |editor, relation, targets| {
            for (ends, data) in relation.take_view_links(editor, targets) {
                links.push(LinkAside { relation, ends, data, hidden: Vec::new() });
            }
        });
        for link in links.iter_mut().filter(|it| it.relation.on_delete() == OnDelete::DeleteSources)
        {
            // No system of the replay is to take it for a root.
            link.hidden = self.tree(link.ends[0]);
            link.hidden.retain(|&it| !self.entities().is_dormant(it));
            self.set_each_dormant(&link.hidden, true);
        }
        self.ledger().into_iter().for_each(|ledger| ledger.links.append(&mut links));
        for &entity in gone {
            if self.ledger().is_some_and(|ledger| ledger.components.contains_key(&entity.id())) {
                continue;
            }
            self.list_storages_of(entity, &mut storages);
            let registry = &self.entities().registry;
            storages.retain(|&it| matches!(registry.facts(it).coverage, Coverage::Outside));
            storages.retain(|&it| self.keep_up(it, Upkeep::Has(entity.id())));
            for &storage in &storages {
                if panic.catch(|| self.keep_up(storage, Upkeep::SetAside(entity.id())))
                    != Some(true)
                {
                    self.note_losses(&[entity]);
                }
            }
            let entry = (entity.id(), (entity, storages.clone()));
            self.ledger().into_iter().for_each(|ledger| ledger.components.extend([entry.clone()]));
        }
    }

    /// Gives back what was set aside to the entities that are alive again, and drops the rest. The
    /// ledger starts afresh.
    pub(crate) fn settle_ledger(&mut self, panic: &mut HeldPanic) -> Losses {
        let Some(ledger) = self.ledger() else {
            let deletions = &mut self.entities().registry.deletions;
            (deletions.are_viewed, deletions.are_involved) = (true, true);
            self.world().insert(Ledger::default());
            return Losses::default();
        };
        let Ledger { losses, components, links } = std::mem::take(ledger);
        if !(components.is_empty() && links.is_empty()) {
            let mut components = Vec::from_iter(components.into_values());
            components.sort_by_cached_key(|it| it.0.id() as usize);
            let all = components.iter().map(|it| it.0).chain(links.iter().map(|it| it.ends[1]));
            let living = self.entities();
            let back = all.filter(|&it| living.is_alive(it) && !losses.include(it)).collect();
            self.put_back(|editor| editor.take_back(components, links, &back, panic));
        }
        losses
    }

    fn take_back(
        &mut self,
        components: Vec<(Entity, Vec<TypeNumber>)>,
        links: Vec<LinkAside>,
        back: &FxHashSet<Entity>,
        panic: &mut HeldPanic,
    ) {
        for (entity, storages) in components {
            let upkeep = Upkeep::TakeBack(entity.id(), back.get(&entity).copied());
            storages
                .into_iter()
                .for_each(|storage| _ = panic.catch(|| self.keep_up(storage, upkeep)));
        }
        for LinkAside { relation, ends: ends @ [source, target], data, mut hidden } in links {
            if back.contains(&target) {
                panic.catch(|| relation.put_view_link(self, ends, data as Box<dyn Any>));
                let living = self.entities();
                let has_slept = living.is_dormant(target) || hidden.first() != Some(&source);
                hidden.retain(|&it| living.is_alive(it));
                self.set_each_dormant(&hidden, false);
                if has_slept {
                    self.pass_dormancy_to_view(target);
                }
            } else if relation.on_delete() == OnDelete::DeleteSources {
                panic.catch(|| self.delete(&[source]).conclude());
            }
        }
    }
}
