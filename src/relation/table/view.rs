//! The links that start at the view's entities, which the simulation must not be able to tell of.
//!
//! Their rows lie in words of their own. In a target's list they come last, as its *tail*, so no
//! simulated link has one before it, and an image leaves them out by ending each list early.

use hibitset::BitSetLike;
use rustc_hash::FxHashMap;
use turnstile_storages::{
    Index,
    internal::{BlockNews, JournalCursor, MAX_INDICES, WORD_BITS, ones},
};

use super::{Column, LinkTable, List, NONE, Relation, Row, Side};
use crate::{entity::handle::Entity, snapshot::image::Source};

const TARGET: usize = Side::Target as usize;

#[derive(Default)]
pub(super) struct ViewLinks {
    /// By target.
    tails: FxHashMap<Index, List>,
    /// Only with many targets: the unused numbers, and how many have been made. As with the indices
    /// of entities, the view has the gaps that the simulation's numbers leave.
    unused: Vec<Index>,
    numbered: Index,
    #[cfg(feature = "save")]
    has_been_used: bool,
}

impl ViewLinks {
    #[inline(always)]
    pub(super) fn is_empty(&self) -> bool {
        self.tails.is_empty()
    }

    pub(super) fn number(&mut self) -> Option<Index> {
        self.unused.pop().or_else(|| {
            let link = Some(Entity::index_of_view(self.numbered));
            link.filter(|&link| (link as usize) < MAX_INDICES).inspect(|_| self.numbered += 1)
        })
    }

    pub(super) fn free(&mut self, link: Index) {
        self.unused.push(link);
    }
}

impl<R: Relation> LinkTable<R> {
    fn is_of_view(&self, link: Index) -> bool {
        self.rows.get(link).is_some_and(|row| row.ends[0].is_view())
    }

    /// Whether this word of the rows is the view's.
    pub(crate) fn is_view_word(&self, word: usize) -> bool {
        let first = || ones(self.rows.mask().layer0(word)).next();
        !self.view.is_empty()
            && first().is_some_and(|bit| self.is_of_view((word * WORD_BITS + bit) as Index))
    }

    #[cfg(feature = "save")]
    pub(in crate::relation) fn serves_only_view(&self) -> bool {
        let mut words = turnstile_storages::internal::Words::new(self.rows.mask());
        self.view.has_been_used && words.all(|(word, _)| self.is_view_word(word))
    }

    /// Counts a link that is about to go into its target's list before `next`. Returns the nearest
    /// place that is among those of its own side.
    #[cold]
    pub(super) fn keep_view_last(&mut self, link: Index, next: Index) -> Index {
        let ([source, target], is_before_view) = (self.row(link).ends, self.is_of_view(next));
        let is_in_tail = is_before_view || next == NONE;
        if !source.is_view() {
            let tail = self.view.tails.get(&target.id());
            return tail.filter(|_| is_in_tail).map_or(next, |tail| tail.first);
        }
        #[cfg(feature = "save")]
        (self.view.has_been_used = true);
        let tail = self.view.tails.entry(target.id()).or_insert(List::EMPTY);
        let next = if is_in_tail { next } else { tail.first };
        tail.first = if next == tail.first { link } else { tail.first };
        tail.last = if next == NONE { link } else { tail.last };
        tail.len += 1;
        next
    }

    /// For a link of the view that is about to leave its target's list.
    #[cold]
    pub(super) fn leave_tail(&mut self, link: Index) {
        let Row { ends: [_, target], neighbours, .. } = *self.row(link);
        let tail = self.view.tails.get_mut(&target.id()).expect("it has been counted");
        tail.first = if tail.first == link { neighbours[TARGET][1] } else { tail.first };
        tail.last = if tail.last == link { neighbours[TARGET][0] } else { tail.last };
        tail.len -= 1;
        if tail.len == 0 {
            self.view.tails.remove(&target.id());
        }
    }

    /// A target's list as far as its tail.
    fn without_tail(&self, target: Index, list: List) -> List {
        match self.view.tails.get(&target) {
            None => list,
            Some(tail) if tail.len == list.len => List::EMPTY,
            Some(tail) => {
                let last = self.row(tail.first).neighbours[TARGET][0];
                List { last, len: list.len - tail.len, ..list }
            }
        }
    }

    /// Takes the tails off the lists that have a row in the words `rows`, or that lie in the words
    /// `lists`, so that an image can be put there. Returns their targets.
    pub(super) fn cut_tails(
        &mut self,
        rows: impl Iterator<Item = usize>,
        lists: impl Iterator<Item = usize>,
    ) -> Vec<Index> {
        if self.view.is_empty() {
            return Vec::new();
        }
        let indices = |word| (word * WORD_BITS) as Index..((word + 1) * WORD_BITS) as Index;
        let linked =
            rows.flat_map(indices).filter_map(|link| Some(self.rows.get(link)?.ends[1].id()));
        let targets = linked.chain(lists.flat_map(indices));
        let mut targets = Vec::from_iter(targets.filter(|it| self.view.tails.contains_key(it)));
        targets.sort_unstable();
        targets.dedup();
        for &target in &targets {
            let list = self.without_tail(target, self.list(Side::Target, target));
            if list.len == 0 {
                self.lists[TARGET].remove(target);
            } else {
                self.row_mut(list.last).neighbours[TARGET][1] = NONE;
                self.lists[TARGET].insert(target, list);
            }
        }
        targets
    }

    /// Undoes [`cut_tails`](Self::cut_tails), whatever the lists have become.
    pub(super) fn join_tails(&mut self, targets: Vec<Index>) {
        for target in targets {
            let (mut list, tail) = (self.list(Side::Target, target), self.view.tails[&target]);
            let last = list.last;
            self.splice(Side::Target, &mut list, [last, tail.first]);
            self.lists[TARGET]
                .insert(target, List { last: tail.last, len: list.len + tail.len, ..list });
        }
    }

    /// Makes the links of entities that have moved anew, between their new handles.
    pub(in crate::relation) fn follow_moves(&mut self, moved: &[[Entity; 2]]) {
        let mut links = Vec::new();
        for side in [Side::Target, Side::Source] {
            for [old, _] in moved {
                while let Some(row) = self.rows.get(self.list(side, old.id()).first) {
                    let ends = row.ends;
                    links.extend(self.unlink_ends(ends).map(|data| (ends, data)));
                }
            }
        }
        let moved = FxHashMap::from_iter(moved.iter().map(|&[old, new]| (old, new)));
        for (ends, data) in links {
            let ends = ends.map(|end| moved.get(&end).copied().unwrap_or(end));
            self.link_checking(false, ends, data).expect("it has had room before");
        }
    }
}

/// One column of a table, as it would be without the view.
pub(super) struct Simulated<'a, R, T> {
    table: &'a LinkTable<R>,
    column: &'a Column<T>,
    /// `None` for the rows.
    side: Option<Side>,
}

impl<R: Relation> LinkTable<R> {
    pub(super) fn simulated_rows(&self) -> Simulated<'_, R, Row<R>> {
        Simulated { table: self, column: &self.rows, side: None }
    }

    pub(super) fn simulated_lists(&self, side: Side) -> Simulated<'_, R, List> {
        Simulated { table: self, column: &self.lists[side as usize], side: Some(side) }
    }
}

impl<R: Relation, T: TableRow<R>> Source<T> for Simulated<'_, R, T> {
    fn news(&self, cursor: &mut JournalCursor, found: impl FnMut(BlockNews)) -> bool {
        self.column.news(cursor, found)
    }

    fn words(&self) -> usize {
        Source::words(self.column)
    }

    fn left_out(&self, block: usize) -> usize {
        let (table, mask) = (self.table, self.column.mask());
        let is_of_view = |word: usize| match self.side {
            None => table.is_view_word(word),
            Some(Side::Source) => ones(mask.layer0(word)).take(1).any(|bit| {
                table.is_of_view(table.list(Side::Source, (word * WORD_BITS + bit) as Index).first)
            }),
            // Those lists are all tail.
            Some(Side::Target) => false,
        };
        let in_use = if table.view.is_empty() { 0 } else { mask.layer1(block) };
        ones(in_use).filter(|bit| is_of_view(block * WORD_BITS + bit)).map(|bit| 1 << bit).sum()
    }

    fn masks(&self, word: usize) -> [usize; 2] {
        match self.has_tails() {
            true => [self.lists_in(word).map(|(bit, _)| 1 << bit).sum(), 0],
            false => self.column.masks(word),
        }
    }

    fn copy(&self, word: usize, values: &mut Vec<T>) {
        T::copy_word(self, word, values);
    }
}

impl<R: Relation, T> Simulated<'_, R, T> {
    fn has_tails(&self) -> bool {
        self.side == Some(Side::Target) && !self.table.view.is_empty()
    }

    /// Each bit of the word with its list, unless that is all tail.
    fn lists_in(&self, word: usize) -> impl Iterator<Item = (usize, List)> {
        let list = move |bit| {
            let target = (word * WORD_BITS + bit) as Index;
            (bit, self.table.without_tail(target, self.table.list(Side::Target, target)))
        };
        ones(self.column.mask().layer0(word)).map(list).filter(|(_, list)| list.len > 0)
    }
}

/// What a column of the table holds.
trait TableRow<R>: Clone {
    fn copy_word(from: &Simulated<'_, R, Self>, word: usize, values: &mut Vec<Self>);
}

impl<R: Relation> TableRow<R> for Row<R> {
    fn copy_word(from: &Simulated<'_, R, Self>, word: usize, rows: &mut Vec<Self>) {
        let start = rows.len();
        from.column.copy(word, rows);
        if !from.table.view.is_empty() {
            let nexts = rows[start..].iter_mut().map(|row| &mut row.neighbours[TARGET][1]);
            nexts.filter(|next| from.table.is_of_view(**next)).for_each(|next| *next = NONE);
        }
    }
}

impl<R: Relation> TableRow<R> for List {
    fn copy_word(from: &Simulated<'_, R, Self>, word: usize, lists: &mut Vec<Self>) {
        match from.has_tails() {
            true => lists.extend(from.lists_in(word).map(|(_, list)| list)),
            false => from.column.copy(word, lists),
        }
    }
}
