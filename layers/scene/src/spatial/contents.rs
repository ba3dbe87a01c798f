//! The columns and the trees, and how they follow a storage.

use std::{collections::VecDeque, mem, ops::Deref};

use bytemuck::Zeroable;
use turnstile_ecs::{
    MaskedStorage,
    entity::Index,
    join::Join,
    storage::{Storage, Touched, TouchedWord},
};

use super::{
    Bounds, Extent, WORD,
    columns::Columns,
    extent::Entry,
    kernel::{Kernel, Path, with_kernel},
    movers, ones,
    tree::{self, Tree},
};

/// A box is oversized if it is this many times as long as nine in ten boxes are at most.
const OVERSIZED_LENGTH: f32 = 64.0;
/// Up to this many boxes, everything is built anew each time that they have doubled.
const CHEAP_TO_REBUILD: usize = 16_384;
/// With more rows to write to the columns, a whole word is faster.
const MOST_SINGLE_ROWS: u32 = 10;
/// So many scattered rows are asked for ahead, so that their cache misses overlap with the work on others.
const PREFETCHED_ROWS: usize = 48;

/// The numbers of the trees.
const ORDINARY: usize = 0;
const OVERSIZED: usize = 1;
pub(super) const MOVERS: usize = 2;

#[derive(Clone)]
pub(super) struct Contents {
    pub(super) columns: Columns,
    /// The ordinary boxes, the oversized, and the [`movers`]. A ground plane among the first would make one
    /// node of each height cover everything, and hide where a newcomer belongs.
    pub(super) trees: [Tree; 3],
    longest_ordinary_side: f32,
    len_when_built: usize,
    moves_in_period: usize,
    /// If not, no box need be asked whether it is one.
    may_have_movers: bool,
    /// The boxes that are in no tree. It is empty between updates.
    arrivals: Vec<Entry>,
}

impl Default for Contents {
    fn default() -> Self {
        let (columns, arrivals, len_when_built, moves_in_period, may_have_movers) =
            Default::default();
        let trees = [0, 1, 2].map(Tree::new);
        Self {
            columns,
            trees,
            longest_ordinary_side: 0.0,
            len_when_built,
            moves_in_period,
            may_have_movers,
            arrivals,
        }
    }
}

impl Contents {
    pub(super) fn len(&self) -> usize {
        self.trees.iter().map(Tree::len).sum()
    }

    /// The box of an entity that a query has found.
    #[inline(always)]
    pub(super) fn extent(&self, index: Index) -> Extent {
        self.columns.entry(index, &self.trees[MOVERS]).extent
    }

    /// Only indices are kept, and never handles. So nothing need be known of who has an index.
    pub(super) fn follow(
        &mut self,
        touched: &Touched,
        storage: &Storage<'_, Bounds, impl Deref<Target = MaskedStorage<Bounds>>>,
    ) {
        let mut rows = [Bounds::zeroed(); WORD];
        let (mut words, mut scattered) = (VecDeque::new(), VecDeque::new());
        for word in touched.details(storage) {
            let (number, written) = (number_of(&word), word.written());
            let to_write = written.bits() & !self.columns.movers(number);
            if written == word.enabled() || to_write.count_ones() > MOST_SINGLE_ROWS {
                let members = (word.enabled(), storage).join();
                members.for_each(|(index, bounds)| rows[index as usize % WORD] = *bounds);
                self.follow_word(&word, word.enabled().bits(), &rows);
                continue;
            }
            words.push_back(word);
            with_kernel!(Path::fastest(), |kernel| {
                self.columns.prefetch(kernel, number, to_write);
                for (_, bounds) in (written, storage).join() {
                    kernel.prefetch(bounds);
                    scattered.push_back(bounds);
                }
            });
            while scattered.len() > PREFETCHED_ROWS
                && let Some(word) = words.pop_front()
            {
                self.follow_scattered(&word, &mut scattered, &mut rows);
            }
        }
        words.iter().for_each(|word| self.follow_scattered(word, &mut scattered, &mut rows));
        self.settle();
        if movers::is_review_due(self.moves_in_period, self.len()) {
            self.regroup();
        }
    }

    /// Takes the word's written rows off the front of `written`.
    fn follow_scattered(
        &mut self,
        word: &TouchedWord,
        written: &mut VecDeque<&Bounds>,
        rows: &mut [Bounds; WORD],
    ) {
        for row in ones(word.written().bits()) {
            rows[row] = *written.pop_front().expect("each written row is listed");
        }
        self.follow_word(word, word.written().bits(), rows);
    }

    /// Only the `written` rows are filled.
    fn follow_word(&mut self, word: &TouchedWord, written: usize, rows: &[Bounds; WORD]) {
        let (word, members) = (number_of(word), word.enabled().bits());
        with_kernel!(Path::fastest(), |kernel| {
            let news = match written == members {
                true => self.columns.update(kernel, word, members, rows),
                false => self.columns.update_rows(word, (members, written), rows),
            };
            let entry = |row: usize| Entry {
                extent: Extent::finite(rows[row].sides()),
                layers: rows[row].layers(),
                item: (word * WORD + row) as Index,
            };
            self.moves_in_period += news.moved.count_ones() as usize;
            for row in ones(news.moved) {
                let place = news.places[row];
                self.trees[tree::number_of(place)].note_move(place, entry(row));
            }
            for place in ones(news.went).map(|row| news.places[row]) {
                self.trees[tree::number_of(place)].remove(place);
            }
            self.arrivals.extend(ones(news.came).map(entry));
        });
        self.columns.close(word);
    }

    /// Moves the boxes that have started or stopped moving to their other tree.
    fn regroup(&mut self) {
        let len = self.len();
        self.moves_in_period = 0;
        for index in movers::review(&mut self.columns, len) {
            let place = self.columns.place(index);
            let tree = &mut self.trees[tree::number_of(place)];
            self.arrivals.push(tree.entry_at(place));
            tree.remove(place);
        }
        if !self.arrivals.is_empty() {
            self.may_have_movers = true;
            self.settle();
        }
        self.may_have_movers = self.trees[MOVERS].len() > 0;
    }

    fn settle(&mut self) {
        let mut arrivals = mem::take(&mut self.arrivals);
        with_kernel!(Path::fastest(), |kernel| {
            for tree in &mut self.trees {
                tree.refit(kernel, &mut arrivals);
            }
        });
        let len = self.len() + arrivals.len();
        if self.may_have_movers && arrivals.len() > self.trees[MOVERS].len() / 4 {
            self.rebuild_movers(&mut arrivals);
        }
        let has_doubled = len > 2 * self.len_when_built && len <= CHEAP_TO_REBUILD;
        if has_doubled || arrivals.len() > len / 4 {
            arrivals.into_iter().for_each(|entry| self.columns.refresh(&entry));
            return self.rebuild(len);
        }
        with_kernel!(Path::fastest(), |kernel| self.insert(kernel, &arrivals));
        arrivals.clear();
        arrivals.shrink_to(len / 16);
        self.arrivals = arrivals;
        self.trees.iter_mut().for_each(|tree| tree.repack_worn(&mut self.columns));
        if self.trees.iter().any(Tree::is_past_mending) {
            self.rebuild(len);
        }
    }

    #[inline(always)]
    fn insert(&mut self, kernel: impl Kernel, entries: &[Entry]) {
        for &entry in entries {
            let number = self.tree_for(&entry);
            if self.may_have_movers && number != MOVERS {
                self.columns.dismiss(&entry);
            }
            self.trees[number].insert(kernel, entry, &mut self.columns);
        }
    }

    #[inline(always)]
    fn tree_for(&self, entry: &Entry) -> usize {
        match entry.extent.longest_side() > self.longest_ordinary_side {
            true => OVERSIZED,
            false if self.may_have_movers && self.columns.is_mover(entry.item) => MOVERS,
            false => ORDINARY,
        }
    }

    fn rebuild(&mut self, len: usize) {
        let mut ordinary = Vec::with_capacity(len);
        self.columns.entries(&self.trees[MOVERS]).for_each(|entry| ordinary.push(entry));
        self.len_when_built = ordinary.len();

        let sample = ordinary.iter().step_by(ordinary.len() / 256 + 1);
        let mut sides = Vec::from_iter(sample.map(|entry| entry.extent.longest_side()));
        sides.sort_unstable_by(f32::total_cmp);
        let usual_side = sides.get(sides.len() * 9 / 10).copied().unwrap_or(0.0);
        self.longest_ordinary_side = (usual_side * OVERSIZED_LENGTH).min(f32::MAX / 2.0);

        let mut movers =
            Vec::from_iter(ordinary.extract_if(.., |it| self.tree_for(it) != ORDINARY));
        let oversized = Vec::from_iter(movers.extract_if(.., |it| self.tree_for(it) == OVERSIZED));
        oversized.iter().for_each(|entry| self.columns.dismiss(entry));
        for (tree, entries) in self.trees.iter_mut().zip([ordinary, oversized, movers]) {
            tree.rebuild(&entries, &mut self.columns);
        }
    }

    /// Takes the movers out of `arrivals`, and builds their tree anew, if that is faster than inserting them.
    fn rebuild_movers(&mut self, arrivals: &mut Vec<Entry>) {
        let is_mover = |entry: &Entry| self.tree_for(entry) == MOVERS;
        if arrivals.iter().filter(|it| is_mover(it)).count() > self.trees[MOVERS].len() / 4 {
            let mut movers = Vec::from_iter(arrivals.extract_if(.., |it| is_mover(it)));
            self.trees[MOVERS].for_each_entry(&mut |entry| movers.push(entry));
            self.trees[MOVERS].rebuild(&movers, &mut self.columns);
        }
    }
}

fn number_of(word: &TouchedWord) -> usize {
    word.indices().start as usize / WORD
}
