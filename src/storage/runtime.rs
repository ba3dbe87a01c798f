//! Storages that share one Rust type, and are told apart by a dynamic id.

use shred::{ResourceId, World};

use super::{Component, MaskedStorage};
use crate::{
    entity::EntitiesRes,
    world::{
        editor::Editor,
        registry::{ComponentType, Facts, Identity, Upkeep},
    },
};

impl<T: Component<Storage: Default>> MaskedStorage<T> {
    /// The type whose storage has this dynamic id. It declares nothing, since each world defines it.
    pub(crate) fn runtime_type(dynamic_id: u64, name: &'static str) -> ComponentType {
        ComponentType {
            identity: Identity::Runtime(ResourceId::new_with_dynamic_id::<Self>(dynamic_id), name),
            declare: Facts::default,
            erase: |editor, deleted, component| {
                Self::lend(editor, component.id(), |it, entities| it.erase_rows(entities, deleted));
            },
            upkeep: |editor, upkeep, component| {
                Self::lend(editor, component.id(), |it, entities| {
                    it.keep_up_alone(entities, upkeep)
                })
                .unwrap_or(false)
            },
            inspect: |world, look, component| {
                if let Some(storage) = world.try_fetch_by_id::<Self>(component.id()) {
                    look(&*storage);
                }
            },
        }
    }

    /// Gives the world an empty storage of a run-time type.
    pub(crate) fn create(world: &mut World, component: &'static ComponentType) {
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
