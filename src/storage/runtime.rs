//! Storages that share one Rust type, and are told apart by a dynamic id.

use std::marker::PhantomData;

use shred::{ResourceId, World};

use super::{Component, MaskedStorage};
use crate::{
    entity::{EntitiesRes, handle::Entity},
    world::{
        editor::Editor,
        registry::{ComponentType, ErasedStorage, Facts, Upkeep},
    },
};

/// A type whose storage is a `MaskedStorage<T>` under a dynamic id.
pub(crate) struct RuntimeType<T> {
    id: ResourceId,
    name: &'static str,
    values: PhantomData<fn() -> T>,
}

impl<T: Component> RuntimeType<T> {
    pub(crate) fn new(dynamic_id: u64, name: &'static str) -> Self {
        let id = ResourceId::new_with_dynamic_id::<MaskedStorage<T>>(dynamic_id);
        Self { id, name, values: PhantomData }
    }
}

impl<T: Component> ComponentType for RuntimeType<T> {
    fn id(&self) -> ResourceId {
        self.id.clone()
    }

    fn rust_name(&self) -> &'static str {
        self.name
    }

    fn is_runtime(&self) -> bool {
        true
    }

    /// Nothing, since each world defines it.
    fn declare(&self) -> Facts {
        Facts::default()
    }

    fn erase(&self, editor: &mut Editor<'_>, deleted: &[Entity]) {
        MaskedStorage::<T>::lend(editor, self.id(), |it, living| it.erase_rows(living, deleted));
    }

    fn upkeep(&self, editor: &mut Editor<'_>, upkeep: Upkeep) -> bool {
        MaskedStorage::<T>::lend(editor, self.id(), |it, living| it.keep_up_alone(living, upkeep))
            .unwrap_or(false)
    }

    fn inspect(&self, world: &World, look: &mut dyn FnMut(&dyn ErasedStorage)) {
        if let Some(storage) = world.try_fetch_by_id::<MaskedStorage<T>>(self.id()) {
            look(&*storage);
        }
    }
}

impl<T: Component<Storage: Default>> MaskedStorage<T> {
    /// Gives the world an empty storage of a run-time type.
    pub(crate) fn create(world: &mut World, component: &'static dyn ComponentType) {
        world.insert_by_id(component.id(), Self::of_type(component, T::Storage::default()));
        component.upkeep(&mut Editor::new(world), Upkeep::Meet);
    }
}

impl<T: Component> MaskedStorage<T> {
    /// Lends a storage, if the world has it, together with the entities. `edit` must not panic.
    ///
    /// The storage is taken out for the time. A guard would do, but if the user had leaked another,
    /// a deletion would try again for ever.
    pub(crate) fn lend<R>(
        editor: &mut Editor<'_>,
        id: ResourceId,
        edit: impl FnOnce(&mut Self, &mut EntitiesRes) -> R,
    ) -> Option<R> {
        let mut storage = editor.world().remove_by_id::<Self>(id.clone())?;
        let outcome = edit(&mut storage, editor.entities());
        editor.world().insert_by_id(id, storage);
        Some(outcome)
    }
}
