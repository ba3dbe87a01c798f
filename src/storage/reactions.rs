//! What follows when a component comes or goes: hooks at once, and notes for the next exclusive step.

use std::{any::Any, panic::AssertUnwindSafe, sync::Arc};

use hibitset::{BitSet, BitSetLike};
use turnstile_storages::{
    Index,
    internal::{HeldPanic, indices},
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
    pub(super) facts: Arc<Facts>,
    /// The generation of each row's entity, since a removal is given only an index.
    owners: Vec<i32>,
    /// Oldest first.
    occurrences: Vec<Occurrence>,
    /// The rows whose requirements have not been looked at.
    unmet: BitSet,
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
        if interest.is_observed && !is_dormant {
            if self.occurrences.is_empty() {
                registration.ask(Maintenance::React);
            }
            let kept = interest.keep_old.zip(old).and_then(|(keep, old)| panic.catch(|| keep(old)));
            self.occurrences.push(Occurrence { step, entity, old: kept });
        }
        for hook in &self.facts.hooks[step as usize] {
            panic.catch(|| hook(entity, old, new));
        }
        panic
    }

    pub(crate) fn take_occurrences(&mut self) -> Vec<Occurrence> {
        std::mem::take(&mut self.occurrences)
    }

    pub(super) fn hush(&mut self) {
        self.unmet.clear();
        self.occurrences.clear();
    }

    /// The entities that still have a component whose requirements have not been looked at.
    pub(crate) fn take_unmet(&mut self) -> Vec<Entity> {
        let unmet: Vec<_> = indices(&self.unmet).map(|index| self.owner(index)).collect();
        unmet.iter().for_each(|entity| _ = self.unmet.remove(entity.id()));
        unmet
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
        let facts = entities.registry.facts(self.registration.number());
        if facts.are_inert() {
            return;
        }
        let reactions = self.reactions.get_or_insert_with(|| {
            let mut reactions = Box::<Reactions>::default();
            for index in indices(self.rows.filled()) {
                // The row of an entity that has died is about to be dropped.
                let generation = entities.entity(index).generation().id().abs();
                reactions.set_owner(Entity::new(index, generation));
            }
            reactions
        });
        reactions.facts = facts;
        if !reactions.occurrences.is_empty() || !reactions.unmet.is_empty() {
            self.registration.ask(Maintenance::React);
        }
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
            self.rows.set_dormant(index, true);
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
            reactions.unmet.add(entity.id());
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
        reactions.unmet.remove(index);
        let (entity, is_dormant) = (reactions.owner(index), self.rows.dormant().contains(index));
        reactions.tell(
            (Lifecycle::Remove, entity),
            [Some(old), None],
            is_dormant,
            &self.registration,
        )
    }
}
