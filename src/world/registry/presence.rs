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
        let cell = self.cells.get_mut(word * self.width + number / CELL_BITS);
        if let Some(cell) = cell.filter(|_| number / CELL_BITS < self.width) {
            *cell &= !(1 << (number % CELL_BITS));
        }
    }

    /// The types that are noted in a word.
    pub(crate) fn in_word(&self, word: usize) -> impl Iterator<Item = TypeNumber> {
        let cells = (0..self.width).flat_map(move |cell| Self::types(cell, self.cell(word, cell)));
        cells.map(|(number, _)| number)
    }

    /// How many cells a row has.
    #[inline]
    pub(crate) fn width(&self) -> usize {
        self.width
    }

    /// One cell of a word's row.
    #[inline]
    pub(crate) fn cell(&self, word: usize, cell: usize) -> u32 {
        *self.cells.get(word * self.width + cell).unwrap_or(&0)
    }

    /// The types that some bits of a cell stand for, each with its bit.
    #[inline]
    pub(crate) fn types(cell: usize, bits: u32) -> impl Iterator<Item = (TypeNumber, u32)> {
        ones(bits as usize).map(move |bit| (TypeNumber(cell * CELL_BITS + bit), 1 << bit))
    }

    fn widen(&mut self, width: usize) {
        let rows = self.cells.chunks(self.width.max(1));
        let mut cells = vec![0; rows.len() * width];
        rows.enumerate()
            .for_each(|(nth, row)| cells[nth * width..][..row.len()].copy_from_slice(row));
        (self.cells, self.width) = (cells, width);
    }
}
