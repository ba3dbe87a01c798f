//! How deep each node of a tree lies, kept up from the journal of its links.

use turnstile_storages::{
    Index,
    internal::{JournalCursor, WORD_BITS, indices, ones},
};

use super::{
    Relation,
    table::{LinkTable, NONE, Side},
};

const UNKNOWN: u32 = u32::MAX;

#[derive(Clone, Copy)]
pub(super) struct Node {
    /// An index, or `NONE`.
    pub(super) parent: Index,
    pub(super) depth: u32,
}

const ROOT: Node = Node { parent: NONE, depth: 0 };

#[derive(Default)]
pub(super) struct Depths {
    cursor: JournalCursor,
    nodes: Vec<Node>,
    /// Only kept for their memory.
    stale: Vec<Index>,
    path: Vec<Index>,
}

impl Depths {
    #[inline]
    pub(super) fn node(&self, index: Index) -> Node {
        self.nodes.get(index as usize).copied().unwrap_or(ROOT)
    }

    /// The nodes of one word, or `None` where some of them may be roots that were never listed.
    #[inline]
    pub(super) fn word(&self, word: usize) -> Option<&[Node; WORD_BITS]> {
        self.nodes.as_chunks().0.get(word)
    }

    /// Lists the nodes that have another parent than before. It takes time in proportion to their
    /// subtrees. Returns `false` if it had to start afresh. `R` has one target, and no cycles.
    pub(super) fn catch_up<R: Relation>(
        &mut self,
        table: &LinkTable<R>,
        moved: &mut Vec<Index>,
    ) -> bool {
        let (nodes, start) = (&mut self.nodes, moved.len());
        let mut look_at = |nodes: &mut Vec<Node>, index: Index| {
            let parent = table.rows.get(index).map_or(NONE, |row| row.ends[1].id());
            if parent != nodes.get(index as usize).map_or(NONE, |node| node.parent) {
                nodes.resize(nodes.len().max(index as usize + 1), ROOT);
                nodes[index as usize].parent = parent;
                moved.push(index);
            }
        };
        let goes_on = table.rows.read_journal(&mut self.cursor, |news| {
            for word in ones(news.reshaped).map(|bit| news.block * WORD_BITS + bit) {
                (word * WORD_BITS..(word + 1) * WORD_BITS)
                    .for_each(|it| look_at(nodes, it as Index));
            }
        });
        if !goes_on {
            nodes.clear();
            indices(table.rows.mask()).for_each(|index| look_at(nodes, index));
        }
        self.forget_depths_below(table, &moved[start..]);
        self.work_out_depths();
        goes_on
    }

    fn forget_depths_below<R: Relation>(&mut self, table: &LinkTable<R>, moved: &[Index]) {
        self.path.extend(moved);
        while let Some(index) = self.path.pop() {
            if std::mem::replace(&mut self.nodes[index as usize].depth, UNKNOWN) != UNKNOWN {
                self.stale.push(index);
                self.path.extend(table.related(Side::Target, index).map(|child| child.id()));
            }
        }
    }

    fn work_out_depths(&mut self) {
        while let Some(mut index) = self.stale.pop() {
            while self.node(index).depth == UNKNOWN {
                self.path.push(index);
                index = self.node(index).parent;
            }
            let first = if index == NONE { 0 } else { self.node(index).depth + 1 };
            for (index, depth) in self.path.drain(..).rev().zip(first..) {
                self.nodes[index as usize].depth = depth;
            }
        }
    }
}
