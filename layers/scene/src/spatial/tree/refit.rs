//! Boxes that move or go. They are noted in the order of the entities, and applied in that of the leaves,
//! so each leaf is visited once, and memory is passed over in one direction.

use std::mem;

use bytemuck::cast;
use turnstile_ecs::{hibitset::BitSetLike, join::BitSet};

use super::{Tree, node_and_lane};
use crate::spatial::{
    Extent,
    extent::Entry,
    kernel::{Kernel, LANES},
    ones,
};

/// How many leaves ahead the moves are prefetched. Nodes are prefetched twice as far.
const LOOKAHEAD: usize = 6;
/// The position of a move that only stands in for the lanes that have none.
const NO_MOVE: u32 = 0;

/// Eight numbers that lie in one cache line, so that one prefetch gets them all.
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
struct Eight([u32; LANES]);

/// Between updates it is empty, and only keeps its memory.
#[derive(Clone, Default)]
pub(super) struct Pending {
    /// The bits of each one's six sides, its layers and its index.
    moves: Vec<Eight>,
    /// For each lane of each node, a position in `moves`.
    move_of_lane: Vec<Eight>,
    edited_leaves: BitSet,
    /// The nodes of one height whose parents have yet to learn of an edit.
    due: Vec<u32>,
    parents: BitSet,
}

impl Pending {
    pub(super) fn add_node(&mut self) {
        self.move_of_lane.push(Eight([NO_MOVE; LANES]));
        if self.moves.is_empty() {
            self.moves.push(Eight::default());
        }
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
        let [a, b, c, d, e, f] = cast(entry.extent.0);
        pending.move_of_lane[leaf].0[lane] = pending.moves.len() as u32;
        pending.moves.push(Eight([a, b, c, d, e, f, entry.layers, entry.item]));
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
        for (nth, &leaf) in due.iter().enumerate() {
            self.prefetch_node(kernel, &due[nth..]);
            self.prefetch_moves(kernel, &due[nth..]);
            self.apply_moves(kernel, leaf as usize, strays);
            self.tell_parent(kernel, leaf as usize);
        }
        while !self.pending.parents.is_empty() {
            drain_into(&mut self.pending.parents, &mut due);
            for (nth, &node) in due.iter().enumerate() {
                self.prefetch_node(kernel, &due[nth..]);
                self.tell_parent(kernel, node as usize);
            }
        }
        self.pending.due = due;
        self.pending.moves.truncate(1);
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
        for number in move_of_lane[leaves[LOOKAHEAD] as usize].0 {
            kernel.prefetch(&moves[number as usize]);
        }
    }

    /// It takes all eight lanes at once, so no branch depends on which of them have moved.
    #[inline(always)]
    fn apply_moves<K: Kernel>(&mut self, k: K, leaf: usize, strays: &mut Vec<Entry>) {
        let Pending { moves, move_of_lane, .. } = &mut self.pending;
        let numbers = mem::replace(&mut move_of_lane[leaf].0, [NO_MOVE; LANES]);
        let mut rows = [[0.0; LANES]; LANES];
        for (row, number) in rows.iter_mut().zip(numbers) {
            *row = cast(moves[number as usize].0);
        }
        let (new, home) = (k.transpose(&rows), self.notes[leaf].home.0);
        let moved = k.sharing_a_bit(&numbers, u32::MAX);
        let mut staying = moved;
        for axis in 0..3 {
            staying = k.both(staying, k.at_most(k.splat(home[axis]), new[axis]));
            staying = k.both(staying, k.at_most(new[axis + 3], k.splat(home[axis + 3])));
        }
        let node = &mut self.nodes[leaf];
        for (side, new) in node.sides.iter_mut().zip(new) {
            *side = k.store(k.select(staying, new, k.load(side)));
        }
        node.layers = cast(k.store(k.select(staying, new[6], k.load(&cast(node.layers)))));
        for lane in ones(usize::from(k.bits(moved) & !k.bits(staying))) {
            self.stray(leaf, lane, numbers[lane % LANES], strays);
        }
    }

    #[inline(never)]
    fn stray(&mut self, leaf: usize, lane: usize, number: u32, strays: &mut Vec<Entry>) {
        let Eight([sides @ .., layers, item]) = self.pending.moves[number as usize];
        self.vacate(leaf, lane);
        strays.push(Entry { extent: Extent(cast(sides)), layers, item });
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
