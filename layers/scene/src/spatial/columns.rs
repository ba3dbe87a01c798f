//! Every box, in the order of the entities.

use std::array;

use bytemuck::{cast, cast_slice};
use turnstile_ecs::entity::Index;

use super::{
    Bounds, Extent, WORD,
    extent::Entry,
    kernel::{Kernel, LANES},
    movers::Motion,
    ones,
    region::Region,
    release_spare,
    tree::Tree,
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
    places: Vec<Aligned<u32>>,
    motions: Vec<Motion>,
}

#[derive(Clone, Copy)]
struct Head {
    word: usize,
    /// The rows that hold a box. What any other has means nothing.
    present: usize,
    /// Those whose box only the movers' tree has. Writing one row would fetch a line of each column.
    stale: usize,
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
        let page = self.open(word);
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
        let stale = std::mem::take(&mut self.heads[page].stale);
        self.conclude(page, present, !usize::from_le_bytes(same) | stale)
    }

    /// As [`update`](Self::update), where only the `written` rows of `bounds` are filled, and the other
    /// members are as they were.
    #[inline(always)]
    pub(super) fn update_rows(
        &mut self,
        word: usize,
        (members, written): (usize, usize),
        bounds: &[Bounds; WORD],
    ) -> News<'_> {
        let page = self.open(word);
        let (mut present, mut changed) = (self.heads[page].present & members & !written, 0);
        for row in ones(written) {
            present |= usize::from(!bounds[row].is_empty() & (bounds[row].layers() != 0)) << row;
        }
        let movers = self.motions[page].movers & written & present;
        for row in ones(written & present & !movers) {
            let (extent, layers) = (Extent::finite(bounds[row].sides()), bounds[row].layers());
            changed |= usize::from(self.write(page, row, extent, layers)) << row;
        }
        self.heads[page].stale = (self.heads[page].stale | movers) & present;
        self.conclude(page, present, changed | movers)
    }

    /// The rows of any word that belong in the movers' tree.
    #[inline(always)]
    pub(super) fn movers(&self, word: usize) -> usize {
        let motion = self.page_of_word.get(word).and_then(|&page| self.motions.get(page as usize));
        motion.map_or(0, |motion| motion.movers)
    }

    /// Prepares for [`update_rows`](Self::update_rows), which will write `rows` to the columns.
    #[inline(always)]
    pub(super) fn prefetch(&self, kernel: impl Kernel, word: usize, rows: usize) {
        let Some(&page) = self.page_of_word.get(word).filter(|&&it| it != NO_PAGE) else { return };
        kernel.prefetch(&self.places[page as usize]);
        for row in ones(rows) {
            kernel.prefetch(&self.layers[page as usize].0[row]);
            for column in &self.sides {
                kernel.prefetch(&column[page as usize].0[row]);
            }
        }
    }

    /// Says whether the row had something else.
    #[inline(always)]
    fn write(&mut self, page: usize, row: usize, extent: Extent, layers: u32) -> bool {
        let mut differs = std::mem::replace(&mut self.layers[page].0[row], layers) != layers;
        for (column, side) in self.sides.iter_mut().zip(extent.0) {
            differs |=
                std::mem::replace(&mut column[page].0[row], side).to_bits() != side.to_bits();
        }
        differs
    }

    #[inline(always)]
    fn conclude(&mut self, page: usize, present: usize, changed: usize) -> News<'_> {
        let before = std::mem::replace(&mut self.heads[page].present, present);
        let (came, moved, went) =
            (present & !before, present & before & changed, before & !present);
        self.motions[page].note(moved, went);
        News { came, moved, went, places: &self.places[page].0 }
    }

    #[inline(always)]
    fn open(&mut self, word: usize) -> usize {
        if self.page_of_word.get(word).is_none_or(|&page| page == NO_PAGE) {
            self.add_page(word);
        }
        self.page_of_word[word] as usize
    }

    #[inline(never)]
    fn add_page(&mut self, word: usize) {
        if self.page_of_word.len() <= word {
            self.page_of_word.resize(word + 1, NO_PAGE);
        }
        self.page_of_word[word] = self.heads.len() as u32;
        self.heads.push(Head { word, present: 0, stale: 0 });
        self.motions.push(Motion::default());
        self.sides.iter_mut().for_each(|column| column.push(Aligned([0.0; WORD])));
        self.layers.push(Aligned([0; WORD]));
        self.places.push(Aligned([0; WORD]));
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
        remove(&mut self.motions, page);
    }

    #[inline(always)]
    fn locate(&self, index: Index) -> (usize, usize) {
        (self.page_of_word[index as usize / WORD] as usize, index as usize % WORD)
    }

    /// The index has a box, here and below. `movers` is asked about a stale one.
    #[inline(always)]
    pub(super) fn entry(&self, index: Index, movers: &Tree) -> Entry {
        let (page, row) = self.locate(index);
        if self.heads[page].stale >> row & 1 == 1 {
            return movers.entry_at(self.places[page].0[row]);
        }
        let extent = Extent(array::from_fn(|side| self.sides[side][page].0[row]));
        Entry { extent, layers: self.layers[page].0[row], item: index }
    }

    /// Takes in a box that has left the movers' tree.
    #[inline]
    pub(super) fn refresh(&mut self, entry: &Entry) {
        let (page, row) = self.locate(entry.item);
        if self.heads[page].stale >> row & 1 == 1 {
            self.heads[page].stale ^= 1 << row;
            self.write(page, row, entry.extent, entry.layers);
        }
    }

    #[inline(always)]
    pub(super) fn is_mover(&self, index: Index) -> bool {
        let (page, row) = self.locate(index);
        self.motions[page].movers >> row & 1 == 1
    }

    /// Has a box that is no longer in the movers' tree count as any other.
    pub(super) fn dismiss(&mut self, entry: &Entry) {
        self.refresh(entry);
        let (page, row) = self.locate(entry.item);
        self.motions[page].movers &= !(1 << row);
    }

    pub(super) fn place(&self, index: Index) -> u32 {
        let (page, row) = self.locate(index);
        self.places[page].0[row]
    }

    #[inline(always)]
    pub(super) fn set_place(&mut self, index: Index, place: u32) {
        let (page, row) = self.locate(index);
        self.places[page].0[row] = place;
    }

    pub(super) fn entries(&self, movers: &Tree) -> impl Iterator<Item = Entry> {
        let indices = |&Head { word, present, .. }| ones(present).map(move |row| word * WORD + row);
        self.heads.iter().flat_map(indices).map(|index| self.entry(index as Index, movers))
    }

    /// Each page's word, and how its boxes have moved.
    pub(super) fn motions(&mut self) -> impl Iterator<Item = (usize, &mut Motion)> {
        self.heads.iter().map(|head| head.word).zip(&mut self.motions)
    }

    /// Tests every box that is not stale, and writes the words that have any. Says whether some are stale.
    #[inline(always)]
    pub(super) fn scan<K: Kernel>(
        &self,
        kernel: K,
        region: impl Region,
        layers: u32,
        mask: &mut [usize],
    ) -> bool {
        let mut all_stale = 0;
        let ([a, b, c, d, e, f], len) = (&self.sides, self.heads.len());
        let [a, b, c, d, e, f] = [&a[..len], &b[..len], &c[..len], &d[..len], &e[..len], &f[..len]];
        for page in 0..len {
            let Head { word, present, stale } = self.heads[page];
            all_stale |= stale;
            let out = &mut mask[word];
            let sides = [&a[page].0, &b[page].0, &c[page].0, &d[page].0, &e[page].0, &f[page].0];
            let mut met = [0; GROUPS];
            for (group, bits) in met.iter_mut().enumerate() {
                *bits = kernel.bits(region.test(kernel, |side| &sides[side].as_chunks().0[group]));
            }
            *out = usize::from_le_bytes(met) & present & !stale;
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
        all_stale != 0
    }
}
