//! The two ways down a tree: a height at a time, and nearest first.

use turnstile_ecs::entity::Index;

use super::{HEIGHTS, Tree, node::least_lane};
use crate::spatial::{
    kernel::{Kernel, LANES, append},
    ones,
    region::{Measure, Region},
    room,
};

/// Takes the boxes that a search comes upon, in no fixed order.
pub(in crate::spatial) trait Collector {
    /// Finite. Boxes further than this are of no interest.
    fn reach(&self) -> f32;

    fn offer(&mut self, index: Index, distance: f32);
}

impl Tree {
    /// Adds the entities that meet a region to the first `len` of `found`, and returns the new length.
    /// Gives up if it looks like testing more than `most_rows` of them.
    ///
    /// It goes a height at a time. Then no branch depends on a test, and the cache misses of one
    /// height overlap.
    #[inline(always)]
    pub(in crate::spatial) fn collect<K: Kernel>(
        &self,
        kernel: K,
        (region, layers): (impl Region, u32),
        most_rows: usize,
        queue: &mut Vec<u32>,
        (found, mut len): (&mut Vec<u32>, usize),
    ) -> Option<usize> {
        let Some(root) = self.root else { return Some(len) };
        let nodes = self.nodes.as_slice();
        room(queue, 1)[0] = root as u32;
        let mut due = 0..1;
        for height in (1..=self.height(root)).rev() {
            if self.is_too_many(height, due.len(), most_rows) {
                return None;
            }
            let (visited, next) = room(queue, due.end + due.len() * LANES).split_at_mut(due.end);
            let mut children = 0;
            for &node in &visited[due.start..] {
                let node = &nodes[node as usize];
                let met = node.meeting(kernel, &region, layers);
                children = append(kernel, &node.items, met, next, children);
            }
            due = due.end..due.end + children;
        }
        let found = room(found, len + due.len() * LANES);
        for &leaf in &queue[due] {
            let leaf = &nodes[leaf as usize];
            len = append(kernel, &leaf.items, leaf.meeting(kernel, &region, layers), found, len);
        }
        Some(len)
    }

    /// Whether so many nodes of a height lead to more than `most_rows`. The higher they are, the more of
    /// what lies below them may yet be cut off.
    #[inline(always)]
    fn is_too_many(&self, height: usize, nodes: usize, most_rows: usize) -> bool {
        let rows = || (self.len as u64 * nodes as u64 / self.widths[height] as u64) as usize;
        nodes > LANES && (height == 1 || height == 2) && rows() / height > most_rows
    }

    /// Offers every box within the collector's reach, which may shrink as it goes.
    #[inline(always)]
    pub(in crate::spatial) fn approach<K: Kernel>(
        &self,
        kernel: K,
        (from, layers): (impl Measure, u32),
        collector: &mut impl Collector,
    ) {
        let Some(root) = self.root else { return };
        let (top, mut node) = (self.height(root), &self.nodes[root]);
        // For each height, a node and the distances of its lanes. Those that are done are infinite.
        let mut path = [(node, [0.0; LANES]); HEIGHTS];
        let mut height = top;
        loop {
            let mut distances = node.distances(kernel, &from, layers);
            if height == 0 {
                let near = kernel.bits(kernel.at_most(distances, kernel.splat(collector.reach())));
                let each = kernel.store(distances);
                for lane in ones(usize::from(near)) {
                    collector.offer(node.items[lane % LANES], each[lane % LANES]);
                }
                distances = kernel.splat(f32::INFINITY);
            }
            let lane = loop {
                if height > 0 {
                    let (lane, least) = least_lane(kernel, distances);
                    if least <= collector.reach() {
                        break lane;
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
