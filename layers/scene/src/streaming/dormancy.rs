//! Putting trees to sleep, and waking only what streaming has put to sleep.

use serde::{Deserialize, Serialize};
use turnstile_ecs::prelude::*;

/// Marks an entity that is dormant because of its cell, and not because the user made it so.
#[derive(Component, Clone, Default, Serialize, Deserialize)]
#[turnstile(saved, name = "turnstile_scene::Parked", left_out_of_clones)]
pub(super) struct Parked;

/// An entity's component, whether the entity is awake or dormant.
pub(super) fn get_even_if_dormant<'a, T: Component>(
    storage: &'a ReadStorage<'_, T>,
    entity: Entity,
) -> Option<&'a T> {
    storage.get(entity).or_else(|| storage.get_dormant(entity))
}

/// Each entity comes with whether it and its descendants should be parked. They are alive, and none is
/// below another.
pub(super) fn park_or_wake(world: &mut World, roots: impl Iterator<Item = (Entity, bool)>) {
    let mut plan = Vec::new();
    {
        let (entities, links) = (world.entities(), world.links::<ChildOf>());
        let mut parked = world.write_storage::<Parked>();
        for (root, should_park) in roots {
            for entity in [root].into_iter().chain(links.descendants(root)) {
                let is_dormant = entities.is_dormant(entity);
                if should_park && !is_dormant {
                    parked.insert(entity, Parked).expect("it is alive");
                }
                let stays_dormant = should_park || (parked.remove(entity).is_none() && is_dormant);
                plan.push((entity, stays_dormant));
            }
        }
    }
    // `set_dormant` reaches descendants too. They come later in the plan, which puts them right.
    for (entity, is_dormant) in plan {
        if world.entities().is_dormant(entity) != is_dormant {
            world.set_dormant(entity, is_dormant).expect("it is alive");
        }
    }
}
