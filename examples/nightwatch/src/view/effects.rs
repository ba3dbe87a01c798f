//! Sparks, tracers and shock waves. They are no entities, and last less than a second.

use std::f32::consts::TAU;

use glam::Vec2;
use macroquad::{rand::gen_range, time::get_frame_time};
use turnstile_ecs::{OutputResource, prelude::*};
use turnstile_net::Received;

use super::{art::colour_of, camera::Camera, paint::*};
use crate::rules::{
    damage::BLAST_RADIUS,
    looks::{Effect, Look},
};

#[derive(Resource, Default)]
#[turnstile(outside_simulation)]
pub struct Effects(Vec<Particle>);

impl OutputResource for Effects {}

struct Particle {
    at: Vec2,
    shape: Shape,
    colour: Color,
    seconds: f32,
    /// From 1 down to 0.
    life: f32,
}

enum Shape {
    Spark { velocity: Vec2 },
    Tracer { end: Vec2 },
    Wave { radius: f32 },
}

impl Effects {
    fn add(&mut self, at: Vec2, shape: Shape, colour: Color, seconds: f32) {
        self.0.push(Particle { at, shape, colour, seconds, life: 1.0 });
    }

    pub fn sparks(&mut self, at: Vec2, count: u8, speed: f32, colour: Color) {
        for _ in 0..count {
            let velocity = Vec2::from_angle(gen_range(0.0, TAU)) * gen_range(0.3, 1.0) * speed;
            self.add(at, Shape::Spark { velocity }, colour, gen_range(0.25, 0.6));
        }
    }

    pub fn tracer(&mut self, from: Vec2, end: Vec2, colour: Color) {
        self.add(from, Shape::Tracer { end }, colour, 0.13);
    }

    fn wave(&mut self, at: Vec2, radius: f32, colour: Color) {
        self.add(at, Shape::Wave { radius }, colour, 0.25 + radius * 0.04);
    }
}

pub fn show_events(
    events: EventReader<Received<Effect>>,
    mut effects: Write<Effects>,
    mut camera: Write<Camera>,
) {
    for received in &events {
        match received.event {
            Effect::Broken(at, look) => effects.sparks(at, 14, 9.0, colour_of(look)),
            Effect::Collected(at, item) => effects.wave(at, 0.8, colour_of(Look::Pickup(item))),
            Effect::Healed(at) => effects.wave(at, 2.5, GREEN),
            Effect::Upgraded(at) => {
                effects.wave(at, 3.5, GOLD);
                effects.sparks(at, 30, 12.0, GOLD);
            }
            Effect::Lit(at) => effects.wave(at, 24.0, GOLD),
            Effect::Blast(at) => {
                effects.wave(at, BLAST_RADIUS, FLAME);
                effects.sparks(at, 50, 22.0, GOLD);
                camera.shake += if camera.sees(at, 0.0) { 0.4 } else { 0.0 };
            }
        }
    }
}

pub fn draw(mut effects: Write<Effects>) {
    let elapsed = get_frame_time().min(0.05);
    effects.0.retain_mut(|Particle { at, shape, colour, seconds, life }| {
        let faded = colour.with_alpha(*life);
        match shape {
            Shape::Spark { velocity } => {
                line(*at, *at + *velocity * 0.03 + 0.05, 0.1, faded);
                *at += *velocity * elapsed;
                *velocity *= 1.0 - 5.0 * elapsed;
            }
            Shape::Tracer { end } => {
                line(*at, *end, 0.1 * *life, faded);
                glow(*at, 0.7, colour.with_alpha(*life * 0.5));
            }
            Shape::Wave { radius } => {
                let radius = *radius * (1.0 - *life * *life);
                band(*at, [(radius * 0.6, colour.with_alpha(0.0)), (radius, faded)], 1.0);
            }
        }
        *life -= elapsed / *seconds;
        *life > 0.0
    });
}
