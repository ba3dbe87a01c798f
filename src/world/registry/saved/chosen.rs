//! The entities that go into a save. A *position* is a place in their list.

use turnstile_storages::internal::WORD_BITS;

use super::Stretches;
use crate::entity::handle::Entity;

pub(crate) struct Chosen {
    /// Alive, and in ascending order.
    pub(crate) entities: Vec<Entity>,
    /// The words that they are in, each with their bits.
    pub(crate) words: Vec<(usize, usize)>,
    /// Whether they are all that the simulation has.
    pub(crate) is_whole: bool,
}

impl Chosen {
    pub(crate) fn new(entities: Vec<Entity>, is_whole: bool) -> Self {
        let word_of = |entity: &Entity| entity.id() as usize / WORD_BITS;
        let with_bit =
            |bits: usize, entity: &Entity| bits | 1 << (entity.id() as usize % WORD_BITS);
        let words = entities.chunk_by(|a, b| word_of(a) == word_of(b));
        let words = words.map(|all| (word_of(&all[0]), all.iter().fold(0, with_bit))).collect();
        Self { entities, words, is_whole }
    }

    /// The positions of those that are in a mask, which is given by its words.
    pub(crate) fn among(&self, mask: impl Fn(usize) -> usize) -> Stretches {
        let (mut found, mut first) = (Stretches::default(), 0);
        for &(word, bits) in &self.words {
            found.push_bits(first, bits, mask(word));
            first += bits.count_ones() as usize;
        }
        found
    }

    pub(crate) fn include(&self, living: Entity) -> bool {
        self.is_whole && !living.is_view() || self.entities.binary_search(&living).is_ok()
    }
}
