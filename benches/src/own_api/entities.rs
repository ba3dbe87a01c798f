//! Spawning, commands and toggling.

use bench_kit::{Routine, work::BATCH};
use turnstile_ecs::prelude::*;

use super::{
    columns::{Plain, plain, register_fifteen_types, triple, with_fifteen_types},
    frame::{repeated, scheduled},
};

pub fn toggle() -> Routine {
    let mut world = World::new();
    let entities = world.spawn_batch((0..BATCH).map(|_| triple()));
    let toggle = move |mut storage: WriteStorage<Plain<2>>| {
        for &entity in &entities {
            storage.disable(entity);
        }
        for &entity in &entities {
            storage.enable(entity);
        }
    };
    repeated(world, scheduled(toggle))
}

pub fn spawn_delete(mut world: World) -> Routine {
    let mut entities = Vec::new();
    Routine::repeat(move || {
        entities.extend((0..BATCH).map(|_| world.spawn(triple())));
        entities.drain(..).for_each(|e| world.delete_entity(e).unwrap());
    })
}

pub fn spawn_delete_by_spawner() -> Routine {
    let mut world = with_fifteen_types();
    let mut entities = Vec::new();
    Routine::repeat(move || {
        let mut spawner = world.spawner();
        entities.extend((0..BATCH).map(|_| spawner.spawn(triple())));
        entities.drain(..).for_each(|e| spawner.delete(e).unwrap());
    })
}

/// The types that are spawned come last, in case a search goes by the order of registration.
pub fn with_300_types() -> World {
    #[derive(Component)]
    struct Idle<const ROW: usize, const COLUMN: usize>;
    fn register_row<const ROW: usize>(world: &mut World) {
        macro_rules! register {
            ($column:literal) => {
                world.register::<Idle<ROW, $column>>()
            };
        }
        bench_kit::fifteen_columns!(register);
    }
    let mut world = World::new();
    macro_rules! register_rows {
        ($($row:literal)*) => { $(register_row::<$row>(&mut world);)* };
    }
    register_rows!(1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19);
    register_fifteen_types(&mut world);
    world
}

pub fn spawn_delete_deferred() -> Routine {
    fn spawn(mut commands: Commands) {
        for _ in 0..BATCH {
            commands.spawn(triple());
        }
    }
    fn delete(mut commands: Commands, entities: Entities, column: ReadStorage<Plain<0>>) {
        (&entities, &column).join().for_each(|(e, _)| commands.delete(e));
    }
    // A schedule keeps its command buffers, as the peers do here.
    let halves = (workload("spawn", spawn), workload("delete", delete).after("spawn"));
    repeated(with_fifteen_types(), scheduled(halves))
}

pub fn spawn_batch() -> Routine {
    Routine::fresh(World::new, |world| {
        world.spawn_batch(
            (0..BATCH).map(|_| (plain::<0>(), plain::<1>(), plain::<2>(), plain::<3>())),
        );
    })
}
