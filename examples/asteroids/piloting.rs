//! Flying ships, and firing their guns.

use turnstile_ecs::prelude::*;

use crate::{components::*, grid::Grid};

const SIGHT: f32 = 140.0;
const TURN_RATE: f32 = 0.08;
const THRUST: f32 = 0.09;
const DRAG: f32 = 0.98;
const RELOAD: u8 = 10;
const BULLET_SPEED: f32 = 7.0;
const BULLET_LIFETIME: u8 = 50;

/// Turns each ship towards its nearest rock, or sends it off to find one.
pub fn autopilot(
    mut helms: WriteStorage<Helm>,
    ships: ReadStorage<Ship>,
    positions: ReadStorage<Position>,
    grid: Read<Grid>,
) {
    (&mut helms, &ships, &positions).par_join().for_each(|(helm, ship, at)| {
        let ways = grid.touching(at.0, SIGHT).map(|rock| at.0.way_to(rock.position));
        *helm = match ways.min_by(|a, b| a.dot(*a).total_cmp(&b.dot(*b))) {
            Some(way) => Helm {
                turn: (way.dot(ship.heading.right()) / 10.0).clamp(-1.0, 1.0),
                thrusts: way.length() > SIGHT / 2.0,
                fires: way.dot(ship.heading) > 0.9 * way.length(),
            },
            None => Helm { thrusts: true, ..Helm::default() },
        };
    });
}

pub fn steer(
    helms: ReadStorage<Helm>,
    mut ships: WriteStorage<Ship>,
    mut velocities: WriteStorage<Velocity>,
) {
    for (helm, ship, velocity) in (&helms, &mut ships, &mut velocities).join() {
        ship.heading = (ship.heading + ship.heading.right() * (helm.turn * TURN_RATE)).unit();
        let thrust = if helm.thrusts { THRUST } else { 0.0 };
        velocity.0 = velocity.0 * DRAG + ship.heading * thrust;
    }
}

pub fn fire(
    helms: ReadStorage<Helm>,
    ships: ReadStorage<Ship>,
    positions: ReadStorage<Position>,
    mut guns: WriteStorage<Gun>,
    mut commands: Commands,
) {
    for (helm, ship, position, gun) in (&helms, &ships, &positions, &mut guns).join() {
        gun.reload = gun.reload.saturating_sub(1);
        if helm.fires && gun.reload == 0 {
            gun.reload = RELOAD;
            commands.spawn((
                Body::new(position.0 + ship.heading * Ship::RADIUS, ship.heading * BULLET_SPEED),
                Bullet,
                Lifetime(BULLET_LIFETIME),
            ));
        }
    }
}
