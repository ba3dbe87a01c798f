//! A tree of boxes with eight lanes in a node, and all its leaves at one depth.
//!
//! ```text
//! height 4 and up   repacked from the nodes of height 1, after as many changes as there are boxes
//! height 3          a *section* of up to 4,096 boxes, repacked from them after half as many changes
//! height 1, 2
//! height 0          a *leaf*, whose lanes are entities
//! ```
//!
//! A *change* is a box that comes or goes. One that moves keeps its lane while it stays in its leaf's
//! *home*, and otherwise goes and comes. So motion cannot wear the tree unnoticed, and mending it never
//! has to take all of it at once.

mod edit;
mod node;
mod pack;
mod pairs;
mod refit;
mod search;

use turnstile_ecs::{entity::Index, join::BitSet};

use self::{node::Node, refit::Pending};
pub(super) use self::{pairs::PairLists, search::Collector};
use super::{Extent, columns::Columns, extent::Entry, kernel::LANES};

/// A tree that outgrows this is built anew, so searches can have stacks of a fixed size.
const HEIGHTS: usize = 12;
const SECTION_HEIGHT: u8 = 3;
/// A *place* is `node * LANES + lane`. That of an entity has its tree's number from this bit up.
const NUMBER_BIT: u32 = 30;
const NO_PLACE: u32 = u32::MAX;

/// Which tree an entity's place is in.
#[inline(always)]
pub(super) fn number_of(place: u32) -> usize {
    (place >> NUMBER_BIT) as usize
}

#[inline(always)]
fn node_and_lane(place: u32) -> (usize, usize) {
    let place = (place % (1 << NUMBER_BIT)) as usize;
    (place / LANES, place % LANES)
}

/// Between updates, each lane of an inner node is exactly the union of its child, which is not empty.
#[derive(Clone, Default)]
pub(super) struct Tree {
    number: u32,
    len: usize,
    root: Option<usize>,
    nodes: Vec<Node>,
    /// One for each node.
    notes: Vec<Note>,
    /// For each node, the lowest index of the entities below it.
    lowest_indices: Vec<Index>,
    spare_nodes: Vec<u32>,
    /// How many nodes each height has.
    widths: [usize; HEIGHTS],
    pending: Pending,
    /// The sections whose allowance is spent.
    worn: BitSet,
    changes_in_this_update: usize,
    changes_since_top_was_packed: usize,
}

/// What only edits need of a node.
#[derive(Clone, Copy)]
#[repr(align(32))]
struct Note {
    /// Of a leaf: its box, with a margin, when it last took in an entity.
    home: Extent,
    place_in_parent: u32,
    /// Of a section, or a lower root: how many more changes it takes.
    allowance: u16,
    height: u8,
}

impl Tree {
    pub(super) fn new(number: u32) -> Self {
        Self { number, ..Self::default() }
    }

    pub(super) fn len(&self) -> usize {
        self.len
    }

    /// Whether it is too tall, or holds far more memory than its boxes need.
    pub(super) fn is_past_mending(&self) -> bool {
        self.nodes.len() > self.len / 2 + 32
            || self.root.is_some_and(|root| self.height(root) >= HEIGHTS)
    }

    #[inline(always)]
    fn height(&self, node: usize) -> usize {
        usize::from(self.notes[node].height)
    }

    #[inline(always)]
    fn parent(&self, node: usize) -> Option<(usize, usize)> {
        Some(self.notes[node].place_in_parent).filter(|&it| it != NO_PLACE).map(node_and_lane)
    }

    fn add_node(&mut self, height: u8) -> usize {
        self.widths[usize::from(height).min(HEIGHTS - 1)] += 1;
        let note = Note { home: Extent::NONE, place_in_parent: NO_PLACE, allowance: 0, height };
        let Some(spare) = self.spare_nodes.pop().map(|node| node as usize) else {
            self.nodes.push(Node::VACANT);
            self.notes.push(note);
            self.lowest_indices.push(Index::MAX);
            self.pending.add_node();
            return self.nodes.len() - 1;
        };
        (self.nodes[spare], self.notes[spare]) = (Node::VACANT, note);
        self.lowest_indices[spare] = Index::MAX;
        spare
    }

    fn drop_node(&mut self, node: usize) {
        self.widths[self.height(node).min(HEIGHTS - 1)] -= 1;
        self.worn.remove(node as u32);
        self.spare_nodes.push(node as u32);
    }

    /// Fills a lane, and tells the entity or the child where it is.
    #[inline(always)]
    fn put(&mut self, node: usize, lane: usize, entry: &Entry, columns: &mut Columns) {
        self.nodes[node].set(lane, entry);
        let place = (node * LANES + lane) as u32;
        match self.height(node) {
            0 => columns.set_place(entry.item, place | self.number << NUMBER_BIT),
            _ => self.notes[entry.item as usize].place_in_parent = place,
        }
    }

    /// Gives a vacant node its entries, and returns its own.
    fn fill(
        &mut self,
        node: usize,
        entries: impl IntoIterator<Item = Entry>,
        columns: &mut Columns,
    ) -> Entry {
        let mut whole = Entry { item: node as u32, ..Entry::VACANT };
        let mut lowest = Index::MAX;
        for (lane, entry) in entries.into_iter().enumerate() {
            lowest = lowest.min(self.lowest_index_of(node, entry.item));
            self.put(node, lane, &entry, columns);
            whole.extent = whole.extent.union(&entry.extent);
            whole.layers |= entry.layers;
        }
        self.set_home(node, &whole.extent);
        self.lowest_indices[node] = lowest;
        whole
    }

    /// Of an item in a lane of `node`.
    #[inline(always)]
    fn lowest_index_of(&self, node: usize, item: u32) -> Index {
        if self.height(node) == 0 { item } else { self.lowest_indices[item as usize] }
    }

    fn find_lowest_index(&mut self, node: usize) {
        let below = self.nodes[node].entries().map(|entry| self.lowest_index_of(node, entry.item));
        self.lowest_indices[node] = below.min().unwrap_or(Index::MAX);
    }

    #[inline(always)]
    pub(super) fn entry_at(&self, place: u32) -> Entry {
        let (node, lane) = node_and_lane(place);
        self.nodes[node].get(lane)
    }

    #[inline(always)]
    fn set_home(&mut self, node: usize, extent: &Extent) {
        self.notes[node].home = extent.widened(extent.longest_side() * 0.25);
    }
}
