//! legion.

use std::hint::black_box;

use bench_kit::{
    Entry, Library, Routine, Work, by_kind, by_shape, fifteen_columns, frames,
    kernels::{LINKS, advance, escape_time, link, mandelbrot_points},
    population::{Edits, Kind, Population},
    random::shuffled,
    walk,
    work::{BATCH, Executor, Join, SYSTEMS, Style},
};
use legion::{
    Entity, IntoQuery, Resources, Schedule, SystemBuilder, World, component,
    systems::{Builder, CommandBuffer},
};

use crate::column::{Col, col, quadruple, triple};

pub fn enter(work: Work) -> Vec<Entry> {
    let entry = |build: fn() -> Routine| vec![Library::Legion.entry("legion", build)];
    match work {
        Work::Join(case) => vec![Library::Legion.entry("legion", move || join(case))],
        Work::Lookup(population, _) => {
            vec![Library::Legion.entry("legion", move || lookup(population))]
        }
        Work::Churn(population) => vec![Library::Legion.entry("legion", move || churn(population))],
        Work::Regroup(count) => vec![Library::Legion.entry("legion", move || regroup(count))],
        Work::AddRemove | Work::Toggle => entry(add_remove),
        Work::AddRemoveDeferred => entry(add_remove_deferred),
        Work::SpawnDelete | Work::SpawnDeleteBySpawner => entry(spawn_delete),
        Work::SpawnDeleteDeferred => entry(spawn_delete_deferred),
        Work::SpawnBatch => entry(spawn_batch),
        Work::Mandelbrot => entry(mandelbrot),
        Work::EmptySystems(executor) => {
            vec![Library::Legion.entry("legion", move || empty_systems(executor))]
        }
        Work::Chains => entry(chains),
        _ => Vec::new(),
    }
}

const EDITS: Edits<World, Entity> =
    Edits { spawn, delete: |world, e| assert!(world.remove(e)), end_round: |_| {} };

fn spawn(world: &mut World, kind: Kind) -> Entity {
    macro_rules! spawn {
            ($n:literal; $($id:literal)*) => { world.push(($(col::<$id, $n>(),)*)) };
        }
    macro_rules! insert {
        ($entity:ident, $id:literal) => {
            world.entry($entity).unwrap().add_component(col::<$id, 2>())
        };
    }
    by_kind!(kind, spawn, insert)
}

fn populated(population: Population) -> (World, Vec<Entity>) {
    let mut world = World::default();
    let entities = population.fill(&mut world, &EDITS);
    (world, entities)
}

fn with_fifteen_types() -> World {
    let mut world = World::default();
    macro_rules! introduce {
        ($id:literal) => {
            world.push((col::<$id, 2>(),))
        };
    }
    fifteen_columns!(introduce);
    world.clear();
    world
}

fn join(case: Join) -> Routine {
    let (mut world, _) = populated(case.population);
    macro_rules! join {
        ($n:literal; $($name:ident $id:literal),*) => {{
            let mut query = <(&mut Col<0, $n>, $(&Col<$id, $n>,)*)>::query();
            match case.style {
                // The query's own method is faster than its iterator's.
                Style::ForEach => Routine::repeat(move || {
                    query.for_each_mut(&mut world, |(a, $($name,)*)| {
                        advance(&mut a.0, [$(&$name.0),*])
                    });
                }),
                style => walk!(style, {}, query.iter_mut(&mut world), |(a, $($name,)*)| {
                    advance(&mut a.0, [$(&$name.0),*])
                }),
            }
        }};
    }
    by_shape!(case.shape, join)
}

fn pair_join() -> impl FnMut(&mut World) {
    let mut query = <(&mut Col<0>, &Col<1>)>::query();
    move |world| query.for_each_mut(world, |(a, b)| advance(&mut a.0, [&b.0]))
}

fn churn(population: Population) -> Routine {
    frames::churn(World::default(), EDITS, population, pair_join())
}

fn regroup(count: usize) -> Routine {
    let change = |world: &mut World, gaining: &[Entity], losing: &[Entity]| {
        gaining.iter().for_each(|&e| world.entry(e).unwrap().add_component(col::<1, 2>()));
        losing.iter().for_each(|&e| world.entry(e).unwrap().remove_component::<Col<1>>());
    };
    frames::regroup(World::default(), EDITS, count, change, pair_join())
}

fn lookup(population: Population) -> Routine {
    let (world, entities) = populated(population);
    let entities = shuffled(entities);
    let mut query = <&Col<0>>::query();
    Routine::repeat(move || {
        black_box(entities.iter().map(|&e| query.get(&world, e).unwrap().0[0]).sum::<f32>());
    })
}

fn add_remove() -> Routine {
    let (mut world, entities) = populated(Population::pairs(BATCH));
    Routine::repeat(move || {
        for &entity in &entities {
            world.entry(entity).unwrap().add_component(col::<2, 2>());
        }
        for &entity in &entities {
            world.entry(entity).unwrap().remove_component::<Col<2>>();
        }
    })
}

fn add_remove_deferred() -> Routine {
    let (mut world, entities) = populated(Population::pairs(BATCH));
    let mut resources = Resources::default();
    let mut commands = CommandBuffer::new(&world);
    Routine::repeat(move || {
        entities.iter().for_each(|&e| commands.add_component(e, col::<2, 2>()));
        commands.flush(&mut world, &mut resources);
        entities.iter().for_each(|&e| commands.remove_component::<Col<2>>(e));
        commands.flush(&mut world, &mut resources);
    })
}

fn spawn_delete() -> Routine {
    let mut world = with_fifteen_types();
    let mut entities = Vec::new();
    Routine::repeat(move || {
        entities.extend((0..BATCH).map(|_| world.push(triple())));
        entities.drain(..).for_each(|e| assert!(world.remove(e)));
    })
}

fn spawn_delete_deferred() -> Routine {
    let mut world = with_fifteen_types();
    let mut resources = Resources::default();
    let mut commands = CommandBuffer::new(&world);
    let mut query = Entity::query().filter(component::<Col<0>>());
    Routine::repeat(move || {
        for _ in 0..BATCH {
            commands.push(triple());
        }
        commands.flush(&mut world, &mut resources);
        query.for_each(&world, |&e| commands.remove(e));
        commands.flush(&mut world, &mut resources);
    })
}

fn spawn_batch() -> Routine {
    Routine::fresh(World::default, |world| {
        world.extend((0..BATCH).map(|_| quadruple()));
    })
}

fn mandelbrot() -> Routine {
    let mut world = World::default();
    world.extend(mandelbrot_points().map(|point| (Col::<0>(point), col::<1, 1>())));
    let mut query = <(&Col<0>, &mut Col<1, 1>)>::query();
    Routine::repeat(move || {
        query.par_for_each_mut(&mut world, |(point, shade)| shade.0 = [escape_time(point.0)]);
    })
}

fn frames(mut builder: Builder, mut resources: Resources) -> Routine {
    let (mut schedule, mut world) = (builder.build(), World::default());
    Routine::repeat(move || schedule.execute(&mut world, &mut resources))
}

fn empty_systems(executor: Executor) -> Routine {
    let mut builder = Schedule::builder();
    for _ in 0..SYSTEMS {
        let system = SystemBuilder::new("empty").build(|_, _, _, _| {});
        // Thread-local systems are legion's way to run in sequence.
        match executor {
            Executor::Sequential => builder.add_thread_local(system),
            _ => builder.add_system(system),
        };
    }
    frames(builder, Resources::default())
}

fn chains() -> Routine {
    struct Chain<const ID: usize>(u64);
    fn add<const ID: usize>(builder: &mut Builder, position: usize) {
        let system = SystemBuilder::new("link").write_resource::<Chain<ID>>();
        builder.add_system(system.build(move |_, _, chain, _| link(ID, position, &mut chain.0)));
    }
    let mut resources = Resources::default();
    resources.insert(Chain::<0>(0));
    resources.insert(Chain::<1>(0));
    let mut builder = Schedule::builder();
    for position in 0..LINKS {
        add::<0>(&mut builder, position);
        add::<1>(&mut builder, position);
    }
    frames(builder, resources)
}
