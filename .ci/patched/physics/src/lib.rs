//! The patch has to reach libraries too, and the derives have to work where specs is renamed.

#![deny(warnings)]

use ecs::{Component, prelude::*};

#[derive(Component, Debug, PartialEq)]
#[storage(VecStorage)]
pub struct Position(pub i32);

#[derive(Component)]
pub struct Velocity(pub i32);

#[derive(SystemData)]
pub struct Bodies<'a> {
    positions: WriteStorage<'a, Position>,
    velocities: ReadStorage<'a, Velocity>,
}

pub struct Movement;

impl<'a> System<'a> for Movement {
    type SystemData = Bodies<'a>;

    fn run(&mut self, mut bodies: Bodies<'a>) {
        for (position, velocity) in (&mut bodies.positions, &bodies.velocities).join() {
            position.0 += velocity.0;
        }
    }
}

/// The derive finds the renamed dependency, so it needs no imports.
#[cfg(feature = "unreleased")]
pub mod unreleased {
    #[derive(ecs::SystemData)]
    pub struct Positions<'a>(pub ecs::ReadStorage<'a, crate::Position>);
}
