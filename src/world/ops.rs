//! The world methods that specs does not have.

use shred::World;
use turnstile_storages::internal::MAX_INDICES;

use super::{WorldReport, inspect};
use crate::{
    edit::{Bundle, Spawner},
    editor::Editor,
    error::WrongGeneration,
    events::{Event, Events},
    handle::Entity,
    non_send::{self, NonSend, NonSendMut},
    system::SystemFn,
};

mod sealed {
    pub trait Sealed {}
    impl Sealed for shred::World {}
}

/// Bundles, function systems, events and inspection, for shred's [`World`].
///
/// None of these methods needs `register`.
pub trait WorldOps: sealed::Sealed {
    /// Creates an entity with a bundle's components, beside the others that have those.
    ///
    /// # Panics
    /// If the bundle holds one component type twice, or if every index is in use.
    fn spawn(&mut self, bundle: impl Bundle) -> Entity;

    /// [`spawn`](Self::spawn) for each bundle, but faster.
    fn spawn_batch(&mut self, bundles: impl IntoIterator<Item: Bundle>) -> Vec<Entity>;

    /// A way to spawn and delete many times that looks each storage up only once.
    fn spawner(&mut self) -> Spawner<'_>;

    /// Gives an entity a bundle's components, in place of any of the same types. If the bundle
    /// holds one type twice, the last wins, with one warning.
    fn insert_bundle(&mut self, entity: Entity, bundle: impl Bundle)
    -> Result<(), WrongGeneration>;

    /// Removes those of a bundle's components that the entity has. Returns them if it had them all.
    fn remove_bundle<B: Bundle>(&mut self, entity: Entity) -> Option<B>;

    /// Runs a function system at once, applies its commands, and returns what it returned.
    ///
    /// Each call is the system's first run, so a [`Local`](crate::Local) starts afresh.
    ///
    /// ```
    /// # use turnstile_ecs::prelude::*;
    /// # #[derive(Component)] struct Hp(u32);
    /// let mut world = World::new();
    /// world.spawn_batch([Hp(3), Hp(4)]);
    /// let total: u32 = world.run(|hp: ReadStorage<Hp>| hp.join().map(|hp| hp.0).sum());
    /// assert_eq!(total, 7);
    /// ```
    ///
    /// # Panics
    /// If the system asks twice for data that it writes. If it or a command panics, the other
    /// commands still apply.
    fn run<Marker, F: SystemFn<Marker>>(&mut self, system: F) -> F::Output;

    /// Sends an event, which each schedule's readers see in its next frame.
    fn send_event<E: Event>(&mut self, event: E);

    /// Adds a resource that need not be `Send`, in place of any of its type. It belongs to this world,
    /// and only this thread can use it or will drop it.
    fn insert_non_send<T: 'static>(&mut self, resource: T);

    /// Takes a non-`Send` resource out of the world. It panics on any thread but the resource's.
    fn remove_non_send<T: 'static>(&mut self) -> Option<T>;

    /// Borrows a non-`Send` resource. It panics if that is missing, mutably borrowed or another thread's.
    fn non_send<T: 'static>(&self) -> NonSend<'_, T>;

    /// Borrows a non-`Send` resource mutably. It panics if that is missing, borrowed or another thread's.
    fn non_send_mut<T: 'static>(&self) -> NonSendMut<'_, T>;

    /// Each storage's count, bytes and fullness. It borrows every storage for reading.
    fn inspect(&self) -> WorldReport;

    /// The sorted names of an entity's components. It borrows every storage for reading.
    fn components_of(&self, entity: Entity) -> Result<Vec<String>, WrongGeneration>;
}

impl WorldOps for World {
    #[inline]
    fn spawn(&mut self, bundle: impl Bundle) -> Entity {
        Editor::new(self).spawn(bundle.into_parts())
    }

    fn spawn_batch(&mut self, bundles: impl IntoIterator<Item: Bundle>) -> Vec<Entity> {
        let bundles = bundles.into_iter();
        let mut spawned = Vec::with_capacity(bundles.size_hint().0.min(MAX_INDICES));
        Editor::new(self)
            .spawn_each(bundles.map(Bundle::into_parts), |entity| spawned.push(entity));
        spawned
    }

    #[inline]
    fn spawner(&mut self) -> Spawner<'_> {
        Spawner(Editor::new(self))
    }

    #[inline]
    fn insert_bundle(
        &mut self,
        entity: Entity,
        bundle: impl Bundle,
    ) -> Result<(), WrongGeneration> {
        Editor::new(self).insert(entity, bundle.into_parts())
    }

    #[inline]
    fn remove_bundle<B: Bundle>(&mut self, entity: Entity) -> Option<B> {
        Editor::new(self).remove(entity).ok()?.map(B::from_parts)
    }

    #[track_caller]
    fn run<Marker, F: SystemFn<Marker>>(&mut self, system: F) -> F::Output {
        crate::system::run_once(system, self)
    }

    fn send_event<E: Event>(&mut self, event: E) {
        Events::of(self).send(event);
    }

    fn insert_non_send<T: 'static>(&mut self, resource: T) {
        non_send::insert(self, resource);
    }

    #[track_caller]
    fn remove_non_send<T: 'static>(&mut self) -> Option<T> {
        non_send::remove(self)
    }

    #[track_caller]
    fn non_send<T: 'static>(&self) -> NonSend<'_, T> {
        NonSend::of(self)
    }

    #[track_caller]
    fn non_send_mut<T: 'static>(&self) -> NonSendMut<'_, T> {
        NonSendMut::of(self)
    }

    fn inspect(&self) -> WorldReport {
        inspect::report(self)
    }

    fn components_of(&self, entity: Entity) -> Result<Vec<String>, WrongGeneration> {
        inspect::components_of(self, entity)
    }
}
