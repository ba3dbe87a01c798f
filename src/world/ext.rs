//! The world methods of the specs API.

use shred::{Fetch, FetchMut, MetaTable, Read, Resource, SystemData, World};

use crate::{
    entity::{EntitiesRes, error::WrongGeneration, fetch_entities, handle::Entity},
    event::observe::{ReactionError, raise, react},
    join::Join,
    storage::{AnyStorage, Component, ReadStorage, WriteStorage},
    system::commands::LazyUpdate,
    world::{edit::EntityBuilder, editor::Editor},
};

/// Entities and components, for shred's [`World`]. [`WorldOps`](crate::world::WorldOps) adds more.
///
/// The methods that borrow a storage or a resource never wait. They panic if it is missing, or if
/// it is borrowed in a way that conflicts.
pub trait WorldExt {
    /// A world with no entities and no storages.
    fn new() -> Self;

    /// Creates the storage of `T`, unless it exists.
    fn register<T: Component>(&mut self)
    where
        T::Storage: Default;

    /// Creates the storage of `T` from `storage`, unless it exists.
    fn register_with_storage<F, T>(&mut self, storage: F)
    where
        F: FnOnce() -> T::Storage,
        T: Component;

    /// Inserts a resource.
    #[deprecated(note = "use `World::insert`")]
    fn add_resource<T: Resource>(&mut self, res: T);

    /// The same as [`read_storage`](Self::read_storage).
    fn read_component<T: Component>(&self) -> ReadStorage<'_, T>;

    /// The same as [`write_storage`](Self::write_storage).
    fn write_component<T: Component>(&self) -> WriteStorage<'_, T>;

    /// Borrows a storage for reading.
    #[inline]
    #[track_caller]
    fn read_storage<T: Component>(&self) -> ReadStorage<'_, T> {
        self.read_component()
    }

    /// Borrows a storage for writing.
    #[inline]
    #[track_caller]
    fn write_storage<T: Component>(&self) -> WriteStorage<'_, T> {
        self.write_component()
    }

    /// Borrows a resource for reading.
    fn read_resource<T: Resource>(&self) -> Fetch<'_, T>;

    /// Borrows a resource for writing.
    fn write_resource<T: Resource>(&self) -> FetchMut<'_, T>;

    /// Borrows the entities.
    fn entities(&self) -> Read<'_, EntitiesRes>;

    /// Borrows the entities mutably, which keeps every storage from being fetched.
    fn entities_mut(&self) -> FetchMut<'_, EntitiesRes>;

    /// Creates an entity at the index that was freed last, and returns a builder for it.
    ///
    /// # Panics
    /// If every index is in use. There are 2²⁴, or 2²⁰ on 32-bit targets.
    fn create_entity(&mut self) -> EntityBuilder<'_>;

    /// [`create_entity`](Self::create_entity) through a shared reference. It panics while the
    /// entities or any storage are borrowed.
    fn create_entity_unchecked(&self) -> EntityBuilder<'_>;

    /// An endless iterator that creates an entity at each step.
    fn create_iter(&mut self) -> CreateIter<'_>;

    /// Deletes an entity and its components at once. In a system, use
    /// [`Commands::delete`](crate::system::Commands::delete).
    ///
    /// It fails if the entity is not alive, or a relation [refuses](crate::OnDelete::Refuse).
    fn delete_entity(&mut self, entity: Entity) -> Result<(), WrongGeneration>;

    /// [`delete_entity`](Self::delete_entity) for each in order. It stops at the first that is not
    /// alive or is refused, and says which that is.
    fn delete_entities(&mut self, delete: &[Entity]) -> Result<(), (WrongGeneration, usize)>;

    /// [`delete_entity`](Self::delete_entity) for every entity, dormant ones too. No relation refuses.
    fn delete_all(&mut self);

    /// Whether the entity is alive. One from `entities.create()` counts only after `maintain`.
    fn is_alive(&self, e: Entity) -> bool;

    /// Commits deferred creations, then deferred deletions, then runs the [`LazyUpdate`] queue.
    /// Observers run next, and dense storages put their rows in order where that pays.
    ///
    /// # Panics
    /// If a chain of observers never ends.
    fn maintain(&mut self);

    #[doc(hidden)]
    fn delete_components(&mut self, delete: &[Entity]);
}

impl WorldExt for World {
    fn new() -> Self {
        let mut world = Self::empty();
        world.insert(EntitiesRes::default());
        world.insert(MetaTable::<dyn AnyStorage>::default());
        world.insert(LazyUpdate::default());
        #[cfg(feature = "parallel")]
        world.insert(turnstile_dispatcher::internal::WorldQueues::default());
        world
    }

    fn register<T: Component>(&mut self)
    where
        T::Storage: Default,
    {
        self.register_with_storage::<_, T>(T::Storage::default);
    }

    fn register_with_storage<F: FnOnce() -> T::Storage, T: Component>(&mut self, storage: F) {
        Editor::new(self).register_with::<T>(storage);
    }

    fn add_resource<T: Resource>(&mut self, res: T) {
        self.insert(res);
    }

    #[inline]
    #[track_caller]
    fn read_component<T: Component>(&self) -> ReadStorage<'_, T> {
        SystemData::fetch(self)
    }

    #[inline]
    #[track_caller]
    fn write_component<T: Component>(&self) -> WriteStorage<'_, T> {
        SystemData::fetch(self)
    }

    #[inline]
    fn read_resource<T: Resource>(&self) -> Fetch<'_, T> {
        self.fetch()
    }

    #[inline]
    fn write_resource<T: Resource>(&self) -> FetchMut<'_, T> {
        self.fetch_mut()
    }

    #[inline]
    #[track_caller]
    fn entities(&self) -> Read<'_, EntitiesRes> {
        fetch_entities(self).into()
    }

    fn entities_mut(&self) -> FetchMut<'_, EntitiesRes> {
        self.fetch_mut()
    }

    #[inline]
    fn create_entity(&mut self) -> EntityBuilder<'_> {
        let entity = Editor::new(self).entities().create_loose();
        EntityBuilder::new(entity, self)
    }

    fn create_entity_unchecked(&self) -> EntityBuilder<'_> {
        let entity = self.entities_mut().create_loose();
        EntityBuilder::new(entity, self)
    }

    fn create_iter(&mut self) -> CreateIter<'_> {
        CreateIter(self.entities_mut())
    }

    fn delete_entity(&mut self, entity: Entity) -> Result<(), WrongGeneration> {
        self.delete_entities(&[entity]).map_err(|(error, _)| error)
    }

    #[inline]
    fn delete_entities(&mut self, delete: &[Entity]) -> Result<(), (WrongGeneration, usize)> {
        Editor::new(self).delete_unless_held(delete)
    }

    fn delete_all(&mut self) {
        let entities = self.entities();
        let dormant = entities.dormant().join().map(|index| entities.entity(index));
        let all: Vec<_> = entities.join().chain(dormant).collect();
        drop(entities);
        Editor::new(self).delete(&all).conclude().expect("a join gives each living entity once");
    }

    #[track_caller]
    fn is_alive(&self, e: Entity) -> bool {
        fetch_entities(self).is_committed(e)
    }

    #[track_caller]
    fn maintain(&mut self) {
        raise(maintain(&mut Editor::new(self)));
    }

    fn delete_components(&mut self, delete: &[Entity]) {
        Editor::new(self).delete_components(delete);
    }
}

pub(crate) fn has_pending_work(world: &mut World) -> bool {
    let mut editor = Editor::new(world);
    let entities = editor.entities();
    entities.has_deferred_work()
        || entities.registry.reminders.has_any(super::registry::Maintenance::React)
        || LazyUpdate::has_work(world)
}

/// `maintain`, for a caller that can return errors.
#[inline]
pub(crate) fn maintain(editor: &mut Editor<'_>) -> Vec<ReactionError> {
    crate::system::non_send::drop_abandoned();
    commit_deferred_work(editor);
    let faults = react(editor, |world| commit_deferred_work(&mut Editor::new(world)));
    editor.do_maintenance();
    faults
}

#[inline]
fn commit_deferred_work(editor: &mut Editor<'_>) {
    let to_delete = editor.entities().take_deferred_work();
    if !to_delete.is_empty() {
        editor.delete_or_report(to_delete);
        crate::system::report_to_trace!(editor.world(), Upkeep);
    }
    LazyUpdate::apply(editor);
    crate::system::report_to_trace!(editor.world(), Upkeep);
}

/// The iterator of [`WorldExt::create_iter`].
pub struct CreateIter<'a>(FetchMut<'a, EntitiesRes>);

impl Iterator for CreateIter<'_> {
    type Item = Entity;

    #[inline]
    fn next(&mut self) -> Option<Entity> {
        Some(self.0.create_loose())
    }
}
