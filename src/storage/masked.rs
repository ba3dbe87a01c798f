//! The resource that holds one component type, and the one write path into it.
//!
//! Guards, entries, builders, bundles, commands and loads all end at [`MaskedStorage::insert`] or at
//! a [`StorageFiller`], and whatever takes a component out ends at `remove`, `drop` or `clear`. A
//! storage that has reactions is never given to a filler.

use hibitset::BitSetLike;
use shred::CastFrom;
use turnstile_storages::{
    Index, Masked,
    internal::{Filler, HeldPanic, WORD_BITS, indices, ones},
};

use super::{
    Component, attachments::Attachments, reactions::MaybeReactions, registration::Registration,
};
use crate::{
    entity::{EntitiesRes, handle::Entity},
    world::registry::{ComponentType, Registry, make_known},
};

/// A component's storage together with its mask. Systems reach it through a [`Storage`](crate::storage::Storage).
///
/// One that you insert into a world yourself is taken in when it is first written or registered.
/// It then drops the rows of entities that have died there.
///
/// It can be moved to another world. Call `register` there, before or after, so that no deletion misses
/// it. As in specs, its components then belong to whichever entities have, or next get, their indices.
pub struct MaskedStorage<T: Component> {
    pub(crate) rows: Masked<T, T::Storage>,
    pub(super) registration: Registration,
    pub(crate) reactions: MaybeReactions,
    pub(crate) attachments: Attachments,
    pub(super) component: &'static dyn ComponentType,
    /// The view's components of entities that a restore has ended, and a replay may bring back.
    pub(super) set_aside: Option<Box<Masked<T, T::Storage>>>,
}

impl<T: Component<Storage: Default>> Default for MaskedStorage<T> {
    fn default() -> Self {
        Self::new(T::Storage::default())
    }
}

impl<T: Component> MaskedStorage<T> {
    /// Wraps an empty storage.
    pub fn new(inner: T::Storage) -> Self {
        assert!(
            !T::STANDS_FOR_RUNTIME_TYPES,
            "a `RuntimeComponent` does not say which run-time type it is of, so it cannot be spawned \
             or fetched as a Rust type. Use `insert_by_name`, or the guards of a `Reflection`"
        );
        make_known(Self::TYPE);
        Self::of_type(Self::TYPE, inner)
    }

    pub(super) fn of_type(component: &'static dyn ComponentType, inner: T::Storage) -> Self {
        let (rows, (registration, reactions, attachments)) =
            (Masked::new(inner), Default::default());
        Self { rows, registration, reactions, attachments, component, set_aside: None }
    }

    /// Drops every component.
    pub fn clear(&mut self) {
        let mut panic = HeldPanic::default();
        if self.reactions.is_some() {
            for index in Vec::from_iter(indices(self.rows.filled())) {
                panic.absorb(self.tell_of_removal(index));
            }
        }
        panic.catch(|| self.rows.clear());
        panic.resume();
    }

    /// Takes out the component at an index.
    #[inline(always)]
    pub fn remove(&mut self, id: Index) -> Option<T> {
        // A value that some branch gets from a call goes through memory in all of them, and the
        // load stalls. So the row is taken out here, whether or not there are hooks.
        let panic = self.reactions.is_some().then(|| self.tell_of_removal(id));
        let old = self.remove_row(id);
        if let Some(panic) = panic {
            panic.resume();
        }
        old
    }

    #[inline(always)]
    pub(super) fn remove_row(&mut self, id: Index) -> Option<T> {
        let old = self.rows.remove(id);
        self.registration.ask_for_tidying_if(self.rows.is_untidy());
        old
    }

    /// Drops the component at an index, if there is one.
    #[inline]
    pub fn drop(&mut self, id: Index) {
        if self.reactions.is_some() {
            return self.tell_and_drop(id);
        }
        self.drop_row(id);
    }

    #[inline(always)]
    pub(super) fn drop_row(&mut self, id: Index) {
        self.rows.discard(id);
        self.registration.ask_for_tidying_if(self.rows.is_untidy());
    }

    #[inline(never)]
    pub(super) fn tell_and_drop(&mut self, id: Index) {
        let panic = self.tell_of_removal(id);
        self.drop_row(id);
        panic.resume();
    }

    /// Gives a component to an entity that is alive among `entities`.
    #[inline(always)]
    pub(crate) fn insert(&mut self, entities: &EntitiesRes, entity: Entity, value: T) -> Option<T> {
        self.enter(entities, entity);
        if self.is_inert_for(entities, entity) {
            return self.insert_row(entity, value);
        }
        self.insert_under_guard(entities, entity, value)
    }

    /// The same, if that takes nothing but a row and a bit. Otherwise it returns the value.
    #[inline(always)]
    pub(super) fn insert_if_plain(
        &mut self,
        entities: &EntitiesRes,
        entity: Entity,
        value: T,
    ) -> Option<T> {
        if !(self.registration.is_in(&entities.registry) && self.is_inert_for(entities, entity)) {
            return Some(value);
        }
        // A word that has members has been entered.
        let left = self.rows.insert_beside_others(entity.id(), entity.generation().id(), value);
        self.registration.ask_for_tidying_if(self.rows.is_untidy());
        left
    }

    #[inline(always)]
    pub(super) fn insert_row(&mut self, entity: Entity, value: T) -> Option<T> {
        let old = self.rows.insert_for(entity.id(), entity.generation().id(), value);
        self.registration.ask_for_tidying_if(self.rows.is_untidy());
        old
    }

    /// Gives a component to each of some awake entities that has none, a word at a time. `make`
    /// gets its position. The storage belongs to the world, and has no reactions.
    #[inline]
    pub(crate) fn fill_vacancies(
        &mut self,
        registry: &Registry,
        entities: &[Entity],
        mut make: impl FnMut(usize) -> T,
    ) {
        let mut start = 0;
        while start < entities.len() {
            let (word, bits) = first_neighbours(&entities[start..]);
            let mut positions = start..start + bits.count_ones() as usize;
            start = positions.end;
            let vacant = bits & !self.rows.filled().layer0(word);
            // SAFETY: it is a local that borrows the storage, and nothing forgets it.
            let mut filler = unsafe { self.filler() };
            filler.begin_word(registry, word, vacant);
            let next = || make(positions.next().unwrap_or_default());
            // SAFETY: the bits were given to `begin_word`, and there is at least one.
            if vacant == bits && unsafe { filler.rows.append(bits, next) } {
                continue;
            }
            for (position, bit) in positions.zip(ones(bits)) {
                if vacant >> bit & 1 == 1 {
                    // SAFETY: the entity has this bit, which was given to `begin_word` and comes once.
                    unsafe { filler.insert(entities[position], make(position)) };
                }
            }
        }
    }

    #[inline(always)]
    pub(super) fn enter(&mut self, entities: &EntitiesRes, entity: Entity) {
        let word = entity.id() as usize / WORD_BITS;
        // The insertion reads this word anyway, and one that has members has been entered.
        if !self.registration.is_in(&entities.registry) || self.rows.mask().layer0(word) == 0 {
            self.enter_word(entities, word);
        }
    }

    #[inline(never)]
    fn enter_word(&mut self, entities: &EntitiesRes, word: usize) {
        self.belong_to(entities);
        self.registration.enter_word(&entities.registry, word);
    }

    /// The same path as [`insert`](Self::insert), a word at a time. The storage belongs to the
    /// world already.
    ///
    /// # Safety
    /// The filler must be dropped before the storage is used again.
    #[inline(always)]
    pub(crate) unsafe fn filler(&mut self) -> StorageFiller<'_, T> {
        // SAFETY: the contracts are the same.
        let rows = unsafe { Filler::new(&mut self.rows) };
        StorageFiller { rows, registration: &mut self.registration }
    }
}

/// The word of the first entity, and its bit with those of all that follow it there in ascending order.
#[inline]
fn first_neighbours(entities: &[Entity]) -> (usize, usize) {
    let (word, mut bits) = (entities[0].id() as usize / WORD_BITS, 0);
    let is_full = |all: &[Entity; WORD_BITS]| {
        let pairs = all.iter().zip((word * WORD_BITS) as Index..);
        pairs.fold(0, |wrong, (entity, index)| wrong | (entity.id() ^ index)) == 0
    };
    if (entities[0].id() as usize).is_multiple_of(WORD_BITS)
        && entities.first_chunk().is_some_and(is_full)
    {
        return (word, !0);
    }
    for index in entities.iter().map(|entity| entity.id() as usize) {
        let bit = 1 << (index % WORD_BITS);
        if index / WORD_BITS != word || bit <= bits {
            break;
        }
        bits |= bit;
    }
    (word, bits)
}

pub struct StorageFiller<'a, T: Component> {
    rows: Filler<'a, T, T::Storage>,
    registration: &'a mut Registration,
}

impl<T: Component> StorageFiller<'_, T> {
    /// Prepares to fill `bits` of `word`.
    #[inline(always)]
    pub(crate) fn begin_word(&mut self, registry: &Registry, word: usize, bits: usize) {
        // A word that has members has been entered.
        if !self.rows.begin_word(word, bits) {
            self.registration.enter_word(registry, word);
        }
    }

    /// # Safety
    /// The latest `begin_word` was given the entity's index, and it has not been filled since.
    #[inline(always)]
    pub(crate) unsafe fn insert(&mut self, entity: Entity, value: T) {
        // SAFETY: the contracts are the same.
        unsafe { self.rows.insert(entity.id(), entity.generation().id(), value) };
    }
}

impl<T: Component> Drop for StorageFiller<'_, T> {
    #[inline(always)]
    fn drop(&mut self) {
        self.registration.ask_for_tidying_if(self.rows.is_untidy());
    }
}

/// A resource that is told when entities are deleted.
///
/// Register your own in the world's `MetaTable<dyn AnyStorage>`. Component storages need no entry.
pub trait AnyStorage {
    /// Forgets these entities.
    fn drop(&mut self, entities: &[Entity]);
}

// SAFETY: the cast only attaches a vtable to the same pointer.
unsafe impl<T: AnyStorage + 'static> CastFrom<T> for dyn AnyStorage {
    fn cast(pointer: *mut T) -> *mut Self {
        pointer
    }
}

impl<T: Component> AnyStorage for MaskedStorage<T> {
    fn drop(&mut self, entities: &[Entity]) {
        entities.iter().for_each(|entity| Self::drop(self, entity.id()));
    }
}
