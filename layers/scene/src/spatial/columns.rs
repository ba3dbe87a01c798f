//! Every box, in the order of the entities.

use std::array;

use bytemuck::{cast, cast_slice};
use turnstile_ecs::entity::Index;

use super::{
    Bounds, Extent, WORD,
    extent::Entry,
    kernel::{Kernel, LANES},
    ones,
    region::Region,
    release_spare,
};

const NO_PAGE: u32 = u32::MAX;
const GROUPS: usize = WORD / LANES;

/// A *page* holds the rows of one word. Only words with a box have one, and pages are in any order.
#[derive(Clone, Default)]
pub(super) struct Columns {
    page_of_word: Vec<u32>,
    /// These all have one item for each page.
    heads: Vec<Head>,
    sides: [Vec<Aligned<f32>>; 6],
    layers: Vec<Aligned<u32>>,
    /// Where the trees have each row.
    places: Vec<[u32; WORD]>,
}

#[derive(Clone, Copy)]
struct Head {
    word: usize,
    /// The rows that hold a box. What any other has means nothing.
    present: usize,
}

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Aligned<T>([T; WORD]);

/// What a word's new bounds came to, with one bit for each row.
pub(super) struct News<'a> {
    pub(super) came: usize,
    pub(super) moved: usize,
    pub(super) went: usize,
    /// Of the rows that moved or went.
    pub(super) places: &'a [u32; WORD],
}

impl Columns {
    /// No box lies in a later word.
    pub(super) fn words(&self) -> usize {
        self.page_of_word.len()
    }

    /// How many rows a scan tests.
    pub(super) fn rows(&self) -> usize {
        self.heads.len() * WORD
    }

    /// Takes in the bounds of a word, of which only the `members` count. [`close`](Self::close) follows.
    #[inline(always)]
    pub(super) fn update<K: Kernel>(
        &mut self,
        k: K,
        word: usize,
        members: usize,
        bounds: &[Bounds; WORD],
    ) -> News<'_> {
        if self.page_of_word.get(word).is_none_or(|&page| page == NO_PAGE) {
            self.add_page(word);
        }
        let page = self.page_of_word[word] as usize;
        if page + 1 < self.heads.len() {
            k.prefetch(&self.layers[page + 1]);
            k.prefetch(&self.places[page + 1]);
        }
        let [a, b, c, d, e, f] = &mut self.sides;
        let mut columns =
            [&mut a[page], &mut b[page], &mut c[page], &mut d[page], &mut e[page], &mut f[page]];
        let (mut findable, mut same) = ([0; GROUPS], [0; GROUPS]);
        let groups: &[[[f32; LANES]; LANES]] = cast_slice(bounds);
        for (group, rows) in groups.iter().enumerate() {
            let [min_x, min_y, min_z, layers, max_x, max_y, max_z, _] = k.transpose(rows);
            let is_ordered = k.both(k.at_most(min_x, max_x), k.at_most(min_y, max_y));
            let is_ordered = k.both(is_ordered, k.at_most(min_z, max_z));
            let sets: [u32; LANES] = cast(k.store(layers));
            findable[group] = k.bits(k.both(is_ordered, k.sharing_a_bit(&sets, u32::MAX)));

            let old_sets = &mut self.layers[page].0.as_chunks_mut::<LANES>().0[group];
            let mut is_same = k.identical(k.load(&cast(*old_sets)), layers);
            if k.bits(is_same) != u8::MAX {
                *old_sets = sets;
            }
            let sides = [min_x, min_y, min_z, max_x, max_y, max_z];
            for (side, column) in columns.iter_mut().enumerate() {
                let new = k.lesser(k.splat(f32::MAX), k.greater(k.splat(f32::MIN), sides[side]));
                let old = &mut column.0.as_chunks_mut().0[group];
                is_same = k.both(is_same, k.identical(k.load(old), new));
                *old = k.store(new);
            }
            same[group] = k.bits(is_same);
        }
        let present = usize::from_le_bytes(findable) & members;
        let before = std::mem::replace(&mut self.heads[page].present, present);
        News {
            came: present & !before,
            moved: present & before & !usize::from_le_bytes(same),
            went: before & !present,
            places: &self.places[page],
        }
    }

    #[inline(never)]
    fn add_page(&mut self, word: usize) {
        if self.page_of_word.len() <= word {
            self.page_of_word.resize(word + 1, NO_PAGE);
        }
        self.page_of_word[word] = self.heads.len() as u32;
        self.heads.push(Head { word, present: 0 });
        self.sides.iter_mut().for_each(|column| column.push(Aligned([0.0; WORD])));
        self.layers.push(Aligned([0; WORD]));
        self.places.push([0; WORD]);
    }

    /// Drops the word's page if that is empty.
    #[inline]
    pub(super) fn close(&mut self, word: usize) {
        fn remove<T>(pages: &mut Vec<T>, page: usize) {
            pages.swap_remove(page);
            release_spare(pages);
        }
        let page = self.page_of_word[word] as usize;
        if self.heads[page].present != 0 {
            return;
        }
        self.page_of_word[self.heads[self.heads.len() - 1].word] = page as u32;
        self.page_of_word[word] = NO_PAGE;
        remove(&mut self.heads, page);
        self.sides.iter_mut().for_each(|column| remove(column, page));
        remove(&mut self.layers, page);
        remove(&mut self.places, page);
    }

    #[inline(always)]
    fn locate(&self, index: Index) -> (usize, usize) {
        (self.page_of_word[index as usize / WORD] as usize, index as usize % WORD)
    }

    /// The index has a box, as in the next two.
    #[inline(always)]
    pub(super) fn extent(&self, index: Index) -> Extent {
        let (page, row) = self.locate(index);
        Extent(array::from_fn(|side| self.sides[side][page].0[row]))
    }

    #[inline(always)]
    fn entry(&self, index: Index) -> Entry {
        let (page, row) = self.locate(index);
        Entry { extent: self.extent(index), layers: self.layers[page].0[row], item: index }
    }

    #[inline(always)]
    pub(super) fn set_place(&mut self, index: Index, place: u32) {
        let (page, row) = self.locate(index);
        self.places[page][row] = place;
    }

    pub(super) fn entries(&self) -> impl Iterator<Item = Entry> {
        let indices = |&Head { word, present }| ones(present).map(move |row| word * WORD + row);
        self.heads.iter().flat_map(indices).map(|index| self.entry(index as Index))
    }

    /// Tests every box, and writes the words that have any.
    #[inline(always)]
    pub(super) fn scan<K: Kernel>(
        &self,
        kernel: K,
        region: impl Region,
        layers: u32,
        mask: &mut [usize],
    ) {
        let ([a, b, c, d, e, f], len) = (&self.sides, self.heads.len());
        let [a, b, c, d, e, f] = [&a[..len], &b[..len], &c[..len], &d[..len], &e[..len], &f[..len]];
        for page in 0..len {
            let Head { word, present } = self.heads[page];
            let out = &mut mask[word];
            let sides = [&a[page].0, &b[page].0, &c[page].0, &d[page].0, &e[page].0, &f[page].0];
            let mut met = [0; GROUPS];
            for (group, bits) in met.iter_mut().enumerate() {
                *bits = kernel.bits(region.test(kernel, |side| &sides[side].as_chunks().0[group]));
            }
            *out = usize::from_le_bytes(met) & present;
        }
        if layers != u32::MAX {
            for (head, sets) in self.heads.iter().zip(&self.layers) {
                let mut shared = [0; GROUPS];
                for (bits, sets) in shared.iter_mut().zip(sets.0.as_chunks().0) {
                    *bits = kernel.bits(kernel.sharing_a_bit(sets, layers));
                }
                mask[head.word] &= usize::from_le_bytes(shared);
            }
        }
    }
}
