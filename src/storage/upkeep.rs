//! What a world does for its storages without knowing their types: takes them in, erases deleted
//! entities from them, and gives them time to put their rows in order.

use std::{any::type_name, marker::PhantomData};

use hibitset::{BitSet, BitSetLike, BitSetXor};
use shred::{ResourceId, World};
use turnstile_storages::{
    AccessMut, Index, Masked, TryDefault,
    internal::{Filled, HeldPanic, JournalCursor, LAG_LIMIT, WORD_BITS, Words, indices, ones},
};

use super::{Component, Declaration, MaskedStorage, registration::Registration};
use crate::{
    entity::{EntitiesRes, fetch_entities, handle::Entity},
    world::{
        editor::Editor,
        registry::{
            ComponentType, ErasedStorage, Facts, Maintenance, TypeNumber, Upkeep, known_components,
        },
    },
};

struct Erased<T>(PhantomData<fn() -> T>);

impl<T: Component> ComponentType for Erased<T> {
    fn id(&self) -> ResourceId {
        ResourceId::new::<MaskedStorage<T>>()
    }

    fn rust_name(&self) -> &'static str {
        type_name::<T>()
    }

    fn is_runtime(&self) -> bool {
        false
    }

    fn declare(&self) -> Facts {
        T::declare_to_registry(Declaration::new(Facts::default())).facts
    }

    fn erase(&self, editor: &mut Editor<'_>, deleted: &[Entity]) {
        let Some((storage, entities)) = editor.existing_storage::<T>() else {
            // It has been taken out of the world, and may come back with these rows.
            return MaskedStorage::<T>::ask_for_adoption(
                editor.entities(),
                MaskedStorage::<T>::TYPE,
            );
        };
        storage.belong_to(entities);
        storage.erase_rows(entities, deleted);
    }

    fn upkeep(&self, editor: &mut Editor<'_>, upkeep: Upkeep) -> bool {
        let Some((storage, entities)) = editor.existing_storage::<T>() else { return false };
        let (Upkeep::Asked(Maintenance::React), Some(reactions)) =
            (upkeep, storage.reactions.as_mut())
        else {
            return storage.keep_up_alone(entities, upkeep);
        };
        let (facts, unmet) = (reactions.facts.clone(), reactions.take_unmet());
        let retold = reactions.take_retold();
        editor.follow_reactions((&facts, type_name::<T>()), unmet, retold);
        true
    }

    fn inspect(&self, world: &World, look: &mut dyn FnMut(&dyn ErasedStorage)) {
        if let Some(storage) = world.try_fetch::<MaskedStorage<T>>() {
            look(&*storage);
        }
    }
}

impl<T: Component> MaskedStorage<T> {
    pub(crate) const TYPE: &'static dyn ComponentType = &Erased::<T>(PhantomData);

    #[inline(always)]
    pub(crate) fn belong_to(&mut self, entities: &EntitiesRes) {
        if !self.registration.is_in(&entities.registry) {
            self.adopt(entities);
        }
    }

    /// A reader cannot take the storage in, so it leaves that to the next deletion or `maintain`.
    #[inline(always)]
    pub(super) fn ask_to_belong_to(&self, entities: &EntitiesRes) {
        if !self.registration.is_in(&entities.registry) {
            Self::ask_for_adoption(entities, self.component);
        }
    }

    #[cold]
    fn ask_for_adoption(entities: &EntitiesRes, component: &'static dyn ComponentType) {
        let registry = &entities.registry;
        registry.reminders.ask(Maintenance::Adopt, registry.enrol_component(component));
    }

    /// Tells the registry of every word in use, and drops the rows of entities that have died.
    #[cold]
    fn adopt(&mut self, entities: &EntitiesRes) {
        let registry = &entities.registry;
        if self.registration.is_in(registry) {
            self.registration.forget_words();
        } else {
            self.rows.leave_group();
            (self.reactions, self.attachments) = Default::default();
            self.registration =
                Registration::new(registry, registry.enrol_component(self.component));
        }
        self.learn_facts(entities);
        let dead = enter_words(&mut self.registration, self.rows.filled(), entities);
        let asleep = entities.dormant();
        for index in differences(asleep, self.rows.dormant()) {
            self.set_dormant(index, asleep.contains(index));
        }
        let mut panic = HeldPanic::default();
        dead.into_iter().for_each(|index| _ = panic.catch(|| self.drop(index)));
        panic.resume();
    }

    #[inline(always)]
    pub(super) fn erase_rows(&mut self, entities: &mut EntitiesRes, deleted: &[Entity]) {
        for entity in deleted {
            if self.reactions.is_some() || !self.rows.discard_if_enabled(entity.id()) {
                self.erase_other_row(entities, entity.id());
            }
        }
        self.registration.ask_for_tidying_if(self.rows.is_untidy());
    }

    /// For a component that has reactions, is hidden, or is not there.
    #[inline(never)]
    fn erase_other_row(&mut self, entities: &mut EntitiesRes, index: Index) {
        let word = index as usize / WORD_BITS;
        let filled = self.rows.filled().layer0(word);
        match filled {
            // Not as soon as it is empty, or one entity that comes and goes would pay each time.
            0 => self.registration.leave_word(&mut entities.registry, word),
            _ if filled >> (index as usize % WORD_BITS) & 1 == 1 => self.tell_and_drop(index),
            _ => {}
        }
    }

    /// The upkeep that needs no other storage.
    #[inline]
    pub(super) fn keep_up_alone(&mut self, entities: &EntitiesRes, upkeep: Upkeep) -> bool {
        match upkeep {
            Upkeep::Meet => self.belong_to(entities),
            Upkeep::Asked(Maintenance::Adopt) => self.adopt(entities),
            Upkeep::Asked(Maintenance::Tidy) => {
                self.rows.tidy();
                self.registration.was_tidied();
                self.registration.ask_for_tidying_if(self.rows.is_untidy());
            }
            Upkeep::Asked(Maintenance::React) => {}
            Upkeep::Age(frames) => self.rows.age(frames),
            Upkeep::Redeclared => {
                self.belong_to(entities);
                self.learn_facts(entities);
            }
            Upkeep::Hush => self.reactions.iter_mut().for_each(|reactions| reactions.hush()),
            Upkeep::Has(index) => return self.rows.filled().contains(index),
            Upkeep::PutBack(is_on) => {
                self.reactions.iter_mut().for_each(|reactions| reactions.is_putting_back = is_on);
                self.rows.log_if_any().into_iter().for_each(|mut log| log.set_putting_back(is_on));
            }
            Upkeep::Untold(index) => {
                let is_dormant = self.rows.dormant().contains(index);
                let reactions = self.reactions.iter_mut().filter(|_| is_dormant);
                reactions.for_each(|reactions| reactions.recall_untold(index));
            }
            Upkeep::SetAside(index) => return self.set_aside(index),
            Upkeep::TakeBack(index, owner) => self.take_back(entities, index, owner),
            Upkeep::SetDormant(index, is_dormant) => self.set_dormant(index, is_dormant),
            Upkeep::Move(from, to) => {
                let is_switched_off = self.rows.is_switched_off(from);
                if let Some(component) = self.remove(from) {
                    self.insert(entities, to, component);
                    self.rows.set_switched_off(to.id(), is_switched_off);
                }
            }
            Upkeep::Drop(index) => self.drop(index),
            Upkeep::Redirect(index, [from, to]) => {
                let map_handles = entities.registry.facts(self.registration.number()).map_handles;
                if let Some((map_handles, mut row)) = map_handles.zip(self.rows.get_mut(index)) {
                    map_handles(row.access_mut(), &mut |it| if it == from { to } else { it });
                }
            }
        }
        true
    }

    /// Says whether it could, which takes a storage that has a default.
    fn set_aside(&mut self, index: Index) -> bool {
        if self.set_aside.is_none() {
            self.set_aside = T::Storage::try_default().ok().map(|it| Box::new(Masked::new(it)));
        }
        let is_switched_off = self.rows.is_switched_off(index);
        if let (Some(component), Some(aside)) = (self.remove(index), &mut self.set_aside) {
            aside.insert(index, component);
            aside.set_enabled(index, !is_switched_off);
        }
        self.set_aside.is_some()
    }

    fn take_back(&mut self, entities: &EntitiesRes, index: Index, owner: Option<Entity>) {
        let Some(aside) = &mut self.set_aside else { return };
        let (is_switched_off, component) = (aside.is_switched_off(index), aside.remove(index));
        if aside.filled().is_empty() {
            self.set_aside = None;
        }
        if let Some((owner, component)) = owner.zip(component) {
            self.insert(entities, owner, component);
            self.rows.set_switched_off(index, is_switched_off);
        }
    }

    fn set_dormant(&mut self, index: Index, is_dormant: bool) {
        self.rows.set_dormant(index, is_dormant);
        if let Some(reactions) = self.reactions.as_mut().filter(|_| !is_dormant) {
            reactions.wake(index, &self.registration);
        }
    }
}

/// Returns the indices whose entities have died.
fn enter_words(
    registration: &mut Registration,
    filled: Filled<'_>,
    entities: &EntitiesRes,
) -> Vec<Index> {
    let mut dead = Vec::new();
    for (word, bits) in Words::new(filled) {
        registration.enter_word(&entities.registry, word);
        let indices = ones(bits).map(|bit| (word * WORD_BITS + bit) as Index);
        dead.extend(indices.filter(|&index| entities.has_died(index)));
    }
    dead
}

fn differences(one: &BitSet, other: &BitSet) -> Vec<Index> {
    indices(BitSetXor(one, other)).collect()
}

fn has_word_outside(filled: Filled<'_>, view: &BitSet) -> bool {
    Words::new(filled).any(|(word, _)| view.layer0(word) == 0)
}

impl<T: Component> ErasedStorage for MaskedStorage<T> {
    fn masks(&self) -> (&BitSet, &BitSet) {
        (self.rows.mask(), self.rows.disabled())
    }

    fn is_switched_on(&self, index: Index) -> Option<bool> {
        self.rows.filled().contains(index).then(|| !self.rows.is_switched_off(index))
    }

    fn heap_bytes(&self) -> Option<usize> {
        let (masks, storage) = self.rows.heap_bytes();
        Some(masks + storage?)
    }

    fn has_news(&self, cursor: &mut JournalCursor, view: &BitSet) -> bool {
        let mut has_news = false;
        let goes_on = self
            .rows
            .read_journal(cursor, |news| has_news |= news.touched & !view.layer1(news.block) != 0);
        if goes_on { has_news } else { self.has_rows(view) }
    }

    fn has_rows(&self, view: &BitSet) -> bool {
        has_word_outside(self.rows.filled(), view)
    }
}

impl Editor<'_> {
    /// The storage of `T`, if the world has one, and the entities.
    #[inline(always)]
    pub(crate) fn existing_storage<T: Component>(
        &mut self,
    ) -> Option<(&mut MaskedStorage<T>, &mut EntitiesRes)> {
        self.beside_pinned()
    }

    /// Creates the storage of `T` unless it exists, and takes it in.
    pub(crate) fn register_with<T: Component>(&mut self, create: impl FnOnce() -> T::Storage) {
        if self.existing::<MaskedStorage<T>>().is_none() {
            let storage = MaskedStorage::<T>::new(create());
            self.world().insert(storage);
        }
        Erased::<T>(PhantomData).upkeep(self, Upkeep::Meet);
    }

    #[cold]
    pub(crate) fn register<T: Component>(&mut self) {
        self.register_with::<T>(T::Storage::unwrap_default);
    }

    /// Takes in the storages that were put into the world by hand, before a deletion could miss them.
    #[inline]
    pub(crate) fn adopt_strangers(&mut self) {
        let registry = &self.entities().registry;
        if !registry.was_searched || registry.reminders.has_any(Maintenance::Adopt) {
            self.search_for_strangers();
        }
    }

    #[cold]
    fn search_for_strangers(&mut self) {
        // A deletion tries again after a panic, so a storage that is refused must not be met twice.
        if !std::mem::replace(&mut self.entities().registry.was_searched, true) {
            let mut panic = HeldPanic::default();
            for known in known_components() {
                panic.catch(|| known.upkeep(self, Upkeep::Meet));
            }
            panic.resume();
        }
        self.do_job(Maintenance::Adopt);
    }

    /// Visits the storages that have asked for it.
    #[inline]
    pub(crate) fn do_maintenance(&mut self) {
        for job in [Maintenance::Adopt, Maintenance::Tidy] {
            if self.entities().registry.reminders.has_any(job) {
                self.do_job(job);
            }
        }
    }

    #[inline(never)]
    fn do_job(&mut self, job: Maintenance) {
        // A storage may ask again at once, and then waits for the next time.
        for _ in 0..self.entities().registry.reminders.count(job) {
            let Some(number) = self.entities().registry.reminders.take(job) else { return };
            if !self.keep_up(number, Upkeep::Asked(job)) && matches!(job, Maintenance::Adopt) {
                self.entities().registry.reminders.ask(job, number);
            }
        }
    }

    /// Returns whether the world has that storage.
    pub(crate) fn keep_up(&mut self, number: TypeNumber, upkeep: Upkeep) -> bool {
        let component = self.entities().registry.component(number);
        component.is_some_and(|component| component.upkeep(self, upkeep))
    }

    /// Counts a frame. Now and then the storages are told, so that they can limit their backlogs.
    #[inline]
    pub(crate) fn count_frame(&mut self) {
        const EVERY: u32 = LAG_LIMIT / 4;
        if self.entities().registry.frames == 0 {
            let world = self.world();
            fetch_entities(world).registry.meet_resources(world);
        }
        let registry = &mut self.entities().registry;
        registry.frames += 1;
        if registry.frames.is_multiple_of(EVERY.into()) {
            (0..registry.len()).for_each(|n| _ = self.keep_up(TypeNumber(n), Upkeep::Age(EVERY)));
        }
    }
}
