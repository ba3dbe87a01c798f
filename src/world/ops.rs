//! The world methods that specs does not have.

mod for_world;

use std::{any::Any, sync::Arc};

use shred::{Resource, World};
use turnstile_dispatcher::MaybeSend;

use super::{ComponentRef, Source, WorldReport};
use crate::{
    entity::{
        error::{RelationError, WrongGeneration},
        handle::Entity,
    },
    event::{
        Event,
        observe::{ObserverError, States},
    },
    relation::{ReadLinks, Relation, WriteLinks, prefab::CloneError},
    storage::{AccessMutReturn, Component, Declaration},
    system::{
        Outcome, ReadOnlyFn, SystemFn,
        non_send::{NonSend, NonSendMut},
    },
    world::{
        declare::{AsEvent, AsLocal, AsRelation, AsResource},
        edit::{Bundle, Spawner},
    },
};
#[cfg(feature = "save")]
use crate::{
    reflect::{ReflectError, Reflection},
    save::portable::Value,
};

mod sealed {
    pub trait Sealed {}
    impl Sealed for shred::World {}
}

/// Bundles, relations, prefabs, function systems, observers, events and inspection, for shred's [`World`].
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

    /// Gives an entity a bundle's components, in place of any of the same types.
    ///
    /// # Panics
    /// If the bundle holds one component type twice. Nothing is inserted.
    fn insert_bundle(&mut self, entity: Entity, bundle: impl Bundle)
    -> Result<(), WrongGeneration>;

    /// Removes those of a bundle's components that the entity has. Returns them if it had them all.
    fn remove_bundle<B: Bundle>(&mut self, entity: Entity) -> Option<B>;

    /// One entity's component, if it is alive and has one.
    ///
    /// ```
    /// # use turnstile_ecs::prelude::*;
    /// # #[derive(Component)] struct Hp(u32);
    /// let mut world = World::new();
    /// let hero = world.spawn(Hp(10));
    /// world.component_mut::<Hp>(hero).unwrap().0 -= 3;
    /// assert_eq!(world.component::<Hp>(hero).unwrap().0, 7);
    /// ```
    ///
    /// # Panics
    /// If its storage is borrowed for writing.
    fn component<T: Component>(&self, entity: Entity) -> Option<ComponentRef<'_, T>>;

    /// One entity's component for writing: `&mut T`, or the guard that its storage gives.
    fn component_mut<T: Component>(&mut self, entity: Entity) -> Option<AccessMutReturn<'_, T>>;

    /// As [`delete_entity`](super::WorldExt::delete_entity), with an error that names the link if a
    /// relation [refuses](crate::OnDelete::Refuse).
    fn try_delete(&mut self, entity: Entity) -> Result<(), RelationError>;

    /// Deletes exactly these entities, as for ones that were saved and will be merged again. Their links
    /// go, and no relation's [`ON_DELETE`](Relation::ON_DELETE) acts. If one is not alive, none is deleted.
    ///
    /// Hooks are told. So are observers, unless the entity is [dormant](Self::set_dormant). The usual
    /// way to delete is [`delete_entity`](super::WorldExt::delete_entity).
    fn delete_without_cascade(&mut self, entities: &[Entity]) -> Result<(), WrongGeneration>;

    /// Drops the components and the view's children of exactly these entities, and makes them dormant, while their data is kept
    /// elsewhere. Their handles and links stay good, and so does a [`DeleteOnExit`](crate::DeleteOnExit).
    /// It is [no news](Self::put_back). If one is not alive, none is unloaded.
    ///
    /// A merge that is `returning` fills them again.
    fn unload(&mut self, entities: &[Entity]) -> Result<(), WrongGeneration>;

    /// Runs `work`, whose changes only put state back or away, and so are no news to the simulation.
    ///
    /// Its observers, [`Added`](crate::storage::Added) and [`Removed`](crate::storage::Removed) are not
    /// told. Hooks, `Changed`, journals and the view are, and requirements are met. If observers run meanwhile
    /// for something earlier, what they do is news.
    ///
    /// It visits each storage twice. To bring entities in from a source of your own, use this,
    /// [`receive`](Self::receive), or both.
    ///
    /// ```
    /// # use turnstile_ecs::prelude::*;
    /// #[derive(Component)]
    /// struct Chest;
    ///
    /// let mut world = World::new();
    /// world.observe(|_: OnInsert<Chest>, mut gold: Write<u32>| *gold += 100);
    /// let chest = world.spawn(Chest);
    /// world.put_back(|world| world.remove_bundle::<Chest>(chest));
    /// world.put_back(|world| world.insert_bundle(chest, Chest))?;
    /// world.maintain();
    /// assert_eq!(*world.fetch::<u32>(), 100);
    /// # Ok::<(), turnstile_ecs::WrongGeneration>(())
    /// ```
    fn put_back<R>(&mut self, work: impl FnOnce(&mut World) -> R) -> R;

    /// Runs `work`, which inserts components that come from `source`. What they
    /// [require](Declaration::requires) is added only if the source does not know that type.
    ///
    /// ```
    /// # use turnstile_ecs::{prelude::*, world::Source};
    /// #[derive(Component)]
    /// #[turnstile(requires(Shield, Trail))]
    /// struct Ship;
    ///
    /// #[derive(Component, Default)]
    /// #[turnstile(name = "ship.shield")]
    /// struct Shield;
    ///
    /// #[derive(Component, Default)]
    /// struct Trail;
    ///
    /// let (mut world, server) = (World::new(), Source::knowing(["ship.shield"]));
    /// let ship = world.receive(&server, |world| world.spawn(Ship));
    /// assert_eq!(world.components_of(ship)?, ["Ship", "Trail"]);
    /// # Ok::<(), turnstile_ecs::WrongGeneration>(())
    /// ```
    fn receive<R>(&mut self, source: &Source, work: impl FnOnce(&mut World) -> R) -> R;

    /// Inserts a resource that comes from elsewhere. If it is a [`State`](crate::State) that has systems for
    /// entering or leaving, or entities that go with it, the world changes to that state as by
    /// [`set_state`](Self::set_state), when observers next run.
    fn receive_resource<R: Resource>(&mut self, value: R);

    /// Adds to what this world knows of a component type: its hooks, what it requires, and how it is
    /// cloned, rewound and saved. See [`Declaration`].
    fn declare<T: Component>(&mut self, add: impl FnOnce(Declaration<T>) -> Declaration<T>);

    /// [`declare`](Self::declare) for a resource.
    fn declare_resource<T: Resource>(
        &mut self,
        add: impl FnOnce(Declaration<T, AsResource>) -> Declaration<T, AsResource>,
    );

    /// [`declare`](Self::declare) for a type of event.
    fn declare_event<T: Event>(
        &mut self,
        add: impl FnOnce(Declaration<T, AsEvent>) -> Declaration<T, AsEvent>,
    );

    /// [`declare`](Self::declare) for what the [`Local`](struct@crate::system::Local)s of this type hold.
    fn declare_local<T: 'static>(
        &mut self,
        add: impl FnOnce(Declaration<T, AsLocal>) -> Declaration<T, AsLocal>,
    );

    /// [`declare`](Self::declare) for a relation, which is rewound in any case.
    fn declare_relation<T: Relation>(
        &mut self,
        add: impl FnOnce(Declaration<T, AsRelation>) -> Declaration<T, AsRelation>,
    );

    /// Each `X` that is [attached](Declaration::attach) to one of the world's types, with that type's
    /// stable name. The order does not depend on when the world met them.
    fn attached<X: Any + Send + Sync>(
        &self,
    ) -> impl Iterator<Item = (Option<&'static str>, Arc<X>)> + use<Self, X>;

    /// Borrows the links of a relation for reading.
    fn links<R: Relation>(&self) -> ReadLinks<'_, R>;

    /// Borrows the links of a relation for writing.
    fn links_mut<R: Relation>(&mut self) -> WriteLinks<'_, R>;

    /// One [`Links::link`](crate::relation::Links::link).
    fn link<R: Relation>(
        &mut self,
        source: Entity,
        data: R,
        target: Entity,
    ) -> Result<Option<R>, RelationError>;

    /// Makes an entity and its descendants *dormant*, or wakes them.
    ///
    /// A dormant entity is alive and whole, but no join sees it, not even one of `&entities`. Its
    /// components count as absent, as disabled ones do, and each wakes as enabled as it was. They can
    /// still be inserted and removed. Observers are told of an insertion when the entity wakes.
    ///
    /// `is_alive` and following links work as for any entity, and so does deleting it. The view is told
    /// when an entity falls dormant or wakes, and hooks are not. A child that is linked later stays
    /// awake. Snapshots and saves keep the entity dormant, while specs' `saveload` leaves it out.
    ///
    /// The call toggles each component in the tree, and moves no value. The entities keep their indices
    /// and rows, which are holes in the words of a join.
    fn set_dormant(&mut self, entity: Entity, is_dormant: bool) -> Result<(), WrongGeneration>;

    /// Gives `onto` the components of `from` and the links that start at it, in place of its own. Those that are
    /// `outside_simulation` stay where they are, and so does a link that would close a cycle.
    ///
    /// With [`redirect`](Self::redirect), an entity that a replay has spawned again can go on under its first handle.
    ///
    /// ```
    /// # use turnstile_ecs::prelude::*;
    /// #[derive(Component)]
    /// struct Speed(u32);
    ///
    /// #[derive(Component)]
    /// struct Follows(Entity);
    ///
    /// let mut world = World::new();
    /// let [first, again] = [world.spawn(Speed(1)), world.spawn(Speed(2))];
    /// let camera = world.spawn((Follows(again), Link(ChildOf, again)));
    /// world.move_components(again, first)?;
    /// world.redirect(again, first, &[camera]);
    /// world.delete_entity(again)?;
    /// assert_eq!(world.component::<Speed>(first).unwrap().0, 2);
    /// assert_eq!(world.component::<Follows>(camera).unwrap().0, first);
    /// assert_eq!(world.links::<ChildOf>().target(camera), Some(first));
    /// # Ok::<(), turnstile_ecs::WrongGeneration>(())
    /// ```
    fn move_components(&mut self, from: Entity, onto: Entity) -> Result<(), WrongGeneration>;

    /// Has every link to `from` lead to `to`, if both are alive, and likewise the handles in the enabled components of
    /// `holders`. A link stays if it would close a cycle.
    fn redirect(&mut self, from: Entity, to: Entity, holders: &[Entity]);

    /// A new entity with clones of this one's components, and of the links that start at it.
    ///
    /// The copy of a child is its sibling. The entity's own children are not copied.
    fn clone_entity(&mut self, entity: Entity) -> Result<Entity, CloneError>;

    /// Clones an entity with its descendants, and returns the new root. That gets `overrides` in place
    /// of any components of the same types. The copy is awake, even if the template is dormant.
    ///
    /// Links and [handles](crate::MapEntities) that stay inside the tree lead to the copies, and the
    /// others to where they led. Links into the tree from outside are not cloned.
    ///
    /// A component that is `Clone` is copied, and one that is
    /// [left out of clones](Declaration::left_out_of_clones) is not. specs' save markers are left out,
    /// so give a marker of your own that attribute. Any other component is a
    /// [`CloneError`](crate::CloneError) unless it is overridden, and then nothing is made.
    ///
    /// A disabled component is disabled in the copy too, and a required one that the template has lost
    /// is missing from the copy too. Hooks and observers see the components as insertions. To change a
    /// template, insert a new component. Earlier copies keep what they have.
    ///
    /// ```
    /// # use turnstile_ecs::prelude::*;
    /// # #[derive(Component, Clone)] struct Position(f32);
    /// # #[derive(Component, Clone)] struct Barrel;
    /// let mut world = World::new();
    /// let tower = world.spawn((Position(0.0), Children([Barrel, Barrel])));
    /// world.set_dormant(tower, true)?;
    ///
    /// world.instantiate(tower, Position(7.0))?;
    /// assert!(world.read_storage::<Position>().join().map(|it| it.0).eq([7.0]));
    /// assert_eq!(world.read_storage::<Barrel>().count(), 2);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Panics
    /// If a component's `clone` does. No part of the copy stays.
    fn instantiate(
        &mut self,
        template: Entity,
        overrides: impl Bundle,
    ) -> Result<Entity, CloneError>;

    /// [`instantiate`](Self::instantiate) for each item, as fast as a batch.
    ///
    /// Each call looks at every storage that each entity of the template may be in, and makes a few
    /// allocations, so prefer a batch to a loop. The copies are written a column at a time, and are
    /// [placed](crate::entity#placement) with their kind.
    ///
    /// ```rust
    /// use turnstile_ecs::{ChildOf, Children, prelude::*};
    ///
    /// #[derive(Component, Clone)]
    /// struct Position(f32);
    ///
    /// #[derive(Component, Clone)]
    /// struct Gun;
    ///
    /// let mut world = World::new();
    /// let template = world.spawn((Position(0.0), Children([Gun, Gun])));
    /// world.set_dormant(template, true).unwrap();
    /// assert_eq!(world.read_storage::<Gun>().join().count(), 0);
    ///
    /// let towers = world.instantiate_batch(template, [Position(1.0), Position(2.0)]).unwrap();
    /// assert!(world.read_storage::<Position>().join().map(|it| it.0).eq([1.0, 2.0]));
    /// assert_eq!(world.links::<ChildOf>().sources(towers[0]).len(), 2);
    /// ```
    fn instantiate_batch(
        &mut self,
        template: Entity,
        overrides: impl IntoIterator<Item: Bundle>,
    ) -> Result<Vec<Entity>, CloneError>;

    /// Adds an *observer*: a function system that takes one of [`OnInsert`](crate::OnInsert),
    /// [`OnReplace`](crate::OnReplace), [`OnRemove`](crate::OnRemove) and [`On`](crate::On). Those that
    /// take [`BeforeDelete`](crate::event::BeforeDelete), [`OnAppear`](crate::event::OnAppear) or
    /// [`OnVanish`](crate::event::OnVanish) run at other times, which their pages give.
    ///
    /// It is called once for each time that happens, at the next exclusive step, `maintain` or
    /// [`run`](Self::run). Its commands apply after each call.
    ///
    /// ```
    /// # use turnstile_ecs::prelude::*;
    /// #[derive(Component, Clone)]
    /// struct Bounty(u32);
    ///
    /// let mut world = World::new();
    /// world.observe(|_: OnRemove<Bounty>, bounty: Old<Bounty>, mut gold: Write<u32>| *gold += bounty.0);
    /// let orc = world.spawn(Bounty(25));
    /// world.delete_entity(orc)?;
    /// world.maintain();
    /// assert_eq!(*world.fetch::<u32>(), 25);
    /// # Ok::<(), turnstile_ecs::WrongGeneration>(())
    /// ```
    ///
    /// # Panics
    /// If it takes none of those parameters or several, or asks twice for data that it writes. Also if
    /// it is the view's, and writes anything that has not been declared as outside the simulation.
    fn observe<Marker: 'static, F>(&mut self, observer: F)
    where
        F: SystemFn<Marker, Output: Outcome> + MaybeSend + 'static;

    /// Tells the observers that take [`OnAppear`](crate::event::OnAppear) and
    /// [`OnVanish`](crate::event::OnVanish) the net change since the last call. Call it before you draw. A
    /// [`ReadOnlySchedule`](crate::ReadOnlySchedule) does so by itself.
    ///
    /// No frame runs them, so any number of restores and replays can lie between two calls. First comes
    /// all that has vanished, and then all that has appeared. An entity that was loaded anew, or deleted
    /// and brought back, has lost what the view had put on it, and so does both.
    ///
    /// ```rust
    /// use turnstile_ecs::prelude::*;
    ///
    /// #[derive(Component, Clone, serde::Serialize, serde::Deserialize)]
    /// #[turnstile(saved, name = "reactions.troll")]
    /// struct Troll;
    ///
    /// #[derive(Component)]
    /// #[turnstile(outside_simulation)]
    /// struct Sprite(&'static str);
    ///
    /// #[derive(Component)]
    /// struct HealthBar;
    ///
    /// fn dress(troll: OnAppear<Troll>, mut view: ViewCommands) {
    ///     view.insert(troll.entity(), Sprite("troll.png"));
    ///     view.spawn((HealthBar, Link(ChildOf, troll.entity())));
    /// }
    ///
    /// let mut world = World::new();
    /// world.observe(dress);
    /// let troll = world.spawn(Troll);
    /// world.update_view()?;
    ///
    /// let bytes = Save::of(&mut world, [])?.to_bytes()?;
    /// Load::in_place(&mut world, []).from_bytes(&bytes)?;
    /// world.update_view()?;
    /// assert_eq!(world.component::<Sprite>(troll).unwrap().0, "troll.png");
    /// assert_eq!(world.read_storage::<HealthBar>().count(), 1);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Panics
    /// If an observer does. The others run first.
    fn update_view(&mut self) -> Result<(), ObserverError>;

    /// Aims an event at an entity, for the observers that take [`On`](crate::On) of its type.
    fn trigger(&mut self, entity: Entity, event: impl Event);

    /// [`trigger`](Self::trigger), and then for each of the entity's present
    /// [ancestors](crate::relation::Links::ancestors) by `R`, until an observer [stops](crate::On::stop) it.
    ///
    /// No `EventReader` sees an aimed event.
    ///
    /// ```rust
    /// use turnstile_ecs::{ChildOf, Link, On, prelude::*};
    ///
    /// #[derive(Component)]
    /// struct Button {
    ///     presses: u32,
    /// }
    ///
    /// struct Click;
    ///
    /// fn press(mut click: On<Click>, mut buttons: WriteStorage<Button>) {
    ///     if let Some(button) = buttons.get_mut(click.entity()) {
    ///         button.presses += 1;
    ///         click.stop();
    ///     }
    /// }
    ///
    /// let mut world = World::new();
    /// world.observe(press);
    /// let button = world.spawn(Button { presses: 0 });
    /// let icon = world.spawn(Link(ChildOf, button));
    /// world.bubble::<ChildOf>(icon, Click);
    /// world.maintain();
    /// assert_eq!(world.read_storage::<Button>().get(button).unwrap().presses, 1);
    /// ```
    fn bubble<R: Relation>(&mut self, entity: Entity, event: impl Event);

    /// Has the world enter a [`State`](crate::State) when observers next run, unless it is in that one.
    ///
    /// The systems for leaving the old state run first, then its
    /// [`DeleteOnExit`](crate::DeleteOnExit) entities go, and then the systems for entering run.
    fn set_state(&mut self, state: impl States);

    /// Adds a function system that runs whenever the world enters this state, after those added before.
    ///
    /// ```rust
    /// use turnstile_ecs::{DeleteOnExit, in_state, prelude::*};
    ///
    /// #[derive(Clone, PartialEq)]
    /// enum Mode {
    ///     Playing,
    ///     Paused,
    /// }
    ///
    /// #[derive(Component)]
    /// struct Menu;
    ///
    /// fn open_menu(mut commands: Commands) {
    ///     commands.spawn((Menu, DeleteOnExit(Mode::Paused)));
    /// }
    ///
    /// fn tick(mut ticks: Write<u32>) {
    ///     *ticks += 1;
    /// }
    ///
    /// let mut schedule = Schedule::builder()
    ///     .with_state(Mode::Paused)
    ///     .on_setup(|world| world.on_enter(Mode::Paused, open_menu))
    ///     .add(Stage::Update, tick.run_if(in_state(Mode::Playing)))
    ///     .build()
    ///     .unwrap();
    ///
    /// let mut world = World::new();
    /// schedule.run(&mut world).unwrap();
    /// assert_eq!((*world.fetch::<u32>(), world.read_storage::<Menu>().count()), (0, 1));
    ///
    /// world.set_state(Mode::Playing);
    /// schedule.run(&mut world).unwrap();
    /// assert_eq!((*world.fetch::<u32>(), world.read_storage::<Menu>().count()), (1, 0));
    /// ```
    fn on_enter<Marker: 'static, F>(&mut self, state: impl States, system: F)
    where
        F: SystemFn<Marker, Output: Outcome> + MaybeSend + 'static;

    /// Adds a function system that runs whenever the world leaves this state, after those added before.
    fn on_exit<Marker: 'static, F>(&mut self, state: impl States, system: F)
    where
        F: SystemFn<Marker, Output: Outcome> + MaybeSend + 'static;

    /// Runs a function system at once, applies its commands, runs the observers that are due, and
    /// returns what the system returned.
    ///
    /// Each call is the system's first run, so a [`Local`](struct@crate::system::Local) starts afresh.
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

    /// [`run`](Self::run), for a system that cannot change the simulation.
    ///
    /// # Panics
    /// If it creates or deletes an entity, or queues a lazy update.
    fn run_read_only<Marker, F: ReadOnlyFn<Marker>>(&mut self, system: F) -> F::Output;

    /// Sends an event, which each schedule's readers see in its next frame.
    fn send_event<E: Event>(&mut self, event: E);

    /// Adds a resource that need not be `Send`, in place of any of its type. It belongs to this world,
    /// and only this thread can use it or will drop it.
    ///
    /// The world stays `Send` and `Sync`. If the world is dropped or the value is replaced on this
    /// thread, the value is dropped at once. If that happens on another thread, it is dropped when this
    /// thread next ends a stage, calls `maintain` or uses a non-`Send` resource on any world, or else
    /// when this thread ends.
    fn insert_non_send<T: 'static>(&mut self, resource: T);

    /// Takes a non-`Send` resource out of the world. It panics on any thread but the resource's.
    fn remove_non_send<T: 'static>(&mut self) -> Option<T>;

    /// Borrows a non-`Send` resource. It panics if that is missing, mutably borrowed or another thread's.
    fn non_send<T: 'static>(&self) -> NonSend<'_, T>;

    /// Borrows a non-`Send` resource mutably. It panics if that is missing, borrowed or another thread's.
    fn non_send_mut<T: 'static>(&self) -> NonSendMut<'_, T>;

    /// A number that stands for the living handles, and for the components, links and resources of the
    /// simulation that are [`saved`](Declaration::saved). Equal worlds have the same one on every
    /// platform and Rust version, however they came about. It does not resist forgery.
    ///
    /// After the first call, which switches their journals on, it hashes only the words that have
    /// changed, and the resources.
    ///
    /// It leaves out events, `Local`s and the time, and a type that the world never uses has no effect
    /// on it. To stay equal, two peers' worlds also need arithmetic that agrees.
    ///
    /// # Panics
    /// If a value refuses to be serialized.
    #[cfg(feature = "save")]
    fn checksum(&mut self) -> u64;

    /// Reaches the [`saved`](Declaration::saved) and the run-time types by name.
    #[cfg(feature = "save")]
    fn reflect(&self) -> Reflection<'_>;

    /// Defines a [run-time component type](crate::reflect::RuntimeComponent), whose name reads `prefix:name`.
    /// Doing so again with an equal template changes nothing.
    ///
    /// A value that is inserted or set by name must fit `template`, part by part:
    ///
    /// | In the template | Takes |
    /// |---|---|
    /// | A map with entries | A map with no other keys. Those that it lacks come from the template |
    /// | A float | A float, or an integer, which becomes one |
    /// | `()`, a variant or a `Some` | Anything |
    /// | Anything else | A value of its kind. Lists and empty maps may hold anything |
    ///
    /// So `()` is no template. Inserting `()` gives the template itself.
    #[cfg(feature = "save")]
    fn define_component(
        &mut self,
        name: &str,
        template: impl Into<Value>,
    ) -> Result<(), ReflectError>;

    /// [`insert_bundle`](Self::insert_bundle) for one component of a saved or a run-time type.
    #[cfg(feature = "save")]
    fn insert_by_name(
        &mut self,
        entity: Entity,
        name: &str,
        value: impl Into<Value>,
    ) -> Result<(), ReflectError>;

    /// Drops a component of a saved or a run-time type, and says whether the entity had one.
    #[cfg(feature = "save")]
    fn remove_by_name(&mut self, entity: Entity, name: &str) -> Result<bool, ReflectError>;

    /// As [`send_event`](Self::send_event), for a `saved` type of event.
    #[cfg(feature = "save")]
    fn send_by_name(&mut self, name: &str, value: impl Into<Value>) -> Result<(), ReflectError>;

    /// As [`receive_resource`](Self::receive_resource), for a `saved` resource or state.
    #[cfg(feature = "save")]
    fn receive_by_name(&mut self, name: &str, value: impl Into<Value>) -> Result<(), ReflectError>;

    /// Whether anything waits for `maintain` or the next frame: lazy updates, deferred creations and
    /// deletions, or something that observers are to be told. Taking a snapshot would do that work now.
    fn has_pending_work(&mut self) -> bool;

    /// Drops the world's hooks, and any that are declared later. That keeps a
    /// [fork](crate::Snapshot::restore) from acting on things outside it.
    fn disable_hooks(&mut self);

    /// Each storage's count, bytes and fullness. It borrows every storage for reading.
    fn inspect(&self) -> WorldReport;

    /// The sorted names of an entity's components. It borrows every storage for reading.
    fn components_of(&self, entity: Entity) -> Result<Vec<String>, WrongGeneration>;
}
