//! The component of the small cases, and worlds full of it.

use std::marker::PhantomData;

use bench_kit::{by_kind, fifteen_columns, population::Population};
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
    let spawn = |world: &mut World, kind| {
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
    };
    let entities = population.fill(&mut world, spawn, |world, e| world.delete_entity(e).unwrap());
    (world, entities)
}

/// A world in `DenseVecStorage`. Every entity is a pair, whatever the population's mix.
pub fn dense_pairs(population: Population) -> World {
    let mut world = World::new();
    world.register::<Col<0, 2, InDense>>();
    world.register::<Col<1, 2, InDense>>();
    let spawn = |world: &mut World, _| {
        world.create_entity().with(col::<0, 2, InDense>()).with(col::<1, 2, InDense>()).build()
    };
    population.fill(&mut world, spawn, |world, e| world.delete_entity(e).unwrap());
    world
}
