//! How an editor puts one component in, or takes it out.

use std::sync::Arc;

use turnstile_storages::internal::WORD_BITS;

use super::{Component, MaskedStorage};
use crate::{
    entity::{EntitiesRes, handle::Entity},
    world::{editor::Editor, registry::Facts},
};

impl Editor<'_> {
    /// Gives a component to a living entity. The storage is registered if need be. The caller ends
    /// with [`finish_pending`](Self::finish_pending).
    #[inline(always)]
    pub(crate) fn insert_component<T: Component>(&mut self, entity: Entity, value: T) {
        let left = match self.existing_storage::<T>() {
            Some((storage, entities)) => storage.insert_if_plain(entities, entity, value),
            None => Some(value),
        };
        if let Some(value) = left {
            self.insert_and_tell(entity, value);
        }
    }

    /// [`insert_component`](Self::insert_component) for any storage.
    #[inline(never)]
    pub(crate) fn insert_and_tell<T: Component>(&mut self, entity: Entity, value: T) {
        if let Some(facts) = self.insert_without_requirements(entity, value) {
            self.owe_requirements(&facts, entity);
        }
    }

    /// Returns what has been declared of `T`, if that has requirements.
    #[inline]
    pub(crate) fn insert_without_requirements<T: Component>(
        &mut self,
        entity: Entity,
        value: T,
    ) -> Option<Arc<Facts>> {
        let is_spawning = self.is_spawning;
        let (requirer, panic) = self.with_storage(|storage: &mut MaskedStorage<T>, entities| {
            storage.enter(entities, entity);
            if is_spawning {
                // The rest of the word is for entities of this kind.
                storage.rows.promise(entity.id() as usize / WORD_BITS);
            }
            let (old, mut panic) = storage.insert_and_tell(entities, entity, value);
            panic.catch(|| drop(old));
            let facts = storage.reactions.as_ref().map(|reactions| &reactions.facts);
            (facts.filter(|facts| !facts.requirements.is_empty()).cloned(), panic)
        });
        self.owe_panic(panic);
        requirer
    }

    pub(crate) fn owe_requirements(&mut self, facts: &Facts, entity: Entity) {
        let requirements = facts.requirements.iter().map(|&(_, require)| (entity, require));
        self.pending.get_or_insert_default().requirements.extend(requirements);
    }

    /// Takes a component out. The caller ends with [`finish_pending`](Self::finish_pending).
    #[inline(always)]
    pub(crate) fn remove_component<T: Component>(&mut self, entity: Entity) -> Option<T> {
        let storage = self.existing::<MaskedStorage<T>>()?;
        if storage.reactions.is_none() {
            return storage.remove_row(entity.id());
        }
        let (panic, old) = (storage.tell_of_removal(entity.id()), storage.remove_row(entity.id()));
        self.owe_panic(panic);
        old
    }

    /// The storage is registered if need be.
    #[inline(always)]
    pub(crate) fn with_storage<T: Component, R>(
        &mut self,
        edit: impl FnOnce(&mut MaskedStorage<T>, &EntitiesRes) -> R,
    ) -> R {
        loop {
            match self.existing_storage::<T>() {
                Some((storage, entities)) => return edit(storage, entities),
                None => self.register::<T>(),
            }
        }
    }
}
