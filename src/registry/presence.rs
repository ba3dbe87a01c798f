//! Which storages may have a component in each word, so that a deletion visits only those.

use turnstile_storages::internal::ones;

use super::TypeNumber;

const CELL_BITS: usize = u32::BITS as usize;

/// A table of bits, with a row of `width` cells for each word and a column for each type.
#[derive(Default)]
pub(crate) struct Presence {
    cells: Vec<u32>,
    width: usize,
}

impl Presence {
    #[inline]
    fn row(&self, word: usize) -> &[u32] {
        self.cells.get(word * self.width..(word + 1) * self.width).unwrap_or_default()
    }

    pub(super) fn add(&mut self, word: usize, TypeNumber(number): TypeNumber) {
        if self.width <= number / CELL_BITS {
            self.widen((number / CELL_BITS + 1).max(self.width + self.width / 4));
        }
        if self.cells.len() <= word * self.width {
            self.cells.resize((word + 1) * self.width, 0);
        }
        self.cells[word * self.width + number / CELL_BITS] |= 1 << (number % CELL_BITS);
    }

    pub(super) fn remove(&mut self, word: usize, TypeNumber(number): TypeNumber) {
        if number / CELL_BITS < self.row(word).len() {
            self.cells[word * self.width + number / CELL_BITS] &= !(1 << (number % CELL_BITS));
        }
    }

    /// How many cells a row has.
    #[inline]
    pub(crate) fn width(&self) -> usize {
        self.width
    }

    /// The types of `cell` that any of `words` has.
    #[inline]
    pub(crate) fn in_any<W: Iterator<Item = usize>>(
        &self,
        cell: usize,
        words: W,
    ) -> impl Iterator<Item = TypeNumber> + use<W> {
        let cells = words.filter_map(|word| self.cells.get(word * self.width + cell));
        let types = cells.fold(0, |all, types| all | types);
        ones(types as usize).map(move |bit| TypeNumber(cell * CELL_BITS + bit))
    }

    fn widen(&mut self, width: usize) {
        let padding = std::iter::repeat_n(&0, width - self.width);
        let rows = self.cells.chunks(self.width.max(1));
        self.cells = rows.flat_map(|row| row.iter().chain(padding.clone())).copied().collect();
        self.width = width;
    }
}
