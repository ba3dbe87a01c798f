//! The parameters that make a function an observer.

use std::{
    any::{Any, TypeId, type_name},
    fmt,
    marker::PhantomData,
    ops::{Deref, DerefMut},
};

use shred::World;
use turnstile_dispatcher::internal::short_name;

use crate::{
    entity::handle::Entity,
    event::Event,
    storage::{Component, MaskedStorage, Occurrence},
    system::{
        Notice, OldValues, Param, Payload, Scope, Topic,
        custom::{Observing, Part, Uses},
    },
    world::{
        editor::Editor,
        registry::{Interest, Lifecycle, TypeNumber},
    },
};

#[cold]
fn not_observing<P>() -> ! {
    panic!(
        "`{}` is a parameter of observers, and nothing has happened for it. Pass its function to \
         `world.observe`",
        short_name(type_name::<P>())
    )
}

fn declare<T: Component>(editor: &mut Editor<'_>, step: Lifecycle, wish: Interest) -> TypeNumber {
    editor.declare::<T>(|mut declaration| {
        let interest = &mut declaration.facts.interests[step as usize];
        *interest = Interest { is_observed: true, keep_old: interest.keep_old.or(wish.keep_old) };
        declaration
    })
}

fn take_notes<T: Component>(world: &mut World) -> Vec<Occurrence> {
    let storage = world.get_mut::<MaskedStorage<T>>();
    storage.and_then(|it| it.reactions.as_mut()).map_or_else(Vec::new, |it| it.take_occurrences())
}

fn lifecycle<T: Component>(step: Lifecycle) -> Topic {
    let (component, declare, take_notes) = (TypeId::of::<T>(), declare::<T>, take_notes::<T>);
    Topic::Component { component, step, declare, take_notes }
}

fn sight<T: Component>(has_appeared: bool) -> Topic {
    Topic::Sight { component: TypeId::of::<T>(), has_appeared, look: super::sight::look::<T> }
}

/// Parameters that name an entity. Each topic may mention the component `T`.
macro_rules! entity_params {
    ($($(#[$docs:meta])* $name:ident = $topic:expr;)*) => {$(
        $(#[$docs])*
        pub struct $name<T>(Entity, PhantomData<fn() -> T>);

        impl<T> $name<T> {
            /// Whose component it is.
            pub fn entity(&self) -> Entity {
                self.0
            }
        }

        impl<T> fmt::Debug for $name<T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_tuple(stringify!($name)).field(&self.0).finish()
            }
        }

        impl<T: Component> Param for $name<T> {
            type State = Option<Entity>;
            type Item<'w> = Self;

            fn declare(uses: &mut Uses) {
                uses.topics.push($topic);
            }

            #[inline]
            fn fetch(entity: &mut Option<Entity>, _: Scope<'_>) -> Self {
                Self(entity.unwrap_or_else(|| not_observing::<Self>()), PhantomData)
            }

            #[inline]
            fn parts(entity: &mut Option<Entity>, visit: &mut impl FnMut(Part<'_>)) {
                visit(Part::Observing(entity));
            }
        }
    )*};
}

impl Observing for Option<Entity> {
    fn borrow_from(&mut self, notice: &mut Notice) {
        *self = Some(notice.entity);
    }

    fn give_back(&mut self, _: &mut Notice) {}
}

entity_params! {
    /// An entity got a `T`, and had none. If it was dormant, that is told when it wakes.
    ///
    /// It makes a function an [observer](crate::world::WorldOps::observe). By the time that runs, the
    /// entity may have changed again, or be dead.
    OnInsert = lifecycle::<T>(Lifecycle::Insert);
    /// An insertion took the place of an entity's `T`. [`Old`] gives the one that went.
    ///
    /// It makes a function an [observer](crate::world::WorldOps::observe). By the time that runs, the
    /// entity may have changed again, or be dead.
    OnReplace = lifecycle::<T>(Lifecycle::Replace);
    /// An entity lost its `T`, or was deleted with one. [`Old`] gives it.
    ///
    /// It makes a function an [observer](crate::world::WorldOps::observe). By the time that runs, the
    /// entity may have changed again, or be dead. To look at it first, use [`BeforeDelete`].
    OnRemove = lifecycle::<T>(Lifecycle::Remove);
    /// An entity that has a `T` is about to be deleted. It still has its components and links, and so
    /// do all that go with it. Children are told of before their parents.
    ///
    /// It makes a function an [observer](crate::world::WorldOps::observe), which runs inside the
    /// deletion. Its commands apply afterwards, when the other observers next run.
    ///
    /// All the calls come before anything goes, whether a command or a method of the world asks for the
    /// deletion. The observer cannot call it off, but a child that it unlinks through `WriteLinks`
    /// stays. It also runs for a `T` that is dormant or disabled. `get` gives `None` for those, so use
    /// `get_dormant` or `get_disabled`.
    ///
    /// ```
    /// # use turnstile_ecs::prelude::*;
    /// #[derive(Component)]
    /// struct Weight(u32);
    ///
    /// fn lighten(item: BeforeDelete<Weight>, bags: ReadLinks<ChildOf>, mut weights: WriteStorage<Weight>) {
    ///     let own = weights.get(item.entity()).map_or(0, |weight| weight.0);
    ///     if let Some(total) = bags.target(item.entity()).and_then(|bag| weights.get_mut(bag)) {
    ///         total.0 -= own;
    ///     }
    /// }
    ///
    /// let mut world = World::new();
    /// world.observe(lighten);
    /// let bag = world.spawn(Weight(10));
    /// let bread = world.spawn((Weight(3), Link(ChildOf, bag)));
    /// world.delete_entity(bread)?;
    /// assert_eq!(world.component::<Weight>(bag).unwrap().0, 7);
    /// # Ok::<(), turnstile_ecs::WrongGeneration>(())
    /// ```
    ///
    /// ```rust
    /// use turnstile_ecs::prelude::*;
    ///
    /// #[derive(Component)]
    /// struct Barrel;
    ///
    /// #[derive(Component, Clone)]
    /// struct Position(i32);
    ///
    /// #[derive(Component)]
    /// struct Crater;
    ///
    /// fn explode(barrel: BeforeDelete<Barrel>, positions: ReadStorage<Position>, mut commands: Commands) {
    ///     commands.spawn((Crater, positions.get(barrel.entity()).cloned()));
    /// }
    ///
    /// let mut world = World::new();
    /// world.observe(explode);
    /// let cart = world.spawn(Children([(Barrel, Position(7))]));
    /// world.delete_entity(cart).unwrap();
    /// world.maintain();
    /// assert!((&world.read_storage::<Crater>(), &world.read_storage::<Position>()).join().map(|it| it.1.0).eq([7]));
    /// ```
    BeforeDelete = Topic::Deletion(|editor| editor.declare::<T>(|it| it));
    /// Joins see an entity's `T`, and did not at the last [update of the view](crate::world::WorldOps::update_view).
    /// The reason does not matter: a spawn, a load, a restore, waking or any other.
    ///
    /// It makes a function an [observer](crate::world::WorldOps::observe) of the view, which cannot write the
    /// simulation. A new one is told of every `T` that is there. The children that it spawns for the
    /// entity are deleted when that `T` vanishes.
    ///
    /// It may write a component or a resource that is `outside_simulation`, and may take `ViewCommands`
    /// and `NonSendMut`. What it adds to the entity stays until the entity is deleted, or until you
    /// remove it.
    ///
    /// An entity goes by its handle, and a replay with other inputs may give that handle to another
    /// entity with a `T`. So where a sprite depends on a component's value, also follow `Changed` in a
    /// read-only schedule.
    ///
    /// ```
    /// # use turnstile_ecs::prelude::*;
    /// #[derive(Component, Clone)]
    /// #[turnstile(rewound)]
    /// struct Orc;
    ///
    /// #[derive(Component)]
    /// #[turnstile(outside_simulation)]
    /// struct Sprite(&'static str);
    ///
    /// let mut world = World::new();
    /// world.observe(|orc: OnAppear<Orc>, mut view: ViewCommands| view.insert(orc.entity(), Sprite("orc.png")));
    /// let orc = world.spawn(Orc);
    /// let before = Snapshot::take(&mut world, [])?;
    /// world.delete_entity(orc)?;
    /// before.restore(&mut world, [])?;
    /// world.update_view()?;
    /// assert_eq!(world.component::<Sprite>(orc).unwrap().0, "orc.png");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    OnAppear = sight::<T>(true);
    /// Joins saw an entity's `T` at the last [update of the view](crate::world::WorldOps::update_view), and no
    /// longer do. The entity may be dead or dormant.
    ///
    /// It makes a function an [observer](crate::world::WorldOps::observe) of the view, as [`OnAppear`] does.
    OnVanish = sight::<T>(false);
}

/// Beside [`OnReplace<T>`] or [`OnRemove<T>`], a clone of the component that went.
///
/// ```rust
/// use turnstile_ecs::{Old, OnRemove, prelude::*};
///
/// #[derive(Component, Clone)]
/// struct Carries(u32);
///
/// #[derive(Component)]
/// struct Loot(u32);
///
/// fn drop_loot(_: OnRemove<Carries>, carried: Old<Carries>, mut commands: Commands) {
///     commands.spawn(Loot(carried.0));
/// }
///
/// let mut world = World::new();
/// world.observe(drop_loot);
/// let orc = world.spawn(Carries(25));
/// world.delete_entity(orc).unwrap();
/// world.maintain();
/// assert!(world.read_storage::<Loot>().join().map(|loot| loot.0).eq([25]));
/// ```
pub struct Old<'a, T>(&'a T);

impl<T> Deref for Old<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0
    }
}

impl<T: fmt::Debug> fmt::Debug for Old<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Old").field(self.0).finish()
    }
}

impl<T: Component + Clone + Send + Sync> Param for Old<'_, T> {
    type State = Option<Payload>;
    type Item<'w> = Old<'w, T>;

    fn declare(uses: &mut Uses) {
        uses.old_values.push(OldValues {
            component: TypeId::of::<T>(),
            keep: |old: &dyn Any| Box::new(old.downcast_ref::<T>().expect("kept by type").clone()),
        });
    }

    #[inline]
    fn fetch<'w>(old: &'w mut Option<Payload>, _: Scope<'w>) -> Old<'w, T> {
        Old(old
            .as_ref()
            .and_then(|old| old.downcast_ref())
            .unwrap_or_else(|| not_observing::<Self>()))
    }

    #[inline]
    fn parts(state: &mut Self::State, visit: &mut impl FnMut(Part<'_>)) {
        visit(Part::Observing(state));
    }
}

impl Observing for Option<Payload> {
    fn borrow_from(&mut self, notice: &mut Notice) {
        std::mem::swap(self, &mut notice.payload);
    }

    fn give_back(&mut self, notice: &mut Notice) {
        std::mem::swap(self, &mut notice.payload);
    }
}

/// An event that was [aimed](crate::world::WorldOps::trigger) at an entity. It dereferences to the event,
/// mutably too: later observers see the change.
///
/// It makes a function an [observer](crate::world::WorldOps::observe).
///
/// ```
/// # use turnstile_ecs::prelude::*;
/// #[derive(Component)]
/// struct Armour(u32);
///
/// struct Hit(u32);
///
/// let mut world = World::new();
/// world.observe(|mut hit: On<Hit>, armour: ReadStorage<Armour>, mut wounds: Write<u32>| {
///     match armour.get(hit.entity()) {
///         Some(armour) if armour.0 >= hit.0 => hit.stop(),
///         Some(armour) => hit.0 -= armour.0,
///         None => *wounds += hit.0,
///     }
/// });
///
/// let knight = world.spawn(());
/// let helmet = world.spawn((Armour(3), Link(ChildOf, knight)));
/// world.bubble::<ChildOf>(helmet, Hit(2));
/// world.bubble::<ChildOf>(helmet, Hit(10));
/// world.maintain();
/// assert_eq!(*world.fetch::<u32>(), 7);
/// ```
pub struct On<'a, E> {
    event: &'a mut E,
    entity: Entity,
    origin: Entity,
    is_stopped: &'a mut bool,
}

impl<E> On<'_, E> {
    /// The entity that the event has reached. It may have been deleted since the event was aimed.
    pub fn entity(&self) -> Entity {
        self.entity
    }

    /// The entity that it was aimed at, before it bubbled.
    pub fn origin(&self) -> Entity {
        self.origin
    }

    /// Keeps it from bubbling further. The other observers still get it for this entity.
    pub fn stop(&mut self) {
        *self.is_stopped = true;
    }
}

impl<E> Deref for On<'_, E> {
    type Target = E;

    fn deref(&self) -> &E {
        self.event
    }
}

impl<E> DerefMut for On<'_, E> {
    fn deref_mut(&mut self) -> &mut E {
        self.event
    }
}

impl<E: fmt::Debug> fmt::Debug for On<'_, E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("On").field(&self.entity).field(self.event).finish()
    }
}

impl<E: Event> Param for On<'_, E> {
    type State = Option<Notice>;
    type Item<'w> = On<'w, E>;

    fn declare(uses: &mut Uses) {
        uses.topics.push(Topic::Event(TypeId::of::<E>()));
    }

    #[inline]
    fn fetch<'w>(notice: &'w mut Option<Notice>, _: Scope<'w>) -> On<'w, E> {
        let on = notice.as_mut().and_then(|Notice { entity, origin, payload, is_stopped }| {
            let event = payload.as_mut()?.downcast_mut()?;
            Some(On { event, entity: *entity, origin: *origin, is_stopped })
        });
        on.unwrap_or_else(|| not_observing::<Self>())
    }

    #[inline]
    fn parts(state: &mut Self::State, visit: &mut impl FnMut(Part<'_>)) {
        visit(Part::Observing(state));
    }
}

impl Observing for Option<Notice> {
    fn borrow_from(&mut self, notice: &mut Notice) {
        *self = Some(Notice { payload: notice.payload.take(), ..*notice });
    }

    fn give_back(&mut self, notice: &mut Notice) {
        self.take().into_iter().for_each(|own| *notice = own);
    }
}
