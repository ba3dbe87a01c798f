//! hecs. It has no scheduler, and no change ticks.

pub mod games;

use std::hint::black_box;

use bench_kit::{
    Entry, Game, Library, Routine, Work, by_kind, by_shape, fifteen_columns, frames,
    kernels::{advance, escape_time, mandelbrot_points},
    population::{Edits, Kind, Population},
    random::shuffled,
    walk,
    work::{BATCH, Join},
};
use hecs::{CommandBuffer, Entity, PreparedQuery, With, World};
use rayon::prelude::*;

use crate::column::{Col, col, quadruple, triple};

pub(crate) fn enter(work: Work) -> Vec<Entry> {
    let entry = |build: fn() -> Routine| vec![Library::Hecs.entry("hecs", build)];
    match work {
        Work::Join(case) => vec![
            Library::Hecs.entry("hecs", move || join(case)),
            Library::Hecs.entry("hecs-prepared", move || prepared_join(case)),
        ],
        Work::Lookup(population, _) => {
            vec![Library::Hecs.entry("hecs", move || lookup(population))]
        }
        Work::Churn(population) => vec![Library::Hecs.entry("hecs", move || churn(population))],
        Work::Regroup(count) => vec![Library::Hecs.entry("hecs", move || regroup(count))],
        Work::AddRemove | Work::Toggle => entry(add_remove),
        Work::AddRemoveDeferred => entry(add_remove_deferred),
        Work::SpawnDelete | Work::SpawnDeleteBySpawner => entry(spawn_delete),
        Work::SpawnDeleteDeferred => entry(spawn_delete_deferred),
        Work::SpawnBatch => entry(spawn_batch),
        Work::Mandelbrot => entry(mandelbrot),
        Work::Game(title, count, _) => {
            vec![Library::Hecs.entry("hecs", move || games::new(title, count).routine())]
        }
        _ => Vec::new(),
    }
}

const EDITS: Edits<World, Entity> =
    Edits { spawn, delete: |world, e| world.despawn(e).unwrap(), end_round: |_| {} };

fn spawn(world: &mut World, kind: Kind) -> Entity {
    macro_rules! spawn {
            ($n:literal; $($id:literal)*) => { world.spawn(($(col::<$id, $n>(),)*)) };
        }
    macro_rules! insert {
        ($entity:ident, $id:literal) => {
            world.insert_one($entity, col::<$id, 2>()).unwrap()
        };
    }
    by_kind!(kind, spawn, insert)
}

fn populated(population: Population) -> (World, Vec<Entity>) {
    let mut world = World::new();
    let entities = population.fill(&mut world, &EDITS);
    (world, entities)
}

fn with_fifteen_types() -> World {
    let mut world = World::new();
    macro_rules! introduce {
        ($id:literal) => {
            world.spawn((col::<$id, 2>(),))
        };
    }
    fifteen_columns!(introduce);
    world.clear();
    world
}

fn join(case: Join) -> Routine {
    let (mut world, _) = populated(case.population);
    macro_rules! join {
        ($n:literal; $($name:ident $id:literal),*) => {
            walk!(
                case.style,
                {},
                world.query_mut::<(&mut Col<0, $n>, $(&Col<$id, $n>,)*)>().into_iter(),
                |(a, $($name,)*)| advance(&mut a.0, [$(&$name.0),*])
            )
        };
    }
    by_shape!(case.shape, join)
}

fn prepared_join(case: Join) -> Routine {
    let (mut world, _) = populated(case.population);
    macro_rules! join {
        ($n:literal; $($name:ident $id:literal),*) => {{
            let mut query = PreparedQuery::<(&mut Col<0, $n>, $(&Col<$id, $n>,)*)>::new();
            walk!(case.style, {}, query.query_mut(&mut world), |(a, $($name,)*)| {
                advance(&mut a.0, [$(&$name.0),*])
            })
        }};
    }
    by_shape!(case.shape, join)
}

fn pair_join() -> impl FnMut(&mut World) {
    let mut query = PreparedQuery::<(&mut Col<0>, &Col<1>)>::new();
    move |world| query.query_mut(world).for_each(|(a, b)| advance(&mut a.0, [&b.0]))
}

fn churn(population: Population) -> Routine {
    frames::churn(World::new(), EDITS, population, pair_join())
}

fn regroup(count: usize) -> Routine {
    let change = |world: &mut World, gaining: &[Entity], losing: &[Entity]| {
        gaining.iter().for_each(|&e| world.insert_one(e, col::<1, 2>()).unwrap());
        losing.iter().for_each(|&e| _ = world.remove_one::<Col<1>>(e).unwrap());
    };
    frames::regroup(World::new(), EDITS, count, change, pair_join())
}

fn lookup(population: Population) -> Routine {
    let (mut world, entities) = populated(population);
    let entities = shuffled(entities);
    Routine::repeat(move || {
        let view = world.view_mut::<&Col<0>>();
        black_box(entities.iter().map(|&e| view.get(e).unwrap().0[0]).sum::<f32>());
    })
}

fn add_remove() -> Routine {
    let (mut world, entities) = populated(Population::pairs(BATCH));
    Routine::repeat(move || {
        for &entity in &entities {
            world.insert_one(entity, col::<2, 2>()).unwrap();
        }
        for &entity in &entities {
            world.remove_one::<Col<2>>(entity).unwrap();
        }
    })
}

fn add_remove_deferred() -> Routine {
    let (mut world, entities) = populated(Population::pairs(BATCH));
    let mut commands = CommandBuffer::new();
    Routine::repeat(move || {
        entities.iter().for_each(|&e| commands.insert_one(e, col::<2, 2>()));
        commands.run_on(&mut world);
        entities.iter().for_each(|&e| commands.remove_one::<Col<2>>(e));
        commands.run_on(&mut world);
    })
}

fn spawn_delete() -> Routine {
    let mut world = with_fifteen_types();
    let mut entities = Vec::new();
    Routine::repeat(move || {
        entities.extend((0..BATCH).map(|_| world.spawn(triple())));
        entities.drain(..).for_each(|e| world.despawn(e).unwrap());
    })
}

fn spawn_delete_deferred() -> Routine {
    let mut world = with_fifteen_types();
    let mut commands = CommandBuffer::new();
    Routine::repeat(move || {
        (0..BATCH).for_each(|_| commands.spawn(triple()));
        commands.run_on(&mut world);
        world.query_mut::<With<Entity, &Col<0>>>().into_iter().for_each(|e| commands.despawn(e));
        commands.run_on(&mut world);
    })
}

fn spawn_batch() -> Routine {
    Routine::fresh(World::new, |world| {
        world.spawn_batch((0..BATCH).map(|_| quadruple()));
    })
}

fn mandelbrot() -> Routine {
    let mut world = World::new();
    world.spawn_batch(mandelbrot_points().map(|point| (Col::<0>(point), col::<1, 1>())));
    Routine::repeat(move || {
        let batches = world.query_mut::<(&Col<0>, &mut Col<1, 1>)>().into_iter_batched(256);
        batches.par_bridge().for_each(|batch| {
            batch.for_each(|(point, shade)| shade.0 = [escape_time(point.0)]);
        });
    })
}
