//! Structural changes. Fetching the storages is part of every iteration.

use bench_kit::{Routine, population::Population, work::BATCH};
use specs::prelude::*;

use super::columns::{Col, InVec, col, populated, with_fifteen_types};

pub fn add_remove() -> Routine {
    let (world, entities) = populated(Population::pairs(BATCH));
    Routine::repeat(move || {
        let mut storage = world.write_storage::<Col<2>>();
        for &entity in &entities {
            storage.insert(entity, col()).unwrap();
        }
        for &entity in &entities {
            storage.remove(entity).unwrap();
        }
    })
}

pub fn add_remove_deferred() -> Routine {
    let (mut world, entities) = populated(Population::pairs(BATCH));
    Routine::repeat(move || {
        let lazy = world.read_resource::<LazyUpdate>();
        entities.iter().for_each(|&e| lazy.insert(e, col::<2, 2, InVec>()));
        drop(lazy);
        world.maintain();
        let lazy = world.read_resource::<LazyUpdate>();
        entities.iter().for_each(|&e| lazy.remove::<Col<2>>(e));
        drop(lazy);
        world.maintain();
    })
}

fn triple(builder: impl Builder) -> Entity {
    builder.with(col::<0, 2, InVec>()).with(col::<1, 2, InVec>()).with(col::<2, 2, InVec>()).build()
}

pub fn spawn_delete() -> Routine {
    let mut world = with_fifteen_types();
    let mut entities = Vec::new();
    Routine::repeat(move || {
        entities.extend((0..BATCH).map(|_| triple(world.create_entity())));
        entities.drain(..).for_each(|e| world.delete_entity(e).unwrap());
        world.maintain();
    })
}

pub fn spawn_delete_deferred() -> Routine {
    let mut world = with_fifteen_types();
    Routine::repeat(move || {
        world.exec(|(entities, lazy): (Entities, Read<LazyUpdate>)| {
            for _ in 0..BATCH {
                triple(lazy.create_entity(&entities));
            }
        });
        world.maintain();
        world.exec(|(entities, column): (Entities, ReadStorage<Col<0>>)| {
            (&entities, &column).join().for_each(|(e, _)| entities.delete(e).unwrap());
        });
        world.maintain();
    })
}

/// specs has no such call. The nearest is to create the entities, then fill each storage.
pub fn spawn_batch() -> Routine {
    fn fill<const ID: usize>(world: &mut World, entities: &[Entity]) {
        world.register::<Col<ID>>();
        let mut storage = world.write_storage::<Col<ID>>();
        for &entity in entities {
            storage.insert(entity, col()).unwrap();
        }
    }
    Routine::fresh(World::new, |world| {
        let entities: Vec<_> = world.create_iter().take(BATCH).collect();
        fill::<0>(world, &entities);
        fill::<1>(world, &entities);
        fill::<2>(world, &entities);
        fill::<3>(world, &entities);
    })
}
