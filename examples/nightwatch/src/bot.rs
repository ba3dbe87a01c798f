//! A player for tests and measurements. It knows only what a person would see on the screen.

use glam::Vec2;
use turnstile_ecs::prelude::*;
use turnstile_net::{OwnEntities, Smoothed};

use crate::rules::{
    controls::Controls,
    damage::Health,
    guns,
    inventory::{Inventory, Item},
    looks::Look,
    night::{Beacon, Night, RING},
    physics::{Body, Pose},
};

pub fn play(world: &World) -> Controls {
    OwnEntities::of(world).iter().find_map(|hero| decide(world, hero)).unwrap_or_default()
}

fn decide(world: &World, hero: Entity) -> Option<Controls> {
    let (at, inventory) = (world.component::<Pose>(hero)?.at, *world.component::<Inventory>(hero)?);
    let (shown, looks) = (world.read_storage::<Smoothed<Pose>>(), world.read_storage::<Look>());
    let (bodies, beacons) = (world.read_storage::<Body>(), world.read_storage::<Beacon>());

    let unlit = (&beacons, &shown).join().filter(|it| !it.0.is_lit());
    let goal = shortest(unlit.map(|(_, pose)| pose.at - at))?;
    let mut walk = goal.normalize_or_zero() * (goal.length() / RING).min(1.5);
    let (mut monsters, mut crates) = (Vec::new(), Vec::new());
    for (look, pose, body) in (&looks, &shown, bodies.maybe()).join() {
        let way = pose.at - at;
        let (towards, gap) =
            (way.normalize_or_zero(), way.length() - body.map_or(0.0, |it| it.radius()));
        match look {
            Look::Monster { .. } | Look::Bolt if gap < 3.5 => {
                walk += (towards.perp() * 0.5 - towards) * 2.0 / gap.max(0.5)
            }
            Look::Tree | Look::Boulder | Look::Wall | Look::Beacon if gap < 1.0 => {
                walk += towards.perp() * 1.5
            }
            Look::Pickup(item) if gap < 9.0 && inventory.with(*item).is_some() => {
                walk += towards * 0.25
            }
            Look::Crate if gap < 8.0 => crates.push(way),
            _ => {}
        }
        monsters.extend(
            Some(way).filter(|_| matches!(look, Look::Monster { .. }) && gap < guns::RANGE - 4.0),
        );
    }

    let target = shortest(monsters.iter().copied()).or(shortest(crates.into_iter()));
    let within = |distance: f32| monsters.iter().filter(|it| it.length() < distance).count();
    let uses = match world.component::<Health>(hero)?.lost {
        55.. if inventory.medkits > 0 => Some(Item::Medkit),
        _ => Some(Item::Bomb)
            .filter(|_| within(7.0) > 9 && world.fetch::<Night>().ticks.is_multiple_of(90)),
    };
    let aimed = Controls::new(walk, target.unwrap_or(walk));
    Some(Controls { fires: target.is_some(), dashes: within(2.0) > 1, uses, ..aimed })
}

fn shortest(ways: impl Iterator<Item = Vec2>) -> Option<Vec2> {
    ways.min_by(|one, other| one.length().total_cmp(&other.length()))
}
