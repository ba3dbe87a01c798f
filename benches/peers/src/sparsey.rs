//! sparsey. It has no scheduler and no queue of commands.

use std::hint::black_box;

use bench_kit::{
    Entry,
    Library::Sparsey,
    Routine, Work, by_kind, by_shape, fifteen_columns, frames,
    kernels::advance,
    population::{Edits, Kind, Population},
    random::shuffled,
    walk,
    work::{BATCH, Join},
};
use sparsey::{Entity, World, world::WorldBuilder};

use crate::column::{Col, col, quadruple, triple};

pub fn enter(work: Work) -> Vec<Entry> {
    let entry = |build: fn() -> Routine| vec![Sparsey.entry("sparsey", build)];
    match work {
        Work::Join(case) => with_and_without_group(move |grouped| join(case, grouped)),
        Work::Churn(population) => {
            with_and_without_group(move |grouped| churn(population, grouped))
        }
        Work::Regroup(count) => with_and_without_group(move |grouped| regroup(count, grouped)),
        Work::Lookup(population, _) => vec![Sparsey.entry("sparsey", move || lookup(population))],
        Work::AddRemove | Work::Toggle => entry(add_remove),
        Work::SpawnDelete | Work::SpawnDeleteBySpawner => entry(spawn_delete),
        Work::SpawnBatch => entry(spawn_batch),
        _ => Vec::new(),
    }
}

/// A group makes its join faster, and every change to its members slower.
fn with_and_without_group(build: impl Fn(bool) -> Routine + Copy + 'static) -> Vec<Entry> {
    vec![
        Sparsey.entry("sparsey", move || build(false)),
        Sparsey.entry("sparsey-group", move || build(true)),
    ]
}

const EDITS: Edits<World, Entity> =
    Edits { spawn, delete: |world, e| assert!(world.destroy(e)), end_round: |_| {} };

fn spawn(world: &mut World, kind: Kind) -> Entity {
    macro_rules! spawn {
        ($n:literal; $($id:literal)*) => { world.create(($(col::<$id, $n>(),)*)) };
    }
    macro_rules! insert {
        ($entity:ident, $id:literal) => {
            world.insert($entity, (col::<$id, 2>(),))
        };
    }
    by_kind!(kind, spawn, insert)
}

fn with_fifteen_types() -> WorldBuilder {
    let mut builder = World::builder();
    macro_rules! register {
        ($id:literal) => {
            builder.register::<Col<$id>>()
        };
    }
    fifteen_columns!(register);
    builder
}

fn populated(population: Population, mut builder: WorldBuilder) -> (World, Vec<Entity>) {
    builder.register::<Col<0, 3>>().register::<Col<1, 3>>();
    builder.register::<Col<0, 16>>().register::<Col<1, 16>>();
    let mut world = builder.register::<Col<15>>().build();
    let entities = population.fill(&mut world, &EDITS);
    (world, entities)
}

/// A lone view is a slice, with no lookup in a sparse set.
fn lone_join(case: Join) -> Routine {
    let (world, _) = populated(case.population, with_fifteen_types());
    walk!(
        case.style,
        {
            let mut a = world.borrow_mut::<Col<0>>();
        },
        a.as_mut_slice().iter_mut(),
        |a| advance(&mut a.0, [])
    )
}

fn join(case: Join, grouped: bool) -> Routine {
    let mut builder = with_fifteen_types();
    macro_rules! join {
        ($n:literal;) => { lone_join(case) };
        ($n:literal; $($name:ident $id:literal),*) => {{
            if grouped {
                builder.add_group::<(Col<0, $n>, $(Col<$id, $n>,)*)>();
            }
            let (world, _) = populated(case.population, builder);
            walk!(
                case.style,
                { let mut query = world.query_all::<(&mut Col<0, $n>, $(&Col<$id, $n>,)*)>(); },
                query.iter(),
                |(a, $($name,)*)| advance(&mut a.0, [$(&$name.0),*])
            )
        }};
    }
    by_shape!(case.shape, join)
}

fn for_pairs(grouped: bool) -> World {
    let mut builder = with_fifteen_types();
    if grouped {
        builder.add_group::<(Col<0>, Col<1>)>();
    }
    builder.build()
}

fn pair_join(world: &mut World) {
    world.for_each::<(&mut Col<0>, &Col<1>)>(|(a, b)| advance(&mut a.0, [&b.0]));
}

fn churn(population: Population, grouped: bool) -> Routine {
    frames::churn(for_pairs(grouped), EDITS, population, pair_join)
}

fn regroup(count: usize, grouped: bool) -> Routine {
    let change = |world: &mut World, gaining: &[Entity], losing: &[Entity]| {
        gaining.iter().for_each(|&e| assert!(world.insert(e, (col::<1, 2>(),))));
        losing.iter().for_each(|&e| world.delete::<(Col<1>,)>(e));
    };
    frames::regroup(for_pairs(grouped), EDITS, count, change, pair_join)
}

fn lookup(population: Population) -> Routine {
    let (world, entities) = populated(population, with_fifteen_types());
    let entities = shuffled(entities);
    Routine::repeat(move || {
        let view = world.borrow::<Col<0>>();
        black_box(entities.iter().map(|&e| view.get(e).unwrap().0[0]).sum::<f32>());
    })
}

fn add_remove() -> Routine {
    let (mut world, entities) = populated(Population::pairs(BATCH), with_fifteen_types());
    Routine::repeat(move || {
        entities.iter().for_each(|&e| assert!(world.insert(e, (col::<2, 2>(),))));
        entities.iter().for_each(|&e| world.delete::<(Col<2>,)>(e));
    })
}

fn spawn_delete() -> Routine {
    let mut world = with_fifteen_types().build();
    let mut entities = Vec::new();
    Routine::repeat(move || {
        entities.extend((0..BATCH).map(|_| world.create(triple())));
        entities.drain(..).for_each(|e| assert!(world.destroy(e)));
    })
}

fn spawn_batch() -> Routine {
    Routine::fresh(
        || with_fifteen_types().build(),
        |world| _ = world.extend((0..BATCH).map(|_| quadruple())),
    )
}
