//! Boxes that move or go. They are noted in the order of the entities, and applied in that of the leaves,
//! so each leaf is visited once, and memory is passed over in one direction.

use std::mem;

use turnstile_ecs::{hibitset::BitSetLike, join::BitSet};

use super::{Tree, node_and_lane};
use crate::spatial::{
    extent::Entry,
    kernel::{Kernel, LANES},
    ones,
};

/// How many leaves ahead the moves are prefetched. Nodes are prefetched twice as far.
const LOOKAHEAD: usize = 6;
/// A leaf is measured so many leaves after its moves. A wide load stalls on a narrow store that is recent.
const LAG: usize = 8;
/// A position in `moves` is stored plus one, so that this means none.
const NO_MOVE: u32 = 0;

/// Between updates it is empty, and only keeps its memory.
#[derive(Clone, Default)]
pub(super) struct Pending {
    moves: Vec<Entry>,
    /// For each lane of each node.
    move_of_lane: Vec<[u32; LANES]>,
    edited_leaves: BitSet,
    /// The nodes of one height whose parents have yet to learn of an edit.
    due: Vec<u32>,
    parents: BitSet,
}

impl Pending {
    pub(super) fn add_node(&mut self) {
        self.move_of_lane.push([NO_MOVE; LANES]);
    }
}

/// Replaces `list` by the members, and empties the set.
fn drain_into(set: &mut BitSet, list: &mut Vec<u32>) {
    list.clear();
    list.extend((&*set).iter());
    // Unlike `clear`, this visits only what is in use, and leaves no layer to grow again.
    *set &= &BitSet::new();
}

impl Tree {
    /// [`refit`](Self::refit) follows.
    #[inline(always)]
    pub(in crate::spatial) fn note_move(&mut self, place: u32, entry: Entry) {
        let ((leaf, lane), pending) = (node_and_lane(place), &mut self.pending);
        pending.moves.push(entry);
        pending.move_of_lane[leaf][lane] = pending.moves.len() as u32;
        pending.edited_leaves.add(leaf as u32);
    }

    /// [`refit`](Self::refit) follows.
    pub(in crate::spatial) fn remove(&mut self, place: u32) {
        let (leaf, lane) = node_and_lane(place);
        self.vacate(leaf, lane);
        self.pending.edited_leaves.add(leaf as u32);
    }

    #[inline(never)]
    fn vacate(&mut self, leaf: usize, lane: usize) {
        let (index, mut above) = (self.nodes[leaf].items[lane], Some(leaf));
        self.nodes[leaf].set(lane, &Entry::VACANT);
        while let Some(node) = above.filter(|&node| self.lowest_indices[node] == index) {
            self.find_lowest_index(node);
            above = self.parent(node).map(|(parent, _)| parent);
        }
        self.len -= 1;
        self.count_change(leaf);
    }

    /// Applies the moves, and brings the ancestors up to date, a height at a time. Boxes that have left
    /// their leaf's home leave the tree, for `strays`.
    #[inline(always)]
    pub(in crate::spatial) fn refit<K: Kernel>(&mut self, kernel: K, strays: &mut Vec<Entry>) {
        if self.pending.edited_leaves.is_empty() {
            return;
        }
        let mut due = mem::take(&mut self.pending.due);
        drain_into(&mut self.pending.edited_leaves, &mut due);
        for nth in 0..due.len() + LAG {
            if let Some(&leaf) = due.get(nth) {
                self.prefetch_node(kernel, &due[nth..]);
                self.prefetch_moves(kernel, &due[nth..]);
                self.apply_moves(kernel, leaf as usize, strays);
            }
            if let Some(&leaf) = due.get(nth.wrapping_sub(LAG)) {
                self.tell_parent(kernel, leaf as usize);
            }
        }
        while !self.pending.parents.is_empty() {
            drain_into(&mut self.pending.parents, &mut due);
            for (nth, &node) in due.iter().enumerate() {
                self.prefetch_node(kernel, &due[nth..]);
                self.tell_parent(kernel, node as usize);
            }
        }
        self.pending.due = due;
        self.pending.moves.clear();
        self.pending.moves.shrink_to(2 * self.len);
    }

    #[inline(always)]
    fn prefetch_node(&self, kernel: impl Kernel, due: &[u32]) {
        if let Some(&node) = due.get(2 * LOOKAHEAD) {
            kernel.prefetch(&self.nodes[node as usize]);
            kernel.prefetch(&self.notes[node as usize]);
        }
    }

    #[inline(always)]
    fn prefetch_moves(&self, kernel: impl Kernel, leaves: &[u32]) {
        let Pending { moves, move_of_lane, .. } = &self.pending;
        let Some(&far) = leaves.get(2 * LOOKAHEAD) else { return };
        kernel.prefetch(&move_of_lane[far as usize]);
        for &number in &move_of_lane[leaves[LOOKAHEAD] as usize] {
            if let Some(entry) = moves.get(number.saturating_sub(1) as usize) {
                kernel.prefetch(entry);
            }
        }
    }

    #[inline(always)]
    fn apply_moves(&mut self, kernel: impl Kernel, leaf: usize, strays: &mut Vec<Entry>) {
        let numbers = mem::replace(&mut self.pending.move_of_lane[leaf], [NO_MOVE; LANES]);
        let home = self.notes[leaf].home;
        for lane in ones(usize::from(kernel.bits(kernel.sharing_a_bit(&numbers, u32::MAX)))) {
            let entry = self.pending.moves[numbers[lane % LANES] as usize - 1];
            if home.encloses(&entry.extent) {
                self.nodes[leaf].set(lane % LANES, &entry);
            } else {
                self.vacate(leaf, lane);
                strays.push(entry);
            }
        }
    }

    /// Drops the node if it is empty.
    #[inline(always)]
    fn tell_parent(&mut self, kernel: impl Kernel, node: usize) {
        let whole = self.nodes[node].whole(kernel, node);
        match self.parent(node) {
            Some((parent, lane)) => {
                self.nodes[parent].set(lane, &whole);
                self.pending.parents.add(parent as u32);
            }
            None if whole.layers == 0 => self.root = None,
            None => {}
        }
        if whole.layers == 0 {
            self.drop_node(node);
        }
    }
}
