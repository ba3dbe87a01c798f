//! Shapes and text. macroquad has vectors of its own, and only this file and the camera meet them.

use std::f32::consts::TAU;

use glam::Vec2;
pub use macroquad::color::{BLACK, Color, WHITE};
use macroquad::{
    models::{Mesh, Vertex, draw_mesh},
    shapes, text, window,
};

pub const GOLD: Color = Color::from_hex(0xffc857);
pub const FLAME: Color = Color::from_hex(0xff8a3d);
pub const RED: Color = Color::from_hex(0xff5566);
pub const GREEN: Color = Color::from_hex(0x6fe39a);
pub const PALE: Color = Color::from_hex(0xdce6f0);
pub const GREY: Color = Color::from_hex(0x8494a8);
pub const INK: Color = Color::from_hex(0x070b14);

pub fn mix(from: Color, to: Color, share: f32) -> Color {
    Color::from_vec(from.to_vec().lerp(to.to_vec(), share.clamp(0.0, 1.0)))
}

pub fn screen() -> Vec2 {
    Vec2::new(window::screen_width(), window::screen_height())
}

pub fn disc(at: Vec2, radius: f32, colour: Color) {
    polygon(at, 20, radius, 0.0, colour);
}

pub fn polygon(at: Vec2, sides: u8, radius: f32, angle: f32, colour: Color) {
    shapes::draw_poly(at.x, at.y, sides, radius, angle.to_degrees(), colour);
}

pub fn line(from: Vec2, to: Vec2, width: f32, colour: Color) {
    shapes::draw_line(from.x, from.y, to.x, to.y, width, colour);
}

pub fn block(at: Vec2, half_size: Vec2, angle: f32, colour: Color) {
    let along = Vec2::from_angle(angle) * half_size.x;
    line(at - along, at + along, half_size.y * 2.0, colour);
}

pub fn rectangle(corner: Vec2, size: Vec2, colour: Color) {
    shapes::draw_rectangle(corner.x, corner.y, size.x, size.y, colour);
}

pub fn bar(corner: Vec2, size: Vec2, share: f32, colour: Color) {
    rectangle(corner - size.y * 0.15, size + size.y * 0.3, INK.with_alpha(0.8));
    rectangle(corner, size * Vec2::new(share.clamp(0.0, 1.0), 1.0), colour);
}

/// A share of a ring, clockwise from the top.
pub fn arc(at: Vec2, radius: f32, width: f32, share: f32, colour: Color) {
    band(at, [(radius - width / 2.0, colour), (radius + width / 2.0, colour)], share);
}

/// A light that fades towards its edge.
pub fn glow(at: Vec2, radius: f32, colour: Color) {
    let dim = (radius * 0.45, colour.with_alpha(colour.a * 0.35));
    band(at, [(0.0, colour), dim], 1.0);
    band(at, [dim, (radius, colour.with_alpha(0.0))], 1.0);
}

/// The space between two circles, shaded from the colour of one to that of the other.
pub fn band(at: Vec2, edges: [(f32, Color); 2], share: f32) {
    let steps: u16 = 40;
    let spoke = |step: u16| {
        let direction = Vec2::from_angle((share * f32::from(step) / f32::from(steps) - 0.25) * TAU);
        edges.map(|(radius, colour)| (at + direction * radius, colour))
    };
    let vertices =
        (0..=steps).flat_map(spoke).map(|(at, it)| Vertex::new(at.x, at.y, 0.0, 0.0, 0.0, it));
    let indices = (0..steps).flat_map(|step| [0, 1, 2, 1, 3, 2].map(|it| 2 * step + it));
    draw_mesh(&Mesh { vertices: vertices.collect(), indices: indices.collect(), texture: None });
}

/// `align` is 0 for text that starts at the point, 0.5 for centred text, and 1 for text that ends there.
pub fn write(words: &str, at: Vec2, size: u16, align: f32, colour: Color) {
    let left = (at.x - text::measure_text(words, None, size, 1.0).width * align).round();
    for (offset, colour) in [(2.0, INK.with_alpha(colour.a)), (0.0, colour)] {
        text::draw_text(words, left + offset, at.y.round() + offset, size.into(), colour);
    }
}
