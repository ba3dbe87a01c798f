//! Draws the part of the field around the player.

use turnstile_ecs::prelude::*;

use super::canvas::Canvas;
use crate::{components::*, score::Score, vector::Vector};

const GREY: u32 = 0xa9b1c6;
const GREEN: u32 = 0x6dff9b;
const RED: u32 = 0xff6b81;
const BLUE: u32 = 0x5cc8ff;
const YELLOW: u32 = 0xfff27a;
const ORANGE: u32 = 0xffa14a;

/// One ticket covers all of this, so no system writes any of it while a picture is drawn.
#[derive(SystemData)]
pub struct Scene<'a> {
    entities: Entities<'a>,
    positions: ReadStorage<'a, Position>,
    velocities: ReadStorage<'a, Velocity>,
    rocks: ReadStorage<'a, Rock>,
    bullets: ReadStorage<'a, Bullet>,
    sparks: ReadStorage<'a, Spark>,
    ships: ReadStorage<'a, Ship>,
    helms: ReadStorage<'a, Helm>,
    hulls: ReadStorage<'a, Hull>,
    shields: ReadStorage<'a, Shield>,
    players: ReadStorage<'a, Player>,
    score: Read<'a, Score>,
}

impl Scene<'_> {
    /// Returns the window's title.
    pub fn draw(&self, canvas: &mut Canvas) -> String {
        for (_, camera, hull) in (&self.players, &self.positions, &self.hulls).join() {
            let view = Canvas::CORNER + Vector { x: 1.0, y: 1.0 } * Rock::LARGEST.radius();
            (&self.entities, &self.positions).join().for_each(|(entity, position)| {
                let at = camera.0.way_to(position.0);
                if at.x.abs() < view.x && at.y.abs() < view.y {
                    self.draw_entity(canvas, entity, at);
                }
            });
            for life in 0..hull.0 {
                let inset = Vector { x: 20.0 + 22.0 * f32::from(life), y: 22.0 };
                draw_ship(canvas, Canvas::CORNER * -1.0 + inset, Vector::UP, GREEN);
            }
        }
        format!("Asteroids: {} points, best {}", self.score.player_points, self.score.player_best)
    }

    fn draw_entity(&self, canvas: &mut Canvas, entity: Entity, at: Vector) {
        if let Some(rock) = self.rocks.get(entity) {
            // Seeded by the handle, so a rock keeps its outline.
            let mut bumps = fastrand::Rng::with_seed(entity.to_bits());
            canvas.ring(at, [(); 10].map(|()| rock.radius() * (0.75 + 0.35 * bumps.f32())), GREY);
        } else if let Some(ship) = self.ships.get(entity) {
            let colour = if self.players.contains(entity) { GREEN } else { RED };
            draw_ship(canvas, at, ship.heading, colour);
            if self.helms.get(entity).is_some_and(|helm| helm.thrusts) {
                canvas.line(at + ship.heading * -6.0, at + ship.heading * -16.0, ORANGE);
            }
            if self.shields.contains(entity) {
                canvas.ring(at, [2.0 * Ship::RADIUS; 20], BLUE);
            }
        } else if let Some(velocity) = self.velocities.get(entity) {
            if self.bullets.contains(entity) {
                canvas.line(at, at + velocity.0 * -1.0, YELLOW);
            } else if self.sparks.contains(entity) {
                canvas.line(at, at + velocity.0 * -2.0, ORANGE);
            }
        }
    }
}

fn draw_ship(canvas: &mut Canvas, at: Vector, heading: Vector, colour: u32) {
    let outline = [(1.4, 0.0), (-1.0, 0.9), (-0.5, 0.0), (-1.0, -0.9)];
    let place = |(ahead, aside)| at + (heading * ahead + heading.right() * aside) * Ship::RADIUS;
    canvas.polygon(&outline.map(place), colour);
}
