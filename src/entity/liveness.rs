//! Which entity, if any, has each index.

use std::sync::OnceLock;

use hibitset::{AtomicBitSet, BitSet, BitSetLike, BitSetOr};
use turnstile_storages::{
    Index,
    internal::{MAX_INDICES, WORD_BITS, Words, add_word, ones},
};

use super::Entity;

#[derive(Default)]
pub(super) struct Liveness {
    /// Positive for an index in `alive`. Otherwise minus its last owner's generation, or 0.
    /// It covers whole words.
    generations: Vec<i32>,
    alive: BitSet,
    /// Created through a shared reference, and not yet in `alive`.
    raised: AtomicBitSet,
    /// Handed out for a spawn command that has not applied. Joins do not see these.
    reserved: OnceLock<AtomicBitSet>,
    /// To be deleted by the next `maintain`.
    doomed: OnceLock<AtomicBitSet>,
}

/// The entity that has an index, or that will have it next, from its entry in `generations`.
#[inline(always)]
pub(super) fn owner(index: Index, stored: i32) -> Entity {
    Entity::new(index, if stored > 0 { stored } else { 1_i32.wrapping_sub(stored) })
}

impl Liveness {
    #[inline]
    pub(super) fn mask(&self) -> BitSetOr<&BitSet, &AtomicBitSet> {
        BitSetOr(&self.alive, &self.raised)
    }

    #[inline]
    pub(super) fn generations(&self) -> &[i32] {
        &self.generations
    }

    #[inline]
    pub(super) fn is_committed(&self, entity: Entity) -> bool {
        let generation = entity.generation().id();
        self.generations.get(entity.id() as usize) == Some(&generation) && generation > 0
    }

    #[inline]
    pub(super) fn is_alive(&self, entity: Entity) -> bool {
        self.is_committed(entity) || self.is_uncommitted(entity)
    }

    #[cold]
    fn is_uncommitted(&self, entity: Entity) -> bool {
        self.has_uncommitted_owner(entity.id()) && self.owner(entity.id()) == entity
    }

    fn has_uncommitted_owner(&self, index: Index) -> bool {
        let is_reserved = || self.reserved.get().is_some_and(|reserved| reserved.contains(index));
        (index as usize) < MAX_INDICES && (self.raised.contains(index) || is_reserved())
    }

    /// The index's owner, or a dead handle if it has none.
    #[inline]
    pub(super) fn entity(&self, index: Index) -> Entity {
        match self.generations.get(index as usize).copied().unwrap_or(0) {
            dead @ ..=0 if !self.has_uncommitted_owner(index) => Entity::new(index, dead),
            _ => self.owner(index),
        }
    }

    #[inline(always)]
    fn owner(&self, index: Index) -> Entity {
        owner(index, self.generations.get(index as usize).copied().unwrap_or(0))
    }

    pub(super) fn raise(&self, index: Index) -> Entity {
        self.raised.add_atomic(index);
        self.owner(index)
    }

    pub(super) fn reserve(&self, index: Index) -> Entity {
        self.reserved.get_or_init(AtomicBitSet::new).add_atomic(index);
        self.owner(index)
    }

    pub(super) fn doom(&self, index: Index) {
        self.doomed.get_or_init(AtomicBitSet::new).add_atomic(index);
    }

    /// Gives an index its next generation. The caller then puts it in the mask.
    #[inline(always)]
    pub(super) fn next_owner(&mut self, index: Index) -> Entity {
        let position = index as usize;
        if self.generations.len() <= position {
            self.grow_to(position);
        }
        let stored = &mut self.generations[position];
        *stored = 1 - *stored;
        Entity::new(index, *stored)
    }

    #[cold]
    fn grow_to(&mut self, position: usize) {
        self.generations.resize((position + 1).next_multiple_of(4 * WORD_BITS), 0);
    }

    #[inline]
    pub(super) fn show_word(&mut self, word: usize, bits: usize) {
        add_word(&mut self.alive, word, bits);
    }

    #[inline]
    pub(super) fn create(&mut self, index: Index) -> Entity {
        self.alive.add(index);
        self.next_owner(index)
    }

    /// Commits a living entity, if it was not committed yet.
    #[inline]
    pub(super) fn commit(&mut self, entity: Entity) {
        if !self.is_committed(entity) {
            self.raised.remove(entity.id());
            self.reserved.get_mut().map(|reserved| reserved.remove(entity.id()));
            self.create(entity.id());
        }
    }

    /// Ends a living entity. Returns whether its index has a generation left.
    #[inline]
    pub(super) fn kill(&mut self, entity: Entity) -> bool {
        self.commit(entity);
        let (index, generation) = (entity.id(), entity.generation().id());
        self.alive.remove(index);
        if let Some(doomed) = self.doomed.get_mut().filter(|doomed| doomed.layer3() != 0) {
            doomed.remove(index);
        }
        self.generations[index as usize] = -generation;
        generation < i32::MAX
    }

    #[inline]
    pub(super) fn has_deferred_work(&self) -> bool {
        self.raised.layer3() != 0 || self.doomed.get().is_some_and(|doomed| doomed.layer3() != 0)
    }

    /// Commits the raised entities, and lists the doomed ones in ascending order.
    pub(super) fn take_deferred_work(&mut self, doomed: &mut Vec<Entity>) {
        while let Some((word, bits)) = Words::new(&self.raised).next() {
            for index in ones(bits).map(|bit| (word * WORD_BITS + bit) as Index) {
                self.raised.remove(index);
                self.next_owner(index);
            }
            self.show_word(word, bits);
        }
        for (word, bits) in self.doomed.get().into_iter().flat_map(Words::new) {
            doomed.extend(ones(bits).map(|bit| self.owner((word * WORD_BITS + bit) as Index)));
        }
    }

    #[cfg(test)]
    pub(super) fn age(&mut self, index: Index, generation: i32) {
        self.generations[index as usize] = generation;
    }
}
