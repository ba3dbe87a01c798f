//! The resource that holds a world's entities.

use std::{fmt, ops::Deref};

use hibitset::{BitSet, BitSetLike};
use parking_lot::Mutex;
use shred::{Fetch, Read, World};
use turnstile_storages::{
    Index,
    internal::{BlockNews, JournalCursor, WORD_BITS, count},
};

use super::{
    BundleType, Kind, Share,
    kinds::BundleFacts,
    liveness::Liveness,
    placement::{Placement, WORD},
};
use crate::{
    entity::{error::WrongGeneration, handle::Entity},
    world::{
        editor::{Editor, Pinned},
        registry::{Members, Registry},
    },
};

/// System data for the entities. It only reads, so any number of systems can create and delete at once.
pub type Entities<'a> = Read<'a, EntitiesRes>;

/// Which entities are alive. As a join term, it gives each entity's handle.
pub struct EntitiesRes {
    pub(super) liveness: Liveness,
    /// Locked only to create through a shared reference.
    pub(super) placement: Mutex<Placement>,
    /// How often the placement has been laid out anew, which voids what lanes have set aside.
    pub(super) layouts: u64,
    /// Set while a stage runs whose systems have [shares](Share) of the vacant indices.
    pub(super) is_shared_out: bool,
    /// It lives here since every use of a storage has the entities at hand.
    pub(crate) registry: Registry,
    /// Set while read-only systems run.
    pub(crate) is_read_only: bool,
}

impl Default for EntitiesRes {
    // Out of line, since it would swell every function that may have to create the entities.
    #[inline(never)]
    fn default() -> Self {
        let (liveness, placement, layouts, is_shared_out, registry, is_read_only) =
            Default::default();
        Self { liveness, placement, layouts, is_shared_out, registry, is_read_only }
    }
}

// As in specs. No user code runs while a lock is held.
impl std::panic::UnwindSafe for EntitiesRes {}
impl std::panic::RefUnwindSafe for EntitiesRes {}

#[inline]
#[track_caller]
pub(crate) fn fetch_entities(world: &World) -> Fetch<'_, EntitiesRes> {
    world
        .try_fetch()
        .expect("this world has no entities. Make it with `World::new()`, not `default` or `empty`")
}

/// Shared use of the entities, by a borrow of its own or by that of its schedule.
#[derive(Clone)]
pub(crate) enum EntitiesRef<'w> {
    Fetched(Fetch<'w, EntitiesRes>),
    Lent(&'w EntitiesRes),
}

impl Deref for EntitiesRef<'_> {
    type Target = EntitiesRes;

    #[inline(always)]
    fn deref(&self) -> &EntitiesRes {
        match self {
            Self::Fetched(entities) => entities,
            Self::Lent(entities) => entities,
        }
    }
}

// SAFETY: no other type is pinned.
unsafe impl Pinned for EntitiesRes {}

impl Editor<'_> {
    #[inline(always)]
    pub(crate) fn entities(&mut self) -> &mut EntitiesRes {
        self.pinned()
    }
}

impl EntitiesRes {
    /// Creates an entity, which joins see at once.
    ///
    /// In a schedule the handle is the same in every run. A dispatcher's systems, and the threads of a
    /// parallel iterator, get theirs in the order in which they happen to ask.
    ///
    /// # Panics
    /// If every index is in use. There are 2²⁴, or 2²⁰ on 32-bit targets. Also in a
    /// [read-only](crate::system::ReadOnlyParam) run.
    #[track_caller]
    pub fn create(&self) -> Entity {
        assert!(
            !self.is_read_only,
            "a read-only system cannot create an entity. Do that in a system that simulates"
        );
        let index = match self.is_shared_out.then(Share::current).flatten() {
            Some(share) => self.placement.lock().take_loose_from(share),
            None => self.placement.lock().take_loose(),
        };
        self.liveness.create_shared(index)
    }

    /// An endless iterator that [creates](Self::create) an entity at each step.
    pub fn create_iter(&self) -> CreateIterAtomic<'_> {
        CreateIterAtomic(self)
    }

    /// Marks an entity for deletion by the next `maintain`. Until then it stays alive. This is specs'
    /// way: in a schedule, use [`Commands::delete`](crate::system::Commands::delete).
    ///
    /// # Panics
    /// In a [read-only](crate::system::ReadOnlyParam) run.
    #[track_caller]
    pub fn delete(&self, e: Entity) -> Result<(), WrongGeneration> {
        assert!(
            !self.is_read_only,
            "a read-only system cannot delete an entity. Do that in a system that simulates"
        );
        self.check(e, "delete").map(|()| self.liveness.delete_later(e.id()))
    }

    /// Whether the entity is alive, and [`delete`](Self::delete) has marked it.
    pub fn is_marked_for_deletion(&self, e: Entity) -> bool {
        self.is_alive(e) && self.liveness.is_to_be_deleted(e.id())
    }

    pub(crate) fn has_deferred_work(&self) -> bool {
        self.liveness.has_deferred_work()
    }

    /// The entity that has this index. If there is none, the handle is a dead one.
    #[inline]
    pub fn entity(&self, id: Index) -> Entity {
        self.liveness.entity(id)
    }

    /// Whether the entity has been created and not yet deleted.
    #[inline]
    pub fn is_alive(&self, e: Entity) -> bool {
        self.liveness.is_alive(e)
    }

    /// Whether the components at the entity's index, if it has any, are this entity's.
    #[inline(always)]
    pub(crate) fn is_owner(&self, entity: Entity) -> bool {
        self.liveness.is_owner(entity)
    }

    /// Whether the entity is alive and [dormant](crate::world::WorldOps::set_dormant).
    #[inline]
    pub fn is_dormant(&self, e: Entity) -> bool {
        self.dormant().contains(e.id()) && self.is_alive(e)
    }

    #[inline(always)]
    pub(crate) fn dormant(&self) -> &BitSet {
        &self.liveness.dormant
    }

    #[inline]
    pub(crate) fn check(
        &self,
        entity: Entity,
        action: &'static str,
    ) -> Result<(), WrongGeneration> {
        if self.is_alive(entity) {
            return Ok(());
        }
        Err(WrongGeneration { action, actual_gen: self.entity(entity.id()).generation(), entity })
    }

    /// Whether [`create`](Self::create) would panic.
    #[cfg(feature = "serde")]
    pub(crate) fn is_full(&self) -> bool {
        self.placement.lock().is_full()
    }

    pub(crate) fn is_committed(&self, entity: Entity) -> bool {
        self.liveness.is_committed(entity)
    }

    /// The indices that joins see.
    pub(crate) fn mask(&self) -> impl BitSetLike {
        self.liveness.mask()
    }

    #[inline]
    pub(crate) fn owners(&self, word: usize) -> super::Owners {
        self.liveness.owners(word)
    }

    /// Whether the index has had an owner, and has none now.
    pub(crate) fn has_died(&self, index: Index) -> bool {
        !self.entity(index).generation().is_alive()
    }

    pub(crate) fn read_journal(
        &self,
        cursor: &mut JournalCursor,
        found: impl FnMut(BlockNews),
    ) -> bool {
        self.liveness.read_journal(cursor, found)
    }
}

/// What the world does through `&mut`.
impl EntitiesRes {
    #[inline]
    pub(crate) fn create_loose(&mut self) -> Entity {
        self.liveness.create(self.placement.get_mut().take_loose())
    }

    #[inline(always)]
    pub(crate) fn kind(&mut self, bundle: BundleType) -> Result<Kind, &'static str> {
        self.placement.get_mut().kinds.kind(bundle)
    }

    #[inline(always)]
    pub(crate) fn facts(&mut self, bundle: BundleType) -> &mut BundleFacts {
        self.placement.get_mut().kinds.facts(bundle)
    }

    /// The kind of the entities with these storages.
    #[inline]
    pub(crate) fn kind_of_set(&mut self, set: Members) -> Kind {
        self.placement.get_mut().kinds.sets.number(set)
    }

    #[inline]
    pub(crate) fn create_of_kind(&mut self, kind: Kind) -> Entity {
        let index = self.take(kind);
        self.liveness.create(index)
    }

    #[inline(always)]
    fn take(&mut self, kind: Kind) -> Index {
        if kind == Kind::VIEW { self.take_for_view() } else { self.placement.get_mut().take(kind) }
    }

    /// Creates an entity for each item, a word at a time. `begin_word` gets a word and its vacant
    /// bits, and then `fill` gets entities at those bits, at most one at each.
    #[inline(always)]
    pub(crate) fn create_each<T, S>(
        &mut self,
        kind: Kind,
        mut items: impl Iterator<Item = T>,
        state: &mut S,
        begin_word: impl Fn(&mut S, &Registry, usize, usize),
        mut fill: impl FnMut(&mut S, Entity, T),
    ) {
        while let Some(mut item) = items.next() {
            let offer = (kind != Kind::VIEW).then(|| self.placement.get_mut().vacancies(kind));
            let (first, vacant, is_booked) = match offer.flatten() {
                Some((word, vacant)) => (word * WORD, vacant, false),
                None => (self.take(kind) as usize, 1, true),
            };
            assert_ne!(vacant, 0, "placement offers no full word");
            // A word of the placement may be two of a mask.
            let lowest = first + vacant.trailing_zeros() as usize;
            let mut vacant = ((vacant >> vacant.trailing_zeros()) as usize) << (lowest % WORD_BITS);
            let word = lowest / WORD_BITS;
            let first = (word * WORD_BITS) as Index;
            begin_word(state, &self.registry, word, vacant);
            let mut filling = Filling { entities: self, word, bits: 0, is_booked };
            loop {
                let entity = filling.entities.liveness.next_owner(first + vacant.trailing_zeros());
                filling.bits |= vacant & vacant.wrapping_neg();
                vacant &= vacant - 1;
                fill(state, entity, item);
                if vacant == 0 {
                    break;
                }
                let Some(next) = items.next() else { return };
                item = next;
            }
        }
    }

    /// Below which index `count` more entities would end, if they all opened new words.
    pub(crate) fn end_after(&mut self, count: usize) -> usize {
        self.placement.get_mut().end_after(count)
    }

    /// Lets joins see a living entity that was reserved.
    #[inline]
    pub(crate) fn commit(&mut self, entity: Entity) {
        self.liveness.commit(entity);
    }

    /// The caller does the same for the living entity's components.
    pub(crate) fn set_dormant(&mut self, entity: Entity, is_dormant: bool) {
        self.liveness.set_dormant(entity, is_dormant);
    }

    /// Ends an entity. The caller then erases its components.
    #[inline(always)]
    pub(crate) fn kill(&mut self, entity: Entity) -> Result<(), WrongGeneration> {
        self.check(entity, "delete")?;
        if self.liveness.kill(entity) {
            self.placement.get_mut().release(entity.id());
        } else {
            self.release_with_care(entity);
        }
        Ok(())
    }

    /// For an entity of the view, and for an index that is old or may have been revived.
    #[inline(never)]
    fn release_with_care(&mut self, dead: Entity) {
        let placement = self.placement.get_mut();
        match self.liveness.find_last(dead) {
            true if dead.is_view() => placement.view.release(dead.id()),
            true => placement.release(dead.id()),
            false => {}
        }
    }

    /// Takes a living entity's mark for deletion away.
    pub(crate) fn cancel_deletion(&mut self, entity: Entity) {
        self.liveness.cancel_deletion(entity.id());
    }

    /// Commits the entities from `create`, and returns those that are marked for deletion.
    #[inline]
    pub(crate) fn take_deferred_work(&mut self) -> Vec<Entity> {
        let mut to_delete = Vec::new();
        if self.liveness.has_deferred_work() {
            self.liveness.take_deferred_work(&mut to_delete);
        }
        to_delete
    }
}

/// Books the entities of one word together, even if a panic cuts the word short.
struct Filling<'a> {
    entities: &'a mut EntitiesRes,
    word: usize,
    bits: usize,
    /// Whether the placement has given the index out already.
    is_booked: bool,
}

impl Drop for Filling<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        if !self.is_booked {
            let first = self.word * WORD_BITS;
            let bits = (self.bits as u64) << (first % WORD);
            self.entities.placement.get_mut().occupy(first / WORD, bits);
        }
        self.entities.liveness.show_word(self.word, self.bits);
    }
}

impl fmt::Debug for EntitiesRes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("EntitiesRes")
            .field("alive", &count(self.liveness.mask()))
            .finish_non_exhaustive()
    }
}

/// The iterator of [`EntitiesRes::create_iter`].
pub struct CreateIterAtomic<'a>(&'a EntitiesRes);

impl Iterator for CreateIterAtomic<'_> {
    type Item = Entity;

    fn next(&mut self) -> Option<Entity> {
        Some(self.0.create())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_index_retires_when_its_generations_run_out() {
        let creators: [fn(&mut EntitiesRes) -> Entity; 3] = [
            EntitiesRes::create_loose,
            |entities| entities.create(),
            |entities| {
                let bundle = BundleType { id: (std::any::TypeId::of::<()>(), 0), list: |_, _| () };
                let kind = entities.facts(bundle).kind;
                entities.create_of_kind(kind)
            },
        ];
        for create in creators {
            let mut entities = EntitiesRes::default();
            let first = create(&mut entities);
            entities.kill(first).unwrap();
            entities.liveness.age(0, 1 - i32::MAX);

            let last = create(&mut entities);
            assert_eq!((last.id(), last.generation().id()), (0, i32::MAX));
            entities.kill(last).unwrap();

            assert_eq!(create(&mut entities).id(), 1);
            assert!([first, last, entities.entity(0)].iter().all(|&old| !entities.is_alive(old)));
        }
    }
}
