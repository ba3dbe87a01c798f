//! What follows when a component comes or goes: hooks at once, and notes for the next exclusive step.

use std::{any::Any, panic::AssertUnwindSafe, sync::Arc};

use hibitset::{BitSet, BitSetLike};
use turnstile_storages::{
    Index,
    internal::{Filled, HeldPanic, indices},
};

use super::{Component, MaskedStorage, registration::Registration};
use crate::{
    entity::{EntitiesRes, handle::Entity},
    world::registry::{Facts, Lifecycle, Maintenance, OldValue},
};

/// Something that an observer is to be told.
pub(crate) struct Occurrence {
    pub(crate) step: Lifecycle,
    pub(crate) entity: Entity,
    pub(crate) old: Option<OldValue>,
}

/// Only a storage with hooks, observers or requirements has these.
#[derive(Default)]
pub(crate) struct Reactions {
    pub(crate) facts: Arc<Facts>,
    /// The generation of each row's entity, since a removal is given only an index.
    owners: Vec<i32>,
    /// Oldest first.
    occurrences: Vec<Occurrence>,
    /// The rows whose requirements have not been looked at.
    unmet: BitSet,
    /// Those of `unmet` that were only replaced.
    replaced: BitSet,
    /// The rows that were inserted while dormant, and that observers are to be told of on waking.
    untold: BitSet,
    /// The rows that have entered or left `untold` since the component `Untold` last followed it.
    retold: BitSet,
    pub(super) is_putting_back: bool,
}

/// A hook that panics leaves the storage whole.
pub(super) type MaybeReactions = AssertUnwindSafe<Option<Box<Reactions>>>;

impl Reactions {
    #[inline]
    fn set_owner(&mut self, entity: Entity) {
        let position = entity.id() as usize;
        if self.owners.len() <= position {
            self.owners.resize(position + 1, 0);
        }
        self.owners[position] = entity.generation().id();
    }

    #[inline]
    fn owner(&self, index: Index) -> Entity {
        Entity::new(index, self.owners.get(index as usize).copied().unwrap_or(0))
    }

    #[inline(always)]
    fn tell(
        &mut self,
        (step, entity): (Lifecycle, Entity),
        [old, new]: [Option<&dyn Any>; 2],
        is_dormant: bool,
        registration: &Registration,
    ) -> HeldPanic {
        let (mut panic, interest) = (HeldPanic::default(), self.facts.interests[step as usize]);
        let is_due = match step {
            _ if entity.is_view() => false,
            _ if !is_dormant => true,
            Lifecycle::Insert => {
                if !self.is_putting_back && self.facts.is_observed() {
                    self.set_untold(entity.id(), true, registration);
                }
                false
            }
            // To the observers, it has not come yet.
            Lifecycle::Replace => !self.untold.contains(entity.id()),
            Lifecycle::Remove => !self.set_untold(entity.id(), false, registration),
        };
        if interest.is_observed && is_due && !self.is_putting_back {
            let kept = interest.keep_old.zip(old).and_then(|(keep, old)| panic.catch(|| keep(old)));
            self.note(Occurrence { step, entity, old: kept }, registration);
        }
        for hook in &self.facts.hooks[step as usize] {
            panic.catch(|| hook(entity, old, new));
        }
        panic
    }

    #[inline(always)]
    fn note(&mut self, occurrence: Occurrence, registration: &Registration) {
        if self.occurrences.is_empty() {
            registration.ask(Maintenance::React);
        }
        self.occurrences.push(occurrence);
    }

    /// Returns whether that changed anything.
    #[inline(never)]
    fn set_untold(&mut self, index: Index, is_untold: bool, registration: &Registration) -> bool {
        let has_changed =
            if is_untold { !self.untold.add(index) } else { self.untold.remove(index) };
        if has_changed {
            if self.retold.is_empty() {
                registration.ask(Maintenance::React);
            }
            self.retold.add(index);
        }
        has_changed
    }

    /// The insertion was news, and so is told even if the waking is none.
    pub(super) fn wake(&mut self, index: Index, registration: &Registration) {
        let step = Lifecycle::Insert;
        if self.set_untold(index, false, registration)
            && self.facts.interests[step as usize].is_observed
        {
            self.note(Occurrence { step, entity: self.owner(index), old: None }, registration);
        }
    }

    /// Takes up what the component `Untold` says.
    pub(super) fn recall_untold(&mut self, index: Index) {
        self.untold.add(index);
    }

    /// Each entity for which `Untold` may be out of date, with what that should say.
    pub(super) fn take_retold(&mut self) -> Vec<(Entity, bool)> {
        let state = |index| (self.owner(index), self.untold.contains(index));
        let retold = Vec::from_iter(indices(&self.retold).map(state));
        self.retold &= &BitSet::new();
        retold
    }

    pub(crate) fn take_occurrences(&mut self) -> Vec<Occurrence> {
        std::mem::take(&mut self.occurrences)
    }

    /// A restore replaces whole words, and must not bring back what their other entities have lost.
    pub(super) fn hush(&mut self) {
        Vec::from_iter(indices(&self.replaced)).into_iter().for_each(|it| self.forget_unmet(it));
        for rows in [&mut self.untold, &mut self.retold] {
            *rows &= &BitSet::new();
        }
        self.occurrences.clear();
    }

    pub(crate) fn is_unmet(&self, index: Index) -> bool {
        self.unmet.contains(index)
    }

    /// The entities that still have a component whose requirements have not been looked at.
    pub(crate) fn take_unmet(&mut self) -> Vec<Entity> {
        let unmet: Vec<_> = indices(&self.unmet).map(|index| self.owner(index)).collect();
        unmet.iter().for_each(|entity| self.forget_unmet(entity.id()));
        unmet
    }

    #[inline]
    fn forget_unmet(&mut self, index: Index) {
        if self.unmet.remove(index) {
            self.replaced.remove(index);
        }
    }
}

impl<T: Component> MaskedStorage<T> {
    /// Whether a component for this entity needs nothing but its row.
    #[inline(always)]
    pub(crate) fn is_inert_for(&self, entities: &EntitiesRes, entity: Entity) -> bool {
        let dormant = entities.dormant();
        self.reactions.is_none() && (dormant.is_empty() || !dormant.contains(entity.id()))
    }

    /// Takes up what the storage's world has declared of `T`.
    pub(super) fn learn_facts(&mut self, entities: &EntitiesRes) {
        follow_facts(&mut self.reactions, &self.registration, self.rows.filled(), entities);
    }

    /// The insertion of a storage that is not inert. It leaves requirements to the caller.
    #[inline(always)]
    pub(super) fn insert_and_tell(
        &mut self,
        entities: &EntitiesRes,
        entity: Entity,
        value: T,
    ) -> (Option<T>, HeldPanic) {
        let (index, mut panic) = (entity.id(), HeldPanic::default());
        let is_dormant = entities.dormant().contains(index);
        if let Some(reactions) = &mut *self.reactions {
            let old = self.rows.get_filled(index).map(|old| old as &dyn Any);
            let step = if old.is_some() { Lifecycle::Replace } else { Lifecycle::Insert };
            reactions.set_owner(entity);
            panic =
                reactions.tell((step, entity), [old, Some(&value)], is_dormant, &self.registration);
        }
        let old = self.insert_row(entity, value);
        if is_dormant {
            self.rows.hide_new(index, entity.generation().id());
        }
        (old, panic)
    }

    /// The same, for a caller that cannot reach the other storages.
    #[inline(never)]
    pub(super) fn insert_under_guard(
        &mut self,
        entities: &EntitiesRes,
        entity: Entity,
        value: T,
    ) -> Option<T> {
        let (old, panic) = self.insert_and_tell(entities, entity, value);
        if let Some(reactions) =
            self.reactions.as_mut().filter(|it| !it.facts.requirements.is_empty())
        {
            if reactions.unmet.is_empty() {
                self.registration.ask(Maintenance::React);
            }
            if !reactions.unmet.add(entity.id()) && old.is_some() {
                reactions.replaced.add(entity.id());
            }
        }
        panic.resume();
        old
    }

    /// Tells of a removal that the caller is about to make, whether or not a hook panics.
    #[inline(never)]
    pub(super) fn tell_of_removal(&mut self, index: Index) -> HeldPanic {
        let (Some(reactions), Some(old)) = (&mut *self.reactions, self.rows.get_filled(index))
        else {
            return HeldPanic::default();
        };
        reactions.forget_unmet(index);
        let (entity, is_dormant) = (reactions.owner(index), self.rows.dormant().contains(index));
        reactions.tell(
            (Lifecycle::Remove, entity),
            [Some(old), None],
            is_dormant,
            &self.registration,
        )
    }
}

/// Gives a storage the reactions that the declaration of its type calls for.
fn follow_facts(
    reactions: &mut Option<Box<Reactions>>,
    registration: &Registration,
    filled: Filled<'_>,
    entities: &EntitiesRes,
) {
    let facts = entities.registry.facts(registration.number());
    if facts.are_inert() && reactions.is_none() {
        return;
    }
    let reactions = reactions.get_or_insert_with(|| {
        let mut reactions = Box::<Reactions>::default();
        for index in indices(filled) {
            // The row of an entity that has died is about to be dropped.
            let generation = entities.entity(index).generation().id().abs();
            reactions.set_owner(Entity::new(index, generation));
        }
        reactions
    });
    (reactions.facts, reactions.is_putting_back) = (facts, entities.registry.is_putting_back);
    let Reactions { occurrences, unmet, retold, .. } = &**reactions;
    if !(occurrences.is_empty() && unmet.is_empty() && retold.is_empty()) {
        registration.ask(Maintenance::React);
    }
}
