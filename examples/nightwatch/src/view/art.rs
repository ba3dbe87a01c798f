//! The shapes of things.

use std::f32::consts::TAU;

use glam::Vec2;
use macroquad::time::get_time;

use super::paint::*;
use crate::rules::{guns::Gun, heroes::Hero, inventory::Item, looks::Look, physics::Pose};

const HERO_COLOURS: [u32; 4] = [0xffe9a8, 0x8ad8ff, 0xffa8e0, 0xb0ffb8];
const SHADOW: Color = Color::new(0.0, 0.0, 0.03, 0.35);
const SHADOW_OFFSET: Vec2 = Vec2::new(0.12, 0.2);

pub fn colour_of(look: Look) -> Color {
    match look {
        Look::Tree => Color::from_hex(0x1f5a4c),
        Look::Boulder | Look::Wall | Look::Beacon => Color::from_hex(0x4a5a70),
        Look::Crate => Color::from_hex(0xa87a4a),
        Look::Barrel => Color::from_hex(0xb8402e),
        Look::Pickup(Item::Ember) => GOLD,
        Look::Pickup(Item::Medkit) => GREEN,
        Look::Pickup(Item::Bomb) | Look::Bomb => FLAME,
        Look::Bolt => Color::from_hex(0xe6ff6a),
        Look::Monster { colour: [red, green, blue], .. } => Color::from_rgba(red, green, blue, 255),
        Look::Hero { number } => {
            Color::from_hex(HERO_COLOURS[usize::from(number) % HERO_COLOURS.len()])
        }
    }
}

pub fn draw_block(at: Vec2, half_size: Vec2, angle: f32, colour: Color) {
    block(at + SHADOW_OFFSET, half_size, angle, SHADOW);
    block(at, half_size, angle, mix(colour, INK, 0.4));
    block(at, half_size - 0.1, angle, colour);
    block(at, Vec2::new(half_size.x, 0.04), angle, mix(colour, INK, 0.4));
}

pub fn draw_round_thing(look: Look, Pose { at, angle }: Pose, radius: f32, colour: Color) {
    disc(at + SHADOW_OFFSET * (1.0 + radius), radius, SHADOW);
    let sides = if look == Look::Barrel { 16 } else { 7 };
    for (layer, size) in [(0.0, 1.1), (1.0, 0.82), (2.0, 0.48)] {
        let lit = mix(mix(colour, INK, 0.3), mix(colour, PALE, 0.1), layer / 2.0);
        let lean = if look == Look::Tree { SHADOW_OFFSET * layer * 0.4 } else { Vec2::ZERO };
        polygon(at - lean, sides, radius * size, angle + layer * 0.5, lit);
    }
    if look == Look::Barrel {
        polygon(at, 3, radius * 0.55, -TAU / 4.0, GOLD);
    }
}

pub fn draw_flame(at: Vec2, size: f32) {
    let time = get_time() as f32;
    for (share, speed, colour) in [(1.3, 2.0, FLAME), (0.9, -3.0, GOLD), (0.45, 4.0, WHITE)] {
        polygon(
            at,
            5,
            size * share * (1.0 + 0.1 * (time * 4.0 * speed).sin()),
            time * speed,
            colour,
        );
    }
}

/// The HUD draws these too, in pixels.
pub fn draw_item(item: Item, at: Vec2, size: f32) {
    match item {
        Item::Ember => polygon(at, 4, size * 0.65, 0.0, GOLD),
        Item::Medkit => {
            block(at, Vec2::splat(size), 0.0, PALE);
            [0.0, TAU / 4.0]
                .into_iter()
                .for_each(|it| block(at, Vec2::new(0.75, 0.25) * size, it, mix(GREEN, INK, 0.3)));
        }
        Item::Bomb => {
            disc(at, size, FLAME);
            disc(at, size * 0.8, INK);
            polygon(at + Vec2::new(0.7, -0.8) * size, 4, size * 0.45, 0.0, GOLD);
        }
    }
}

pub fn draw_monster(Pose { at, angle }: Pose, radius: f32, spikes: u8, age: f32, colour: Color) {
    disc(at + SHADOW_OFFSET, radius, SHADOW);
    for nth in 0..spikes {
        let wiggle = 0.2 * (age * 9.0 + f32::from(nth) * 2.0).sin();
        let way = angle + TAU * (f32::from(nth) + 0.5 + wiggle) / f32::from(spikes);
        polygon(at + Vec2::from_angle(way) * radius * 0.85, 3, radius * 0.48, way, colour);
    }
    disc(at, radius * 0.92, colour);
    disc(at, radius * 0.74, mix(colour, INK, 0.65));
    for side in [-0.65, 0.65] {
        polygon(
            at + Vec2::from_angle(angle + side) * radius * 0.42,
            6,
            radius * 0.17,
            angle,
            WHITE,
        );
    }
}

pub fn draw_hero(at: Vec2, radius: f32, (hero, gun): (&Hero, &Gun), colour: Color) {
    if !hero.is_up() {
        [1.0, 3.0]
            .into_iter()
            .for_each(|it| block(at, Vec2::new(0.55, 0.12), it * TAU / 8.0, colour));
        return;
    }
    disc(at + SHADOW_OFFSET, radius, SHADOW);
    line(at, at + gun.aim * 0.9, 0.18 + 0.02 * f32::from(gun.level), PALE);
    disc(at, radius + 0.06, INK);
    disc(at, radius, colour);
    disc(at - gun.aim * 0.08, radius * 0.62, mix(colour, FLAME, 0.45));
    block(at + gun.aim * 0.24, Vec2::new(0.07, 0.22), gun.aim.to_angle(), INK);
    if hero.shielded > 0 {
        arc(at, radius + 0.3, 0.07, 1.0, colour.with_alpha(0.7));
    }
}
