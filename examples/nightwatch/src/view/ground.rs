//! The forest floor, and the light that falls on it.

use glam::Vec2;
use macroquad::{time::get_time, window::clear_background};
use turnstile_ecs::prelude::*;
use turnstile_net::Smoothed;

use super::{art::colour_of, camera::Camera, paint::*};
use crate::rules::{
    looks::Look,
    night::{BEACONS, Beacon, Night, RING, TICKS_TO_LIGHT},
    physics::Pose,
};

const TILE: f32 = 2.5;

/// Grass is no entity. Each tile grows the same tufts whenever it is on the screen.
pub fn draw(camera: Read<Camera>, night: Read<Night>) {
    let dawn = f32::from(night.beacons_lit) / f32::from(BEACONS);
    let floor = mix(Color::from_hex(0x15293a), Color::from_hex(0x2c4644), dawn);
    clear_background(floor);
    let [first, last] =
        [-1.0, 1.0].map(|side| (camera.centre + (camera.reach() + TILE) * side) / TILE);
    for x in first.x.floor() as i64..=last.x as i64 {
        for y in first.y.floor() as i64..=last.y as i64 {
            let mut random = Random::new((x << 32 ^ y).cast_unsigned());
            let at = Vec2::from([x, y].map(|it| it as f32 + random.range(0.0..1.0))) * TILE;
            let grass = mix(floor, GREEN, random.range(0.08..0.2));
            match random.range(0..8) {
                0 => polygon(at, 7, random.range(0.8..1.6), at.x, INK.with_alpha(0.13)),
                1 => polygon(at, 5, 0.12, at.x, mix(floor, PALE, 0.2)),
                _ => [-0.16, 0.0, 0.16].into_iter().for_each(|lean| {
                    line(
                        at + Vec2::X * lean / 2.0,
                        at + Vec2::new(lean * 1.4, lean.abs() * 0.6 - 0.32),
                        0.05,
                        grass,
                    );
                }),
            }
        }
    }
}

pub fn draw_lights(
    camera: Read<Camera>,
    (shown, looks, beacons): (ReadStorage<Smoothed<Pose>>, ReadStorage<Look>, ReadStorage<Beacon>),
) {
    let flicker = 1.0 + 0.03 * (get_time() as f32 * 9.0).sin();
    for (pose, &look, beacon) in (&shown, &looks, beacons.maybe()).join() {
        match (look, beacon) {
            _ if !camera.sees(pose.at, 14.0) => {}
            (_, Some(beacon)) if beacon.is_lit() => {
                glow(pose.at, 14.0 * flicker, FLAME.with_alpha(0.45))
            }
            (_, Some(beacon)) => {
                let share = beacon.kindled_ticks as f32 / TICKS_TO_LIGHT as f32;
                glow(pose.at, (3.0 + 8.0 * share) * flicker, FLAME.with_alpha(0.35));
                arc(pose.at, RING, 0.08, 1.0, GOLD.with_alpha(0.35));
                arc(pose.at, RING, 0.24, share, GOLD);
            }
            (Look::Hero { .. }, _) => glow(pose.at, 9.0 * flicker, GOLD.with_alpha(0.2)),
            (Look::Pickup(_) | Look::Bolt, _) => {
                glow(pose.at, 0.9, colour_of(look).with_alpha(0.4))
            }
            _ => {}
        }
    }
}
