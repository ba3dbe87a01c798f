//! The columns and the trees, and how they follow a storage.

use std::{mem, ops::Deref};

use bytemuck::Zeroable;
use turnstile_ecs::{
    MaskedStorage,
    entity::Index,
    join::Join,
    storage::{Storage, Touched},
};

use super::{
    Bounds, Extent, WORD,
    columns::Columns,
    extent::Entry,
    kernel::{Kernel, Path, with_kernel},
    ones,
    tree::{self, Tree},
};

/// A box is oversized if it is this many times as long as nine in ten boxes are at most.
const OVERSIZED: f32 = 64.0;
/// Up to this many boxes, everything is built anew each time that they have doubled.
const CHEAP_TO_REBUILD: usize = 16_384;

#[derive(Clone)]
pub(super) struct Contents {
    pub(super) columns: Columns,
    /// The ordinary boxes, and the oversized. A ground plane among the first would make one node of
    /// each height cover everything, and hide where a newcomer belongs.
    pub(super) trees: [Tree; 2],
    longest_ordinary_side: f32,
    len_when_built: usize,
    /// The boxes that are in no tree. It is empty between updates.
    arrivals: Vec<Entry>,
}

impl Default for Contents {
    fn default() -> Self {
        let (columns, arrivals) = Default::default();
        let trees = [0, 1].map(Tree::new);
        Self { columns, trees, longest_ordinary_side: 0.0, len_when_built: 0, arrivals }
    }
}

impl Contents {
    pub(super) fn len(&self) -> usize {
        self.trees.iter().map(Tree::len).sum()
    }

    /// Only indices are kept, and never handles. So nothing need be known of who has an index.
    pub(super) fn follow(
        &mut self,
        touched: &Touched,
        storage: &Storage<'_, Bounds, impl Deref<Target = MaskedStorage<Bounds>>>,
    ) {
        let mut rows = [Bounds::zeroed(); WORD];
        for word in touched.details(storage) {
            let in_word = (word.enabled(), storage).join();
            in_word.for_each(|(index, bounds)| rows[index as usize % WORD] = *bounds);
            self.follow_word(word.indices().start as usize / WORD, word.enabled().bits(), &rows);
        }
        self.settle();
    }

    fn follow_word(&mut self, word: usize, members: usize, rows: &[Bounds; WORD]) {
        with_kernel!(Path::fastest(), |kernel| {
            let news = self.columns.update(kernel, word, members, rows);
            let entry = |row: usize| Entry {
                extent: Extent::finite(rows[row].sides()),
                layers: rows[row].layers(),
                item: (word * WORD + row) as Index,
            };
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

    fn settle(&mut self) {
        let mut arrivals = mem::take(&mut self.arrivals);
        with_kernel!(Path::fastest(), |kernel| {
            for tree in &mut self.trees {
                tree.refit(kernel, &mut arrivals);
            }
        });
        let len = self.len() + arrivals.len();
        let has_doubled = len > 2 * self.len_when_built && len <= CHEAP_TO_REBUILD;
        if has_doubled || arrivals.len() > len / 4 {
            drop(arrivals);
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
            let number = usize::from(self.is_oversized(&entry.extent));
            self.trees[number].insert(kernel, entry, &mut self.columns);
        }
    }

    fn is_oversized(&self, extent: &Extent) -> bool {
        extent.longest_side() > self.longest_ordinary_side
    }

    fn rebuild(&mut self, len: usize) {
        let mut ordinary = Vec::with_capacity(len);
        self.columns.entries().for_each(|entry| ordinary.push(entry));
        self.len_when_built = ordinary.len();

        let sample = ordinary.iter().step_by(ordinary.len() / 256 + 1);
        let mut sides = Vec::from_iter(sample.map(|entry| entry.extent.longest_side()));
        sides.sort_unstable_by(f32::total_cmp);
        let usual_side = sides.get(sides.len() * 9 / 10).copied().unwrap_or(0.0);
        self.longest_ordinary_side = (usual_side * OVERSIZED).min(f32::MAX / 2.0);

        let oversized = Vec::from_iter(ordinary.extract_if(.., |it| self.is_oversized(&it.extent)));
        for (tree, entries) in self.trees.iter_mut().zip([ordinary, oversized]) {
            tree.rebuild(&entries, &mut self.columns);
        }
    }
}
