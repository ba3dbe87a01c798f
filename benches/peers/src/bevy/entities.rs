//! Queries and structural changes, straight on the world.

use std::hint::black_box;

use bench_kit::{
    Routine, by_kind, by_shape, fifteen_columns, frames,
    kernels::advance,
    population::{Edits, Kind, Population},
    random::shuffled,
    walk,
    work::{BATCH, Join},
};
use bevy_ecs::{prelude::*, world::CommandQueue};

use crate::column::{Col, col, quadruple, triple};

/// The storage that bevy recommends for components that come and go.
#[derive(Clone, Copy, Component)]
#[component(storage = "SparseSet")]
pub struct Sparse(pub [f32; 2]);

pub const EDITS: Edits<World, Entity> =
    Edits { spawn, delete: |world, e| assert!(world.despawn(e)), end_round: World::clear_trackers };

fn spawn(world: &mut World, kind: Kind) -> Entity {
    macro_rules! spawn {
            ($n:literal; $($id:literal)*) => { world.spawn(($(col::<$id, $n>(),)*)).id() };
        }
    macro_rules! insert {
        ($entity:ident, $id:literal) => {
            world.entity_mut($entity).insert(col::<$id, 2>())
        };
    }
    by_kind!(kind, spawn, insert)
}

pub fn populated(population: Population) -> (World, Vec<Entity>) {
    let mut world = World::new();
    let entities = population.fill(&mut world, &EDITS);
    (world, entities)
}

fn with_fifteen_types() -> World {
    let mut world = World::new();
    macro_rules! register {
        ($id:literal) => {
            world.register_component::<Col<$id>>()
        };
    }
    fifteen_columns!(register);
    world
}

/// It sets no change ticks, as the other libraries keep none here.
pub fn join(case: Join) -> Routine {
    let (mut world, _) = populated(case.population);
    macro_rules! join {
        ($n:literal; $($name:ident $id:literal),*) => {{
            let mut query = world.query::<(&mut Col<0, $n>, $(&Col<$id, $n>,)*)>();
            walk!(case.style, {}, query.iter_mut(&mut world), |(mut a, $($name,)*)| {
                advance(&mut a.bypass_change_detection().0, [$(&$name.0),*])
            })
        }};
    }
    by_shape!(case.shape, join)
}

/// A slice for each table.
pub fn contiguous_join(case: Join) -> Routine {
    let (mut world, _) = populated(case.population);
    macro_rules! join {
        ($n:literal; $($name:ident $id:literal),*) => {{
            let mut query = world.query::<(&mut Col<0, $n>, $(&Col<$id, $n>,)*)>();
            Routine::repeat(move || {
                for (mut a, $($name,)*) in query.contiguous_iter_mut(&mut world).unwrap() {
                    let a = a.bypass_change_detection();
                    $(let $name = &$name[..a.len()];)*
                    for i in 0..a.len() {
                        advance(&mut a[i].0, [$(&$name[i].0),*]);
                    }
                }
            })
        }};
    }
    by_shape!(case.shape, join)
}

pub fn tracked_join(population: Population) -> Routine {
    let (mut world, _) = populated(population);
    let mut query = world.query::<(&mut Col<0>, &Col<1>)>();
    Routine::repeat(move || {
        query.iter_mut(&mut world).for_each(|(mut a, b)| advance(&mut a.0, [&b.0]));
    })
}

/// A slice for each table, whose change ticks are set in bulk.
pub fn tracked_contiguous_join(population: Population) -> Routine {
    let (mut world, _) = populated(population);
    let mut query = world.query::<(&mut Col<0>, &Col<1>)>();
    Routine::repeat(move || {
        for (mut a, b) in query.contiguous_iter_mut(&mut world).unwrap() {
            a.iter_mut().zip(b).for_each(|(a, b)| advance(&mut a.0, [&b.0]));
        }
    })
}

fn pair_join(world: &mut World) -> impl FnMut(&mut World) + use<> {
    let mut query = world.query::<(&mut Col<0>, &Col<1>)>();
    move |world| {
        for (mut a, b) in query.contiguous_iter_mut(world).unwrap() {
            let pairs = a.bypass_change_detection().iter_mut().zip(b);
            pairs.for_each(|(a, b)| advance(&mut a.0, [&b.0]));
        }
    }
}

pub fn churn(population: Population) -> Routine {
    let mut world = World::new();
    let join = pair_join(&mut world);
    frames::churn(world, EDITS, population, join)
}

fn change<C: Component + Copy>(component: C) -> impl Fn(&mut World, &[Entity], &[Entity]) {
    move |world, gaining, losing| {
        world.insert_batch(gaining.iter().map(|&e| (e, component)));
        losing.iter().for_each(|&e| _ = world.entity_mut(e).remove::<C>());
    }
}

pub fn regroup(count: usize) -> Routine {
    let mut world = World::new();
    let join = pair_join(&mut world);
    frames::regroup(world, EDITS, count, change(col::<1, 2>()), join)
}

pub fn regroup_sparse(count: usize) -> Routine {
    let mut world = World::new();
    let mut query = world.query::<(&mut Col<0>, &Sparse)>();
    frames::regroup(world, EDITS, count, change(Sparse([1.0; 2])), move |world| {
        let pairs = query.iter_mut(world);
        pairs.for_each(|(mut a, b)| advance(&mut a.bypass_change_detection().0, [&b.0]));
    })
}

pub fn lookup(population: Population) -> Routine {
    let (mut world, entities) = populated(population);
    let entities = shuffled(entities);
    let mut state = world.query::<&Col<0>>();
    Routine::repeat(move || {
        let query = state.query(&world);
        black_box(entities.iter().map(|&e| query.get(e).unwrap().0[0]).sum::<f32>());
    })
}

// Each routine below ends its frame with `clear_trackers`, as an app does. Without it bevy's
// lists of removed components would grow for ever.

pub fn add_remove<C: Component + Copy>(component: C) -> Routine {
    let (mut world, entities) = populated(Population::pairs(BATCH));
    Routine::repeat(move || {
        world.insert_batch(entities.iter().map(|&e| (e, component)));
        for &entity in &entities {
            world.entity_mut(entity).remove::<C>();
        }
        world.clear_trackers();
    })
}

pub fn add_remove_deferred<C: Component + Copy>(component: C) -> Routine {
    let (mut world, entities) = populated(Population::pairs(BATCH));
    let mut queue = CommandQueue::default();
    Routine::repeat(move || {
        let mut commands = Commands::new(&mut queue, &world);
        for &entity in &entities {
            commands.entity(entity).insert(component);
        }
        queue.apply(&mut world);
        let mut commands = Commands::new(&mut queue, &world);
        for &entity in &entities {
            commands.entity(entity).remove::<C>();
        }
        queue.apply(&mut world);
        world.clear_trackers();
    })
}

pub fn spawn_delete() -> Routine {
    let mut world = with_fifteen_types();
    let mut entities = Vec::new();
    Routine::repeat(move || {
        entities.extend((0..BATCH).map(|_| world.spawn(triple()).id()));
        entities.drain(..).for_each(|e| assert!(world.despawn(e)));
        world.clear_trackers();
    })
}

pub fn spawn_delete_deferred() -> Routine {
    let mut world = with_fifteen_types();
    let mut queue = CommandQueue::default();
    let mut query = world.query_filtered::<Entity, With<Col<0>>>();
    Routine::repeat(move || {
        let mut commands = Commands::new(&mut queue, &world);
        for _ in 0..BATCH {
            commands.spawn(triple());
        }
        queue.apply(&mut world);
        let mut commands = Commands::new(&mut queue, &world);
        query.iter(&world).for_each(|e| commands.entity(e).despawn());
        queue.apply(&mut world);
        world.clear_trackers();
    })
}

pub fn spawn_batch() -> Routine {
    Routine::fresh(World::new, |world| {
        world.spawn_batch((0..BATCH).map(|_| quadruple()));
    })
}
