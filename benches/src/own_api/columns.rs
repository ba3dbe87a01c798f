//! The components of the small cases, and worlds full of them.

use bench_kit::{by_common_kind, fifteen_columns, population::Edits};
use turnstile_ecs::prelude::*;

/// Each `ID` is a component type of its own, in the default storage.
#[derive(Component)]
pub struct Plain<const ID: usize>(pub [f32; 2]);

#[derive(Component)]
#[storage(VecStorage)]
pub struct InVec<const ID: usize>(pub [f32; 2]);

/// A group needs this storage.
#[derive(Component)]
#[storage(DenseVecStorage)]
pub struct InDense<const ID: usize>(pub [f32; 2]);

pub fn plain<const ID: usize>() -> Plain<ID> {
    Plain([1.0; 2])
}

pub fn triple() -> (Plain<0>, Plain<1>, Plain<2>) {
    (plain(), plain(), plain())
}

pub fn with_fifteen_types() -> World {
    let mut world = World::new();
    register_fifteen_types(&mut world);
    world
}

pub fn register_fifteen_types(world: &mut World) {
    macro_rules! register {
        ($id:literal) => {
            world.register::<Plain<$id>>()
        };
    }
    fifteen_columns!(register);
}

/// The inner macros need a `$` of their own, which the caller passes as `$d`.
macro_rules! edits {
    ($d:tt $column:ident) => {
        Edits {
            spawn: |world, kind| {
                macro_rules! spawn {
                    (2; $d($d id:literal)*) => { world.spawn(($d($column::<$d id>([1.0; 2]),)*)) };
                }
                macro_rules! insert {
                    ($d entity:ident, $d id:literal) => {
                        world.insert_bundle($d entity, ($column::<$d id>([1.0; 2]),)).unwrap()
                    };
                }
                by_common_kind!(kind, spawn, insert)
            },
            delete: |world, e| world.delete_entity(e).unwrap(),
            end_round: |_| {},
        }
    };
}

pub const PLAIN_EDITS: Edits<World, Entity> = edits!($ Plain);
pub const VEC_EDITS: Edits<World, Entity> = edits!($ InVec);
pub const DENSE_EDITS: Edits<World, Entity> = edits!($ InDense);
