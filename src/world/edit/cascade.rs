//! Who goes with a deleted entity, and in which order.

use rustc_hash::{FxHashMap, FxHashSet};
use turnstile_storages::internal::HeldPanic;

use crate::{
    entity::{EntitiesRes, handle::Entity},
    world::{
        editor::Editor,
        registry::{LinkList, RelationType},
    },
};

/// Entities that go together. Nothing here recurses, so a deep tree needs no stack.
pub(super) struct Cascade {
    /// Those that were named, then the sources of those, and so on.
    pub(super) going: Vec<Entity>,
    /// Where each of those waves ends.
    waves: Vec<usize>,
    /// The links along which it has spread, or would have if the source had not been going already.
    pub(super) links: LinkList,
}

impl Cascade {
    /// Of entities that were all named, with the links between them.
    pub(super) fn of(going: Vec<Entity>, links: LinkList) -> Self {
        Self { waves: vec![going.len()], going, links }
    }

    /// Groups in which every source comes before its target, except within a cycle.
    pub(super) fn children_first(&mut self) -> impl Iterator<Item = &[Entity]> {
        // Otherwise each entity was reached in one way, and the waves are in order.
        if self.links.len() != self.going.len() - self.waves[0] {
            self.sort_by_height();
        }
        let start = |wave: usize| wave.checked_sub(1).map_or(0, |earlier| self.waves[earlier]);
        let waves = Vec::from_iter((0..self.waves.len()).map(|it| start(it)..self.waves[it]));
        waves.into_iter().rev().map(|wave| &self.going[wave])
    }

    /// Makes a wave of those that are equally far above their lowest descendant.
    fn sort_by_height(&mut self) {
        self.links.sort_by_cached_key(|link| link[1].id() as usize);
        let links = &self.links;
        let sources_of = |target: Entity| {
            let own = &links[links.partition_point(|link| link[1] < target)..];
            own.iter().take_while(move |link| link[1] == target).map(|link| link[0])
        };
        // One that is on the path counts as a leaf, which cuts a cycle.
        let (mut heights, mut path) = (FxHashMap::<Entity, usize>::default(), Vec::new());
        for &[_, root] in links {
            if heights.contains_key(&root) {
                continue;
            }
            heights.insert(root, 0);
            path.push((root, sources_of(root)));
            while let Some((entity, sources)) = path.last_mut() {
                if let Some(source) = sources.find(|it| !heights.contains_key(it)) {
                    heights.insert(source, 0);
                    path.push((source, sources_of(source)));
                    continue;
                }
                let height = sources_of(*entity).map(|it| heights[&it] + 1).max();
                heights.insert(*entity, height.unwrap_or(0));
                path.pop();
            }
        }
        let height = |entity: &Entity| heights.get(entity).copied().unwrap_or(0);
        self.going.sort_by_cached_key(|it| usize::MAX - height(it));
        let waves = self.going.chunk_by(|one, other| height(one) == height(other));
        let ends = waves.scan(0, |end, wave| {
            *end += wave.len();
            Some(*end)
        });
        self.waves = ends.collect();
    }
}

impl Editor<'_> {
    /// Visits each relation that may link some of these entities, with those. The order does not depend
    /// on which relation was used first.
    #[inline]
    pub(super) fn each_relation_of(
        &mut self,
        entities: &[Entity],
        mut visit: impl FnMut(&mut Self, &'static dyn RelationType, &[Entity]),
    ) {
        let listed = self.entities().registry.deletions.look_up(entities);
        let (mut listed, mut nth) = (listed.iter().peekable(), 0);
        while let Some(relation) = self.entities().registry.deletions.always_asked(nth) {
            let is_earlier = |it: &&(&dyn RelationType, _)| it.0.rust_name() < relation.rust_name();
            while let Some((earlier, ends)) = listed.next_if(is_earlier) {
                visit(self, *earlier, ends);
            }
            visit(self, relation, entities);
            nth += 1;
        }
        listed.for_each(|(relation, ends)| visit(self, *relation, ends));
    }

    /// Removes every link from or to these entities.
    pub(crate) fn unlink_all(&mut self, entities: &[Entity], panic: &mut HeldPanic) {
        self.each_relation_of(entities, |editor, relation, ends| {
            panic.persist(|| relation.forget(editor, ends));
        });
    }

    /// Lists the links whose sources go with these targets.
    #[inline]
    pub(crate) fn list_dependants(&mut self, targets: &[Entity], links: &mut LinkList) {
        if self.entities().registry.deletions.may_cascade {
            self.each_relation_of(targets, |editor, relation, targets| {
                relation.list_dependants(editor, targets, links);
            });
        }
    }

    /// Spreads from entities that are going, whose dependants are in `links`. `admit` says whether a
    /// source is not going yet, and makes it so.
    pub(super) fn spread(
        &mut self,
        named: &[Entity],
        links: LinkList,
        mut admit: impl FnMut(&mut EntitiesRes, Entity) -> bool,
    ) -> Cascade {
        let mut cascade = Cascade { going: named.to_vec(), waves: vec![named.len()], links };
        let (Cascade { going, waves, links }, mut followed) = (&mut cascade, 0);
        loop {
            let (entities, start) = (self.entities(), going.len());
            let sources = links[followed..].iter().map(|link| link[0]);
            going.extend(sources.filter(|&source| admit(entities, source)));
            if going.len() == start {
                return cascade;
            }
            waves.push(going.len());
            followed = links.len();
            self.list_dependants(&going[start..], links);
        }
    }

    /// What would go with these living entities, apart from those that are `going`. It adds all to that.
    pub(super) fn foresee(&mut self, named: &[Entity], going: &mut FxHashSet<Entity>) -> Cascade {
        let named = Vec::from_iter(named.iter().copied().filter(|&it| going.insert(it)));
        let mut links = LinkList::new();
        self.list_dependants(&named, &mut links);
        self.spread(&named, links, |_, source| going.insert(source))
    }

    /// The entities up to the first that is not alive, or that comes a second time.
    pub(super) fn living_prefix<'e>(&mut self, entities: &'e [Entity]) -> &'e [Entity] {
        let (living, mut met) = (self.entities(), FxHashSet::default());
        let end = entities.iter().position(|&it| !living.is_alive(it) || !met.insert(it));
        &entities[..end.unwrap_or(entities.len())]
    }
}
