//! Follows the hierarchy, and gives each child a [`Rank`], by which clients sort siblings.
//!
//! Ranks ascend among siblings, with gaps, so a child that comes or moves seldom changes another's.

use rustc_hash::FxHashMap;
use turnstile_ecs::{JournalReader, prelude::*};

use crate::{
    components::{Private, Rank},
    rows::{FIRST_ENTITY, Mask, Row, place_of, row_of, rows_in},
};

const GAP: i64 = 16;

#[derive(Default)]
pub(super) struct Family {
    /// Whether the hierarchy is replicated, once it is followed at all.
    is_ranked: Option<bool>,
    links: JournalReader,
    entities: JournalReader,
    /// By the row of the child, with its handle.
    parents: FxHashMap<Row, (Entity, Entity)>,
    /// The rows that have a parent or a child.
    pub members: Mask,
    /// The *words* in which one has gained or lost either, in this tick.
    pub changed: Mask,
}

impl Family {
    pub fn refresh(&mut self, world: &World, is_replicated: bool) {
        if self.is_ranked != Some(is_replicated) {
            // Otherwise only what is private needs it.
            if !is_replicated && world.read_storage::<Private>().is_empty() {
                return;
            }
            *self = Self { is_ranked: Some(is_replicated), ..Self::default() };
        }
        self.changed.clear();
        let (entities, links) = (world.entities(), world.links::<ChildOf>());
        let mut doubtful = Mask::default();
        let touched = self.links.read(&links);
        if touched.is_restart() {
            doubtful.add_all(&self.members);
        }
        for it in touched.details(&links) {
            let (word, rows) = place_of(&it);
            doubtful.add_bits(word, rows(it.enabled().bits()) | self.members.word(word));
        }
        if is_replicated {
            // A restore or a returning cell can give a member back without its rank.
            for it in self.entities.read(&entities).details(&entities) {
                doubtful.add_bits(place_of(&it).0, self.members.word(place_of(&it).0));
            }
        }
        let mut ranks = is_replicated.then(|| world.write_storage::<Rank>());
        let mut others = Mask::default();
        for row in doubtful.iter() {
            let child = entities.entity(row - FIRST_ENTITY);
            let new =
                links.target(child).filter(|_| !child.is_view()).map(|parent| (child, parent));
            let old = match new {
                Some(link) => self.parents.insert(row, link),
                None => self.parents.remove(&row),
            };
            if old != new {
                self.changed.add(row / 64);
                old.into_iter().chain(new).for_each(|(_, parent)| others.add(row_of(parent)));
                ranks.iter_mut().for_each(|ranks| _ = ranks.remove(child));
            }
        }
        doubtful.add_all(&others);
        for (word, rows) in doubtful.words() {
            let before = self.members.word(word);
            for row in rows_in(word, rows) {
                let entity = entities.entity(row - FIRST_ENTITY);
                let parent = self.parents.get(&row).map(|it| it.1);
                let is_member = parent.is_some() || links.sources(entity).any(|it| !it.is_view());
                if is_member {
                    self.members.add(row)
                } else {
                    self.members.remove(row)
                }
                if let Some((ranks, parent)) = ranks.as_mut().zip(parent) {
                    rank(ranks, &links, entity, parent);
                }
            }
            if self.members.word(word) != before {
                self.changed.add(word as Row);
            }
        }
    }
}

/// Makes the ranks ascend around a child.
fn rank(
    ranks: &mut WriteStorage<'_, Rank>,
    links: &ReadLinks<'_, ChildOf>,
    child: Entity,
    parent: Entity,
) {
    let around = |it| links.neighbours(it, parent).map(|it| it.filter(|it| !it.is_view()));
    let rank_of = |ranks: &WriteStorage<'_, Rank>, it: Option<Entity>| {
        Some(ranks.get_even_if_dormant(it?)?.0)
    };
    // It may be the one before that has moved, and then changing that one is enough.
    let mut at = around(child)[0].unwrap_or(child);
    while let Some(before) = around(at)[0].filter(|&it| rank_of(ranks, Some(it)).is_none()) {
        at = before;
    }
    let mut has_passed = false;
    loop {
        let [before, after] = around(at);
        let (low, high) = (rank_of(ranks, before), rank_of(ranks, after));
        let high_that_stays = high.filter(|&high| low.is_none_or(|low| low + 1 < high));
        let fits = |own: &i64| {
            low.is_none_or(|low| low < *own) && high_that_stays.is_none_or(|high| *own < high)
        };
        let own = rank_of(ranks, Some(at)).filter(fits).unwrap_or_else(|| {
            let new = match (low, high_that_stays) {
                (Some(low), Some(high)) => low.midpoint(high),
                (Some(low), None) => low + GAP,
                (None, high) => high.map_or(0, |high| high - GAP),
            };
            _ = ranks.insert(at, Rank(new));
            new
        });
        has_passed |= at == child;
        match after {
            Some(after) if !has_passed || high.is_none_or(|high| high <= own) => at = after,
            _ => return,
        }
    }
}
