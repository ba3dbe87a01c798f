//! What a storage has told the registry of its world.

use std::sync::{Arc, Weak};

use hibitset::BitSet;
use turnstile_storages::Index;

use crate::world::registry::{Maintenance, Registry, Reminders, TypeNumber};

/// The default is that of a storage in no world.
#[derive(Default)]
pub(super) struct Registration {
    world: Weak<Reminders>,
    /// Of `world`, which keeps it from being used again. It is quicker to compare.
    address: usize,
    number: TypeNumber,
    /// The words for which the registry has noted this storage.
    words: BitSet,
    has_asked_for_tidying: bool,
}

impl Registration {
    pub(super) fn new(registry: &Registry, number: TypeNumber) -> Self {
        let world = Arc::downgrade(&registry.reminders);
        let address = world.as_ptr().addr();
        Self { world, address, number, words: BitSet::new(), has_asked_for_tidying: false }
    }

    #[inline(always)]
    pub(super) fn is_in(&self, registry: &Registry) -> bool {
        self.address == Arc::as_ptr(&registry.reminders).addr()
    }

    pub(super) fn number(&self) -> TypeNumber {
        self.number
    }

    /// Makes sure that a deletion in `word` will visit the storage.
    #[inline(always)]
    pub(super) fn enter_word(&mut self, registry: &Registry, word: usize) {
        if !self.words.contains(word as Index) {
            self.enter_new_word(registry, word);
        }
    }

    #[inline(never)]
    fn enter_new_word(&mut self, registry: &Registry, word: usize) {
        registry.note(word, self.number);
        self.words.add(word as Index);
    }

    /// Spares the storage the deletions in `word`, where it has nothing.
    #[inline]
    pub(super) fn leave_word(&mut self, registry: &mut Registry, word: usize) {
        if self.words.remove(word as Index) {
            registry.unnote(word, self.number);
        }
    }

    /// Has each word entered again, since another storage may have left it in this one's name.
    pub(super) fn forget_words(&mut self) {
        self.words.clear();
    }

    #[inline(always)]
    pub(super) fn ask_for_tidying_if(&mut self, is_untidy: bool) {
        if is_untidy && !self.has_asked_for_tidying {
            self.has_asked_for_tidying = true;
            self.ask(Maintenance::Tidy);
        }
    }

    pub(super) fn was_tidied(&mut self) {
        self.has_asked_for_tidying = false;
    }

    #[cold]
    pub(super) fn ask(&self, job: Maintenance) {
        if let Some(world) = self.world.upgrade() {
            world.ask(job, self.number);
        }
    }
}

/// shred tells nobody when a resource is replaced. But the old one is dropped, and can tell.
impl Drop for Registration {
    fn drop(&mut self) {
        self.ask(Maintenance::Adopt);
    }
}
