//! What a program says of a component type, beyond its storage.

use std::{
    any::{Any, type_name},
    fmt,
    marker::PhantomData,
    sync::Arc,
};

use hibitset::BitSetLike;
use shred::ResourceId;
use turnstile_dispatcher::internal::short_name;

use super::{Component, MaskedStorage};
use crate::{
    entity::handle::{Entity, MapEntities, map_erased},
    world::{
        editor::Editor,
        registry::{Coverage, Facts, Lifecycle, TypeNumber, Upkeep},
    },
};

/// What one world knows of the type `T`. Add to it with [`WorldOps::declare`](crate::world::WorldOps::declare)
/// for a component, and with the methods beside that for a resource, an event, a `Local` or a relation.
///
/// A *hook* runs at once, on the thread that makes the change, whichever way that is made. It runs
/// under the storage's guard, and so gets no world: for that, [observe](crate::world::WorldOps::observe).
/// Hooks run in the order in which they were added. If one panics, the others still run and the
/// change is still made. Toggles, writes in place, and the drop of a whole world run no hook.
///
/// ```
/// # use std::sync::{Arc, atomic::{AtomicU32, Ordering::Relaxed}};
/// # use turnstile_ecs::prelude::*;
/// #[derive(Component)]
/// struct Coin(u32);
///
/// let melted = Arc::new(AtomicU32::new(0));
/// let total = melted.clone();
/// let mut world = World::new();
/// world.declare::<Coin>(|coin| coin.on_remove(move |_, coin| _ = total.fetch_add(coin.0, Relaxed)));
///
/// let purse = world.spawn(Coin(5));
/// world.delete_entity(purse)?;
/// assert_eq!(melted.load(Relaxed), 5);
/// # Ok::<(), turnstile_ecs::WrongGeneration>(())
/// ```
#[must_use = "return it"]
pub struct Declaration<T, Role = AsComponent> {
    pub(crate) facts: Facts,
    subject: PhantomData<fn() -> (T, Role)>,
}

/// The role of a component.
pub enum AsComponent {}
/// The role of a resource.
pub enum AsResource {}
/// The role of an event.
pub enum AsEvent {}
/// The role of what a `Local` holds.
pub enum AsLocal {}
/// The role of a relation.
pub enum AsRelation {}

impl<T, Role> Declaration<T, Role> {
    pub(crate) fn new(facts: Facts) -> Self {
        Self { facts, subject: PhantomData }
    }

    /// Leaves a value with the type, in place of any other `X`, for a crate that finds it with
    /// [`WorldOps::attached`](crate::world::WorldOps::attached). `#[turnstile(with(f))]` passes a component's
    /// declaration through the function `f`, so one attribute list can serve every crate.
    ///
    /// ```
    /// # use turnstile_ecs::{storage::Declaration, prelude::*};
    /// struct Meter(fn(&World) -> usize);
    ///
    /// fn metered<T: Component>(declaration: Declaration<T>) -> Declaration<T> {
    ///     declaration.attach(Meter(|world| world.read_storage::<T>().count()))
    /// }
    ///
    /// #[derive(Component)]
    /// #[turnstile(name = "bullet", with(metered))]
    /// struct Bullet;
    ///
    /// let mut world = World::new();
    /// world.spawn_batch([Bullet, Bullet]);
    /// let counts = world.attached::<Meter>().map(|(name, meter)| (name, (meter.0)(&world)));
    /// assert!(counts.eq([(Some("bullet"), 2)]));
    /// ```
    pub fn attach<X: Any + Send + Sync>(mut self, value: X) -> Self {
        self.facts.extras.retain(|known| !known.is::<X>());
        self.facts.extras.push(Arc::new(value));
        self
    }

    /// Gives the type the name by which other processes know it, without having it saved. The derive
    /// says so as `#[turnstile(name = "..")]`. Names such as `turnstile::Name` and `turnstile_net::Owner` are the
    /// library's.
    ///
    /// # Panics
    /// When it is declared in a world where another type has that name in the same role.
    pub fn stable_name(mut self, name: &'static str) -> Self {
        self.facts.stable_name = Some(name);
        self
    }

    /// Has the handles inside a component or a link's data follow when the entities that they name are
    /// cloned with it. It is needed only where no derive can say so: for a generic type, and for one that
    /// implements both its traits by hand.
    pub fn maps_entities(mut self) -> Self
    where
        T: MapEntities + 'static,
    {
        self.facts.map_handles = Some(map_erased::<T>);
        self.facts.unmapped_field = None;
        self
    }
}

#[inline]
fn typed<T: Any>(value: Option<&dyn Any>) -> &T {
    value
        .and_then(<dyn Any>::downcast_ref)
        .expect("a hook gets the values of its own step and type")
}

impl<T: Component> Declaration<T> {
    /// Adds a hook for when an entity gets a `T`, and had none.
    pub fn on_insert(self, hook: impl Fn(Entity, &T) + Send + Sync + 'static) -> Self {
        self.hook(Lifecycle::Insert, move |entity, _, new| hook(entity, typed(new)))
    }

    /// Adds a hook for when an insertion takes the place of a `T`. It gets the old value, then the new.
    pub fn on_replace(self, hook: impl Fn(Entity, &T, &T) + Send + Sync + 'static) -> Self {
        self.hook(Lifecycle::Replace, move |entity, old, new| hook(entity, typed(old), typed(new)))
    }

    /// Adds a hook for when an entity loses its `T`, or is deleted with one.
    ///
    /// It suits freeing what a component owns. Hooks of different types may run at the same time, in
    /// systems that overlap.
    ///
    /// ```rust
    /// use std::sync::mpsc;
    /// use turnstile_ecs::prelude::*;
    ///
    /// #[derive(Component)]
    /// struct Texture(u32);
    ///
    /// let (to_free, freed) = mpsc::channel();
    /// let mut world = World::new();
    /// world.declare::<Texture>(|texture| texture.on_remove(move |_, texture| _ = to_free.send(texture.0)));
    ///
    /// let sprite = world.spawn(Texture(7));
    /// world.delete_entity(sprite).unwrap();
    /// assert_eq!(freed.try_recv(), Ok(7));
    /// ```
    pub fn on_remove(self, hook: impl Fn(Entity, &T) + Send + Sync + 'static) -> Self {
        self.hook(Lifecycle::Remove, move |entity, old, _| hook(entity, typed(old)))
    }

    fn hook(
        mut self,
        step: Lifecycle,
        hook: impl Fn(Entity, Option<&dyn Any>, Option<&dyn Any>) + Send + Sync + 'static,
    ) -> Self {
        self.facts.hooks[step as usize].push(Arc::new(hook));
        self
    }

    /// From now on, an entity that is given a `T` and has no `R` gets the default `R`. The derive
    /// says so as `#[turnstile(requires(R))]`.
    ///
    /// Bundles, commands and lazy updates insert it at once. After a storage's guard or a builder, it
    /// comes at the next exclusive step or `maintain`. It can be removed like any other component.
    ///
    /// A clone, a load and a restore add it too, unless what they copy from could have had an `R`.
    ///
    /// ```rust
    /// use turnstile_ecs::prelude::*;
    ///
    /// #[derive(Component)]
    /// #[turnstile(requires(Velocity))]
    /// struct Thruster;
    ///
    /// #[derive(Component, Default)]
    /// struct Velocity(f32);
    ///
    /// let mut world = World::new();
    /// world.spawn(Thruster);
    /// world.spawn((Thruster, Velocity(3.0)));
    /// assert!(world.read_storage::<Velocity>().join().map(|it| it.0).eq([0.0, 3.0]));
    /// ```
    pub fn requires<R: Component + Default>(mut self) -> Self {
        let id = ResourceId::new::<MaskedStorage<R>>();
        if !self.facts.requirements.iter().any(|(known, _)| *known == id) {
            self.facts.requirements.push((id, require::<R>));
        }
        self
    }
}

impl<T, Role> fmt::Debug for Declaration<T, Role> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Declaration").finish_non_exhaustive()
    }
}

fn require<R: Component + Default>(editor: &mut Editor<'_>, entity: Entity) {
    let lacks_one = editor.with_storage::<R, _>(|storage, entities| {
        storage.belong_to(entities);
        let (registry, number) = (&entities.registry, storage.registration.number());
        // A debt that a panic has left in a spawner can outlive its entity.
        entities.is_alive(entity)
            && !storage.rows.filled().contains(entity.id())
            && !registry.source.as_ref().is_some_and(|it| it.knows(&registry.facts(number)))
    });
    if lacks_one {
        if editor.entities().registry.is_view_at_work && !entity.is_view() {
            editor.insist_on_view_type::<R>(entity);
        }
        editor.insert_component(entity, R::default());
    }
}

impl Editor<'_> {
    /// Panics unless the view may give a `T` to this simulated entity, or take one from it.
    pub(crate) fn insist_on_view_type<T: Component>(&mut self, entity: Entity) {
        let registry = &self.entities().registry;
        let facts = registry.facts(registry.enrol_component(MaskedStorage::<T>::TYPE));
        assert!(
            matches!(facts.coverage, Coverage::Outside),
            "the view cannot change the `{}` of {entity:?}, since both are the simulation's. Give the \
             type `#[turnstile(outside_simulation)]`, or change it in a system that simulates",
            short_name(type_name::<T>())
        );
    }

    /// Adds to what the world knows of `T`, and tells its storage if there is one yet.
    pub(crate) fn declare<T: Component>(
        &mut self,
        add: impl FnOnce(Declaration<T>) -> Declaration<T>,
    ) -> TypeNumber {
        let component = MaskedStorage::<T>::TYPE;
        let registry = &mut self.entities().registry;
        let number = registry.enrol_component(component);
        let declaration = add(Declaration::new(Facts::clone(&registry.facts(number))));
        registry.set_facts(number, declaration.facts);
        component.upkeep(self, Upkeep::Redeclared);
        number
    }
}
