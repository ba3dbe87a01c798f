//! What lies over the forest. It is drawn in pixels.

use glam::Vec2;
use macroquad::camera::set_default_camera;
use turnstile_ecs::prelude::*;
use turnstile_net::{OwnEntities, Smoothed};

use super::{
    art::{colour_of, draw_flame, draw_item},
    camera::Camera,
    paint::*,
};
use crate::rules::{
    TICKS_PER_SECOND,
    damage::Health,
    guns::{Gun, MAX_LEVEL},
    heroes::{DASH_COOLDOWN, Hero},
    inventory::{Inventory, Item, upgrade_cost},
    looks::Look,
    night::{BEACONS, Beacon, LIVES, Night},
    physics::Pose,
};

const KEYS: &str = "WASD walk   Mouse aim and fire   Space dash   E bomb   Q medkit   Esc menu";

pub fn draw_darkness(camera: Read<Camera>) {
    set_default_camera();
    let (reach, dark) = (screen().length() / 2.0, mix(INK, RED, camera.pain * 0.5));
    band(
        screen() / 2.0,
        [(reach * 0.45, dark.with_alpha(0.0)), (reach * 1.05, dark.with_alpha(0.85))],
        1.0,
    );
}

/// Points to the nearest dark beacon, and to the other heroes.
pub fn draw_compass(
    camera: Read<Camera>,
    (shown, looks, beacons): (ReadStorage<Smoothed<Pose>>, ReadStorage<Look>, ReadStorage<Beacon>),
    heroes: ReadStorage<Hero>,
) {
    let distance = |at: Vec2| at.distance(camera.hero);
    let dark =
        (&beacons, &shown).join().filter(|it| !it.0.is_lit()).map(|(_, pose)| (pose.at, GOLD));
    let nearest = dark.min_by(|one, other| distance(one.0).total_cmp(&distance(other.0)));
    let friends =
        (&heroes, &shown, &looks).join().map(|(_, pose, &look)| (pose.at, colour_of(look)));
    for (at, colour) in friends.chain(nearest).filter(|it| !camera.sees(it.0, -1.0)) {
        let way = (at - camera.centre).normalize_or_zero();
        let tip = screen() / 2.0 + way * ((screen() / 2.0 - 120.0) / way.abs()).min_element();
        polygon(tip, 3, 16.0, way.to_angle(), colour);
        line(tip, tip - way * 24.0, 9.0, colour);
        write(&format!("{:.0} m", distance(at)), tip - way * 58.0 + Vec2::Y * 6.0, 24, 0.5, colour);
    }
}

pub fn draw_night(own: OwnEntities, night: Read<Night>, heroes: ReadStorage<Hero>) {
    let Some(hero) = own.iter().find_map(|it| heroes.get(it)) else {
        return announce("Nightwatch", "Waiting for the host", PALE);
    };
    let top = Vec2::new(screen().x / 2.0, 34.0);
    for nth in 0..BEACONS {
        let at = top + Vec2::X * (f32::from(nth) - f32::from(BEACONS - 1) / 2.0) * 40.0;
        arc(at, 14.0, 2.0, 1.0, GREY);
        if nth < night.beacons_lit {
            draw_flame(at, 11.0);
        }
    }
    let task = if night.is_kindling {
        "Hold the ring until the beacon burns"
    } else {
        "Follow the arrow, and light the five beacons"
    };
    write(task, top + Vec2::Y * 44.0, 24, 0.5, if night.is_kindling { GOLD } else { PALE });

    let (right, seconds) = (Vec2::new(screen().x - 24.0, 42.0), night.ticks / TICKS_PER_SECOND);
    write(&night.score.to_string(), right, 48, 1.0, GOLD);
    write(&format!("{}:{:02}", seconds / 60, seconds % 60), right + Vec2::Y * 30.0, 24, 1.0, GREY);
    write(KEYS, Vec2::new(screen().x / 2.0, screen().y - 14.0), 24, 0.5, GREY);

    let again = format!("Score {}. The host's menu has a new game", night.score);
    if night.is_won() {
        announce("Dawn breaks", &again, GOLD);
    } else if night.is_over() {
        announce("The night has won", &again, RED);
    } else if night.is_paused {
        announce("Paused", "by the host", PALE);
    } else if !hero.is_up() {
        announce(
            "You have fallen",
            &format!("Back in {}", u32::from(hero.down).div_ceil(TICKS_PER_SECOND)),
            RED,
        );
    }
}

pub fn announce(title: &str, detail: &str, colour: Color) {
    let at = screen() * Vec2::new(0.5, 0.3);
    rectangle(Vec2::new(0.0, at.y - 60.0), Vec2::new(screen().x, 120.0), INK.with_alpha(0.7));
    write(title, at, 64, 0.5, colour);
    write(detail, at + Vec2::Y * 38.0, 24, 0.5, PALE);
}

pub fn draw_hero(
    (own, night): (OwnEntities, Read<Night>),
    (heroes, healths): (ReadStorage<Hero>, ReadStorage<Health>),
    (guns, inventories): (ReadStorage<Gun>, ReadStorage<Inventory>),
) {
    let parts = |it| Some((heroes.get(it)?, healths.get(it)?, guns.get(it)?, inventories.get(it)?));
    let Some((hero, health, gun, inventory)) = own.iter().find_map(parts) else { return };

    let colour = if health.share() > 0.35 { GREEN } else { RED };
    bar(Vec2::new(24.0, 22.0), Vec2::new(240.0, 20.0), health.share(), colour);
    let dash = 1.0 - f32::from(hero.next_dash) / f32::from(DASH_COOLDOWN);
    bar(Vec2::new(24.0, 49.0), Vec2::new(240.0, 5.0), dash, if dash < 1.0 { GREY } else { PALE });
    write("Lives", Vec2::new(24.0, 82.0), 24, 0.0, PALE);
    for nth in 0..LIVES {
        let colour = if nth < night.lives { RED } else { GREY.with_alpha(0.3) };
        disc(Vec2::new(96.0 + 22.0 * f32::from(nth), 76.0), 8.0, colour);
    }

    let left = Vec2::new(screen().x / 2.0 - 250.0, screen().y - 68.0);
    rectangle(left - Vec2::new(30.0, 26.0), Vec2::new(560.0, 52.0), INK.with_alpha(0.7));
    for (offset, item, label) in [
        (0.0, Item::Medkit, format!("{} [Q]", inventory.medkits)),
        (120.0, Item::Bomb, format!("{} [E]", inventory.bombs)),
        (240.0, Item::Ember, format!("Gun {}", gun.level + 1)),
    ] {
        draw_item(item, left + Vec2::X * offset, 13.0);
        write(&label, left + Vec2::new(offset + 24.0, 7.0), 24, 0.0, PALE);
    }
    let upgrade = if gun.level < MAX_LEVEL {
        f32::from(inventory.embers) / f32::from(upgrade_cost(gun.level))
    } else {
        1.0
    };
    rectangle(left + Vec2::new(335.0, -5.0), Vec2::new(175.0, 10.0), GREY.with_alpha(0.3));
    rectangle(left + Vec2::new(335.0, -5.0), Vec2::new(175.0 * upgrade, 10.0), GOLD);
}
