//! The pairs of boxes that overlap.

use std::fmt;

use turnstile_ecs::{
    Entity,
    entity::{EntitiesRes, Index},
};

use super::{
    contents::Contents,
    filter::Filter,
    kernel::{Path, with_kernel},
    tree::PairLists,
};

/// Pairs of entities, each with its lower index first, in ascending order. Keep one and pass it
/// again, and [`pairs`](crate::SpatialIndex::pairs) stops allocating.
///
/// It holds indices and follows no later change. So do not keep it past a deletion.
#[derive(Clone, Default)]
pub struct Overlaps {
    /// The lower index is in the upper half.
    pairs: Vec<u64>,
    lists: PairLists,
    queue: Vec<u32>,
    partners: Vec<u32>,
}

impl Overlaps {
    /// How many pairs there are.
    #[inline]
    pub fn len(&self) -> usize {
        self.pairs.len()
    }

    /// Whether there are none.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.pairs.is_empty()
    }

    /// The indices of each pair.
    #[inline]
    pub fn indices(&self) -> impl Iterator<Item = [Index; 2]> {
        self.pairs.iter().map(|&pair| [(pair >> 32) as Index, pair as Index])
    }

    /// The handles of each pair.
    #[inline]
    pub fn entities(&self, entities: &EntitiesRes) -> impl Iterator<Item = [Entity; 2]> {
        self.indices().map(|pair| pair.map(|index| entities.entity(index)))
    }

    pub(super) fn find(&mut self, path: Path, contents: &Contents, filter: &Filter<'_>) {
        let Self { pairs, lists, queue, partners } = self;
        pairs.clear();
        let mut report = |a: Index, b: Index| {
            if filter.admits(a) && filter.admits(b) {
                pairs.push(u64::from(a.min(b)) << 32 | u64::from(a.max(b)));
            }
        };
        for tree in &contents.trees {
            with_kernel!(path, |kernel| tree.pairs(kernel, filter.layers, lists, &mut report));
        }
        let [ordinary, oversized, movers] = &contents.trees;
        for (few, many) in [(oversized, ordinary), (oversized, movers), (movers, ordinary)] {
            few.for_each_entry(&mut |entry| {
                if entry.layers & filter.layers != 0 && filter.admits(entry.item) {
                    let query = (entry.extent, filter.layers);
                    let len = with_kernel!(path, |kernel| {
                        many.collect(kernel, query, queue, (partners, 0))
                    });
                    partners[..len].iter().for_each(|&other| report(other, entry.item));
                }
            });
        }
        pairs.sort_unstable();
    }
}

impl fmt::Debug for Overlaps {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.indices()).finish()
    }
}
