//! Keeps replicas in the order that the server has among their siblings.

use std::{collections::BTreeSet, ops::Bound};

use rustc_hash::FxHashMap;
use turnstile_ecs::{JournalReader, prelude::*};

use crate::components::Rank;

/// A parent, a rank, and the child that has it.
type Place = (Entity, i64, Entity);

#[derive(Default)]
pub(super) struct Order {
    ranks: JournalReader,
    links: JournalReader,
    by_index: FxHashMap<u32, Place>,
    places: BTreeSet<Place>,
}

impl Order {
    pub fn restore(&mut self, world: &mut World) {
        let moved = self.follow(world);
        if moved.is_empty() {
            return;
        }
        let mut links = world.links_mut::<ChildOf>();
        // The others are in order, so it is enough to put each of these before the next, from the last on.
        for &place @ (parent, _, child) in moved.iter().rev() {
            let later = self.places.range((Bound::Excluded(place), Bound::Unbounded)).next();
            let wanted = later.filter(|it| it.0 == parent).map(|it| it.2);
            let next = |it: &Entity| links.neighbours(*it, parent)[1];
            // The client's own children stay where they are.
            let found = std::iter::successors(next(&child), next)
                .find(|it| self.by_index.contains_key(&it.id()));
            if found != wanted {
                links.move_before(child, wanted, parent);
            }
        }
    }

    /// Returns the places of the children that may be out of order.
    fn follow(&mut self, world: &World) -> BTreeSet<Place> {
        let (ranks, links) = (world.read_storage::<Rank>(), world.links::<ChildOf>());
        let (mut words, mut moved) = (BTreeSet::new(), BTreeSet::new());
        for touched in [self.ranks.read(&ranks), self.links.read(&links)] {
            if touched.is_restart() {
                words.extend(self.by_index.keys().map(|&index| (index, index + 1)));
            }
            words.extend(touched.words().map(|indices| (indices.start, indices.end)));
        }
        for index in words.into_iter().flat_map(|(start, end)| start..end) {
            let child = ranks.fetched_entities().entity(index);
            let new = ranks
                .get_even_if_dormant(child)
                .and_then(|rank| Some((links.target(child)?, rank.0, child)));
            let old = match new {
                Some(place) => self.by_index.insert(index, place),
                None => self.by_index.remove(&index),
            };
            if old != new {
                old.map(|it| self.places.remove(&it));
                self.places.extend(new);
            }
            moved.extend(new);
        }
        moved
    }
}
