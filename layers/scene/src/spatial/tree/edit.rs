//! Boxes that come, one at a time.

use super::{
    NO_PLACE, SECTION_HEIGHT, Tree,
    node::{Node, least_lane},
    node_and_lane,
    pack::{Centre, widest_axis},
};
use crate::spatial::{
    Extent,
    columns::Columns,
    extent::Entry,
    kernel::{Kernel, LANES},
};

impl Tree {
    /// The tree is fitted, and stays so.
    #[inline(always)]
    pub(in crate::spatial) fn insert(
        &mut self,
        kernel: impl Kernel,
        entry: Entry,
        columns: &mut Columns,
    ) {
        let mut node = self.root.unwrap_or_else(|| self.add_node(0));
        self.root = Some(node);
        let mut leaf_extent = entry.extent;
        for _ in 0..self.height(node) {
            self.lowest_indices[node] = self.lowest_indices[node].min(entry.item);
            let lane = best_lane(kernel, &self.nodes[node], &entry.extent);
            let mut child = self.nodes[node].get(lane);
            child.extent = child.extent.union(&entry.extent);
            child.layers |= entry.layers;
            self.nodes[node].set(lane, &child);
            (node, leaf_extent) = (child.item as usize, child.extent);
        }
        self.lowest_indices[node] = self.lowest_indices[node].min(entry.item);
        self.set_home(node, &leaf_extent);
        self.add_entry(node, entry, columns);
        self.len += 1;
        self.count_change(node);
    }

    /// Splits the node if it is full, and so on upwards.
    fn add_entry(&mut self, node: usize, entry: Entry, columns: &mut Columns) {
        if let Some(lane) = self.nodes[node].layers.iter().position(|&layers| layers == 0) {
            return self.put(node, lane, &entry, columns);
        }
        let mut entries = [entry; LANES + 1];
        entries.iter_mut().zip(self.nodes[node].entries()).for_each(|(slot, old)| *slot = old);
        let mut centres: [_; LANES + 1] = std::array::from_fn(|nth| Centre::of(&entries, nth));
        let axis = widest_axis(&centres);
        centres.sort_unstable_by_key(|centre| centre.order(axis));
        let sorted = centres.map(|centre| entries[centre.entry()]);

        let height = self.notes[node].height;
        let sibling = self.add_node(height);
        self.notes[node].allowance /= 2;
        self.notes[sibling].allowance = self.notes[node].allowance;
        self.nodes[node] = Node::VACANT;
        let (low, high) = sorted.split_at(LANES / 2);
        let low = self.fill(node, low.iter().copied(), columns);
        let high = self.fill(sibling, high.iter().copied(), columns);
        if let Some((parent, lane)) = self.parent(node) {
            self.nodes[parent].set(lane, &low);
            self.add_entry(parent, high, columns);
        } else {
            let root = self.add_node(height + 1);
            self.fill(root, [low, high], columns);
            self.root = Some(root);
        }
    }

    pub(super) fn count_change(&mut self, leaf: usize) {
        let mut section = leaf;
        while self.notes[section].height < SECTION_HEIGHT
            && self.notes[section].place_in_parent != NO_PLACE
        {
            section = node_and_lane(self.notes[section].place_in_parent).0;
        }
        match &mut self.notes[section].allowance {
            0 => _ = self.worn.add(section as u32),
            allowance => *allowance -= 1,
        }
        self.changes_in_this_update += 1;
    }
}

/// The lane that has to grow least. Among those that need not grow, the one whose centre is nearest
/// wins, which draws overlapping nodes apart again.
#[inline(always)]
fn best_lane<K: Kernel>(k: K, node: &Node, extent: &Extent) -> usize {
    let zero = k.splat(0.0);
    let mut cost = zero;
    for axis in 0..3 {
        let below = k.sub(k.load(&node.sides[axis]), k.splat(extent.0[axis]));
        let above = k.sub(k.splat(extent.0[axis + 3]), k.load(&node.sides[axis + 3]));
        let growth = k.add(k.greater(below, zero), k.greater(above, zero));
        let off_centre = k.greater(k.sub(below, above), k.sub(above, below));
        cost = k.add(cost, k.add(growth, k.mul(off_centre, k.splat(1.0 / 64.0))));
    }
    let finite_cost = k.lesser(cost, k.splat(f32::MAX));
    least_lane(k, k.or_infinity(k.sharing_a_bit(&node.layers, u32::MAX), finite_cost)).0
}
