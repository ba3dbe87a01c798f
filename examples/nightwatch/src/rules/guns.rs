//! Shots, which hit whatever the shooter saw in their way.

use glam::Vec2;
use serde::{Deserialize, Serialize};
use turnstile_ecs::prelude::*;
use turnstile_net::{Inputs, Owner, Past, replicated};

use super::{
    controls::Controls,
    damage::Damage,
    heroes::Hero,
    night::is_running,
    physics::{Body, MAX_RADIUS, Pose},
};

pub const RANGE: f32 = 15.0;
pub const MAX_LEVEL: u8 = 6;
const DAMAGE: u16 = 10;
const SPREAD: f32 = 0.07;

pub fn plugin(builder: ScheduleBuilder) -> ScheduleBuilder {
    builder.add(Stage::Update, judge_shots.run_if(is_running))
}

#[derive(Component, Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[turnstile(saved, with(replicated))]
pub struct Gun {
    pub level: u8,
    pub aim: Vec2,
    /// How often it has fired. The view draws a shot when this grows.
    pub shots: u32,
    fires: bool,
    reload: u8,
}

impl Gun {
    /// The direction of each ray of a shot. Every second level adds one.
    pub fn rays(self) -> impl Iterator<Item = Vec2> {
        let extra = self.level / 2;
        let turn = move |nth: u8| (f32::from(nth) - f32::from(extra) / 2.0) * SPREAD;
        (0..=extra).map(move |nth| Vec2::from_angle(turn(nth)).rotate(self.aim))
    }
}

/// The first of the targets on a ray, with its distance. The view draws its tracers by this too.
pub fn first_hit(
    from: Vec2,
    direction: Vec2,
    targets: impl Iterator<Item = (Entity, Body, Pose)>,
) -> Option<(Entity, f32)> {
    targets
        .filter(|(.., pose)| pose.at.distance(from) < RANGE + MAX_RADIUS)
        .filter_map(|(it, body, pose)| Some((it, body.cast_ray(pose, from, direction, RANGE)?)))
        .min_by(|one, other| one.1.total_cmp(&other.1))
}

pub fn pull_triggers(
    inputs: Read<Inputs<Controls>>,
    (owners, heroes): (ReadStorage<Owner>, ReadStorage<Hero>),
    mut guns: WriteStorage<Gun>,
) {
    for (owner, hero, gun) in (&owners, &heroes, &mut guns).join() {
        let controls = inputs.get(owner.0).filter(|_| hero.is_up());
        gun.aim = controls.map_or(gun.aim, |it| it.aim_direction());
        gun.reload = gun.reload.saturating_sub(1);
        gun.fires = gun.reload == 0 && controls.is_some_and(|it| it.fires);
        if gun.fires {
            gun.reload = 12 - gun.level.min(MAX_LEVEL);
            gun.shots += 1;
        }
    }
}

/// A guest sees the monsters a moment late. `Past` has them where they were on that player's screen.
fn judge_shots(
    (owners, guns, heroes): (ReadStorage<Owner>, ReadStorage<Gun>, ReadStorage<Hero>),
    (poses, bodies): (ReadStorage<Pose>, ReadStorage<Body>),
    past: Past<Pose>,
    mut damage: EventWriter<Damage>,
) {
    for (owner, gun, pose) in (&owners, &guns, &poses).join().filter(|it| it.1.fires) {
        let seen = past.seen_by(owner.0);
        let solid = seen.iter().filter_map(|(it, pose)| Some((it, *bodies.get(it)?, pose)));
        let targets = Vec::from_iter(solid.filter(|it| !heroes.contains(it.0)));
        for ray in gun.rays() {
            if let Some((target, _)) = first_hit(pose.at, ray, targets.iter().copied()) {
                damage.send(Damage { target, amount: DAMAGE, push: ray * 3.0 });
            }
        }
    }
}
