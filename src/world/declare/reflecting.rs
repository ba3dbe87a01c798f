//! How the values of one type are reached by name, in each role.

use std::any::Any;

use shred::{Resource, ResourceId, World};
use turnstile_storages::{AccessMut, Index};

use super::{AsEvent, AsLocal, AsRelation, AsResource};
use crate::{
    entity::{fetch_entities, handle::Entity},
    save::portable::{Portable, Value, ValueError},
    storage::{AsComponent, Component, Declaration, MaskedStorage},
    world::{edit::Bundle, editor::Editor, registry::Kept},
};

/// `None` if there is no such value.
type Reached<T> = Option<Result<T, ValueError>>;

/// Reaches one value: a resource, which ignores the index, or a component, even a hidden one.
#[derive(Clone, Copy)]
pub(crate) struct Reflecting {
    pub(crate) get: fn(&World, &ResourceId, Index) -> Reached<Value>,
    /// Writes in place. Nothing is borrowed mutably unless the value suits the type.
    pub(crate) set: fn(&World, &ResourceId, Index, &Value) -> Reached<()>,
}

/// How a component comes to a living entity, and goes.
#[derive(Clone, Copy)]
pub(crate) struct Moving {
    pub(crate) make: fn(&Value) -> Result<Box<dyn Kept>, ValueError>,
    /// Takes what `make` gave.
    pub(crate) insert: fn(&mut Editor<'_>, ResourceId, Entity, Box<dyn Any>),
    /// Says whether there was one.
    pub(crate) remove: fn(&mut Editor<'_>, ResourceId, Entity) -> bool,
}

/// A role in which a `T` can be reached by name.
pub trait Reflected<T>: Sized {
    /// By default the type is only listed.
    fn reflect(_: &mut Declaration<T, Self>) {}
}

impl<T> Reflected<T> for AsEvent {}
impl<T> Reflected<T> for AsLocal {}
impl<T> Reflected<T> for AsRelation {}

impl<T: Component + Portable + Kept> Reflected<T> for AsComponent {
    fn reflect(declaration: &mut Declaration<T, Self>) {
        declaration.facts.set_extra(Reflecting { get: get_row::<T>, set: set_row::<T> });
        declaration.facts.set_extra(Moving {
            make: |value| Ok(Box::new(value.to::<T>()?)),
            insert: |editor, _, entity, made| {
                let component: T = *made.downcast().expect("facts are kept by type");
                editor.insert(entity, component.into_parts()).expect("the entity is alive");
            },
            remove: |editor, _, entity| {
                matches!(editor.remove::<<T as Bundle>::Parts>(entity), Ok(Some(_)))
            },
        });
    }
}

fn get_row<T: Component + Portable>(
    world: &World,
    id: &ResourceId,
    index: Index,
) -> Reached<Value> {
    world.try_fetch_by_id::<MaskedStorage<T>>(id.clone())?.rows.get_filled(index).map(Value::of)
}

fn set_row<T: Component + Portable>(
    world: &World,
    id: &ResourceId,
    index: Index,
    value: &Value,
) -> Reached<()> {
    let mut storage = world.try_fetch_mut_by_id::<MaskedStorage<T>>(id.clone())?;
    storage.belong_to(&fetch_entities(world));
    storage.rows.get_filled(index)?;
    Some(value.to().map(|component| {
        if let Some(mut row) = storage.rows.get_filled_mut(index) {
            *row.access_mut() = component;
        }
    }))
}

impl<T: Resource + Portable> Reflected<T> for AsResource {
    fn reflect(declaration: &mut Declaration<T, Self>) {
        declaration.facts.set_extra(Reflecting {
            get: |world, _, _| Some(Value::of(&*world.try_fetch::<T>()?)),
            set: |world, _, _, value| {
                let mut resource = world.try_fetch_mut::<T>()?;
                Some(value.to().map(|new| *resource = new))
            },
        });
    }
}
