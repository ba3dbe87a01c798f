//! How an editor puts one component in or drops it: at once, or later and beside other storages.

use shred::World;
use turnstile_storages::Masked;

use super::{Component, MaskedStorage};
use crate::{editor::Editor, entity::EntitiesRes, handle::Entity};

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

    /// Gives a component to a living entity. The storage is registered if need be.
    #[inline(always)]
    pub(crate) fn insert_component<T: Component>(&mut self, entity: Entity, value: T) {
        if self.puts_off::<T>() {
            return self.insert_later(entity, value);
        }
        self.with_storage(|storage, entities| drop(storage.insert(entities, entity, value)));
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
        let catch_up = self.with_storage(|storage, entities| {
            storage.enter(entities, entity);
            storage.rows.insert_later(entity.id(), entity.generation().id(), value);
            storage.join_backlog()
        });
        self.add_to_backlog(1, catch_up);
    }

    /// Has the storage drop the entities' components later. [`puts_off`](Self::puts_off) holds.
    #[inline(never)]
    pub(crate) fn discard_later<T: Component>(&mut self, entities: &[Entity]) {
        let Some(storage) = self.existing::<MaskedStorage<T>>() else { return };
        entities.iter().for_each(|entity| storage.rows.discard_later(entity.id()));
        let catch_up = storage.join_backlog();
        self.add_to_backlog(entities.len(), catch_up);
    }
}
