//! Hooks and observers.

use bench_kit::{
    Routine,
    gameplay::reactions::{self, react},
    work::{BATCH, Reactor},
};
use bevy_ecs::prelude::*;

use crate::column::col;

pub fn insert_and_remove<C: Component + Copy>(component: C, reactor: Reactor) -> Routine {
    let mut world = World::new();
    match reactor {
        Reactor::Hook => {
            let hooks = world.register_component_hooks::<C>();
            hooks.on_add(|_, hook| react(hook.entity)).on_remove(|_, hook| react(hook.entity));
        }
        Reactor::Observer => {
            world.add_observer(|added: On<Add<C>>| react(added.entity));
            world.add_observer(|removed: On<Remove<C>>| react(removed.entity));
        }
    }
    let pairs = (0..BATCH).map(|_| (col::<0, 2>(), col::<1, 2>()));
    let entities: Vec<_> = world.spawn_batch(pairs).collect();
    reactions::insert_and_remove(
        (world, entities),
        move |(world, entities)| world.insert_batch(entities.iter().map(|&e| (e, component))),
        |(world, entities)| {
            entities.iter().for_each(|&e| _ = world.entity_mut(e).remove::<C>());
            world.clear_trackers();
        },
    )
}
