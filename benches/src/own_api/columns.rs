//! The components of the small cases, and worlds full of them.

use bench_kit::{
    by_common_kind, fifteen_columns,
    population::{Edits, Kind},
};
use turnstile_ecs::prelude::*;

/// Each `ID` is a component type of its own.
#[derive(Component)]
#[storage(VecStorage)]
pub struct Col<const ID: usize, const N: usize = 2>(pub [f32; N]);

/// The same in the default storage.
#[derive(Component)]
pub struct Plain<const ID: usize>(pub [f32; 2]);

pub fn col<const ID: usize, const N: usize>() -> Col<ID, N> {
    Col([1.0; N])
}

pub fn plain<const ID: usize>() -> Plain<ID> {
    Plain([1.0; 2])
}

pub fn triple() -> (Col<0>, Col<1>, Col<2>) {
    (col(), col(), col())
}

pub fn with_fifteen_types() -> World {
    let mut world = World::new();
    register_fifteen_types(&mut world);
    world
}

pub fn register_fifteen_types(world: &mut World) {
    macro_rules! register {
        ($id:literal) => {
            world.register::<Col<$id>>()
        };
    }
    fifteen_columns!(register);
}

pub const COL_EDITS: Edits<World, Entity> = edits(spawn_cols);
pub const PLAIN_EDITS: Edits<World, Entity> = edits(spawn_plain);

const fn edits(spawn: fn(&mut World, Kind) -> Entity) -> Edits<World, Entity> {
    Edits { spawn, delete: |world, e| world.delete_entity(e).unwrap(), end_round: |_| {} }
}

fn spawn_cols(world: &mut World, kind: Kind) -> Entity {
    macro_rules! spawn {
        ($n:literal; $($id:literal)*) => { world.spawn(($(col::<$id, $n>(),)*)) };
    }
    macro_rules! insert {
        ($entity:ident, $id:literal) => {
            world.insert_bundle($entity, (col::<$id, 2>(),)).unwrap()
        };
    }
    by_common_kind!(kind, spawn, insert)
}

fn spawn_plain(world: &mut World, kind: Kind) -> Entity {
    macro_rules! spawn {
        ($n:literal; $($id:literal)*) => { world.spawn(($(plain::<$id>(),)*)) };
    }
    macro_rules! insert {
        ($entity:ident, $id:literal) => {
            world.insert_bundle($entity, (plain::<$id>(),)).unwrap()
        };
    }
    by_common_kind!(kind, spawn, insert)
}
