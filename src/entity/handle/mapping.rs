//! Rewriting the handles inside a value.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque},
    hash::{BuildHasher, Hash},
};

use super::Entity;

/// A value that holds handles, which have to change when it moves to other entities.
///
/// `#[derive(Component)]` reaches a component's own `Entity` fields without it. Derive it for a type
/// that lies inside a component, or implement it to take the place of what the derive would do.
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

/// Lets the derive go into a field if that is [`MapEntities`]. Otherwise the call falls to
/// [`HasNoHandles`].
pub struct Field<'a, T: ?Sized>(pub &'a mut T);

impl<T: MapEntities + ?Sized> Field<'_, T> {
    /// Rewrites the field's handles.
    pub fn map_handles(self, map: &mut dyn FnMut(Entity) -> Entity) {
        self.0.map_entities(map);
    }
}

/// See [`Field`].
pub trait HasNoHandles: Sized {
    /// Does nothing.
    fn map_handles(self, _map: &mut dyn FnMut(Entity) -> Entity) {}
}

impl<T: ?Sized> HasNoHandles for Field<'_, T> {}

/// As [`Field`], for the keys of a set or a map whose type does not spell `Entity` out.
pub struct Keys<'a, T: ?Sized>(pub &'a mut T);

impl<T: ?Sized> HasNoHandles for Keys<'_, T> {}

macro_rules! keyed {
    ($([$($generics:tt)*] $container:ty, $key:ident in $entry:tt;)*) => {$(
        impl<$($generics)*> Keys<'_, $container> {
            /// Rewrites the keys' handles. A key that changes has to move, so it builds anew.
            pub fn map_handles(self, map: &mut dyn FnMut(Entity) -> Entity) {
                let entries = std::mem::take(self.0).into_iter().map(|mut entry| {
                    let $entry = &mut entry;
                    $key.map_entities(map);
                    entry
                });
                self.0.extend(entries);
            }
        }
    )*};
}

keyed! {
    [K: MapEntities + Ord] BTreeSet<K>, key in key;
    [K: MapEntities + Ord, V] BTreeMap<K, V>, key in (key, _);
    [K: MapEntities + Eq + Hash, S: BuildHasher + Default] HashSet<K, S>, key in key;
    [K: MapEntities + Eq + Hash, V, S: BuildHasher + Default] HashMap<K, V, S>, key in (key, _);
}

macro_rules! valued {
    ($([$($generics:tt)*] $container:ty),*) => {$(
        impl<K, V: MapEntities, $($generics)*> Field<'_, $container> {
            /// Rewrites the values' handles, in a map that goes by an alias.
            pub fn map_handles(self, map: &mut dyn FnMut(Entity) -> Entity) {
                self.0.values_mut().for_each(|value| value.map_entities(map));
            }
        }
    )*};
}

valued!([] BTreeMap<K, V>, [S] HashMap<K, V, S>);
