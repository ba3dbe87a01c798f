//! Bodies, which rapier moves.
//!
//! The components are all the state that there is. Each tick builds rapier's world from them, steps it, and drops it.
//! So a correction, a load, a cell that returns and a replay each find the physics right, with no code of their own.
//! The price is that no contact outlasts a tick, which a game seen from above does not miss. A tall stack would.

use std::f32::consts::{PI, TAU};

use glam::Vec2;
use rapier2d::prelude::{
    Ball, ColliderBuilder, Cuboid, PhysicsWorld, Pose as Isometry, Ray, RayCast, RigidBody,
    RigidBodyBuilder, RigidBodyHandle,
};
use serde::{Deserialize, Serialize};
use turnstile_ecs::prelude::*;
use turnstile_net::{Interpolate, Owner, interpolated, owner_only, replicated};
use turnstile_scene::Bounds;

use super::{TICK, night::is_running};

/// How much of its speed a loose body loses in a second, as a rate.
pub const DRAG: f32 = 4.0;
/// No shape reaches further than this from its centre.
pub const MAX_RADIUS: f32 = 3.0;

pub fn plugin(builder: ScheduleBuilder) -> ScheduleBuilder {
    builder.add(Stage::Update, (move_bodies, drift, update_bounds).in_order().run_if(is_running))
}

#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[turnstile(saved, with(replicated, interpolated))]
pub struct Pose {
    pub at: Vec2,
    pub angle: f32,
}

impl Interpolate for Pose {
    fn interpolate(&self, next: &Self, share: f32) -> Self {
        let turn = (next.angle - self.angle + PI).rem_euclid(TAU) - PI;
        Self { at: self.at.lerp(next.at, share), angle: self.angle + turn * share }
    }
}

/// A guest needs only its own hero's, to predict with.
#[derive(Component, Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[turnstile(saved, with(replicated, owner_only))]
pub struct Velocity {
    pub linear: Vec2,
    pub spin: f32,
}

impl Velocity {
    pub fn of(linear: Vec2) -> Self {
        Self { linear, spin: 0.0 }
    }
}

/// The shape of something solid. Without a [`Velocity`], it never moves.
#[derive(Component, Clone, Copy, Debug, Serialize, Deserialize)]
#[turnstile(saved, with(replicated))]
pub enum Body {
    Ball { radius: f32 },
    Block { half_size: Vec2 },
}

/// Marks the scenery that stops a hero.
#[derive(Component, Clone, Copy, Serialize, Deserialize)]
#[turnstile(saved, with(replicated))]
pub struct Obstacle;

impl Body {
    pub fn radius(self) -> f32 {
        match self {
            Self::Ball { radius } => radius,
            Self::Block { half_size } => half_size.length(),
        }
    }

    /// How far a ray goes before it meets this body, if that is within `range`.
    pub fn cast_ray(self, pose: Pose, from: Vec2, direction: Vec2, range: f32) -> Option<f32> {
        let (place, ray) = (Isometry::new(pose.at, pose.angle), Ray::new(from, direction));
        match self {
            Self::Ball { radius } => Ball::new(radius).cast_ray(&place, &ray, range, true),
            Self::Block { half_size } => Cuboid::new(half_size).cast_ray(&place, &ray, range, true),
        }
    }
}

/// What an entity needs to be somewhere. Streaming, interest and the spatial index go by its `Bounds`.
pub fn placed(at: Vec2, angle: f32) -> (Pose, Bounds) {
    (Pose { at, angle }, Bounds::new_2d(at, at))
}

/// Rapier's world, for one tick.
struct Step(PhysicsWorld);

impl Step {
    fn new() -> Self {
        let mut world = PhysicsWorld { gravity: Vec2::ZERO, ..PhysicsWorld::default() };
        world.integration_parameters.dt = TICK;
        Self(world)
    }

    fn add(&mut self, builder: RigidBodyBuilder, body: Body, pose: Pose) -> RigidBodyHandle {
        let builder = builder.translation(pose.at).rotation(pose.angle);
        let (builder, collider) = match body {
            Body::Ball { radius } => (builder.lock_rotations(), ColliderBuilder::ball(radius)),
            Body::Block { half_size: it } => (builder, ColliderBuilder::cuboid(it.x, it.y)),
        };
        self.0.insert(builder, collider.friction(0.0)).0
    }
}

fn read_back(solved: &RigidBody, pose: &mut Pose, velocity: &mut Velocity) {
    // What has come to rest stays exactly as it is, and so is not sent again.
    if solved.translation().distance(pose.at) < 1e-4 {
        *velocity = Velocity::default();
    } else {
        *pose = Pose { at: solved.translation(), angle: solved.rotation().angle() };
        *velocity = Velocity { linear: solved.linvel(), spin: solved.angvel() };
    }
}

/// Steps each hero alone among the obstacles. A guest knows those exactly, so it predicts exactly.
pub fn move_heroes(
    (owners, obstacles, bodies): (ReadStorage<Owner>, ReadStorage<Obstacle>, ReadStorage<Body>),
    mut poses: WriteStorage<Pose>,
    mut velocities: WriteStorage<Velocity>,
) {
    let scenery = Vec::from_iter((&obstacles, &bodies, &poses).join().map(|it| (*it.1, *it.2)));
    for (_, &body, pose, velocity) in (&owners, &bodies, &mut poses, &mut velocities).join() {
        let is_near = |it: &&(Body, Pose)| it.1.at.distance(pose.at) < it.0.radius() + 1.5;
        let mut near = Vec::from_iter(scenery.iter().filter(is_near));
        // The solver's result depends on this order, and a join's differs between the host and a guest.
        near.sort_by(|one, other| one.1.at.x.total_cmp(&other.1.at.x));

        let mut step = Step::new();
        for &(body, pose) in near {
            step.add(RigidBodyBuilder::fixed(), body, pose);
        }
        let hero = RigidBodyBuilder::dynamic().linvel(velocity.linear).soft_ccd_prediction(0.5);
        let hero = step.add(hero, body, *pose);
        step.0.step();
        read_back(&step.0.bodies[hero], pose, velocity);
    }
}

/// Steps everything else. Heroes push it, and it does not push back.
fn move_bodies(
    (entities, owners, bodies): (Entities, ReadStorage<Owner>, ReadStorage<Body>),
    mut poses: WriteStorage<Pose>,
    mut velocities: WriteStorage<Velocity>,
) {
    let (mut step, mut loose) = (Step::new(), Vec::new());
    for (entity, &body, &pose, velocity, owner) in
        (&entities, &bodies, &poses, velocities.maybe(), owners.maybe()).join()
    {
        match (velocity, owner) {
            (None, _) => _ = step.add(RigidBodyBuilder::fixed(), body, pose),
            (Some(velocity), Some(_)) => {
                let hero = RigidBodyBuilder::kinematic_velocity_based().linvel(velocity.linear);
                step.add(hero, body, pose);
            }
            (Some(velocity), None) => {
                let moving =
                    RigidBodyBuilder::dynamic().linvel(velocity.linear).angvel(velocity.spin);
                let slowed = moving.linear_damping(DRAG).angular_damping(DRAG);
                loose.push((entity, step.add(slowed, body, pose)));
            }
        }
    }
    step.0.step();
    for (entity, handle) in loose {
        if let (Some(pose), Some(velocity)) = (poses.get_mut(entity), velocities.get_mut(entity)) {
            read_back(&step.0.bodies[handle], pose, velocity);
        }
    }
}

/// Moves what has no body, and so passes through everything.
fn drift(
    bodies: ReadStorage<Body>,
    velocities: ReadStorage<Velocity>,
    mut poses: WriteStorage<Pose>,
) {
    for ((), velocity, pose) in (!&bodies, &velocities, &mut poses).join() {
        pose.at += velocity.linear * TICK;
    }
}

fn update_bounds(
    velocities: ReadStorage<Velocity>,
    poses: ReadStorage<Pose>,
    mut bounds: WriteStorage<Bounds>,
) {
    for (_, pose, bounds) in (&velocities, &poses, &mut bounds).join() {
        *bounds = Bounds::new_2d(pose.at, pose.at);
    }
}
