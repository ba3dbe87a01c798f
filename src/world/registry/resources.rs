//! A resource has no journal, so it is copied whole.

use std::any::type_name;

use shred::{Resource, ResourceId, World};

use super::{Kept, Restore, Rewinding, Role, Subject};

impl Subject {
    pub(crate) fn of_resource<R: Resource>() -> Self {
        let (id, rust_name) = (ResourceId::new::<R>(), type_name::<R>());
        Self { id, role: Role::Resource, rust_name, facts: Default::default() }
    }
}

impl Rewinding {
    pub(crate) fn of_resource<R: Resource + Kept + Clone>() -> Self {
        let capture = |world: &mut World, _: &_, _: &mut _| {
            Some(Box::new(world.get_mut::<R>()?.clone()) as Box<dyn Kept>)
        };
        Self { capture, restore: restore::<R> }
    }
}

fn restore<R: Resource + Clone>(world: &mut World, restore: Restore<'_>) {
    match (world.get_mut::<R>(), restore.image::<R>()) {
        (Some(resource), Some(image)) => resource.clone_from(image),
        (None, Some(image)) => world.insert(image.clone()),
        (_, None) => drop(world.remove::<R>()),
    }
}
