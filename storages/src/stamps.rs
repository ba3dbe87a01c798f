//! The tick at which each index last changed, searchable in time proportional to the changes.

use crate::mask::{WORD_BITS, ones};

#[derive(Clone, Default)]
struct WordStamps {
    newest: u64,
    /// The last tick that covered the whole word. A row's tick is the later of this and its own.
    whole: u64,
    rows: Option<Box<[u64; WORD_BITS]>>,
}

#[derive(Clone, Default)]
pub(crate) struct Stamps {
    words: Vec<WordStamps>,
    /// The newest tick in each `WORD_BITS` words.
    blocks: Vec<u64>,
}

impl Stamps {
    /// Gives `tick`, which is not before any earlier one, to `bits` of `word`.
    pub(crate) fn stamp(&mut self, word: usize, bits: usize, tick: u64) {
        if bits == 0 {
            return;
        }
        if self.words.len() <= word {
            self.words.resize_with(word + 1, WordStamps::default);
            self.blocks.resize(word / WORD_BITS + 1, 0);
        }
        self.blocks[word / WORD_BITS] = tick;
        let stamps = &mut self.words[word];
        stamps.newest = tick;
        if bits == !0 {
            stamps.whole = tick;
        } else {
            let rows = stamps.rows.get_or_insert_with(|| Box::new([0; WORD_BITS]));
            ones(bits).for_each(|bit| rows[bit] = tick);
        }
    }

    /// Makes `bits` of `word` as if they had never been stamped.
    pub(crate) fn erase(&mut self, word: usize, bits: usize) {
        let Some(stamps) = self.words.get_mut(word).filter(|it| bits != 0 && it.newest != 0) else {
            return;
        };
        let whole = std::mem::take(&mut stamps.whole);
        let rows = stamps.rows.get_or_insert_with(|| Box::new([0; WORD_BITS]));
        rows.iter_mut().for_each(|row| *row = whole.max(*row));
        ones(bits).for_each(|bit| rows[bit] = 0);
    }

    /// Calls `found` with `(word, bits)` for all that was stamped after `tick`.
    pub(crate) fn after(&self, tick: u64, mut found: impl FnMut(usize, usize)) {
        let blocks = self.blocks.iter().zip(self.words.chunks(WORD_BITS)).enumerate();
        for (block, (_, words)) in blocks.filter(|(_, (newest, _))| **newest > tick) {
            for (offset, stamps) in words.iter().enumerate().filter(|(_, w)| w.newest > tick) {
                let bits = match &stamps.rows {
                    Some(rows) if stamps.whole <= tick => {
                        rows.iter().rev().fold(0, |bits, &row| bits << 1 | usize::from(row > tick))
                    }
                    _ => !0,
                };
                found(block * WORD_BITS + offset, bits);
            }
        }
    }

    pub(crate) fn heap_bytes(&self) -> usize {
        let detailed = self.words.iter().filter(|word| word.rows.is_some()).count();
        self.words.capacity() * size_of::<WordStamps>()
            + (self.blocks.capacity() + detailed * WORD_BITS) * size_of::<u64>()
    }
}
