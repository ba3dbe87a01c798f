//! Keeps a table in step with a storage: the journal names words or rows, and their keys are compared.

use std::{cell::Cell, ops::Deref, sync::Arc};

use hibitset::BitSetLike;
use parking_lot::ReentrantMutex;
use turnstile_storages::{
    Index,
    internal::{JournalCursor, WORD_BITS, Words, ones},
};

use crate::{
    entity::{EntitiesRes, handle::Entity},
    storage::{Component, MaskedStorage, Storage, changes::JournalReader},
};

/// Something that is worked out from the key of each enabled component.
pub(super) trait KeyTable: Clone + Default + Send + Sync + 'static {
    type Key: Eq + Send;

    /// What one index had and has. The two differ in their entity or in their key.
    fn change(
        &mut self,
        old: Option<&Keyed<Self::Key>>,
        new: Option<&Keyed<Self::Key>>,
        entities: &EntitiesRes,
    );

    /// Follows the last change of a batch.
    fn finish(&mut self, _keys: &Keys<Self::Key>) {}
}

pub(super) type Keyed<K> = (Entity, K);

/// What the table has been told: for each word, its members in ascending order.
pub(super) struct Keys<K>(Vec<Vec<Keyed<K>>>);

impl<K> Keys<K> {
    pub(super) fn get(&self, index: Index) -> Option<&Keyed<K>> {
        self.position(index).map(|at| &self.0[index as usize / WORD_BITS][at])
    }

    fn get_mut(&mut self, index: Index) -> Option<&mut Keyed<K>> {
        self.position(index).map(|at| &mut self.0[index as usize / WORD_BITS][at])
    }

    fn position(&self, index: Index) -> Option<usize> {
        match self.word(index as usize / WORD_BITS) {
            full if full.len() == WORD_BITS => Some(index as usize % WORD_BITS),
            word => word.binary_search_by_key(&index, |(entity, _)| entity.id()).ok(),
        }
    }

    fn word(&self, word: usize) -> &[Keyed<K>] {
        self.0.get(word).map_or(&[], Vec::as_slice)
    }
}

/// A table that is up to date, for as long as its storage is borrowed.
pub(super) struct Current<'a, X> {
    pub(super) table: Arc<X>,
    pub(super) entities: &'a EntitiesRes,
}

/// Makes the borrow last as long as the `Arc`. Otherwise a view that was merely still in scope would
/// let the storage be written, and the next catch-up would have to copy the whole table.
impl<X> Drop for Current<'_, X> {
    #[inline]
    fn drop(&mut self) {}
}

/// The follower is taken out while it works. After a panic, or in a call from within a key's own
/// code, there is none, and a new one starts from the whole storage.
type Attached<X> = ReentrantMutex<Cell<Option<Follower<X>>>>;

struct Follower<X: KeyTable> {
    of_storage: JournalCursor,
    /// A storage that is out of its world, or in another, is not told when a row changes hands.
    of_entities: JournalReader,
    keys: Keys<X::Key>,
    /// Views hold no lock. One that is alive after a `mark_written` keeps the table that it had.
    table: Arc<X>,
}

impl<T: Component, D: Deref<Target = MaskedStorage<T>>> Storage<'_, T, D> {
    /// The storage's table of this type, which is always asked for with the same `key_of`.
    pub(super) fn current<X: KeyTable>(&self, key_of: impl Fn(&T) -> X::Key) -> Current<'_, X> {
        let attached = self.data.attachments.get::<Attached<X>>();
        let place = attached.lock();
        let mut follower = place.take().unwrap_or_else(Follower::new);
        follower.catch_up(self, key_of);
        let table = follower.table.clone();
        place.set(Some(follower));
        Current { table, entities: &self.entities }
    }
}

impl<X: KeyTable> Follower<X> {
    fn new() -> Self {
        let (of_storage, of_entities, table) = Default::default();
        Self { of_storage, of_entities, keys: Keys(Vec::new()), table }
    }

    fn catch_up<T: Component>(
        &mut self,
        storage: &Storage<'_, T, impl Deref<Target = MaskedStorage<T>>>,
        key_of: impl Fn(&T) -> X::Key,
    ) {
        let (rows, entities) = (&storage.data.rows, &*storage.entities);
        let holders = |word: usize| {
            let indices = ones(rows.mask().layer0(word)).map(move |bit| word * WORD_BITS + bit);
            let owners = indices.map(|index| entities.entity(index as Index));
            owners.filter(|&owner| entities.is_alive(owner))
        };
        let (mut words, mut written) = (Vec::new(), Vec::new());
        let goes_on = rows.read_journal(&mut self.of_storage, |news| {
            written.extend(ones(news.touched).map(|bit| news.block * WORD_BITS + bit));
        });
        let reborn = self.of_entities.read(entities);
        let mut borrowed = Vec::new();
        if !goes_on || reborn.is_restart() {
            (self.keys, self.table) = (Keys(Vec::new()), Arc::default());
            words.extend(Words::new(rows.mask()).map(|(word, _)| word));
        } else {
            let known = |word| self.keys.word(word).iter().map(|&(entity, _)| entity);
            let reborn = reborn.words().map(|indices| indices.start as usize / WORD_BITS);
            for word in written {
                match rows.borrowed_rows(&self.of_storage, word) {
                    usize::MAX => words.push(word),
                    bits => {
                        borrowed.extend(ones(bits).map(|bit| (word * WORD_BITS + bit) as Index))
                    }
                }
            }
            words.extend(reborn.filter(|&word| !holders(word).eq(known(word))));
            words.sort();
            words.dedup();
        }

        let (mut fresh, mut has_changed) = (Vec::new(), false);
        for word in words {
            fresh.clear();
            fresh.extend(holders(word).filter_map(|e| Some((e, key_of(rows.get(e.id())?)))));
            if fresh != self.keys.word(word) {
                self.replace_word(word, &mut fresh, entities);
                has_changed = true;
            }
        }
        // The holders of these rows are known by now.
        for index in borrowed {
            let (Some(known), Some(component)) = (self.keys.get_mut(index), rows.get(index)) else {
                continue;
            };
            let fresh = (known.0, key_of(component));
            if fresh != *known {
                Arc::make_mut(&mut self.table).change(Some(known), Some(&fresh), entities);
                (*known, has_changed) = (fresh, true);
            }
        }
        if has_changed {
            Arc::make_mut(&mut self.table).finish(&self.keys);
        }
    }

    fn replace_word(
        &mut self,
        word: usize,
        fresh: &mut Vec<Keyed<X::Key>>,
        entities: &EntitiesRes,
    ) {
        if self.keys.0.len() <= word {
            self.keys.0.resize_with(word + 1, Vec::new);
        }
        let (table, known) = (Arc::make_mut(&mut self.table), &mut self.keys.0[word]);
        let (mut olds, mut news) = (known.iter().peekable(), fresh.iter().peekable());
        while let Some(index) = olds.peek().into_iter().chain(news.peek()).map(|it| it.0.id()).min()
        {
            let is_next = |(entity, _): &&Keyed<_>| entity.id() == index;
            let (old, new) = (olds.next_if(is_next), news.next_if(is_next));
            if old != new {
                table.change(old, new, entities);
            }
        }
        known.clear();
        known.shrink_to(2 * fresh.len());
        known.append(fresh);
    }
}
