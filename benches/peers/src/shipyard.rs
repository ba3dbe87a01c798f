//! shipyard. It has no command queue, and runs in sequence only when built without rayon.

use std::hint::black_box;

use bench_kit::{
    Entry, Library, Routine, Work, by_kind, by_shape, fifteen_columns, frames,
    kernels::{LINKS, advance, escape_time, link, mandelbrot_points},
    population::{Edits, Kind, Population},
    random::shuffled,
    walk,
    work::{BATCH, CHANGES, Executor, Join, SYSTEMS},
};
use rayon::prelude::*;
use shipyard::{
    AddComponent, Component, EntitiesViewMut, EntityId, Get, IntoIter, Remove, Unique,
    UniqueViewMut, View, ViewMut, Workload, World,
};

use crate::column::{Col, col, quadruple, triple};

pub fn enter(work: Work) -> Vec<Entry> {
    let entry = |build: fn() -> Routine| vec![Library::Shipyard.entry("shipyard", build)];
    match work {
        Work::Join(case) => vec![Library::Shipyard.entry("shipyard", move || join(case))],
        Work::Lookup(population, _) => {
            vec![Library::Shipyard.entry("shipyard", move || lookup(population))]
        }
        Work::Churn(population) => {
            vec![Library::Shipyard.entry("shipyard", move || churn(population))]
        }
        Work::Regroup(count) => vec![Library::Shipyard.entry("shipyard", move || regroup(count))],
        Work::AddRemove | Work::Toggle => entry(add_remove),
        Work::SpawnDelete | Work::SpawnDeleteBySpawner => entry(spawn_delete),
        Work::SpawnBatch => entry(spawn_batch),
        Work::Mandelbrot => entry(mandelbrot),
        Work::EmptySystems(Executor::Parallel) => entry(empty_systems),
        Work::Chains => entry(chains),
        Work::ReadChanges(population) => {
            vec![Library::Shipyard.entry("shipyard", move || read_changes(population))]
        }
        _ => Vec::new(),
    }
}

const EDITS: Edits<World, EntityId> =
    Edits { spawn, delete: |world, e| assert!(world.delete_entity(e)), end_round: |_| {} };

fn spawn(world: &mut World, kind: Kind) -> EntityId {
    macro_rules! spawn {
            ($n:literal; $($id:literal)*) => { world.add_entity(($(col::<$id, $n>(),)*)) };
        }
    macro_rules! insert {
        ($entity:ident, $id:literal) => {
            world.add_component($entity, col::<$id, 2>())
        };
    }
    by_kind!(kind, spawn, insert)
}

fn populated(population: Population) -> (World, Vec<EntityId>) {
    let mut world = World::new();
    let entities = population.fill(&mut world, &EDITS);
    (world, entities)
}

fn join(case: Join) -> Routine {
    let (world, _) = populated(case.population);
    macro_rules! join {
        // A lone view is walked as a slice, with no lookup in a sparse set.
        ($n:literal;) => {
            walk!(
                case.style,
                { let mut a = world.borrow::<ViewMut<Col<0, $n>>>().unwrap(); },
                (&mut a).iter(),
                |a| advance(&mut a.0, [])
            )
        };
        ($n:literal; $($name:ident $id:literal),*) => {
            walk!(
                case.style,
                {
                    let (mut a, $($name,)*) =
                        world.borrow::<(ViewMut<Col<0, $n>>, $(View<Col<$id, $n>>,)*)>().unwrap();
                },
                (&mut a, $(&$name,)*).iter(),
                |(a, $($name,)*)| advance(&mut a.0, [$(&$name.0),*])
            )
        };
    }
    by_shape!(case.shape, join)
}

fn pair_join(world: &mut World) {
    let (mut a, b) = world.borrow::<(ViewMut<Col<0>>, View<Col<1>>)>().unwrap();
    (&mut a, &b).iter().for_each(|(a, b)| advance(&mut a.0, [&b.0]));
}

fn churn(population: Population) -> Routine {
    frames::churn(World::new(), EDITS, population, pair_join)
}

fn regroup(count: usize) -> Routine {
    let change = |world: &mut World, gaining: &[EntityId], losing: &[EntityId]| {
        let mut view = world.borrow::<ViewMut<Col<1>>>().unwrap();
        gaining.iter().for_each(|&e| view.add_component_unchecked(e, col()));
        losing.iter().for_each(|&e| _ = view.remove(e).unwrap());
    };
    frames::regroup(World::new(), EDITS, count, change, pair_join)
}

fn lookup(population: Population) -> Routine {
    let (world, entities) = populated(population);
    let entities = shuffled(entities);
    Routine::repeat(move || {
        let view = world.borrow::<View<Col<0>>>().unwrap();
        black_box(entities.iter().map(|&e| view.get(e).unwrap().0[0]).sum::<f32>());
    })
}

fn add_remove() -> Routine {
    let (world, entities) = populated(Population::pairs(BATCH));
    Routine::repeat(move || {
        let mut view = world.borrow::<ViewMut<Col<2>>>().unwrap();
        for &entity in &entities {
            view.add_component_unchecked(entity, col());
        }
        for &entity in &entities {
            view.remove(entity).unwrap();
        }
    })
}

fn spawn_delete() -> Routine {
    let mut world = World::new();
    macro_rules! introduce {
        ($id:literal) => {
            world.add_entity(col::<$id, 2>())
        };
    }
    fifteen_columns!(introduce);
    world.clear();
    let mut entities = Vec::new();
    Routine::repeat(move || {
        // Views save a search for each storage on every spawn.
        world.run(
            |mut all: EntitiesViewMut,
             mut a: ViewMut<Col<0>>,
             mut b: ViewMut<Col<1>>,
             mut c: ViewMut<Col<2>>| {
                entities
                    .extend((0..BATCH).map(|_| all.add_entity((&mut a, &mut b, &mut c), triple())));
            },
        );
        entities.drain(..).for_each(|e| assert!(world.delete_entity(e)));
    })
}

fn spawn_batch() -> Routine {
    Routine::fresh(World::new, |world| {
        world.bulk_add_entity((0..BATCH).map(|_| quadruple()));
    })
}

fn mandelbrot() -> Routine {
    let mut world = World::new();
    for point in mandelbrot_points() {
        world.add_entity((Col::<0>(point), col::<1, 1>()));
    }
    Routine::repeat(move || {
        world.run(|points: View<Col<0>>, mut shades: ViewMut<Col<1, 1>>| {
            (&points, &mut shades)
                .par_iter()
                .for_each(|(point, shade)| shade.0 = [escape_time(point.0)]);
        });
    })
}

fn frames(workload: Workload, systems: usize, world: World) -> Routine {
    let (workload, info) = workload.build().unwrap();
    // Systems of one type could be taken for one system.
    assert_eq!(info.batches_info.iter().flat_map(|batch| batch.systems()).count(), systems);
    Routine::repeat(move || workload.run_with_world(&world).unwrap())
}

fn empty_systems() -> Routine {
    let workload =
        (0..SYSTEMS).fold(Workload::new("empty"), |workload, _| workload.with_system(|| {}));
    frames(workload, SYSTEMS, World::new())
}

fn chains() -> Routine {
    #[derive(Unique)]
    struct Chain<const ID: usize>(u64);
    let world = World::new();
    world.add_unique(Chain::<0>(0));
    world.add_unique(Chain::<1>(0));
    let workload = (0..LINKS).fold(Workload::new("chains"), |workload, position| {
        workload
            .with_system(move |mut chain: UniqueViewMut<Chain<0>>| link(0, position, &mut chain.0))
            .with_system(move |mut chain: UniqueViewMut<Chain<1>>| link(1, position, &mut chain.0))
    });
    frames(workload, 2 * LINKS, world)
}

fn read_changes(population: Population) -> Routine {
    #[derive(Component)]
    #[track(Modification)]
    struct Tracked([f32; 2]);
    let mut world = World::new();
    let entities = (0..population.count).map(|_| world.add_entity(Tracked([1.0; 2])));
    let chosen = shuffled(entities.collect())[..CHANGES].to_vec();
    Routine::repeat(move || {
        world.run(|mut tracked: ViewMut<Tracked>| {
            chosen.iter().for_each(|&e| (&mut tracked).get(e).unwrap().0[0] += 1.0);
        });
        world.run(|tracked: ViewMut<Tracked>| {
            assert_eq!(
                tracked.modified().iter().map(|value| black_box(value.0)).fold(0, |n, _| n + 1),
                CHANGES
            );
            tracked.clear_all_modified();
        });
    })
}
