//! Building a tree, or a part of one, from all its entries at once.

use turnstile_ecs::hibitset::BitSetLike;

use super::{SECTION_HEIGHT, Tree};
use crate::spatial::{
    columns::Columns,
    extent::{Entry, greater, lesser},
    kernel::LANES,
};

/// Each change pays for repacking so many boxes. Sections that wear out together thus take turns.
const REPACKED_FOR_A_CHANGE: usize = 4;

/// What is sorted in place of an entry, at half its size.
#[derive(Clone, Copy)]
pub(super) struct Centre {
    at: [f32; 3],
    entry: u32,
}

impl Centre {
    pub(super) fn of(entries: &[Entry], entry: usize) -> Self {
        Self { at: entries[entry].extent.centre(), entry: entry as u32 }
    }

    pub(super) fn entry(&self) -> usize {
        self.entry as usize
    }

    /// An integer that sorts as the coordinate does.
    #[inline(always)]
    pub(super) fn order(&self, axis: usize) -> i32 {
        let bits = self.at[axis].to_bits() as i32;
        bits ^ (bits >> 31 & i32::MAX)
    }
}

pub(super) fn widest_axis(centres: &[Centre]) -> usize {
    let (mut min, mut max) = ([f32::MAX; 3], [f32::MIN; 3]);
    for centre in centres.iter().step_by(centres.len() / 64 + 1) {
        for axis in 0..3 {
            min[axis] = lesser(min[axis], centre.at[axis]);
            max[axis] = greater(max[axis], centre.at[axis]);
        }
    }
    let width = |axis: usize| max[axis] - min[axis];
    (1..3).fold(0, |widest, axis| if width(axis) > width(widest) { axis } else { widest })
}

/// How many entries a node holds that has this many heights of nodes below it.
fn capacity(heights_below: u8) -> usize {
    LANES.saturating_pow(u32::from(heights_below) + 1)
}

struct Packer<'a> {
    tree: &'a mut Tree,
    columns: &'a mut Columns,
    entries: &'a [Entry],
    /// The height of the nodes that take the entries.
    floor: u8,
}

impl Packer<'_> {
    fn node(&mut self, centres: &mut [Centre], height: u8) -> Entry {
        let node = self.tree.add_node(height);
        // Entries above the leaves stand for about 50 boxes each, which may be in some disorder already.
        let allowance = if self.floor == 0 { centres.len() / 2 } else { centres.len() * 8 };
        self.tree.notes[node].allowance = allowance.try_into().unwrap_or(u16::MAX);
        if height == self.floor {
            let entries = centres.iter().map(|centre| self.entries[centre.entry()]);
            return self.tree.fill(node, entries, self.columns);
        }
        let mut children = [Entry::VACANT; LANES];
        let children = &mut children[..centres.len().div_ceil(capacity(height - 1 - self.floor))];
        self.share_out(centres, children, height - 1);
        self.tree.fill(node, children.iter().copied(), self.columns)
    }

    /// Halves the space again and again, so that each child gets an equal share.
    fn share_out(&mut self, centres: &mut [Centre], children: &mut [Entry], height: u8) {
        if let [only] = children {
            return *only = self.node(centres, height);
        }
        let cut = centres.len() * (children.len() / 2) / children.len();
        let axis = widest_axis(centres);
        centres.select_nth_unstable_by_key(cut, |centre| centre.order(axis));
        let (low, high) = centres.split_at_mut(cut);
        let (low_children, high_children) = children.split_at_mut(children.len() / 2);
        self.share_out(low, low_children, height);
        self.share_out(high, high_children, height);
    }
}

impl Tree {
    pub(in crate::spatial) fn rebuild(&mut self, entries: &[Entry], columns: &mut Columns) {
        *self = Self { len: entries.len(), ..Self::new(self.number) };
        self.nodes.reserve_exact(entries.len() / 6);
        self.notes.reserve_exact(entries.len() / 6);
        self.lowest_indices.reserve_exact(entries.len() / 6);
        if !entries.is_empty() {
            self.root = Some(self.pack(entries, 0, None, columns).item as usize);
        }
    }

    /// Ends an update. The tree is fitted.
    pub(in crate::spatial) fn repack_worn(&mut self, columns: &mut Columns) {
        let changes = std::mem::take(&mut self.changes_in_this_update);
        let mut repacked = 0;
        while repacked < changes * REPACKED_FOR_A_CHANGE
            && let Some(section) = (&self.worn).iter().next()
        {
            repacked += self.repack(section as usize, 0, columns);
        }
        self.changes_since_top_was_packed += changes;
        if self.changes_since_top_was_packed > self.len
            && let Some(root) = self.root.filter(|&root| self.notes[root].height > SECTION_HEIGHT)
        {
            self.changes_since_top_was_packed = 0;
            self.repack(root, 2, columns);
        }
    }

    /// Replaces the nodes from `top` down to the height `floor`, and says how many entries they held.
    fn repack(&mut self, top: usize, floor: u8, columns: &mut Columns) -> usize {
        let (parent, height) = (self.parent(top), self.notes[top].height);
        let mut entries = Vec::new();
        self.take_apart(top, floor, &mut entries);
        let whole = self.pack(&entries, floor, parent.map(|_| height), columns);
        match parent {
            Some((parent, lane)) => self.put(parent, lane, &whole, columns),
            None => self.root = Some(whole.item as usize),
        }
        entries.len()
    }

    /// Drops nodes in the reverse of the order of packing, so that neighbours stay neighbours in memory.
    fn take_apart(&mut self, top: usize, floor: u8, entries: &mut Vec<Entry>) {
        let node = self.nodes[top];
        if self.notes[top].height == floor {
            entries.extend(node.entries());
        } else {
            for child in node.entries().rev() {
                self.take_apart(child.item as usize, floor, entries);
            }
        }
        self.drop_node(top);
    }

    /// With no height given, it takes the least that will do.
    fn pack(
        &mut self,
        entries: &[Entry],
        floor: u8,
        height: Option<u8>,
        columns: &mut Columns,
    ) -> Entry {
        let too_low = (0..).take_while(|&below| capacity(below) < entries.len());
        let height = height.unwrap_or(floor + too_low.count() as u8);
        let mut centres = Vec::from_iter((0..entries.len()).map(|nth| Centre::of(entries, nth)));
        Packer { tree: self, columns, entries, floor }.node(&mut centres, height)
    }
}
