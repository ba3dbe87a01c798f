//! Which entity, if any, has each index.

use std::sync::{Arc, OnceLock};

use hibitset::{AtomicBitSet, BitSet, BitSetLike, BitSetOr};
use rustc_hash::FxHashMap;
use turnstile_storages::{
    Index,
    internal::{
        BlockNews, Journal, JournalCursor, MAX_INDICES, WORD_BITS, Words, add_word, indices, ones,
    },
};

use super::placement::WORD;
use crate::{
    entity::handle::Entity,
    snapshot::image::{Source, WordImage},
};

#[derive(Default)]
pub(super) struct Liveness {
    /// Positive for an index in `alive` or `dormant`. Otherwise minus its last owner's generation, or 0.
    /// It covers whole words.
    generations: Vec<i32>,
    alive: BitSet,
    /// Committed, and seen by no join.
    pub(super) dormant: BitSet,
    /// Indices whose generations have run out.
    retired: BitSet,
    /// Created through a shared reference, and not yet in `alive`.
    uncommitted: AtomicBitSet,
    /// Handed out for a spawn command that has not applied. Joins do not see these.
    reserved: OnceLock<AtomicBitSet>,
    /// The same, for the view.
    reserved_for_view: OnceLock<AtomicBitSet>,
    /// The whole of each word that has the view's generations.
    pub(super) view: BitSet,
    /// Where an entity was brought back, the last generation that its index had reached before.
    pub(super) revived: Revived,
    /// To be deleted by the next `maintain`.
    to_delete: OnceLock<AtomicBitSet>,
    /// Of `alive`.
    journal: Journal,
}

/// Shared with snapshots, and `None` for as long as it is empty.
pub(super) type Revived = Option<Arc<FxHashMap<Index, i32>>>;

/// The entry in `generations` of an index that the view has not used yet.
const NEW_TO_VIEW: i32 = 1 - Entity::FIRST_OF_VIEW;

/// The part of a mask that is in one of the placement's words.
pub(super) fn word_of(mask: &BitSet, word: usize) -> u64 {
    const PARTS: usize = WORD / WORD_BITS;
    let part = |part| (mask.layer0(word * PARTS + part) as u64) << (part * WORD_BITS);
    (0..PARTS).map(part).sum()
}

/// The entity that has an index, or that will have it next, from its entry in `generations`.
#[inline(always)]
pub(super) fn owner(index: Index, stored: i32) -> Entity {
    Entity::new(index, if stored > 0 { stored } else { 1_i32.wrapping_sub(stored) })
}

/// Who has each index of one word, or will have it next.
#[derive(Clone, Copy)]
pub(crate) struct Owners([i32; WORD_BITS]);

impl Owners {
    pub(crate) fn include(&self, entity: Entity) -> bool {
        owner(entity.id(), self.0[entity.id() as usize % WORD_BITS]) == entity
    }
}

impl Liveness {
    #[inline]
    pub(super) fn owners(&self, word: usize) -> Owners {
        Owners(self.generations.as_chunks().0.get(word).copied().unwrap_or([0; WORD_BITS]))
    }

    #[inline]
    pub(super) fn mask(&self) -> BitSetOr<&BitSet, &AtomicBitSet> {
        BitSetOr(&self.alive, &self.uncommitted)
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

    /// [`is_alive`](Self::is_alive) where the index is known to have an owner. It makes no call and
    /// reads nothing atomic, either of which would slow a loop down.
    #[inline(always)]
    pub(super) fn is_owner(&self, entity: Entity) -> bool {
        let stored = self.generations.get(entity.id() as usize).copied().unwrap_or(0);
        let generation = entity.generation().id();
        // The view may reserve an index before its word has the view's generations.
        stored.max(1_i32.wrapping_sub(stored)) == generation
            || generation == Entity::FIRST_OF_VIEW && (NEW_TO_VIEW..=0).contains(&stored)
    }

    #[cold]
    fn is_uncommitted(&self, entity: Entity) -> bool {
        self.uncommitted_owner(entity.id()) == Some(entity)
    }

    #[inline(always)]
    fn uncommitted_owner(&self, index: Index) -> Option<Entity> {
        let is_in = |set: Option<&AtomicBitSet>| set.is_some_and(|set| set.contains(index));
        if index as usize >= MAX_INDICES {
            None
        } else if self.uncommitted.contains(index) || is_in(self.reserved.get()) {
            Some(self.owner(index))
        } else {
            is_in(self.reserved_for_view.get()).then(|| self.owner_in_view(index))
        }
    }

    /// The index's owner, or a dead handle if it has none.
    #[inline]
    pub(super) fn entity(&self, index: Index) -> Entity {
        match self.generations.get(index as usize).copied().unwrap_or(0) {
            dead @ ..=0 => self.uncommitted_or_dead(index, dead),
            alive => Entity::new(index, alive),
        }
    }

    #[inline(never)]
    fn uncommitted_or_dead(&self, index: Index, stored: i32) -> Entity {
        self.uncommitted_owner(index).unwrap_or(Entity::new(index, stored))
    }

    /// As `owner`, though the word may not have the view's generations yet.
    #[inline(always)]
    fn owner_in_view(&self, index: Index) -> Entity {
        self.owner(index).max(Entity::new(index, Entity::FIRST_OF_VIEW))
    }

    #[inline(always)]
    fn owner(&self, index: Index) -> Entity {
        owner(index, self.generations.get(index as usize).copied().unwrap_or(0))
    }

    pub(super) fn create_shared(&self, index: Index) -> Entity {
        self.uncommitted.add_atomic(index);
        self.owner(index)
    }

    pub(super) fn reserve(&self, index: Index) -> Entity {
        self.reserved.get_or_init(AtomicBitSet::new).add_atomic(index);
        self.owner(index)
    }

    pub(super) fn reserve_for_view(&self, index: Index) -> Entity {
        self.reserved_for_view.get_or_init(AtomicBitSet::new).add_atomic(index);
        self.owner_in_view(index)
    }

    /// Gives the index's word the view's generations, unless it has them.
    pub(super) fn open_for_view(&mut self, index: Index) {
        if !self.view.contains(index) {
            let first = index / WORD as Index * WORD as Index;
            for index in first..first + WORD as Index {
                self.put(index, NEW_TO_VIEW, false);
                self.view.add(index);
            }
        }
    }

    /// Makes one of the placement's words unused. Returns who lived there, and who was dormant.
    pub(super) fn close_for_view(&mut self, word: usize) -> Vec<(Entity, bool)> {
        let close = |index: Index| {
            let is_dormant = self.dormant.contains(index);
            self.view.remove(index);
            let stored = self.put(index, 0, false);
            (stored > 0).then(|| (Entity::new(index, stored), is_dormant))
        };
        ((word * WORD) as Index..((word + 1) * WORD) as Index).filter_map(close).collect()
    }

    pub(super) fn delete_later(&self, index: Index) {
        self.to_delete.get_or_init(AtomicBitSet::new).add_atomic(index);
    }

    pub(super) fn is_to_be_deleted(&self, index: Index) -> bool {
        self.to_delete.get().is_some_and(|to_delete| to_delete.contains(index))
    }

    pub(super) fn cancel_deletion(&mut self, index: Index) {
        self.to_delete.get_mut().map(|to_delete| to_delete.remove(index));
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
        self.journal.reshape(word);
        add_word(&mut self.alive, word, bits);
    }

    #[inline]
    pub(super) fn create(&mut self, index: Index) -> Entity {
        self.journal.reshape(index as usize / WORD_BITS);
        self.alive.add(index);
        self.next_owner(index)
    }

    /// Commits a living entity, if it was not committed yet.
    #[inline(always)]
    pub(super) fn commit(&mut self, entity: Entity) {
        if !self.is_committed(entity) {
            self.commit_index(entity.id());
        }
    }

    #[inline(never)]
    fn commit_index(&mut self, index: Index) {
        self.uncommitted.remove(index);
        self.reserved.get_mut().map(|reserved| reserved.remove(index));
        if self.reserved_for_view.get_mut().is_some_and(|reserved| reserved.remove(index)) {
            self.open_for_view(index);
        }
        self.create(index);
    }

    /// Hides a living entity from joins, or shows it again.
    pub(super) fn set_dormant(&mut self, entity: Entity, is_dormant: bool) {
        self.commit(entity);
        let (from, to) = match is_dormant {
            true => (&mut self.alive, &mut self.dormant),
            false => (&mut self.dormant, &mut self.alive),
        };
        if from.remove(entity.id()) {
            to.add(entity.id());
            self.journal.reshape(entity.id() as usize / WORD_BITS);
        }
    }

    /// Ends a living entity. Returns `false` if [`find_last`](Self::find_last) has to follow.
    #[inline(always)]
    pub(super) fn kill(&mut self, entity: Entity) -> bool {
        self.commit(entity);
        let (index, generation) = (entity.id(), entity.generation().id());
        self.journal.reshape(index as usize / WORD_BITS);
        if !self.alive.remove(index) {
            self.dormant.remove(index);
        }
        if let Some(to_delete) =
            self.to_delete.get_mut().filter(|to_delete| to_delete.layer3() != 0)
        {
            to_delete.remove(index);
        }
        self.generations[index as usize] = -generation;
        generation < Entity::FIRST_OF_VIEW - 1 && self.revived.is_none()
    }

    /// Keeps the dead entity's index from a generation that it has had, or that is the other side's.
    /// Returns whether it has one left.
    pub(super) fn find_last(&mut self, dead: Entity) -> bool {
        let (index, mut last) = (dead.id(), dead.generation().id());
        if let Some(revived) = self.revived.as_mut().filter(|it| it.contains_key(&index)) {
            last = Arc::make_mut(revived).remove(&index).map_or(last, |reached| reached.max(last));
            self.revived.take_if(|revived| revived.is_empty());
        }
        let is_of_its_side = |next| Entity::new(index, next).is_view() == dead.is_view();
        let has_next = last.checked_add(1).is_some_and(is_of_its_side);
        self.generations[index as usize] = if has_next { -last } else { -i32::MAX };
        self.retired.extend((!has_next).then_some(index));
        has_next
    }

    /// Notes that an index has had this generation, before it goes back to an earlier one.
    pub(super) fn note_reached(&mut self, index: Index, generation: i32) {
        let reached = Arc::make_mut(self.revived.get_or_insert_default()).entry(index).or_default();
        *reached = generation.max(*reached);
    }

    #[inline]
    pub(super) fn has_deferred_work(&self) -> bool {
        self.uncommitted.layer3() != 0
            || self.to_delete.get().is_some_and(|to_delete| to_delete.layer3() != 0)
    }

    /// Commits the uncommitted entities, and lists those to delete in ascending order.
    pub(super) fn take_deferred_work(&mut self, to_delete: &mut Vec<Entity>) {
        while let Some((word, bits)) = Words::new(&self.uncommitted).next() {
            for index in ones(bits).map(|bit| (word * WORD_BITS + bit) as Index) {
                self.uncommitted.remove(index);
                self.next_owner(index);
            }
            self.show_word(word, bits);
        }
        for (word, bits) in self.to_delete.get().into_iter().flat_map(Words::new) {
            to_delete.extend(ones(bits).map(|bit| self.entity((word * WORD_BITS + bit) as Index)));
        }
    }

    /// As `Journal::read`, though a block may come twice. Joins see the uncommitted entities, so
    /// those are reported each time.
    pub(super) fn read_journal(
        &self,
        cursor: &mut JournalCursor,
        mut found: impl FnMut(BlockNews),
    ) -> bool {
        let goes_on = self.journal.read(cursor, self.generations.len() / WORD_BITS, &mut found);
        for (word, _) in Words::new(&self.uncommitted).filter(|_| goes_on) {
            let bit = 1 << (word % WORD_BITS);
            found(BlockNews { block: word / WORD_BITS, touched: bit, reshaped: bit });
        }
        goes_on
    }

    /// The bits of one of the placement's words that the simulation has, alive or retired. All its
    /// entities are committed.
    pub(super) fn occupied(&self, word: usize) -> u64 {
        let all = [&self.alive, &self.dormant, &self.retired].map(|mask| word_of(mask, word));
        (all[0] | all[1] | all[2]) & !word_of(&self.view, word)
    }

    /// Commits every entity that has a handle, and forgets which were to be deleted.
    pub(super) fn commit_all(&mut self) {
        if self.to_delete.get().is_some_and(|to_delete| to_delete.layer3() != 0) {
            self.to_delete.take();
        }
        self.take_deferred_work(&mut Vec::new());
        let mut reserved = Vec::new();
        for mask in [self.reserved.get(), self.reserved_for_view.get()].into_iter().flatten() {
            reserved.extend(indices(mask));
        }
        reserved.into_iter().for_each(|it| self.commit_index(it));
    }

    /// Gives an index its entry in `generations`, and returns the one that it had.
    pub(super) fn put(&mut self, index: Index, stored: i32, is_dormant: bool) -> i32 {
        if self.generations.len() <= index as usize {
            self.grow_to(index as usize);
        }
        self.journal.reshape(index as usize / WORD_BITS);
        let is_member = [stored > 0 && !is_dormant, stored > 0 && is_dormant, stored == -i32::MAX];
        for (set, is_member) in
            [&mut self.alive, &mut self.dormant, &mut self.retired].into_iter().zip(is_member)
        {
            _ = if is_member { set.add(index) } else { set.remove(index) };
        }
        std::mem::replace(&mut self.generations[index as usize], stored)
    }

    /// [`put`](Self::put) for every index but the view's, a word at a time. `dormant` has only living
    /// ones.
    #[cfg(feature = "save")]
    pub(super) fn put_all(&mut self, mut generations: Vec<i32>, mut dormant: BitSet) {
        // It never shrinks, or the journal's readers would miss the words at the end.
        let len = generations.len().max(self.generations.len());
        generations.resize(len.next_multiple_of(WORD), 0);
        for index in indices(&self.view) {
            generations[index as usize] = self.generations[index as usize];
            dormant.extend(self.dormant.contains(index).then_some(index));
        }
        (self.alive, self.retired, self.revived) = Default::default();
        for (word, stored) in generations.as_chunks::<WORD_BITS>().0.iter().enumerate() {
            let bits = |test: fn(i32) -> bool| {
                stored.iter().rev().fold(0, |bits, &it| bits << 1 | usize::from(test(it)))
            };
            self.show_word(word, bits(|it| it > 0) & !dormant.layer0(word));
            add_word(&mut self.retired, word, bits(|it| it == -i32::MAX));
        }
        (self.generations, self.dormant) = (generations, dormant);
    }

    /// The bits at which a word is not as in `image`.
    pub(super) fn differences(&self, image: &WordImage<'_, i32>) -> usize {
        if self.view.layer0(image.word) != 0 {
            return 0;
        }
        let then = image.values.first_chunk().unwrap_or(&[0; WORD_BITS]);
        let pairs = self.owners(image.word).0.into_iter().zip(then).rev();
        let differing = pairs.fold(0, |bits, (now, &then)| bits << 1 | usize::from(now != then));
        differing | self.dormant.layer0(image.word) ^ image.switched_off
    }

    #[cfg(test)]
    pub(super) fn age(&mut self, index: Index, generation: i32) {
        self.generations[index as usize] = generation;
    }
}

/// The values are the entries of `generations`, and a dormant entity counts as switched off. The
/// view's words count as unused.
impl Source<i32> for Liveness {
    fn news(&self, cursor: &mut JournalCursor, found: impl FnMut(BlockNews)) -> bool {
        self.journal.read(cursor, self.words(), found)
    }

    fn words(&self) -> usize {
        self.generations.len() / WORD_BITS
    }

    fn masks(&self, word: usize) -> [usize; 2] {
        let is_used = self.view.layer0(word) == 0 && self.owners(word).0 != [0; WORD_BITS];
        if is_used { [!0, self.dormant.layer0(word)] } else { [0, 0] }
    }

    fn copy(&self, word: usize, values: &mut Vec<i32>) {
        values.extend(self.owners(word).0);
    }
}
