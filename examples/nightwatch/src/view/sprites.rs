//! Draws the entities. Each gets a sprite when it appears, be that by a spawn, a load, a cell's return or the network.

use glam::Vec2;
use macroquad::time::get_time;
use turnstile_ecs::prelude::*;
use turnstile_net::{OwnEntities, Smoothed};

use super::{art::*, camera::Camera, effects::Effects, paint::*};
use crate::rules::{
    damage::Health,
    guns::{self, Gun},
    heroes::Hero,
    inventory::Item,
    looks::Look,
    night::{Beacon, TICKS_TO_LIGHT},
    physics::{Body, Pose},
};

/// What the view remembers of an entity. No save, snapshot or packet holds it.
#[derive(Component, Clone, Copy)]
#[turnstile(outside_simulation)]
pub struct Sprite {
    appeared: f32,
    last_hurt: f32,
    health_lost: u16,
}

/// How many of a gun's shots have been drawn.
#[derive(Component, Clone, Copy)]
#[turnstile(outside_simulation)]
pub struct ShotsDrawn(u32);

fn now() -> f32 {
    get_time() as f32
}

pub fn dress(
    it: OnAppear<Look>,
    healths: ReadStorage<Health>,
    guns: ReadStorage<Gun>,
    mut view: ViewCommands,
) {
    let health_lost = healths.get(it.entity()).map_or(0, |it| it.lost);
    let shots = guns.get(it.entity()).map(|it| ShotsDrawn(it.shots));
    view.insert(it.entity(), (Sprite { appeared: now(), last_hurt: f32::MIN, health_lost }, shots));
}

pub fn follow_health(
    (entities, own): (Entities, OwnEntities),
    (sprites, healths): (ReadStorage<Sprite>, ReadStorage<Health>),
    mut camera: Write<Camera>,
    mut view: ViewCommands,
) {
    for (entity, sprite, health) in (&entities, &sprites, &healths).join() {
        let is_hurt = health.lost > sprite.health_lost;
        if health.lost != sprite.health_lost {
            let last_hurt = if is_hurt { now() } else { sprite.last_hurt };
            view.insert(entity, Sprite { last_hurt, health_lost: health.lost, ..*sprite });
        }
        if is_hurt && own.contains(entity) {
            (camera.shake, camera.pain) = (0.35, 1.0);
        }
    }
}

/// A shot is drawn at once, against what is on the screen. The host judges it by the same picture.
pub fn follow_guns(
    (entities, guns, drawn): (Entities, ReadStorage<Gun>, ReadStorage<ShotsDrawn>),
    (shown, bodies, looks): (ReadStorage<Smoothed<Pose>>, ReadStorage<Body>, ReadStorage<Look>),
    mut effects: Write<Effects>,
    mut view: ViewCommands,
) {
    for (hero, gun, drawn, pose, &look) in (&entities, &guns, &drawn, &shown, &looks).join() {
        if gun.shots != drawn.0 {
            view.insert(hero, ShotsDrawn(gun.shots));
        }
        for ray in gun.rays().filter(|_| gun.shots > drawn.0) {
            let targets =
                (&entities, &bodies, &shown, !&guns).join().map(|it| (it.0, *it.1, **it.2));
            let hit = guns::first_hit(pose.at, ray, targets);
            let end = pose.at + ray * hit.map_or(guns::RANGE, |it| it.1);
            effects.tracer(pose.at + ray * 0.8, end, colour_of(look));
            if let Some(&struck) = hit.and_then(|it| looks.get(it.0)) {
                effects.sparks(end, 4, 6.0, mix(colour_of(struck), WHITE, 0.5));
            }
        }
    }
}

pub fn draw(
    (camera, own): (Read<Camera>, OwnEntities),
    (entities, sprites): (Entities, ReadStorage<Sprite>),
    (shown, looks, bodies): (ReadStorage<Smoothed<Pose>>, ReadStorage<Look>, ReadStorage<Body>),
    (healths, beacons): (ReadStorage<Health>, ReadStorage<Beacon>),
    (heroes, guns): (ReadStorage<Hero>, ReadStorage<Gun>),
) {
    let all = (&entities, &sprites, &shown, &looks).join().filter(|it| camera.sees(it.2.at, 3.0));
    let mut all = Vec::from_iter(all);
    all.sort_by_key(|it| (own.contains(it.0), matches!(it.3, Look::Hero { .. } | Look::Bolt)));
    for (entity, sprite, pose, &look) in all {
        let Pose { at, angle } = **pose;
        let (age, flash) = (now() - sprite.appeared, 1.0 - (now() - sprite.last_hurt) * 8.0);
        let colour = mix(colour_of(look), WHITE, flash);
        let radius = bodies.get(entity).map_or(0.0, |it| it.radius());
        match (look, bodies.get(entity)) {
            (_, Some(&Body::Block { half_size })) => draw_block(at, half_size, angle, colour),
            (Look::Pickup(item), _) => draw_item(item, at, 0.3 + 0.04 * (age * 6.0).sin()),
            (Look::Bomb, _) => draw_item(Item::Bomb, at, radius * (1.2 + 0.2 * (age * 30.0).sin())),
            (Look::Bolt, _) => polygon(at, 3, 0.26, angle, colour),
            (Look::Monster { spikes, .. }, _) => draw_monster(**pose, radius, spikes, age, colour),
            (Look::Hero { .. }, _) => {
                if let Some((hero, gun)) = heroes.get(entity).zip(guns.get(entity)) {
                    draw_hero(at, radius, (hero, gun), colour);
                }
            }
            _ => draw_round_thing(look, **pose, radius, colour),
        }
        if let Some(beacon) = beacons.get(entity) {
            draw_flame(at, 0.2 + 0.6 * beacon.kindled_ticks as f32 / TICKS_TO_LIGHT as f32);
        }
        if let Some(health) = healths.get(entity).filter(|it| it.lost > 0 && it.most > 30) {
            let size = Vec2::new(2.0 * radius, 0.12);
            bar(at - Vec2::new(radius, radius * 1.25 + 0.3), size, health.share(), colour_of(look));
        }
    }
}
