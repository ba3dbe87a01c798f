//! The two ways down a tree: a height at a time, and nearest first.

use std::ops::Range;

use turnstile_ecs::entity::Index;

use super::{
    HEIGHTS, Tree,
    node::{Node, least_lane},
};
use crate::spatial::{
    kernel::{Kernel, LANES, append},
    ones,
    ranking::{distance_of, rank},
    region::{Measure, Region},
    room,
};

/// How many nodes ahead a large query prefetches.
const LOOKAHEAD: usize = 12;
/// A tree with no more nodes stays in the cache.
const CACHED_NODES: usize = 1024;

/// Takes the boxes that a search comes upon, in no fixed order.
pub(in crate::spatial) trait Collector {
    /// Boxes whose [`rank`] is above this are of no interest. Its distance is finite.
    fn last(&self) -> u64;

    fn offer(&mut self, index: Index, distance: f32);
}

impl Tree {
    /// Adds the entities that meet a region to the first `len` of `found`, and returns the new length.
    #[inline(always)]
    pub(in crate::spatial) fn collect<K: Kernel>(
        &self,
        kernel: K,
        query: (impl Region, u32),
        queue: &mut Vec<u32>,
        found: (&mut Vec<u32>, usize),
    ) -> usize {
        let leaves = self.find_leaves(kernel, query, usize::MAX, (queue, 0)).unwrap_or_default();
        self.test_leaves(kernel, query, &queue[leaves], found)
    }

    /// The first half of [`collect`](Self::collect). It uses `queue` from `start` on, and says where in that
    /// the leaves are that meet the region. It gives up if they look like having more than `most_rows`.
    ///
    /// It goes a height at a time. Then no branch depends on a test, and the cache misses of one
    /// height overlap.
    #[inline(always)]
    pub(in crate::spatial) fn find_leaves<K: Kernel>(
        &self,
        kernel: K,
        (region, layers): (impl Region, u32),
        most_rows: usize,
        (queue, start): (&mut Vec<u32>, usize),
    ) -> Option<Range<usize>> {
        let Some(root) = self.root else { return Some(start..start) };
        let nodes = self.nodes.as_slice();
        room(queue, start + 1)[start] = root as u32;
        let mut due = start..start + 1;
        for height in (1..=self.height(root)).rev() {
            if self.is_too_many(height, due.len(), most_rows) {
                return None;
            }
            let (visited, next) = room(queue, due.end + due.len() * LANES).split_at_mut(due.end);
            let mut children = 0;
            for (nth, &node) in visited[due.start..].iter().enumerate() {
                self.prefetch_ahead(kernel, &visited[due.start..], nth);
                let node = &nodes[node as usize];
                let met = node.meeting(kernel, &region, layers);
                children = append(kernel, &node.items, met, next, children);
            }
            due = due.end..due.end + children;
        }
        if nodes.len() > CACHED_NODES {
            for &leaf in queue[due.clone()].iter().take(LOOKAHEAD) {
                kernel.prefetch(&nodes[leaf as usize]);
            }
        }
        Some(due)
    }

    /// The second half.
    #[inline(always)]
    pub(in crate::spatial) fn test_leaves<K: Kernel>(
        &self,
        kernel: K,
        (region, layers): (impl Region, u32),
        leaves: &[u32],
        (found, mut len): (&mut Vec<u32>, usize),
    ) -> usize {
        let found = room(found, len + leaves.len() * LANES);
        for (nth, &leaf) in leaves.iter().enumerate() {
            self.prefetch_ahead(kernel, leaves, nth);
            let leaf = &self.nodes[leaf as usize];
            len = append(kernel, &leaf.items, leaf.meeting(kernel, &region, layers), found, len);
        }
        len
    }

    #[inline(always)]
    fn prefetch_ahead(&self, kernel: impl Kernel, due: &[u32], nth: usize) {
        if let Some(&node) = due.get(nth + LOOKAHEAD) {
            kernel.prefetch(&self.nodes[node as usize]);
        }
    }

    /// Whether so many nodes of a height lead to more than `most_rows`. The higher they are, the more of
    /// what lies below them may yet be cut off.
    #[inline(always)]
    fn is_too_many(&self, height: usize, nodes: usize, most_rows: usize) -> bool {
        let rows = || (self.len as u64 * nodes as u64 / self.widths[height] as u64) as usize;
        nodes > LANES && (height == 1 || height == 2) && rows() / height > most_rows
    }

    /// Of lanes at about the collector's reach, the one that ranks first, if it can improve on what that
    /// has. Without their lowest indices, a search would visit every box of a pile.
    #[inline(never)]
    fn break_tie(
        &self,
        node: &Node,
        lanes: u8,
        distances: &[f32; LANES],
        last: u64,
    ) -> Option<usize> {
        let best =
            |lane: usize| rank(self.lowest_indices[node.items[lane] as usize], distances[lane]);
        let first = ones(usize::from(lanes)).map(|lane| (best(lane), lane)).min();
        first.filter(|&(best, _)| best <= last).map(|(_, lane)| lane)
    }

    /// Offers every box within the collector's reach, which may shrink as it goes.
    #[inline(always)]
    pub(in crate::spatial) fn approach<K: Kernel, M: Measure>(
        &self,
        kernel: K,
        (from, layers): (M, u32),
        collector: &mut impl Collector,
    ) {
        let Some(root) = self.root else { return };
        let (top, mut node) = (self.height(root), &self.nodes[root]);
        // For each height, a node and the distances of its lanes. Those that are done are infinite.
        let mut path = [(node, [0.0; LANES]); HEIGHTS];
        let mut height = top;
        let margins = |last| {
            if K::IS_SCALAR { [distance_of(last); 2] } else { M::margins(distance_of(last)) }
        };
        let [mut within, mut beyond] = margins(collector.last());
        loop {
            let mut distances = node.estimates(kernel, &from, layers);
            if height == 0 {
                let close = kernel.bits(kernel.at_most(distances, kernel.splat(beyond)));
                if close != 0 {
                    let exact = kernel.store(node.distances(kernel, &from, layers));
                    for lane in ones(usize::from(close)) {
                        collector.offer(node.items[lane % LANES], exact[lane % LANES]);
                    }
                    [within, beyond] = margins(collector.last());
                }
            }
            let lane = loop {
                if height > 0 {
                    let (lane, least) = least_lane(kernel, distances);
                    if least < within {
                        break lane;
                    }
                    if least <= beyond {
                        let close = kernel.bits(kernel.at_most(distances, kernel.splat(beyond)));
                        let exact = kernel.store(node.distances(kernel, &from, layers));
                        if let Some(lane) = self.break_tie(node, close, &exact, collector.last()) {
                            break lane;
                        }
                    }
                }
                if height == top {
                    return;
                }
                height += 1;
                (node, distances) = (path[height].0, kernel.load(&path[height].1));
            };
            path[height] = (node, kernel.store(distances));
            path[height].1[lane] = f32::INFINITY;
            (node, height) = (&self.nodes[node.items[lane] as usize], height - 1);
        }
    }
}
