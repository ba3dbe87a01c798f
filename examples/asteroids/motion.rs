//! What time does to every entity.

use turnstile_ecs::prelude::*;

use crate::components::{Lifetime, Position, Velocity};

pub fn drift(mut positions: WriteStorage<Position>, velocities: ReadStorage<Velocity>) {
    (&mut positions, &velocities)
        .join()
        .for_each(|(position, velocity)| position.0 = (position.0 + velocity.0).wrapped());
}

pub fn expire(entities: Entities, mut lifetimes: WriteStorage<Lifetime>, mut commands: Commands) {
    for (entity, lifetime) in (&entities, &mut lifetimes).join() {
        lifetime.0 -= 1;
        if lifetime.0 == 0 {
            commands.delete(entity);
        }
    }
}
