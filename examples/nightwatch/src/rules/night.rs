//! The goal: light every beacon before the team's lives run out.

use serde::{Deserialize, Serialize};
use turnstile_ecs::prelude::*;
use turnstile_net::{ClientId, Inputs, Sender, To, replicated};

use super::{
    TICKS_PER_SECOND,
    controls::Controls,
    damage::{Blast, Health},
    heroes::Hero,
    looks::Effect,
    physics::Pose,
};

pub const BEACONS: u8 = 5;
pub const LIVES: u8 = 4;
/// A hero within this distance kindles a beacon.
pub const RING: f32 = 6.0;
pub const TICKS_TO_LIGHT: u32 = 30 * TICKS_PER_SECOND;

pub fn plugin(builder: ScheduleBuilder) -> ScheduleBuilder {
    builder
        .add(Stage::First, pause)
        .add(Stage::Update, (pass_time, kindle).in_order().run_if(is_running))
}

#[derive(Resource, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[turnstile(saved, with(replicated))]
pub struct Night {
    pub ticks: u32,
    pub score: u32,
    pub lives: u8,
    pub beacons_lit: u8,
    pub is_kindling: bool,
    pub is_paused: bool,
}

impl Default for Night {
    fn default() -> Self {
        Self {
            ticks: 0,
            score: 0,
            lives: LIVES,
            beacons_lit: 0,
            is_kindling: false,
            is_paused: false,
        }
    }
}

impl Night {
    /// It grows by 1 with each minute, and with each beacon.
    pub fn threat(&self) -> f32 {
        self.ticks as f32 / (60 * TICKS_PER_SECOND) as f32 + f32::from(self.beacons_lit)
    }

    pub fn is_won(&self) -> bool {
        self.beacons_lit == BEACONS
    }

    pub fn is_over(&self) -> bool {
        self.is_won() || self.lives == 0
    }
}

#[derive(Component, Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[turnstile(saved, with(replicated))]
pub struct Beacon {
    pub kindled_ticks: u32,
}

impl Beacon {
    pub fn is_lit(self) -> bool {
        self.kindled_ticks >= TICKS_TO_LIGHT
    }
}

pub fn is_running(night: Read<Night>) -> bool {
    !night.is_paused && !night.is_over()
}

/// The pause is an input like any other, so guests learn of it and replays repeat it.
fn pause(inputs: Read<Inputs<Controls>>, mut night: Write<Night>) {
    night.is_paused = inputs.get(ClientId::HOST).is_some_and(|it| it.pauses);
}

fn pass_time(mut night: Write<Night>) {
    night.ticks += 1;
}

/// A beacon that catches clears its ring, and heals those in it.
fn kindle(
    (heroes, poses): (ReadStorage<Hero>, ReadStorage<Pose>),
    (mut beacons, mut healths): (WriteStorage<Beacon>, WriteStorage<Health>),
    mut night: Write<Night>,
    mut blasts: EventWriter<Blast>,
    mut effects: Sender<Effect>,
) {
    night.is_kindling = false;
    for (beacon, &Pose { at, .. }) in (&mut beacons, &poses).join().filter(|it| !it.0.is_lit()) {
        let is_inside = |hero: &Hero, pose: &Pose| hero.is_up() && pose.at.distance(at) < RING;
        if (&heroes, &poses).join().any(|(hero, pose)| is_inside(hero, pose)) {
            beacon.kindled_ticks += 1;
            night.is_kindling = true;
        }
        if beacon.is_lit() {
            night.beacons_lit += 1;
            night.score += 500 * u32::from(night.lives);
            let inside = (&heroes, &poses, &mut healths).join().filter(|it| is_inside(it.0, it.1));
            inside.for_each(|(.., health)| health.lost = 0);
            blasts.send(Blast(at));
            effects.send(To::All, Effect::Lit(at));
        }
    }
}
