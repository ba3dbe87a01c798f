//! What a deletion does to links, and to the entities at their other ends.

use std::ops::Range;

use rustc_hash::FxHashSet;

use turnstile_storages::internal::HeldPanic;

use crate::{
    entity::{
        error::{RelationError, WrongGeneration},
        handle::Entity,
    },
    world::{
        editor::Editor,
        registry::{LinkList, OnDelete, RelationType},
    },
};

impl Editor<'_> {
    fn relation(&mut self, nth: usize) -> Option<&'static RelationType> {
        self.entities().registry.relations.get(nth).copied()
    }

    /// Unlinks entities that have just been deleted, and deletes those that go with them. It works
    /// in waves, so a deep tree needs no stack.
    #[inline(never)]
    pub(super) fn cascade(&mut self, deleted: &[Entity], panic: &mut HeldPanic) {
        let (mut followers, mut links, mut broken) = (Vec::new(), LinkList::new(), Vec::new());
        let mut wave: Option<Range<usize>> = None;
        while wave.as_ref().is_none_or(|wave| !wave.is_empty()) {
            let (next_wave, mut nth) = (followers.len(), 0);
            while let Some(relation) = self.relation(nth) {
                let gone = wave.clone().map_or(deleted, |wave| &followers[wave]);
                if relation.on_delete != OnDelete::Unlink {
                    (relation.list_links_to)(self, gone, &mut links);
                }
                panic.persist(|| (relation.forget)(self, gone));
                if relation.on_delete == OnDelete::Refuse {
                    broken.extend(links.drain(..).map(|link| (relation, link)));
                }
                let (entities, sources) = (self.entities(), links.drain(..).map(|link| link[0]));
                followers.extend(sources.filter(|&source| entities.kill(source).is_ok()));
                nth += 1;
            }
            wave = Some(next_wave..followers.len());
        }
        if !followers.is_empty() {
            self.erase(&followers, panic);
        }
        broken.retain(|(_, [source, _])| self.entities().is_alive(*source));
        if let Some(&(relation, link)) = broken.first() {
            log::warn!(
                "{}. This way of deleting cannot be refused, so {} such links were removed: use \
                 `try_delete` or `Commands`",
                still_linked(relation, link),
                broken.len()
            );
        }
    }

    /// The position of the first of these entities whose deletion a relation refuses, if they were
    /// deleted in order. It looks no further than the first that is not alive.
    pub(crate) fn first_refusal(&mut self, entities: &[Entity]) -> Option<(usize, RelationError)> {
        let relations = &self.entities().registry.relations;
        let may_refuse = relations.iter().any(|relation| relation.on_delete == OnDelete::Refuse);
        may_refuse.then(|| self.rehearse_deletion(entities))?
    }

    #[inline(never)]
    fn rehearse_deletion(&mut self, entities: &[Entity]) -> Option<(usize, RelationError)> {
        let (mut going, mut links, mut fresh) = (FxHashSet::default(), LinkList::new(), Vec::new());
        let relations = self.entities().registry.relations.clone();
        let with = |policy| relations.iter().filter(move |relation| relation.on_delete == policy);
        let mut named = FxHashSet::default();
        for (position, &entity) in entities.iter().enumerate() {
            if !self.entities().is_alive(entity) || !named.insert(entity) {
                return None;
            }
            fresh.clear();
            fresh.extend(going.insert(entity).then_some(entity));
            let mut done = 0;
            while done < fresh.len() {
                for relation in with(OnDelete::DeleteSources) {
                    (relation.list_links_to)(self, &fresh[done..], &mut links);
                }
                done = fresh.len();
                fresh.extend(links.drain(..).map(|link| link[0]).filter(|&it| going.insert(it)));
            }
            for relation in with(OnDelete::Refuse) {
                (relation.list_links_to)(self, &fresh, &mut links);
                if let Some(link) = links.drain(..).find(|link| !going.contains(&link[0])) {
                    return Some((position, still_linked(relation, link)));
                }
            }
        }
        None
    }

    /// Unlinks the entities first, which leaves their relations nothing to act on.
    pub(crate) fn delete_without_cascade(
        &mut self,
        entities: &[Entity],
    ) -> Result<(), WrongGeneration> {
        entities.iter().try_for_each(|&it| self.entities().check(it, "delete_without_cascade"))?;
        let (mut distinct, mut panic) = (entities.to_vec(), HeldPanic::default());
        distinct.sort_unstable();
        distinct.dedup();
        for relation in self.entities().registry.relations.clone() {
            panic.persist(|| (relation.forget)(self, &distinct));
        }
        let outcome = self.delete(&distinct).conclude();
        panic.resume();
        outcome.map_err(|(refusal, _)| refusal)
    }

    /// Deletes an entity, unless a relation refuses.
    pub(crate) fn try_delete(&mut self, entity: Entity) -> Result<(), RelationError> {
        if let Some((_, refusal)) = self.first_refusal(&[entity]) {
            return Err(refusal);
        }
        self.delete(&[entity]).conclude().map_err(|_| RelationError::Dead(entity))
    }
}

fn still_linked(relation: &RelationType, [source, target]: [Entity; 2]) -> RelationError {
    RelationError::StillLinked {
        relation: (relation.rust_name)(),
        source,
        target,
        names: Default::default(),
    }
}
