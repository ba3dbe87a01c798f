//! Finds what has hit a rock.

use turnstile_ecs::prelude::*;

use crate::{components::*, grid::Grid};

const SHIELD_TIME: u8 = 60;

pub fn shoot_rocks(
    entities: Entities,
    bullets: ReadStorage<Bullet>,
    positions: ReadStorage<Position>,
    grid: Read<Grid>,
    mut commands: Commands,
) {
    let flying = (&entities, &bullets, &positions).par_join();
    // The commands queue in the order of the bullets, whichever thread gives them.
    commands.par_for_each(flying, |commands, (entity, _, position)| {
        if let Some(target) = grid.touching(position.0, 1.0).next() {
            commands.delete(entity);
            commands.insert(target.rock, Struck);
        }
    });
}

pub fn ram_rocks(
    entities: Entities,
    positions: ReadStorage<Position>,
    shields: ReadStorage<Shield>,
    mut hulls: WriteStorage<Hull>,
    grid: Read<Grid>,
    mut commands: Commands,
) {
    for (ship, position, mut hull, ()) in (&entities, &positions, &mut hulls, !&shields).join() {
        if let Some(obstacle) = grid.touching(position.0, Ship::RADIUS).next() {
            hull.0 -= 1;
            commands.insert(ship, Shield(SHIELD_TIME));
            commands.insert(obstacle.rock, Struck);
        }
    }
}
