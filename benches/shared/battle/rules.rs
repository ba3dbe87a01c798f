//! What happens to one entity in one frame. The ports only decide how to reach the components.

use std::f32::consts::TAU;

use bench_kit::random::roll;

use super::components::*;

pub const ARENA: f32 = 1000.0;
pub const FULL_HEALTH: i32 = 100;

pub fn direction(from: &Pos, to: &Pos) -> [f32; 2] {
    let [x, y] = [to.0[0] - from.0[0], to.0[1] - from.0[1]];
    let length = (x * x + y * y).sqrt().max(0.001);
    [x / length, y / length]
}

pub fn choose_target(seed: &Seed, clock: &Clock, roster: &Roster) -> Target {
    let slot = roll(seed.0, !clock.0, roster.soldiers.len() as u32);
    Target(Some(roster.soldiers[slot as usize]))
}

pub fn accelerate(vel: &mut Vel, heading: &Heading, speed: &Speed, slowed: bool, hasted: bool) {
    let speed = speed.0 * if slowed { 0.5 } else { 1.0 } * if hasted { 1.5 } else { 1.0 };
    vel.0 = [0, 1].map(|i| vel.0[i] * 0.8 + heading.0[i] * speed * 0.2);
}

pub fn fall(vel: &mut Vel, mass: &Mass) {
    vel.0[1] -= 0.1 * mass.0;
}

pub fn brake(vel: &mut Vel, drag: &Drag) {
    vel.0 = vel.0.map(|x| x * drag.0);
}

pub fn travel(pos: &mut Pos, vel: &Vel) {
    pos.0 = [pos.0[0] + vel.0[0], pos.0[1] + vel.0[1]];
}

pub fn confine(pos: &mut Pos) {
    pos.0 = pos.0.map(|x| x.clamp(0.0, ARENA));
}

pub fn turn(angle: &mut Angle, spin: &Spin) {
    let next = angle.0 + spin.0;
    angle.0 = if next < TAU { next } else { next - TAU };
}

pub fn fade(tint: &mut Tint, lifetime: &Lifetime) {
    let glow = (lifetime.0 as f32 / 16.0).min(1.0);
    tint.0 = [1.0, glow, glow * glow, glow];
}

pub fn animate(sprite: &mut Sprite) {
    sprite.cell = if sprite.cell + 1 < sprite.cells { sprite.cell + 1 } else { 0 };
}

pub fn reload(weapon: &mut Weapon) {
    weapon.cooldown = weapon.cooldown.checked_sub(1).unwrap_or(weapon.period);
}

pub fn strike(wounds: &mut Wounds, shot: &Shot) {
    wounds.damage += shot.damage;
    wounds.effects |= shot.effects;
}

pub fn refresh(wounds: &mut Wounds, pickup: &Pickup) {
    wounds.healing += pickup.healing;
    wounds.effects |= Hasted::BIT;
}

pub fn burn(wounds: &mut Wounds, burning: &mut Burning) {
    wounds.damage += 4;
    burning.tick();
}

pub fn poison(health: &mut Health, poisoned: &mut Poisoned) {
    health.0 -= 1;
    poisoned.tick();
}

pub fn hurt(health: &mut Health, wounds: &mut Wounds, armour: &Armour) {
    health.0 = (health.0 + wounds.healing).min(FULL_HEALTH) - (wounds.damage - armour.0).max(0);
    (wounds.damage, wounds.healing) = (0, 0);
}

pub fn regenerate(health: &mut Health, clock: &Clock) {
    health.0 += i32::from(clock.0.is_multiple_of(8) && (1..FULL_HEALTH).contains(&health.0));
}

/// Soldiers pay their camp in turns, each on every eighth frame.
pub fn tribute(seed: &Seed, health: &Health, clock: &Clock) -> Option<u64> {
    (seed.0 ^ clock.0).is_multiple_of(8).then(|| health.0.max(0) as u64)
}

impl<const BIT: u8> Status<BIT> {
    pub const BIT: u8 = BIT;

    /// The status, at full length, if `effects` inflicts it.
    pub fn inflicted(effects: u8) -> Option<Self> {
        (effects & BIT != 0).then_some(Self(16))
    }

    pub fn tick(&mut self) {
        self.0 -= 1;
    }
}
