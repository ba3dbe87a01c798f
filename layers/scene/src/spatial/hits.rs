//! The set of entities that a query found.

use std::fmt;

use turnstile_ecs::{
    Entity,
    entity::{EntitiesRes, Index},
    hibitset::{BitSetAll, BitSetAnd, BitSetLike},
    system::Local,
};

use super::{
    WORD,
    contents::{Contents, MOVERS},
    filter::Filter,
    kernel::{Kernel, LANES},
    ones,
    region::Region,
};

/// The tree pays for a query that may hit up to one row in so many. Beyond that, a scan is faster.
const TREE_SHARE: usize = 4;
/// A list is sorted if that is less work than clearing a mask: if it has one hit for so many words.
const WORDS_FOR_A_SORTED_HIT: usize = 32;
const FEW: usize = 2 * LANES;

/// The entities that a query found, in ascending order of index. Keep one and pass it again, and
/// queries stop allocating.
///
/// Like a `BitSet`, it holds indices and follows no later change. So do not keep it past a deletion.
///
/// A system keeps one in a `Local`, which snapshots and saves leave out. So fill it in the run that reads it.
#[derive(Clone, Default, Local)]
#[turnstile(outside_simulation)]
pub struct Hits {
    len: usize,
    /// Whether the hits are in `mask`. If not, they are the start of `list`.
    is_mask: bool,
    list: Vec<u32>,
    /// The words, and their three layers of summary.
    mask: [Vec<usize>; 4],
    queue: Vec<u32>,
}

impl Hits {
    /// How many there are.
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are none.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Their indices.
    #[inline]
    pub fn indices(&self) -> impl Iterator<Item = Index> {
        let (list, summary) =
            if self.is_mask { (&[][..], &self.mask[1][..]) } else { (self.listed(), &[][..]) };
        let positions = |(nth, &bits): (usize, &usize)| ones(bits).map(move |bit| nth * WORD + bit);
        let words = summary.iter().enumerate().flat_map(positions);
        let indices = words.flat_map(move |word| positions((word, &self.mask[0][word])));
        list.iter().copied().chain(indices.map(|index| index as Index))
    }

    /// Their handles.
    #[inline]
    pub fn entities(&self, entities: &EntitiesRes) -> impl Iterator<Item = Entity> {
        self.indices().map(|index| entities.entity(index))
    }

    /// The hits as a join term, whose item is the index.
    ///
    /// ```
    /// use turnstile_ecs::prelude::*;
    /// use turnstile_scene::{Bounds, Hits, SpatialIndex};
    ///
    /// #[derive(Component)]
    /// struct Health(u32);
    ///
    /// let mut world = World::new();
    /// let [near, far] = [3.0, 30.0].map(|x| world.spawn((Bounds::around([x, 0.0, 0.0], [1.0; 3]), Health(10))));
    /// world.spawn(Bounds::new([-1.0; 3], [1.0; 3]));
    ///
    /// let (bounds, mut healths) = (world.read_storage::<Bounds>(), world.write_storage::<Health>());
    /// let (index, mut blast, mut targets) = (SpatialIndex::of(&bounds), Hits::default(), Vec::new());
    /// index.in_sphere([0.0; 3], 5.0, &mut blast);
    /// (blast.mask(), &mut healths).join().for_each(|(_, health)| health.0 -= 4);
    /// assert_eq!([near, far].map(|it| healths.get(it).unwrap().0), [6, 10]);
    ///
    /// index.among(healths.mask()).nearest([0.0; 3], 1, &mut targets);
    /// assert_eq!((targets[0].entity, targets[0].distance), (near, 2.0));
    /// ```
    #[inline]
    pub fn mask(&self) -> BitSetAnd<&Self, BitSetAll> {
        BitSetAnd(self, BitSetAll)
    }

    #[inline(always)]
    fn listed(&self) -> &[u32] {
        &self.list[..self.len]
    }

    pub(super) fn clear(&mut self) {
        (self.len, self.is_mask) = (0, false);
    }

    #[inline(always)]
    pub(super) fn find<K: Kernel>(
        &mut self,
        kernel: K,
        contents: &Contents,
        region: impl Region,
        filter: &Filter<'_>,
    ) {
        let (query, words) = ((region, filter.layers), contents.columns.words());
        let most_rows = contents.columns.rows() / TREE_SHARE;
        self.clear();
        // One tree's leaves come in from memory while the next tree is searched.
        let (mut leaves, mut end) = ([0..0, 0..0, 0..0], 0);
        for (tree, leaves) in contents.trees.iter().zip(&mut leaves) {
            let Some(due) = tree.find_leaves(kernel, query, most_rows, (&mut self.queue, end))
            else {
                let mask = blank(&mut self.mask[0], words);
                if contents.columns.scan(kernel, region, filter.layers, mask) {
                    let (movers, found) = (&contents.trees[MOVERS], (&mut self.list, 0));
                    let len = movers.collect(kernel, query, &mut self.queue, found);
                    mark(mask, &self.list[..len]);
                }
                return self.finish_mask(filter);
            };
            (end, *leaves) = (due.end, due);
        }
        for (tree, leaves) in contents.trees.iter().zip(leaves) {
            if !leaves.is_empty() {
                let found = (&mut self.list, self.len);
                self.len = tree.test_leaves(kernel, query, &self.queue[leaves], found);
            }
        }
        if self.len > FEW + words / WORDS_FOR_A_SORTED_HIT {
            mark(blank(&mut self.mask[0], words), &self.list[..self.len]);
            return self.finish_mask(filter);
        }
        if filter.has_masks() {
            self.keep_listed(filter);
        }
        match &mut self.list[..self.len] {
            few if few.len() <= FEW => sort_few(kernel, few),
            many => many.sort_unstable(),
        }
    }

    fn keep_listed(&mut self, filter: &Filter<'_>) {
        for nth in 0..std::mem::take(&mut self.len) {
            self.list[self.len] = self.list[nth];
            self.len += usize::from(filter.admits(self.list[nth]));
        }
    }

    #[inline(always)]
    fn finish_mask(&mut self, filter: &Filter<'_>) {
        if filter.has_masks() {
            let in_use = self.mask[0].iter_mut().enumerate().filter(|(_, bits)| **bits != 0);
            in_use.for_each(|(word, bits)| *bits &= filter.word(word));
        }
        (self.len, self.is_mask) = (0, true);
        for bits in &self.mask[0] {
            self.len += bits.count_ones() as usize;
        }
        for layer in 1..self.mask.len() {
            let (below, above) = self.mask.split_at_mut(layer);
            let (whole, rest) = below[layer - 1].as_chunks::<WORD>();
            above[0].clear();
            for words in whole {
                above[0].push(summary(words));
            }
            above[0].extend((!rest.is_empty()).then(|| summary(rest)));
        }
    }

    #[inline]
    fn word(&self, layer: usize, position: usize) -> usize {
        if self.is_mask {
            return self.mask[layer].get(position).copied().unwrap_or(0);
        }
        let bit_of = |index: &u32| *index as usize >> (layer as u32 * WORD.ilog2());
        let first = self.listed().partition_point(|index| bit_of(index) / WORD < position);
        let bits = self.listed()[first..].iter().map(bit_of);
        bits.take_while(|bit| bit / WORD == position).fold(0, |word, bit| word | 1 << (bit % WORD))
    }
}

#[inline(always)]
fn blank(mask: &mut Vec<usize>, words: usize) -> &mut [usize] {
    mask.clear();
    mask.resize(words, 0);
    mask
}

#[inline(always)]
fn mark(mask: &mut [usize], indices: &[Index]) {
    for &index in indices {
        mask[index as usize / WORD] |= 1 << (index as usize % WORD);
    }
}

#[inline(always)]
fn summary(words: &[usize]) -> usize {
    if words.len() == WORD && !words.contains(&0) {
        return usize::MAX;
    }
    let mut bits = 0;
    for (nth, &word) in words.iter().enumerate() {
        bits |= usize::from(word != 0) << nth;
    }
    bits
}

/// Puts each index at its rank, which takes no branch that a processor could mispredict.
#[inline(always)]
fn sort_few(kernel: impl Kernel, indices: &mut [u32]) {
    if indices.len() < 2 {
        return;
    }
    let mut unsorted = [[i32::MAX as u32; LANES]; 2];
    unsorted.as_flattened_mut()[..indices.len()].copy_from_slice(indices);
    for &index in &unsorted.as_flattened()[..indices.len()] {
        let [low, high] = &unsorted;
        indices[kernel.count_below(low, index) + kernel.count_below(high, index)] = index;
    }
}

impl BitSetLike for Hits {
    #[inline]
    fn layer3(&self) -> usize {
        self.word(3, 0)
    }

    #[inline]
    fn layer2(&self, position: usize) -> usize {
        self.word(2, position)
    }

    #[inline]
    fn layer1(&self, position: usize) -> usize {
        self.word(1, position)
    }

    #[inline]
    fn layer0(&self, position: usize) -> usize {
        self.word(0, position)
    }

    #[inline]
    fn contains(&self, index: Index) -> bool {
        self.word(0, index as usize / WORD) >> (index as usize % WORD) & 1 == 1
    }
}

impl fmt::Debug for Hits {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.indices()).finish()
    }
}
