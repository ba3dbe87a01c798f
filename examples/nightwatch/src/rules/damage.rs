//! Getting hurt, breaking and blowing up.

use glam::Vec2;
use serde::{Deserialize, Serialize};
use turnstile_ecs::{SameFrameReader, prelude::*};
use turnstile_net::{Sender, To, replicated};
use turnstile_scene::{Bounds, Hits, SpatialIndex};

use super::{
    heroes::{self, Hero},
    looks::{Effect, Look},
    night::is_running,
    physics::{Body, Pose, Velocity},
};

pub const BLAST_RADIUS: f32 = 5.0;
const BLAST_DAMAGE: u16 = 90;

pub fn plugin(builder: ScheduleBuilder) -> ScheduleBuilder {
    builder
        .on_setup(|world| world.observe(explode))
        .add(Stage::Update, (spread_blasts, suffer, break_up, expire).in_order().run_if(is_running))
}

#[derive(Component, Clone, Copy, Debug, Serialize, Deserialize)]
#[turnstile(saved, with(replicated))]
pub struct Health {
    pub most: u16,
    #[serde(default)]
    pub lost: u16,
}

impl Health {
    pub fn new(most: u16) -> Self {
        Self { most, lost: 0 }
    }

    pub fn is_spent(self) -> bool {
        self.lost >= self.most
    }

    /// What is left, from 0 to 1.
    pub fn share(self) -> f32 {
        f32::from(self.most.saturating_sub(self.lost)) / f32::from(self.most)
    }
}

/// The ticks until the entity goes.
#[derive(Component, Clone, Copy, Serialize, Deserialize)]
#[turnstile(saved)]
pub struct Lifetime(pub u16);

/// Goes with a [`Blast`], however it goes.
#[derive(Component, Clone, Copy, Serialize, Deserialize)]
#[turnstile(saved)]
pub struct Explosive;

#[derive(Event, Clone, Portable)]
#[turnstile(saved)]
pub struct Damage {
    pub target: Entity,
    pub amount: u16,
    /// The speed that it gives to something of a hero's size.
    pub push: Vec2,
}

/// Hurts and throws everything around a point, but for heroes.
#[derive(Event, Clone, Serialize, Deserialize)]
#[turnstile(saved)]
pub struct Blast(pub Vec2);

fn explode(it: BeforeDelete<Explosive>, poses: ReadStorage<Pose>, mut commands: Commands) {
    if let Some(pose) = poses.get(it.entity()) {
        commands.send_event(Blast(pose.at));
    }
}

fn spread_blasts(
    blasts: EventReader<Blast>,
    (entities, bounds): (Entities, ReadStorage<Bounds>),
    (poses, bodies, heroes): (ReadStorage<Pose>, ReadStorage<Body>, ReadStorage<Hero>),
    mut damage: EventWriter<Damage>,
    mut effects: Sender<Effect>,
) {
    for &Blast(centre) in &blasts {
        let mut hits = Hits::default();
        SpatialIndex::of(&bounds).in_circle(centre, BLAST_RADIUS, &mut hits);
        for (_, target, pose, ..) in (hits.mask(), &entities, &poses, &bodies, !&heroes).join() {
            let push = (pose.at - centre).normalize_or_zero() * 24.0;
            damage.send(Damage { target, amount: BLAST_DAMAGE, push });
        }
        effects.send(To::All, Effect::Blast(centre));
    }
}

fn suffer(
    damage: SameFrameReader<Damage>,
    bodies: ReadStorage<Body>,
    mut heroes: WriteStorage<Hero>,
    mut healths: WriteStorage<Health>,
    mut velocities: WriteStorage<Velocity>,
) {
    for &Damage { target, amount, push } in &damage {
        match heroes.get_mut(target) {
            Some(hero) if hero.shielded > 0 || !hero.is_up() => continue,
            Some(hero) => hero.shielded = 30,
            None => {}
        }
        if let Some(health) = healths.get_mut(target) {
            health.lost = health.lost.saturating_add(amount).min(health.most);
        }
        if let (Some(velocity), Some(body)) = (velocities.get_mut(target), bodies.get(target)) {
            let size = (body.radius() / heroes::RADIUS).max(1.0);
            velocity.linear += push / (size * size);
        }
    }
}

fn break_up(
    (entities, healths, heroes): (Entities, ReadStorage<Health>, ReadStorage<Hero>),
    (poses, looks): (ReadStorage<Pose>, ReadStorage<Look>),
    mut effects: Sender<Effect>,
    mut commands: Commands,
) {
    for (entity, health, pose, &look, ()) in (&entities, &healths, &poses, &looks, !&heroes).join()
    {
        if health.is_spent() {
            effects.send(To::All, Effect::Broken(pose.at, look));
            commands.delete(entity);
        }
    }
}

fn expire(entities: Entities, mut lifetimes: WriteStorage<Lifetime>, mut commands: Commands) {
    for (entity, lifetime) in (&entities, &mut lifetimes).join() {
        match lifetime.0 {
            0 => commands.delete(entity),
            _ => lifetime.0 -= 1,
        }
    }
}
