//! Which storages may have a component in each word, so that a deletion visits only those.

use super::TypeNumber;

const CELL_BITS: usize = u32::BITS as usize;

/// A table of bits, with a row of `width` cells for each word and a column for each type.
#[derive(Default)]
pub(super) struct Presence {
    cells: Vec<u32>,
    width: usize,
}

impl Presence {
    #[inline]
    pub(super) fn row(&self, word: usize) -> &[u32] {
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

    /// The first type in `word` whose number is at least `from`.
    #[inline]
    pub(super) fn next(&self, word: usize, from: usize) -> Option<TypeNumber> {
        let (row, mut cell) = (self.row(word), from / CELL_BITS);
        let mut bits = row.get(cell)? & (!0 << (from % CELL_BITS));
        while bits == 0 {
            cell += 1;
            bits = *row.get(cell)?;
        }
        Some(TypeNumber(cell * CELL_BITS + bits.trailing_zeros() as usize))
    }

    fn widen(&mut self, width: usize) {
        let padding = std::iter::repeat_n(&0, width - self.width);
        let rows = self.cells.chunks(self.width.max(1));
        self.cells = rows.flat_map(|row| row.iter().chain(padding.clone())).copied().collect();
        self.width = width;
    }
}
