//! Going along links: one entity's list, everything that can be reached, and the search for cycles.

use std::{collections::VecDeque, fmt, iter::FusedIterator};

use hibitset::BitSet;
use rustc_hash::{FxHashMap, FxHashSet};
use turnstile_storages::Index;

use super::{
    Relation,
    table::{LinkTable, List, Row, Side},
};
use crate::entity::handle::Entity;

/// The entities at the other end of one entity's links, in the order of those links.
pub struct Related<'a, R> {
    table: &'a LinkTable<R>,
    /// Where the one entity is.
    side: Side,
    left: List,
}

impl<'a, R: Relation> Related<'a, R> {
    /// Each entity with the data of its link.
    pub fn with_data(mut self) -> impl Iterator<Item = (Entity, &'a R)> + use<'a, R> {
        std::iter::from_fn(move || self.take_link(false))
    }

    /// Their indices, as a join term.
    pub fn mask(&self) -> BitSet {
        self.clone().map(Entity::id).collect()
    }

    /// Takes the first link, or the last.
    #[inline(always)]
    fn take_link(&mut self, is_last: bool) -> Option<(Entity, &'a R)> {
        self.left.len = self.left.len.checked_sub(1)?;
        let link = if is_last { &mut self.left.last } else { &mut self.left.first };
        let Row { ends, neighbours, data } = self.table.row(*link);
        *link = neighbours[self.side as usize][usize::from(!is_last)];
        Some((ends[self.side.other() as usize], data))
    }
}

impl<R> Clone for Related<'_, R> {
    fn clone(&self) -> Self {
        Self { ..*self }
    }
}

impl<R: Relation> Iterator for Related<'_, R> {
    type Item = Entity;

    #[inline]
    fn next(&mut self) -> Option<Entity> {
        self.take_link(false).map(|(entity, _)| entity)
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.left.len as usize, Some(self.left.len as usize))
    }
}

impl<R: Relation> DoubleEndedIterator for Related<'_, R> {
    #[inline]
    fn next_back(&mut self) -> Option<Entity> {
        self.take_link(true).map(|(entity, _)| entity)
    }
}

impl<R: Relation> ExactSizeIterator for Related<'_, R> {}
impl<R: Relation> FusedIterator for Related<'_, R> {}

impl<R: Relation> fmt::Debug for Related<'_, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.clone()).finish()
    }
}

/// Depth first, each entity once, and without the one that it starts from.
pub(crate) struct Reach<'a, R> {
    current: Related<'a, R>,
    /// The lists that are not finished. A chain leaves none, and so allocates nothing.
    paused: Vec<Related<'a, R>>,
    /// Empty in a tree, where nothing can be met twice.
    met: FxHashSet<Index>,
}

impl<R: Relation> Reach<'_, R> {
    const IS_TREE: bool = R::ACYCLIC && !R::MANY_TARGETS;

    /// Follows one link. It gives `Some(None)` if that leads to an entity that has been met.
    #[inline]
    fn step(&mut self) -> Option<Option<Entity>> {
        if self.current.len() == 0 {
            self.current = self.paused.pop()?;
        }
        let entity = self.current.next()?;
        if !Self::IS_TREE && !self.met.insert(entity.id()) {
            return Some(None);
        }
        let further = self.current.table.related(self.current.side, entity.id());
        if further.len() > 0 {
            let rest = std::mem::replace(&mut self.current, further);
            self.paused.extend((rest.len() > 0).then_some(rest));
        }
        Some(Some(entity))
    }
}

impl<R: Relation> Iterator for Reach<'_, R> {
    type Item = Entity;

    #[inline]
    fn next(&mut self) -> Option<Entity> {
        std::iter::from_fn(|| self.step()).flatten().next()
    }
}

impl<R: Relation> LinkTable<R> {
    /// The other ends of the links that have `index` at this side.
    #[inline]
    pub(crate) fn related(&self, side: Side, index: Index) -> Related<'_, R> {
        Related { table: self, side, left: self.list(side, index) }
    }

    /// From the side of a source it goes up, and from that of a target down.
    pub(crate) fn reach(&self, side: Side, index: Index) -> Reach<'_, R> {
        let met = (!Reach::<R>::IS_TREE).then_some(index).into_iter().collect();
        Reach { current: self.related(side, index), paused: Vec::new(), met }
    }

    /// It searches from both ends in turn, so the smaller side bounds the cost. Building a tree of n
    /// nodes in any order then takes n log n steps at most.
    #[inline]
    pub(super) fn would_close_a_cycle(&self, [source, target]: [Entity; 2]) -> bool {
        if source == target {
            return true;
        }
        if !self.mask(Side::Target).contains(source.id()) {
            return false;
        }
        let mut up = self.reach(Side::Source, target.id());
        let mut down = self.reach(Side::Target, source.id());
        let mut steps = std::iter::from_fn(|| up.step().zip(down.step()));
        steps.any(|(above, below)| above == Some(source) || below == Some(target))
    }

    /// A shortest cycle that the link would close, from its source on.
    #[cold]
    pub(super) fn cycle_through(&self, [source, target]: [Entity; 2]) -> Vec<Entity> {
        let (mut reached_from, mut queue) = (FxHashMap::default(), VecDeque::from([target]));
        while let Some(entity) = queue.pop_front().filter(|&entity| entity != source) {
            for next in self.related(Side::Source, entity.id()) {
                reached_from.entry(next).or_insert_with(|| {
                    queue.push_back(next);
                    entity
                });
            }
        }
        let back = std::iter::successors(Some(source), |entity| reached_from.get(entity).copied());
        let mut cycle: Vec<_> = back.collect();
        cycle[1..].reverse();
        cycle
    }
}
