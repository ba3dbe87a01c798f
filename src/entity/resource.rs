//! The resource that holds a world's entities.

use std::{
    any::TypeId,
    fmt,
    sync::atomic::{AtomicU64, Ordering::Relaxed},
};

use shred::Read;
use turnstile_storages::{
    Index,
    internal::{WORD_BITS, count},
};

use super::{Entity, Kind, lanes::Lanes, liveness::Liveness, placement::Placement};
use crate::{EntityResBuilder, WrongGeneration};

/// System data for the entities. It only reads, so any number of systems can create and delete at once.
pub type Entities<'a> = Read<'a, EntitiesRes>;

/// Which entities are alive. As a join term, it gives each entity's handle.
pub struct EntitiesRes {
    /// Unique in the process, so that a schedule can tell one world from another.
    pub(crate) world_id: u64,
    pub(super) liveness: Liveness,
    placement: Placement,
    lanes: Lanes,
}

// As in specs. No user code runs while a lane is locked.
impl std::panic::RefUnwindSafe for EntitiesRes {}

impl Default for EntitiesRes {
    fn default() -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let (liveness, placement, lanes) = Default::default();
        Self { world_id: NEXT_ID.fetch_add(1, Relaxed), liveness, placement, lanes }
    }
}

impl EntitiesRes {
    /// Creates an entity, which joins see at once.
    ///
    /// Systems that do this side by side get their indices in the order in which they happen to ask.
    /// [`Commands`](crate::Commands) give the same handles in every run.
    ///
    /// # Panics
    /// If every index is in use. There are 2²⁴, or 2²⁰ on 32-bit targets.
    pub fn create(&self) -> Entity {
        self.liveness.raise(self.lanes.create(&self.placement))
    }

    /// An endless iterator that [creates](Self::create) an entity at each step.
    pub fn create_iter(&self) -> CreateIterAtomic<'_> {
        CreateIterAtomic(self)
    }

    /// Creates an entity, and returns a builder that adds its components.
    pub fn build_entity(&self) -> EntityResBuilder<'_> {
        EntityResBuilder::new(self)
    }

    /// Marks an entity for deletion by the next `maintain`. Until then it stays alive.
    pub fn delete(&self, e: Entity) -> Result<(), WrongGeneration> {
        self.check(e, "delete").map(|()| self.liveness.doom(e.id()))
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
        !self.lanes.can_create(&self.placement)
    }

    pub(crate) fn is_committed(&self, entity: Entity) -> bool {
        self.liveness.is_committed(entity)
    }

    /// Records that storages of these classes may have a component at `index`, for its deletion.
    #[inline]
    pub(crate) fn note_classes(&self, index: Index, classes: usize) {
        let noted = self.placement.classes(index as usize / WORD_BITS);
        if noted.load(Relaxed) & classes != classes {
            noted.fetch_or(classes, Relaxed);
        }
    }

    /// A handle for a spawn command. It is alive, but joins do not see it until it is committed.
    pub(crate) fn reserve(&self, lane: usize, bundle: TypeId) -> Entity {
        self.liveness.reserve(self.lanes.reserve(lane, bundle, &self.placement))
    }
}

/// What the world does through `&mut`.
impl EntitiesRes {
    #[inline]
    fn placement(&mut self) -> &mut Placement {
        self.lanes.settle(&mut self.placement);
        &mut self.placement
    }

    pub(crate) fn provide_lanes(&mut self, count: usize) {
        self.placement();
        self.lanes.provide(count);
    }

    #[inline]
    pub(crate) fn create_loose(&mut self) -> Entity {
        let index = self.placement().take_loose();
        self.liveness.create(index)
    }

    /// A bundle type's kind, and its storages' classes, which `classes` works out the first time.
    #[inline]
    pub(crate) fn kind(&mut self, bundle: TypeId, classes: fn() -> usize) -> (Kind, usize) {
        let kind = self.placement.kind(bundle);
        (kind, *self.placement.classes_of_kind(kind).get_or_insert_with(classes))
    }

    #[inline]
    pub(crate) fn create_of_kind(&mut self, kind: Kind, classes: usize) -> Entity {
        let index = self.placement().take(kind);
        self.note_classes(index, classes);
        self.liveness.create(index)
    }

    /// Creates an entity for each item, a word at a time. `begin_word` gets a word and its vacant
    /// bits, and then `fill` gets entities at those bits, at most one at each.
    #[inline(always)]
    pub(crate) fn create_each<T, S>(
        &mut self,
        (kind, classes): (Kind, usize),
        mut items: impl Iterator<Item = T>,
        state: &mut S,
        begin_word: impl Fn(&mut S, usize, usize),
        mut fill: impl FnMut(&mut S, Entity, T),
    ) {
        while let Some(mut item) = items.next() {
            let (word, mut vacant) = self.placement().vacancies(kind).unwrap_or_else(|| {
                let index = self.placement.take(kind) as usize;
                (index / WORD_BITS, 1 << (index % WORD_BITS))
            });
            assert_ne!(vacant, 0, "placement offers no full word");
            let first = (word * WORD_BITS) as Index;
            self.note_classes(first, classes);
            begin_word(state, word, vacant);
            let mut filling = Filling { entities: self, word, bits: 0 };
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
    pub(crate) fn end_after(&self, count: usize) -> usize {
        (self.placement.words_in_use() * WORD_BITS).saturating_add(count)
    }

    /// Lets joins see a living entity that was reserved.
    #[inline]
    pub(crate) fn commit(&mut self, entity: Entity) {
        self.liveness.commit(entity);
    }

    /// Ends an entity, and returns the classes of the storages that may still hold its components.
    #[inline]
    pub(crate) fn kill(&mut self, entity: Entity) -> Result<usize, WrongGeneration> {
        self.check(entity, "delete")?;
        let classes = self.placement().classes(entity.id() as usize / WORD_BITS).load(Relaxed);
        if self.liveness.kill(entity) {
            self.placement.release(entity.id());
        }
        Ok(classes)
    }

    /// Commits the entities from `create`, and returns those that are marked for deletion.
    #[inline]
    pub(crate) fn take_deferred_work(&mut self) -> Vec<Entity> {
        let mut doomed = Vec::new();
        if self.liveness.has_deferred_work() {
            self.placement();
            self.liveness.take_deferred_work(&mut doomed);
        }
        doomed
    }
}

/// Books the entities of one word together, even if a panic cuts the word short.
struct Filling<'a> {
    entities: &'a mut EntitiesRes,
    word: usize,
    bits: usize,
}

impl Drop for Filling<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        self.entities.placement.occupy(self.word, self.bits);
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
                let (kind, classes) = entities.kind(TypeId::of::<()>(), || 0);
                entities.create_of_kind(kind, classes)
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
