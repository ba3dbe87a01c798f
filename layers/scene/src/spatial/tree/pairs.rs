//! Walking a tree against itself.

use std::array;

use super::{HEIGHTS, Tree, node_and_lane};
use crate::spatial::{
    extent::Entry,
    kernel::{Kernel, LANES, append},
    room,
};

/// So many pairs of nodes are opened before the walk goes down, which keeps their children in cache.
const BATCH: usize = 64;

#[derive(Clone, Default)]
struct PairList {
    firsts: Vec<u32>,
    seconds: Vec<u32>,
    len: usize,
}

impl PairList {
    /// Both columns, with room for what so many more tests of eight lanes may find.
    #[inline(always)]
    fn with_room(&mut self, tests: usize) -> (&mut [u32], &mut [u32]) {
        let len = self.len + tests * LANES;
        (room(&mut self.firsts, len), room(&mut self.seconds, len))
    }

    /// Of the `count` pairs that will be the last, once as many have been taken off.
    #[inline(always)]
    fn firsts_behind(&self, count: usize) -> &[u32] {
        &self.firsts[self.len.saturating_sub(2 * count)..self.len.saturating_sub(count)]
    }

    /// Takes the last `count` off, or all.
    #[inline(always)]
    fn pop(&mut self, count: usize) -> impl ExactSizeIterator<Item = (&u32, &u32)> {
        let taken = self.len.saturating_sub(count)..self.len;
        self.len = taken.start;
        self.firsts[taken.clone()].iter().zip(&self.seconds[taken])
    }
}

/// Two lanes of one height are paired in two steps, and no branch in either depends on a test.
#[derive(Clone, Default)]
pub(in crate::spatial) struct PairLists {
    /// For each height, the pairs of its lanes that overlap: as places, or in the leaves as entities.
    overlapping: [PairList; HEIGHTS],
    /// Places, each with a node whose box it overlaps.
    candidates: PairList,
}

#[inline(always)]
fn places(node: u32) -> [u32; LANES] {
    array::from_fn(|lane| node * LANES as u32 + lane as u32)
}

impl Tree {
    /// Reports each overlapping pair once, in no fixed order.
    #[inline(always)]
    pub(in crate::spatial) fn pairs<K: Kernel>(
        &self,
        kernel: K,
        layers: u32,
        PairLists { overlapping, candidates }: &mut PairLists,
        mut report: impl FnMut(u32, u32),
    ) {
        let Some(root) = self.root else { return };
        overlapping.iter_mut().for_each(|list| list.len = 0);
        candidates.len = 0;
        let whole = self.nodes[root].whole(kernel, root);
        self.list_candidates(kernel, layers, [(whole.item, whole)].into_iter(), candidates);
        let mut height = self.height(root);
        loop {
            self.test_candidates(kernel, layers, height == 0, candidates, &mut overlapping[height]);
            overlapping[0].pop(usize::MAX).for_each(|(&first, &second)| report(first, second));
            let Some(lowest) = overlapping.iter().position(|list| list.len > 0) else { return };
            for &place in overlapping[lowest].firsts_behind(BATCH) {
                kernel.prefetch(&self.nodes[self.entry_at(place).item as usize]);
            }
            let batch = overlapping[lowest].pop(BATCH);
            let children = batch.map(|(&a, &b)| (self.entry_at(a).item, self.entry_at(b)));
            self.list_candidates(kernel, layers, children, candidates);
            height = lowest - 1;
        }
    }

    /// Of each two nodes, lists the first's lanes that reach into the second.
    #[inline(always)]
    fn list_candidates<K: Kernel>(
        &self,
        kernel: K,
        layers: u32,
        pairs: impl ExactSizeIterator<Item = (u32, Entry)>,
        candidates: &mut PairList,
    ) {
        let ((lanes, nodes), mut len) = (candidates.with_room(pairs.len()), 0);
        for (first, second) in pairs {
            let met = self.nodes[first as usize].meeting(kernel, &second.extent, layers);
            nodes[len..len + LANES].fill(second.item);
            len = append(kernel, &places(first), met, lanes, len);
        }
        candidates.len = len;
    }

    #[inline(always)]
    fn test_candidates<K: Kernel>(
        &self,
        kernel: K,
        layers: u32,
        are_entities: bool,
        candidates: &mut PairList,
        overlapping: &mut PairList,
    ) {
        let mut len = overlapping.len;
        let (firsts, seconds) = overlapping.with_room(candidates.len);
        // Within one node each pair counts once, and a child is paired with itself but an entity is not.
        let later_lanes = u8::MAX << u8::from(are_entities);
        for (&place, &other) in candidates.pop(usize::MAX) {
            let ((own, lane), entry) = (node_and_lane(place), self.entry_at(place));
            let node = &self.nodes[other as usize];
            let allowed = later_lanes << lane | u8::from(own != other as usize).wrapping_neg();
            let met = node.meeting(kernel, &entry.extent, layers) & allowed;
            let (name, names) =
                if are_entities { (entry.item, node.items) } else { (place, places(other)) };
            firsts[len..len + LANES].fill(name);
            len = append(kernel, &names, met, seconds, len);
        }
        overlapping.len = len;
    }

    /// Every box of the tree.
    pub(in crate::spatial) fn for_each_entry(&self, visit: &mut impl FnMut(Entry)) {
        self.root.into_iter().for_each(|root| self.visit_below(root, visit));
    }

    fn visit_below(&self, node: usize, visit: &mut impl FnMut(Entry)) {
        for entry in self.nodes[node].entries() {
            match self.height(node) {
                0 => visit(entry),
                _ => self.visit_below(entry.item as usize, visit),
            }
        }
    }
}
