//! Values that stand alone: a resource, and what a `Local` holds.

use std::any::Any;

use shred::{Resource, ResourceId, World};
use turnstile_storages::Index;

use crate::{
    entity::handle::Entity,
    save::codec::edit::Edit,
    save::portable::{Portable, StableHasher, Value},
    storage::declaration::{AsLocal, AsResource},
    world::registry::{
        Coverage, Kept, Rewinding,
        saved::{
            Chosen, InRole, Item, Reached, Saved, Shape, Sum, Taken, Values, finish, no_values,
            typed,
        },
    },
};

impl<T: Resource + Portable + Kept + Clone> Saved for InRole<T, AsResource> {
    fn no_values(&self) -> Box<dyn Values> {
        no_values::<T>()
    }

    fn coverage(&self) -> Coverage {
        Coverage::Rewound(<dyn Rewinding>::of_resource::<T>())
    }

    fn take(&self, world: &World, _: &ResourceId, _: &Chosen) -> Taken {
        Some((Shape::Resource, Box::new(vec![Item(T::clone(&*world.try_fetch()?))])))
    }

    fn put(
        &self,
        world: &mut World,
        _: &ResourceId,
        _: Shape,
        values: Box<dyn Values>,
        _: &[Entity],
    ) {
        typed::<T>(values).into_iter().for_each(|item| world.insert(item.0));
    }

    fn clear(&self, world: &mut World, _: &ResourceId) {
        world.remove::<T>();
    }

    fn hash(&self, world: &World, _: &ResourceId, seed: StableHasher, _: &mut Sum) -> u64 {
        world.try_fetch::<T>().map_or(0, |resource| finish(seed, &*resource))
    }

    fn get(&self, world: &World, _: &ResourceId, _: Index) -> Reached<Value> {
        Some(Value::of(&*world.try_fetch::<T>()?))
    }

    fn set(&self, world: &World, _: &ResourceId, _: Index, edit: Edit<'_>) -> Reached<()> {
        let mut resource = world.try_fetch_mut::<T>()?;
        Some(edit.make(&*resource).map(|new| edit.apply(new, &mut *resource)))
    }
}

impl<T: Portable + Kept + Clone> Saved for InRole<T, AsLocal> {
    fn no_values(&self) -> Box<dyn Values> {
        no_values::<T>()
    }

    fn coverage(&self) -> Coverage {
        Coverage::of_local::<T>()
    }

    fn hash_local(&self, value: &dyn Any, seed: StableHasher) -> u64 {
        finish(seed, value.downcast_ref::<T>().expect("facts are kept by type"))
    }
}
