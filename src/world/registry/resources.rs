//! A resource has no journal, so it is copied whole.

use std::{
    any::{Any, type_name},
    marker::PhantomData,
};

use shred::{Resource, ResourceId, World};

use super::{Held, Images, Kept, Restore, Rewinding, Role, Subject, Tracking, Unshared};
use crate::snapshot::image::Scale;

impl Subject {
    pub(crate) fn of_resource<R: Resource>() -> Self {
        let (id, rust_name) = (ResourceId::new::<R>(), type_name::<R>());
        Self { id, role: Role::Resource, rust_name, facts: Default::default() }
    }
}

impl dyn Rewinding {
    pub(crate) fn of_resource<R: Resource + Kept + Clone>() -> &'static Self {
        &Whole::<R>(PhantomData)
    }
}

struct Whole<R>(PhantomData<fn() -> R>);

impl<R: Resource + Kept + Clone> Rewinding for Whole<R> {
    fn capture(
        &self,
        world: &mut World,
        _: &ResourceId,
        _: &mut Tracking,
    ) -> Option<Box<dyn Kept>> {
        Some(Box::new(world.get_mut::<R>()?.clone()))
    }

    fn restore(&self, world: &mut World, restore: Restore<'_>) {
        match (world.get_mut::<R>(), restore.image::<R>()) {
            (Some(resource), Some(image)) => resource.clone_from(image),
            (None, Some(image)) => world.insert(image.clone()),
            (_, None) => drop(world.remove::<R>()),
        }
    }

    fn weigh(&self, images: Images<'_>, scale: &mut Scale<'_>) {
        if let Some(resource) = images.0[0].and_then(<dyn Any>::downcast_ref::<R>) {
            scale.add(std::slice::from_ref(resource));
        }
    }

    fn compare(&self, images: Images<'_>, found: &mut dyn FnMut(Unshared<'_>)) {
        let held = |value| Held { value, is_switched_off: false };
        found(Unshared::Resource(images.0.map(|image| image.map(held))));
    }
}
