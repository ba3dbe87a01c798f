//! Joins and lookups. Fetching the storages is part of every iteration.

use std::hint::black_box;

use bench_kit::{
    Routine, by_shape, frames, kernels::advance, population::Population, random::shuffled, walk,
    work,
};
use specs::prelude::*;

use super::columns::{Col, InDense, InVec, col, dense_world, edits, populated, spawn_dense};

pub fn join(case: work::Join) -> Routine {
    let (world, _) = populated(case.population);
    macro_rules! join {
        ($n:literal; $($name:ident $id:literal),*) => {
            walk!(
                case.style,
                {
                    let mut a = world.write_storage::<Col<0, $n>>();
                    $(let $name = world.read_storage::<Col<$id, $n>>();)*
                },
                (&mut a, $(&$name,)*).join(),
                |(a, $($name,)*)| advance(&mut a.0, [$(&$name.0),*])
            )
        };
    }
    by_shape!(case.shape, join)
}

fn dense_pair_join(world: &mut World) {
    let mut a = world.write_storage::<Col<0, 2, InDense>>();
    let b = world.read_storage::<Col<1, 2, InDense>>();
    (&mut a, &b).join().for_each(|(a, b)| advance(&mut a.0, [&b.0]));
}

pub fn dense_join(case: work::Join) -> Routine {
    let mut world = dense_world();
    case.population.fill_in_frames(&mut world, &edits(spawn_dense), dense_pair_join);
    walk!(
        case.style,
        {
            let mut a = world.write_storage::<Col<0, 2, InDense>>();
            let b = world.read_storage::<Col<1, 2, InDense>>();
        },
        (&mut a, &b).join(),
        |(a, b)| advance(&mut a.0, [&b.0])
    )
}

pub fn churn(population: Population) -> Routine {
    frames::churn(dense_world(), edits(spawn_dense), population, dense_pair_join)
}

pub fn regroup(count: usize) -> Routine {
    let change = |world: &mut World, gaining: &[Entity], losing: &[Entity]| {
        let mut storage = world.write_storage::<Col<1, 2, InDense>>();
        gaining.iter().for_each(|&e| _ = storage.insert(e, col()).unwrap());
        losing.iter().for_each(|&e| _ = storage.remove(e).unwrap());
    };
    frames::regroup(dense_world(), edits(spawn_dense), count, change, dense_pair_join)
}

pub fn lookup(population: Population) -> Routine {
    let (world, entities) = populated(population);
    look_up::<InVec>(world, entities)
}

pub fn dense_lookup(population: Population) -> Routine {
    let mut world = dense_world();
    let entities = population.fill(&mut world, &edits(spawn_dense));
    look_up::<InDense>(world, entities)
}

fn look_up<S>(world: World, entities: Vec<Entity>) -> Routine
where
    Col<0, 2, S>: Component,
{
    let entities = shuffled(entities);
    Routine::repeat(move || {
        let storage = world.read_storage::<Col<0, 2, S>>();
        black_box(entities.iter().map(|&e| storage.get(e).unwrap().0[0]).sum::<f32>());
    })
}
