//! A ship's life: launch, shields, repairs and wreck.

use turnstile_ecs::prelude::*;

use crate::{components::*, score::ShipLost, vector::Vector};

const SHIPS: usize = 1_000;
const STEPS_BETWEEN_REPAIRS: u32 = 200;

fn new_ship(place: Vector) -> impl Bundle + Send {
    let ship = Ship { heading: Vector::UP };
    (Body::new(place, Vector::ZERO), ship, Helm::default(), Gun { reload: 0 }, Hull(Hull::FULL))
}

pub fn launch_ships(mut random: Write<Random>, mut commands: Commands) {
    for _ in 0..SHIPS {
        commands.spawn(new_ship(Vector::anywhere(&mut random)));
    }
}

/// A shield takes the gun's power. The gun keeps its state, and joins pass over it meanwhile.
pub fn power_shields(
    entities: Entities,
    mut shields: WriteStorage<Shield>,
    mut guns: WriteStorage<Gun>,
    mut commands: Commands,
) {
    for (ship, shield) in (&entities, &mut shields).join() {
        shield.0 -= 1;
        if shield.0 > 0 {
            guns.disable(ship);
        } else {
            guns.enable(ship);
            commands.remove::<Shield>(ship);
        }
    }
}

pub fn replace_wrecks(
    entities: Entities,
    changed: Changed<Hull>,
    hulls: ReadStorage<Hull>,
    mut random: Write<Random>,
    mut lost: EventWriter<ShipLost>,
    mut commands: Commands,
) {
    for (wreck, (), hull) in (&entities, &changed, &hulls).join() {
        if hull.0 == 0 {
            commands.delete(wreck);
            lost.send(ShipLost);
            commands.spawn(new_ship(Vector::anywhere(&mut random)));
        }
    }
}

/// The count is a `Local`, since snapshots and saves cannot reach what a closure has captured.
pub fn repair_hulls(mut step: Local<u32>, mut hulls: WriteStorage<Hull>) {
    *step = (*step + 1) % STEPS_BETWEEN_REPAIRS;
    if *step == 0 {
        for mut hull in (&mut hulls).join().filter(|hull| hull.0 < Hull::FULL) {
            hull.0 += 1;
        }
    }
}
