//! Rewriting the handles inside a value.

use std::{
    any::{Any, TypeId},
    collections::VecDeque,
    sync::LazyLock,
};

use rustc_hash::FxHashMap;

use super::Entity;

/// A value that holds handles, which have to change when it moves to other entities.
///
/// The derives of a component and of a relation reach their own `Entity` fields without it. Derive it for a type
/// that lies inside one, or implement it to take the place of what the derive would do. If that is forgotten,
/// cloning the component is a [`CloneError`](crate::CloneError), and the relation does not compile.
///
/// Rust shows a derive nothing of another type's fields, so some types need a line more:
///
/// - If the handles lie in a struct or an enum of your own inside a field, derive `MapEntities` or
///   `Portable` for that. Do the same for a type that implements `Component` or `Relation` by hand.
/// - If they lie in a container that lends no mutable items, implement `MapEntities` for the component.
/// - If a generic type implements `Component` or `Relation` by hand, also declare `maps_entities()`.
///
/// ```
/// # use turnstile_ecs::prelude::*;
/// #[derive(Component, Clone, MapEntities)]
/// struct Aims {
///     with: Option<Entity>,
///     range: f32,
/// }
///
/// let mut world = World::new();
/// let turret = world.spawn(());
/// world.insert_bundle(turret, Aims { with: Some(turret), range: 9.0 })?;
/// let twin = world.clone_entity(turret)?;
/// assert_eq!(world.read_storage::<Aims>().get(twin).unwrap().with, Some(twin));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// ```rust
/// use turnstile_ecs::{ChildOf, Link, prelude::*};
///
/// #[derive(Component, Clone)]
/// struct Wiring {
///     battery: Entity,
///     owner: Option<Entity>,
/// }
///
/// let mut world = World::new();
/// let [player, robot] = [(); 2].map(|()| world.spawn(()));
/// let battery = world.spawn(Link(ChildOf, robot));
/// world.insert_bundle(robot, Wiring { battery, owner: Some(player) }).unwrap();
///
/// let twin = world.instantiate(robot, ()).unwrap();
/// let wiring = world.read_storage::<Wiring>().get(twin).cloned().unwrap();
/// assert_eq!(world.links::<ChildOf>().target(wiring.battery), Some(twin));
/// assert_eq!(wiring.owner, Some(player));
/// ```
#[diagnostic::on_unimplemented(
    message = "the handles inside `{Self}` cannot be rewritten",
    note = "add `#[derive(MapEntities)]` to it"
)]
pub trait MapEntities {
    /// Replaces each handle with what `map` gives for it.
    fn map_entities(&mut self, map: &mut dyn FnMut(Entity) -> Entity);
}

impl MapEntities for Entity {
    fn map_entities(&mut self, map: &mut dyn FnMut(Entity) -> Entity) {
        *self = map(*self);
    }
}

impl<T: MapEntities + ?Sized> MapEntities for Box<T> {
    fn map_entities(&mut self, map: &mut dyn FnMut(Entity) -> Entity) {
        (**self).map_entities(map);
    }
}

macro_rules! item_by_item {
    ($([$($generics:tt)*] $container:ty),*) => {$(
        impl<T: MapEntities, $($generics)*> MapEntities for $container {
            fn map_entities(&mut self, map: &mut dyn FnMut(Entity) -> Entity) {
                self.iter_mut().for_each(|item| item.map_entities(map));
            }
        }
    )*};
}

item_by_item!([] Option<T>, [] Vec<T>, [] VecDeque<T>, [] [T], [const N: usize] [T; N]);

/// Rewrites the handles in a value of one type.
pub type MapHandles = fn(&mut dyn Any, &mut dyn FnMut(Entity) -> Entity);

/// What `#[derive(MapEntities)]` leaves with the linker. It serves a type whose impl of `Component` or
/// `Relation` is written by hand, and so says nothing of handles.
pub struct LinkedMapping(fn() -> TypeId, MapHandles);

inventory::collect!(LinkedMapping);

impl LinkedMapping {
    /// That of `T`.
    pub const fn of<T: MapEntities + 'static>() -> Self {
        Self(TypeId::of::<T>, map_erased::<T>)
    }

    pub(crate) fn find<T: 'static>() -> Option<MapHandles> {
        static BY_TYPE: LazyLock<FxHashMap<TypeId, MapHandles>> = LazyLock::new(|| {
            inventory::iter::<LinkedMapping>.into_iter().map(|it| ((it.0)(), it.1)).collect()
        });
        BY_TYPE.get(&TypeId::of::<T>()).copied()
    }
}

pub(crate) fn map_erased<T: MapEntities + 'static>(
    value: &mut dyn Any,
    map: &mut dyn FnMut(Entity) -> Entity,
) {
    value.downcast_mut::<T>().expect("mappings are kept by type").map_entities(map);
}
