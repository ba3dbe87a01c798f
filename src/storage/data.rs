//! Storages as system data.

use std::{any::type_name, ptr::NonNull};

use shred::{Fetch, FetchMut, ResourceId, SystemData, World};
use turnstile_dispatcher::internal::{Slot, short_name};

use super::{Component, MaskedStorage, Storage, held::Held};
use crate::{
    entity::{EntitiesRef, EntitiesRes, fetch_entities},
    world::editor::Editor,
};

/// Shared use of the components of one type.
pub type ReadStorage<'a, T> = Storage<'a, T, Fetch<'a, MaskedStorage<T>>>;

/// Sole use of the components of one type.
pub type WriteStorage<'a, T> = Storage<'a, T, FetchMut<'a, MaskedStorage<T>>>;

impl<T: Component> MaskedStorage<T> {
    /// Also records the names that messages will use.
    pub(crate) fn slot() -> Slot {
        Slot::named(ResourceId::new::<Self>(), type_name::<T>())
    }

    fn named_id() -> ResourceId {
        Self::slot();
        ResourceId::new::<Self>()
    }

    #[inline(always)]
    #[track_caller]
    pub(crate) fn fetch(world: &World) -> Fetch<'_, Self> {
        let Some(storage) = world.try_fetch() else { Self::refuse_as_unregistered() };
        storage
    }

    #[inline(always)]
    #[track_caller]
    pub(crate) fn fetch_mut(world: &World) -> FetchMut<'_, Self> {
        let Some(storage) = world.try_fetch_mut() else { Self::refuse_as_unregistered() };
        storage
    }

    #[inline(always)]
    #[track_caller]
    pub(crate) fn refuse_as_unregistered() -> ! {
        unregistered(type_name::<T>())
    }

    /// Also takes the storage in, since it may have come from another world.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn fetch_adopted<'w>(
        world: &'w World,
        entities: &EntitiesRes,
    ) -> FetchMut<'w, Self> {
        let mut storage = Self::fetch_mut(world);
        storage.belong_to(entities);
        storage
    }
}

impl<'w, T: Component> ReadStorage<'w, T> {
    /// `read_storage`, for a type that the world may not have met.
    #[track_caller]
    pub(crate) fn if_registered(world: &'w World) -> Option<Self> {
        if world.has_value::<MaskedStorage<T>>() { Some(SystemData::fetch(world)) } else { None }
    }

    #[inline(always)]
    #[track_caller]
    pub(crate) fn read(world: &'w World, entities: EntitiesRef<'w>) -> Self {
        let storage = MaskedStorage::fetch(world);
        storage.ask_to_belong_to(&entities);
        Self::among(entities, Held::own(storage))
    }

    /// # Safety
    /// `storage` is valid for `'w`, and nothing writes it meanwhile.
    #[inline(always)]
    pub(crate) unsafe fn lent(
        storage: NonNull<MaskedStorage<T>>,
        entities: &'w EntitiesRes,
    ) -> Self {
        // SAFETY: the contracts are the same.
        let storage: Held<Fetch<'w, _>> = unsafe { Held::lent(storage) };
        storage.ask_to_belong_to(entities);
        Self::among(EntitiesRef::Lent(entities), storage)
    }
}

impl<'w, T: Component> WriteStorage<'w, T> {
    #[inline(always)]
    #[track_caller]
    pub(crate) fn write(world: &'w World, entities: EntitiesRef<'w>) -> Self {
        let storage = MaskedStorage::fetch_adopted(world, &entities);
        Self::among(entities, Held::own(storage))
    }

    /// # Safety
    /// `storage` is valid for `'w`, and nothing else uses it meanwhile.
    #[inline(always)]
    pub(crate) unsafe fn lent(
        storage: NonNull<MaskedStorage<T>>,
        entities: &'w EntitiesRes,
    ) -> Self {
        // SAFETY: the contracts are the same, and a `FetchMut` is not `Clone`.
        let mut storage: Held<FetchMut<'w, _>> = unsafe { Held::lent(storage) };
        storage.belong_to(entities);
        Self::among(EntitiesRef::Lent(entities), storage)
    }
}

#[cold]
#[track_caller]
fn unregistered(component: &str) -> ! {
    let component = short_name(component);
    panic!(
        "the world has no storage for `{component}`. Call `world.register::<{component}>()`, or \
         `setup` on a dispatcher whose systems use it"
    )
}

fn entities_id() -> ResourceId {
    Slot::of::<EntitiesRes>();
    ResourceId::new::<EntitiesRes>()
}

impl<'a, T: Component> SystemData<'a> for ReadStorage<'a, T> {
    fn setup(world: &mut World) {
        Editor::new(world).register::<T>();
    }

    #[inline(always)]
    #[track_caller]
    fn fetch(world: &'a World) -> Self {
        Self::read(world, EntitiesRef::Fetched(fetch_entities(world)))
    }

    fn reads() -> Vec<ResourceId> {
        vec![entities_id(), MaskedStorage::<T>::named_id()]
    }

    fn writes() -> Vec<ResourceId> {
        Vec::new()
    }
}

impl<'a, T: Component> SystemData<'a> for WriteStorage<'a, T> {
    fn setup(world: &mut World) {
        Editor::new(world).register::<T>();
    }

    #[inline(always)]
    #[track_caller]
    fn fetch(world: &'a World) -> Self {
        Self::write(world, EntitiesRef::Fetched(fetch_entities(world)))
    }

    fn reads() -> Vec<ResourceId> {
        vec![entities_id()]
    }

    fn writes() -> Vec<ResourceId> {
        vec![MaskedStorage::<T>::named_id()]
    }
}
