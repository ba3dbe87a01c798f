//! Deletions that a relation may refuse.

use rustc_hash::{FxHashMap, FxHashSet};

use super::delete::Deletion;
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

/// A link whose target cannot go without its source.
#[derive(Clone, Copy)]
pub(crate) struct Hold {
    relation: &'static dyn RelationType,
    ends: [Entity; 2],
}

impl From<Hold> for RelationError {
    fn from(Hold { relation, ends: [source, target] }: Hold) -> Self {
        let (relation, names) = (relation.rust_name(), Default::default());
        Self::StillLinked { relation, source, target, names }
    }
}

impl Editor<'_> {
    /// Deletes as the world's methods do: in order, up to the first entity that is dead or held.
    #[inline]
    pub(crate) fn delete_unless_held(
        &mut self,
        entities: &[Entity],
    ) -> Result<(), (WrongGeneration, usize)> {
        match self.entities().registry.deletions.may_be_refused {
            true => self.look_and_delete(entities),
            false => self.delete(entities).conclude(),
        }
    }

    #[inline(never)]
    fn look_and_delete(&mut self, entities: &[Entity]) -> Result<(), (WrongGeneration, usize)> {
        let named = self.living_prefix(entities);
        // A source may come later in the list than its target.
        let first = self.first_hold(named).filter(|_| !self.held_among(named).is_empty());
        let Some((position, hold)) = first else { return self.delete(entities).conclude() };
        self.delete(&named[..position]).conclude()?;
        let (action, entity) = (hold.relation.rust_name(), named[position]);
        Err((WrongGeneration { action, actual_gen: entity.generation(), entity }, position))
    }

    /// Deletes an entity, unless a relation refuses.
    pub(crate) fn try_delete(&mut self, entity: Entity) -> Result<(), RelationError> {
        if let Some((_, hold)) = self.first_hold(&[entity]) {
            return Err(hold.into());
        }
        self.delete(&[entity]).conclude().map_err(|_| RelationError::Dead(entity))
    }

    /// Applies a streak of commands up to the first entity that is dead or held. It says why that
    /// one is held, if it is.
    #[inline]
    pub(crate) fn delete_as_commanded(&mut self, streak: &[Entity]) -> (Deletion, Option<Hold>) {
        if !std::mem::replace(&mut self.has_commanded_deletions, true) {
            self.entities().registry.deletions.commanded.clear();
        }
        let (end, hold) = self.first_hold(streak).unzip();
        let deletion = self.delete(&streak[..end.unwrap_or(streak.len())]);
        self.entities().registry.deletions.commanded.add(&streak[..deletion.deleted]);
        (deletion, hold)
    }

    /// The living entities that have to stay if all the others of them go, in their order.
    pub(crate) fn held_among(&mut self, entities: &[Entity]) -> Vec<(Entity, Hold)> {
        if !self.entities().registry.deletions.may_be_refused {
            return Vec::new();
        }
        let (mut left, mut held) = (entities.to_vec(), FxHashMap::default());
        // One that stays keeps its descendants, which may hold others in turn.
        loop {
            let (mut going, known) = (FxHashSet::default(), held.len());
            let cascade = self.foresee(&left, &mut going);
            let (mut links, mut holds) = (cascade.links, self.holds_on(&cascade.going));
            let from_outside = holds.iter().filter(|hold| !going.contains(&hold.ends[0]));
            let mut due = Vec::from_iter(from_outside.map(|&hold| (hold.ends[1], hold)));
            links.sort_by_cached_key(|link| link[0].id() as usize);
            holds.sort_by_cached_key(|hold| hold.ends[0].id() as usize);
            while let Some((entity, cause)) = due.pop() {
                if held.contains_key(&entity) {
                    continue;
                }
                held.insert(entity, cause);
                let parents = starting_at(&links, entity, |link| link[0]);
                due.extend(parents.map(|link| (link[1], cause)));
                let own = starting_at(&holds, entity, |hold| hold.ends[0]);
                due.extend(own.map(|&hold| (hold.ends[1], hold)));
            }
            if held.len() == known {
                return entities.iter().filter_map(|it| Some((*it, *held.get(it)?))).collect();
            }
            left.retain(|entity| !held.contains_key(entity));
        }
    }

    /// The position of the first of these entities that would be held, if they were deleted in order.
    /// It looks no further than the first that is not alive.
    #[inline]
    fn first_hold(&mut self, entities: &[Entity]) -> Option<(usize, Hold)> {
        self.entities().registry.deletions.may_be_refused.then(|| self.search_for_hold(entities))?
    }

    #[inline(never)]
    fn search_for_hold(&mut self, entities: &[Entity]) -> Option<(usize, Hold)> {
        let (mut going, mut named) = (FxHashSet::default(), FxHashSet::default());
        for (position, &entity) in entities.iter().enumerate() {
            if !self.entities().is_alive(entity) || !named.insert(entity) {
                return None;
            }
            let mut links = LinkList::new();
            self.list_dependants(&[entity], &mut links);
            let holds = match links.is_empty() {
                true if going.insert(entity) => self.holds_on(&[entity]),
                true => continue,
                false => {
                    let cascade = self.foresee(&[entity], &mut going);
                    self.holds_on(&cascade.going)
                }
            };
            if let Some(hold) = holds.into_iter().find(|hold| !going.contains(&hold.ends[0])) {
                return Some((position, hold));
            }
        }
        None
    }

    fn holds_on(&mut self, targets: &[Entity]) -> Vec<Hold> {
        let (mut holds, mut links) = (Vec::new(), LinkList::new());
        self.each_relation_of(targets, |editor, relation, targets| {
            if relation.on_delete() == OnDelete::Refuse {
                relation.list_links_to(editor, targets, &mut links);
                // The view must not change what the simulation can do.
                let binds = |[source, target]: &[Entity; 2]| !source.is_view() || target.is_view();
                holds.extend(links.drain(..).filter(binds).map(|ends| Hold { relation, ends }));
            }
        });
        holds
    }
}

/// The items with this source, in a list that is sorted by `source_of`.
fn starting_at<T>(
    list: &[T],
    source: Entity,
    source_of: fn(&T) -> Entity,
) -> impl Iterator<Item = &T> {
    let rest = &list[list.partition_point(|it| source_of(it) < source)..];
    rest.iter().take_while(move |it| source_of(it) == source)
}
