//! The players' characters: walking, dashing, falling and getting up again.

use glam::Vec2;
use serde::{Deserialize, Serialize};
use turnstile_ecs::prelude::*;
use turnstile_net::{Characters, ClientId, Inputs, Owner, SeenByAll, replicated};

use super::{
    controls::Controls,
    damage::{Blast, Health},
    guns::Gun,
    inventory::Inventory,
    looks::Look,
    map,
    night::{Night, is_running},
    physics::{Body, Pose, Velocity, placed},
};

pub const RADIUS: f32 = 0.45;
pub const DASH_COOLDOWN: u16 = 70;
const SPEED: f32 = 6.5;
const DASH_SPEED: f32 = 26.0;
const TICKS_DOWN: u16 = 180;

pub fn plugin(builder: ScheduleBuilder) -> ScheduleBuilder {
    builder.add(Stage::Update, fall_and_rise.run_if(is_running))
}

/// Each field counts ticks down to 0.
#[derive(Component, Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[turnstile(saved, with(replicated))]
pub struct Hero {
    pub next_dash: u16,
    /// Nothing hurts meanwhile.
    pub shielded: u16,
    pub down: u16,
}

impl Hero {
    pub fn is_up(&self) -> bool {
        self.down == 0
    }
}

/// A guest starts beside the host. The host is number 0, even in a new game, where its guests come first.
pub fn spawn(world: &mut World, player: ClientId) -> Entity {
    let characters = world.entry().or_insert_with(Characters::default).clone();
    let host = characters.get(ClientId::HOST);
    let (number, at) = if player == ClientId::HOST {
        (0, Vec2::ZERO)
    } else {
        let number = (characters.iter().count() + usize::from(host.is_none())) as u8;
        let centre = host.and_then(|it| world.component::<Pose>(it)).map_or(Vec2::ZERO, |it| it.at);
        (number, centre + Vec2::from_angle(number.into()))
    };
    world.spawn((
        (Name::new(format!("Hero of {player}")), Look::Hero { number }, SeenByAll, map::observer()),
        (Hero::default(), Health::new(100), Gun::default(), Inventory::default()),
        (placed(at, 0.0), Body::Ball { radius: RADIUS }, Velocity::default()),
    ))
}

pub fn steer(
    inputs: Read<Inputs<Controls>>,
    owners: ReadStorage<Owner>,
    mut heroes: WriteStorage<Hero>,
    mut velocities: WriteStorage<Velocity>,
) {
    for (owner, hero, velocity) in (&owners, &mut heroes, &mut velocities).join() {
        let controls = inputs.get(owner.0).filter(|_| hero.is_up()).copied().unwrap_or_default();
        let direction = controls.walk_direction();
        velocity.linear = velocity.linear.lerp(direction * SPEED, 0.16);
        hero.next_dash = hero.next_dash.saturating_sub(1);
        hero.shielded = hero.shielded.saturating_sub(1);
        if controls.dashes && hero.next_dash == 0 {
            velocity.linear = direction.normalize_or(controls.aim_direction()) * DASH_SPEED;
            hero.next_dash = DASH_COOLDOWN;
            hero.shielded = hero.shielded.max(15);
        }
    }
}

/// A fall costs the team a life. The hero gets up where it fell, with a blast that makes room.
fn fall_and_rise(
    poses: ReadStorage<Pose>,
    mut heroes: WriteStorage<Hero>,
    mut healths: WriteStorage<Health>,
    mut night: Write<Night>,
    mut blasts: EventWriter<Blast>,
) {
    for (hero, health, pose) in (&mut heroes, &mut healths, &poses).join() {
        match hero.down {
            0 if health.is_spent() => {
                hero.down = TICKS_DOWN;
                night.lives = night.lives.saturating_sub(1);
            }
            0 => {}
            1 => {
                *hero = Hero { shielded: 120, ..Hero::default() };
                health.lost = 0;
                blasts.send(Blast(pose.at));
            }
            _ => hero.down -= 1,
        }
    }
}
