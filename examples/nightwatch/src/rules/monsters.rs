//! How monsters come, hunt and attack.

use std::f32::consts::TAU;

use glam::Vec2;
use serde::{Deserialize, Serialize};
use turnstile_ecs::prelude::*;
use turnstile_scene::Streamed;

use super::{
    TICK,
    bestiary::{Bestiary, Spawning},
    damage::{Damage, Lifetime},
    heroes::{self, Hero},
    looks::Look,
    night::{Night, is_running},
    physics::{Body, DRAG, Pose, Velocity, placed},
};

const MOST_AWAKE: usize = 150;
/// Just beyond the corners of the screen.
const SPAWN_DISTANCE: f32 = 22.0;

pub fn plugin(builder: ScheduleBuilder) -> ScheduleBuilder {
    builder.on_setup(|world| world.observe(count_kill)).add(
        Stage::Update,
        (find_prey, spawn_packs, hunt, use_skills, bite).in_order().run_if(is_running),
    )
}

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
#[turnstile(saved, requires(Velocity))]
pub struct Monster {
    pub speed: u8,
    pub points: u16,
    /// It stops this far from its prey.
    #[serde(default)]
    pub keeps_distance: u8,
}

/// Hurts a hero that it touches, by so much.
#[derive(Component, Clone, Copy, Serialize, Deserialize)]
#[turnstile(saved)]
pub struct Bite(pub u16);

/// What a monster does now and then, while a hero is in range.
#[derive(Component, Clone, Copy, Serialize, Deserialize)]
#[turnstile(saved)]
pub struct Skill {
    action: Action,
    range: u8,
    every: u16,
    #[serde(default)]
    charged: u16,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
enum Action {
    Lunge { speed: u8 },
    Spit { bolts: u8, damage: u16 },
}

/// The heroes who are on their feet. It is made anew in each tick, so a save can do without it.
#[derive(Resource, Clone, Default)]
#[turnstile(rewound, unsaved)]
struct Prey(Vec<(Entity, Vec2)>);

impl Prey {
    fn way_to_nearest(&self, from: Vec2) -> Option<Vec2> {
        self.0
            .iter()
            .map(|it| it.1 - from)
            .min_by(|one, other| one.length().total_cmp(&other.length()))
    }
}

fn find_prey(
    entities: Entities,
    heroes: ReadStorage<Hero>,
    poses: ReadStorage<Pose>,
    mut prey: Write<Prey>,
) {
    let standing = (&entities, &heroes, &poses).join().filter(|it| it.1.is_up());
    prey.0 = standing.map(|(hero, _, pose)| (hero, pose.at)).collect();
}

fn spawn_packs(
    (night, bestiary, spawnings): (Read<Night>, Read<Bestiary>, ReadStorage<Spawning>),
    (prey, monsters): (Read<Prey>, ReadStorage<Monster>),
    mut random: Write<Random>,
    mut commands: Commands,
) {
    let rush = if night.is_kindling { 1.7 } else { 1.0 };
    let packs_per_second = (0.42 + 0.08 * night.threat()) * rush * (1 + prey.0.len()) as f32 / 2.0;
    if monsters.join().count() < MOST_AWAKE
        && random.chance((packs_per_second * TICK).into())
        && let Some(&(_, hero)) = random.choose(&prey.0)
        && let Some((template, pack)) = bestiary.choose(night.threat(), &spawnings, &mut random)
    {
        let lair = hero + Vec2::from_angle(random.range(0.0..TAU)) * SPAWN_DISTANCE;
        for _ in 0..pack {
            let at = lair + Vec2::new(random.range(-1.5..1.5), random.range(-1.5..1.5));
            commands.instantiate(template, (placed(at, 0.0), Streamed));
        }
    }
}

fn hunt(
    (prey, monsters): (Read<Prey>, ReadStorage<Monster>),
    mut poses: WriteStorage<Pose>,
    mut velocities: WriteStorage<Velocity>,
) {
    for (monster, pose, velocity) in (&monsters, &mut poses, &mut velocities).join() {
        let Some(way) = prey.way_to_nearest(pose.at) else { continue };
        pose.angle = way.to_angle();
        // A little to one side, so that it slides along a wall that it meets head on.
        let direction = Vec2::from_angle(pose.angle + 0.2);
        if way.length() > monster.keeps_distance.into() {
            velocity.linear += direction * f32::from(monster.speed) * DRAG * TICK;
        }
    }
}

fn use_skills(
    (prey, poses): (Read<Prey>, ReadStorage<Pose>),
    mut skills: WriteStorage<Skill>,
    mut velocities: WriteStorage<Velocity>,
    mut commands: Commands,
) {
    for (skill, pose, velocity) in (&mut skills, &poses, &mut velocities).join() {
        skill.charged = skill.charged.saturating_add(1);
        let way = prey.way_to_nearest(pose.at).filter(|it| it.length() < skill.range.into());
        let Some(way) = way.filter(|_| skill.charged >= skill.every) else { continue };
        skill.charged = 0;
        match skill.action {
            Action::Lunge { speed } => velocity.linear = way.normalize_or_zero() * f32::from(speed),
            Action::Spit { bolts, damage } => {
                for nth in 0..bolts {
                    let angle = way.to_angle() + TAU * f32::from(nth) / f32::from(bolts);
                    let motion =
                        (placed(pose.at, angle), Velocity::of(Vec2::from_angle(angle) * 7.0));
                    commands.spawn((Look::Bolt, Bite(damage), Lifetime(130), motion));
                }
            }
        }
    }
}

fn bite(
    (prey, bites): (Read<Prey>, ReadStorage<Bite>),
    (poses, bodies): (ReadStorage<Pose>, ReadStorage<Body>),
    mut damage: EventWriter<Damage>,
) {
    for &(target, at) in &prey.0 {
        for (&Bite(amount), pose, body) in (&bites, &poses, bodies.maybe()).join() {
            if at.distance(pose.at) < heroes::RADIUS + body.map_or(0.0, |it| it.radius()) + 0.15 {
                damage.send(Damage {
                    target,
                    amount,
                    push: (at - pose.at).normalize_or_zero() * 9.0,
                });
            }
        }
    }
}

fn count_kill(it: BeforeDelete<Monster>, monsters: ReadStorage<Monster>, mut night: Write<Night>) {
    night.score += monsters.get(it.entity()).map_or(0, |it| u32::from(it.points));
}
