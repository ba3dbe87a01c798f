//! The component of the small cases, and worlds full of it.

use std::marker::PhantomData;

use bench_kit::{
    by_common_kind, by_kind, fifteen_columns,
    population::{Edits, Kind, Population},
};
use specs::prelude::*;

/// Each `ID` is a component type of its own, in the storage that `S` picks.
pub struct Col<const ID: usize, const N: usize = 2, S = InVec>(pub [f32; N], PhantomData<S>);

pub fn col<const ID: usize, const N: usize, S>() -> Col<ID, N, S> {
    Col([1.0; N], PhantomData)
}

pub struct InVec;
pub struct InDense;

impl<const ID: usize, const N: usize> Component for Col<ID, N, InVec> {
    type Storage = VecStorage<Self>;
}

impl<const ID: usize, const N: usize> Component for Col<ID, N, InDense> {
    type Storage = DenseVecStorage<Self>;
}

pub fn with_fifteen_types() -> World {
    let mut world = World::new();
    macro_rules! register {
        ($id:literal) => {
            world.register::<Col<$id>>()
        };
    }
    fifteen_columns!(register);
    world
}

pub fn populated(population: Population) -> (World, Vec<Entity>) {
    let mut world = with_fifteen_types();
    world.register::<Col<15>>();
    world.register::<Col<0, 3>>();
    world.register::<Col<1, 3>>();
    world.register::<Col<0, 16>>();
    world.register::<Col<1, 16>>();
    let entities = population.fill(&mut world, &edits(spawn));
    (world, entities)
}

fn spawn(world: &mut World, kind: Kind) -> Entity {
    macro_rules! spawn {
        ($n:literal; $($id:literal)*) => {
            world.create_entity()$(.with(col::<$id, $n, InVec>()))*.build()
        };
    }
    macro_rules! insert {
        ($entity:ident, $id:literal) => {
            world.write_storage().insert($entity, col::<$id, 2, InVec>()).unwrap()
        };
    }
    by_kind!(kind, spawn, insert)
}

pub fn dense_world() -> World {
    let mut world = World::new();
    macro_rules! register {
        ($id:literal) => {
            world.register::<Col<$id, 2, InDense>>()
        };
    }
    fifteen_columns!(register);
    world
}

pub fn spawn_dense(world: &mut World, kind: Kind) -> Entity {
    macro_rules! spawn {
        ($n:literal; $($id:literal)*) => {
            world.create_entity()$(.with(col::<$id, $n, InDense>()))*.build()
        };
    }
    macro_rules! insert {
        ($entity:ident, $id:literal) => {
            world.write_storage().insert($entity, col::<$id, 2, InDense>()).unwrap()
        };
    }
    by_common_kind!(kind, spawn, insert)
}

pub fn edits(spawn: fn(&mut World, Kind) -> Entity) -> Edits<World, Entity> {
    Edits { spawn, delete: |world, e| world.delete_entity(e).unwrap(), end_round: World::maintain }
}
