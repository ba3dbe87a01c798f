//! How an editor puts one component in or drops it: at once, or later and beside other storages.

use shred::World;
use turnstile_storages::Masked;

use super::{Component, MaskedStorage};
use crate::{editor::Editor, entity::EntitiesRes, handle::Entity, registry::Facts};

impl<T: Component> MaskedStorage<T> {
    pub(crate) const MAY_PUT_OFF: bool = Masked::<T, T::Storage>::MAY_PUT_OFF;

    /// How to make the changes, unless the backlog knows already.
    #[inline(always)]
    fn join_backlog(&mut self) -> Option<fn(&World)> {
        (!std::mem::replace(&mut self.is_in_backlog, true)).then_some(Self::catch_up)
    }

    fn catch_up(world: &World) {
        let storage = &mut *Self::fetch_mut(world);
        storage.is_in_backlog = false;
        storage.rows.catch_up();
        storage.tenancy.ask_for_tidying_if(storage.rows.is_untidy());
    }
}

impl Editor<'_> {
    #[inline(always)]
    pub(crate) fn puts_off<T: Component>(&self) -> bool {
        MaskedStorage::<T>::MAY_PUT_OFF && self.has_backlog()
    }

    /// Gives a component to a living entity. The storage is registered if need be. The caller ends
    /// with [`pay_what_is_owed`](Self::pay_what_is_owed).
    #[inline(always)]
    pub(crate) fn insert_component<T: Component>(&mut self, entity: Entity, value: T) {
        if self.puts_off::<T>() {
            return self.insert_later(entity, value);
        }
        let left = self.with_storage(|storage, entities| {
            storage.enter(entities, entity);
            if !storage.is_inert_for(entities, entity) {
                return Some(value);
            }
            drop(storage.insert_row(entity, value));
            None
        });
        if let Some(value) = left {
            self.insert_and_tell(entity, value);
        }
    }

    /// [`insert_component`](Self::insert_component) for any storage, and never put off.
    #[inline(never)]
    pub(crate) fn insert_and_tell<T: Component>(&mut self, entity: Entity, value: T) {
        let (requirer, panic) = self.with_storage(|storage: &mut MaskedStorage<T>, entities| {
            storage.enter(entities, entity);
            let (old, mut panic) = storage.insert_and_tell(entities, entity, value);
            panic.catch(|| drop(old));
            let facts = storage.reactions.as_ref().map(|reactions| &reactions.facts);
            (facts.filter(|facts| !facts.requirements.is_empty()).cloned(), panic)
        });
        self.owe_panic(panic);
        requirer.iter().for_each(|facts| self.owe_requirements(facts, entity));
    }

    pub(crate) fn owe_requirements(&mut self, facts: &Facts, entity: Entity) {
        let requirements = facts.requirements.iter().map(|&(_, require)| (entity, require));
        self.owed.get_or_insert_default().requirements.extend(requirements);
    }

    /// Takes a component out. The caller ends with [`pay_what_is_owed`](Self::pay_what_is_owed).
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

    #[inline(never)]
    fn insert_later<T: Component>(&mut self, entity: Entity, value: T) {
        let put_off = self.with_storage(|storage, entities| {
            storage.enter(entities, entity);
            if !storage.is_inert_for(entities, entity) {
                return Err(value);
            }
            storage.rows.insert_later(entity.id(), entity.generation().id(), value);
            Ok(storage.join_backlog())
        });
        match put_off {
            Ok(catch_up) => self.add_to_backlog(1, catch_up),
            Err(value) => self.insert_and_tell(entity, value),
        }
    }

    /// Has the storage drop the entities' components later, and says whether it will. It will not
    /// if it has reactions. [`puts_off`](Self::puts_off) holds.
    #[inline(never)]
    pub(crate) fn discard_later<T: Component>(&mut self, entities: &[Entity]) -> bool {
        let storage = self.existing::<MaskedStorage<T>>().filter(|it| it.reactions.is_none());
        let Some(storage) = storage else { return false };
        entities.iter().for_each(|entity| storage.rows.discard_later(entity.id()));
        let catch_up = storage.join_backlog();
        self.add_to_backlog(entities.len(), catch_up);
        true
    }
}
