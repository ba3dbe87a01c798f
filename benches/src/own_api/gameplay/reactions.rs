//! Hooks and observers.

use bench_kit::{
    Routine,
    gameplay::reactions::{self, react},
    work::{BATCH, Reactor},
};
use turnstile_ecs::prelude::*;

use crate::own_api::columns::{Plain, plain};

type Third = Plain<2>;

pub fn insert_and_remove(reactor: Reactor) -> Routine {
    let mut world = World::new();
    world.register::<Third>();
    match reactor {
        Reactor::Hook => world.declare::<Third>(|third| {
            third.on_insert(|entity, _| react(entity)).on_remove(|entity, _| react(entity))
        }),
        Reactor::Observer => {
            world.observe(|inserted: OnInsert<Third>| react(inserted.entity()));
            world.observe(|removed: OnRemove<Third>| react(removed.entity()));
        }
    }
    let entities = world.spawn_batch((0..BATCH).map(|_| (plain::<0>(), plain::<1>())));
    // `run` ends with the observers that are due.
    reactions::insert_and_remove(
        (world, entities),
        |(world, entities)| {
            world.run(|mut thirds: WriteStorage<Third>| {
                entities.iter().for_each(|&e| _ = thirds.insert(e, plain()).unwrap());
            });
        },
        |(world, entities)| {
            world.run(|mut thirds: WriteStorage<Third>| {
                entities.iter().for_each(|&e| _ = thirds.remove(e));
            });
        },
    )
}
