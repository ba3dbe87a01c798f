//! Bundles, commands, pages and toggling.

use bench_kit::{
    Routine, by_kind, fifteen_columns, kernels::advance, population::Population, work::BATCH,
};
use turnstile_ecs::prelude::*;

/// Each `ID` is a component type of its own.
#[derive(Component)]
#[storage(VecStorage)]
pub struct Col<const ID: usize, const N: usize = 2>(pub [f32; N]);

#[derive(Component)]
#[storage(PagedStorage)]
struct Paged<const ID: usize>([f32; 2]);

pub fn col<const ID: usize, const N: usize>() -> Col<ID, N> {
    Col([1.0; N])
}

fn triple() -> (Col<0>, Col<1>, Col<2>) {
    (col(), col(), col())
}

pub fn populated(population: Population) -> (World, Vec<Entity>) {
    let mut world = World::new();
    let spawn = |world: &mut World, kind| {
        macro_rules! spawn {
            ($n:literal; $($id:literal)*) => { world.spawn(($(col::<$id, $n>(),)*)) };
        }
        macro_rules! insert {
            ($entity:ident, $id:literal) => {
                world.insert_bundle($entity, (col::<$id, 2>(),)).unwrap()
            };
        }
        by_kind!(kind, spawn, insert)
    };
    let entities = population.fill(&mut world, spawn, |world, e| world.delete_entity(e).unwrap());
    (world, entities)
}

fn with_fifteen_types() -> World {
    let mut world = World::new();
    macro_rules! register {
        ($id:literal) => {
            world.register::<Col<$id>>()
        };
    }
    fifteen_columns!(register);
    world
}

/// The two-term join, on entities that `spawn` placed.
pub fn join(population: Population) -> Routine {
    let (world, _) = populated(population);
    Routine::repeat(move || {
        let (mut a, b) = (world.write_storage::<Col<0>>(), world.read_storage::<Col<1>>());
        (&mut a, &b).join().for_each(|(a, b)| advance(&mut a.0, [&b.0]));
    })
}

pub fn paged_join(population: Population) -> Routine {
    let mut world = World::new();
    world.spawn_batch((0..population.count).map(|_| (Paged::<0>([1.0; 2]), Paged::<1>([1.0; 2]))));
    Routine::repeat(move || {
        let (mut a, b) = (world.write_storage::<Paged<0>>(), world.read_storage::<Paged<1>>());
        (&mut a, &b).join().for_each(|(a, b)| advance(&mut a.0, [&b.0]));
    })
}

pub fn toggle() -> Routine {
    let mut world = World::new();
    let entities = world.spawn_batch((0..BATCH).map(|_| triple()));
    Routine::repeat(move || {
        let mut storage = world.write_storage::<Col<2>>();
        for &entity in &entities {
            storage.disable(entity);
        }
        for &entity in &entities {
            storage.enable(entity);
        }
    })
}

pub fn spawn_delete() -> Routine {
    let mut world = with_fifteen_types();
    let mut entities = Vec::new();
    Routine::repeat(move || {
        entities.extend((0..BATCH).map(|_| world.spawn(triple())));
        entities.drain(..).for_each(|e| world.delete_entity(e).unwrap());
    })
}

pub fn spawn_delete_deferred() -> Routine {
    fn spawn(mut commands: Commands) {
        for _ in 0..BATCH {
            commands.spawn(triple());
        }
    }
    fn delete(mut commands: Commands, entities: Entities, column: ReadStorage<Col<0>>) {
        (&entities, &column).join().for_each(|(e, _)| commands.delete(e));
    }
    let mut world = with_fifteen_types();
    // A schedule keeps its command buffers, as the peers do here.
    let mut schedule = Schedule::builder()
        .add(Stage::Update, (workload("spawn", spawn), workload("delete", delete).after("spawn")))
        .build()
        .unwrap();
    Routine::repeat(move || schedule.run(&mut world).unwrap())
}

pub fn spawn_batch() -> Routine {
    Routine::fresh(World::new, |world| {
        world.spawn_batch(
            (0..BATCH).map(|_| (col::<0, 2>(), col::<1, 2>(), col::<2, 2>(), col::<3, 2>())),
        );
    })
}
