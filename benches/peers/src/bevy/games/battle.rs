//! The battle.

#[path = "../../../../shared/battle/mod.rs"]
#[allow(clippy::duplicate_mod, reason = "each port needs its own types")]
mod shared;

use bevy_ecs::prelude::*;

use super::Port;
use crate::bevy::systems::schedule;
use shared::*;

pub fn new(entities: usize, parallel: bool) -> Port {
    let mut world = World::new();
    let roster = found(entities, |founder| match founder {
        Founder::Camp(parts) => world.spawn(parts).id(),
        Founder::Tower(parts) => world.spawn(parts).id(),
        Founder::Soldier(parts) => world.spawn(parts).id(),
    });
    world.insert_resource(roster);
    world.init_resource::<Clock>();
    let simulate = (
        (tick, retarget, steer, thrust, gravity, friction, movement, walls).chain(),
        wear_off.after(thrust),
        (age, impact, collect, flames, venom, damage, regeneration, taxes).chain().after(tick),
        fading.after(age),
        rotation,
        animation,
        reloading,
    );
    // Commands apply once, at the end. A status must reach a soldier before its deletion does.
    let restructure = (fire, sparks, expire, (statuses, death).chain_ignore_deferred());
    let mut schedule = schedule(parallel);
    schedule.add_systems((simulate, restructure).chain());
    Port { world, schedule, census: checked_components!(census) }
}

fn tick(mut clock: ResMut<Clock>) {
    clock.0 += 1;
}

fn retarget(
    clock: Res<Clock>,
    roster: Res<Roster>,
    entities: &bevy_ecs::entity::Entities,
    mut hunters: Query<(&Seed, &mut Target)>,
) {
    for (seed, mut target) in &mut hunters {
        if !target.0.is_some_and(|e| entities.contains_spawned(e)) {
            *target = choose_target(seed, &clock, &roster);
        }
    }
}

fn steer(pos: Query<&Pos>, mut soldiers: Query<(&Pos, &Target, &mut Heading)>) {
    for (from, target, mut heading) in &mut soldiers {
        if let Some(to) = target.0.and_then(|e| pos.get(e).ok()) {
            heading.0 = direction(from, to);
        }
    }
}

fn thrust(
    mut query: Query<(&mut Vel, &Heading, &Speed, Has<Slowed>, Has<Hasted>), Without<Stunned>>,
) {
    for (mut vel, heading, speed, slowed, hasted) in &mut query {
        accelerate(&mut vel, heading, speed, slowed, hasted);
    }
}

fn gravity(mut query: Query<(&mut Vel, &Mass)>) {
    for (mut vel, mass) in &mut query {
        fall(&mut vel, mass);
    }
}

fn friction(mut query: Query<(&mut Vel, &Drag)>) {
    for (mut vel, drag) in &mut query {
        brake(&mut vel, drag);
    }
}

fn movement(mut query: Query<(&mut Pos, &Vel)>) {
    for (mut pos, vel) in &mut query {
        travel(&mut pos, vel);
    }
}

fn walls(mut query: Query<&mut Pos, With<Soldier>>) {
    for mut pos in &mut query {
        confine(&mut pos);
    }
}

fn wear_off(
    mut slowed: Query<&mut Slowed>,
    mut stunned: Query<&mut Stunned>,
    mut hasted: Query<&mut Hasted>,
) {
    for mut status in &mut slowed {
        status.tick();
    }
    for mut status in &mut stunned {
        status.tick();
    }
    for mut status in &mut hasted {
        status.tick();
    }
}

fn age(mut query: Query<&mut Lifetime>) {
    for mut lifetime in &mut query {
        lifetime.0 -= 1;
    }
}

fn impact(shots: Query<(&Shot, &Lifetime)>, mut wounds: Query<&mut Wounds>) {
    for (shot, lifetime) in &shots {
        if lifetime.0 == 0
            && let Ok(mut wounds) = wounds.get_mut(shot.victim)
        {
            strike(&mut wounds, shot);
        }
    }
}

fn collect(pickups: Query<(&Pickup, &Lifetime)>, mut wounds: Query<&mut Wounds>) {
    for (pickup, lifetime) in &pickups {
        if lifetime.0 == 0
            && let Some(mut wounds) = pickup.finder.and_then(|e| wounds.get_mut(e).ok())
        {
            refresh(&mut wounds, pickup);
        }
    }
}

fn flames(mut query: Query<(&mut Wounds, &mut Burning)>) {
    for (mut wounds, mut burning) in &mut query {
        burn(&mut wounds, &mut burning);
    }
}

fn venom(mut query: Query<(&mut Health, &mut Poisoned)>) {
    for (mut health, mut poisoned) in &mut query {
        poison(&mut health, &mut poisoned);
    }
}

fn damage(mut query: Query<(&mut Health, &mut Wounds, &Armour)>) {
    for (mut health, mut wounds, armour) in &mut query {
        hurt(&mut health, &mut wounds, armour);
    }
}

fn regeneration(clock: Res<Clock>, mut query: Query<&mut Health, Without<Poisoned>>) {
    for mut health in &mut query {
        regenerate(&mut health, &clock);
    }
}

fn taxes(
    clock: Res<Clock>,
    soldiers: Query<(&Seed, &Health, &Soldier)>,
    mut treasuries: Query<&mut Treasury>,
) {
    for (seed, health, soldier) in &soldiers {
        if let Some(gold) = tribute(seed, health, &clock) {
            treasuries.get_mut(soldier.camp).unwrap().0 += gold;
        }
    }
}

fn fading(mut query: Query<(&mut Tint, &Lifetime)>) {
    for (mut tint, lifetime) in &mut query {
        fade(&mut tint, lifetime);
    }
}

fn rotation(mut query: Query<(&mut Angle, &Spin)>) {
    for (mut angle, spin) in &mut query {
        turn(&mut angle, spin);
    }
}

fn animation(mut query: Query<&mut Sprite>) {
    for mut sprite in &mut query {
        animate(&mut sprite);
    }
}

fn reloading(mut query: Query<&mut Weapon>) {
    for mut weapon in &mut query {
        reload(&mut weapon);
    }
}

fn fire(
    mut commands: Commands,
    clock: Res<Clock>,
    pos: Query<&Pos>,
    shooters: Query<(&Seed, &Pos, &Weapon, &Target), Without<Stunned>>,
) {
    for (seed, from, weapon, target) in &shooters {
        if weapon.cooldown == 0
            && let Some(victim) = target.0
            && let Ok(to) = pos.get(victim)
        {
            commands.spawn(shot(seed, &clock, from, victim, to));
        }
    }
}

fn sparks(mut commands: Commands, shots: Query<(&Seed, &Pos, &Lifetime), With<Shot>>) {
    for (seed, pos, lifetime) in &shots {
        if lifetime.0 == 0 {
            commands.spawn(spark(seed, pos));
        }
    }
}

fn expire(mut commands: Commands, query: Query<(Entity, &Lifetime)>) {
    for (entity, lifetime) in &query {
        if lifetime.0 == 0 {
            commands.entity(entity).despawn();
        }
    }
}

fn statuses(
    mut commands: Commands,
    mut wounded: Query<(Entity, &mut Wounds)>,
    burning: Query<(Entity, &Burning)>,
    poisoned: Query<(Entity, &Poisoned)>,
    slowed: Query<(Entity, &Slowed)>,
    stunned: Query<(Entity, &Stunned)>,
    hasted: Query<(Entity, &Hasted)>,
) {
    lift(&mut commands, burning);
    lift(&mut commands, poisoned);
    lift(&mut commands, slowed);
    lift(&mut commands, stunned);
    lift(&mut commands, hasted);
    for (entity, mut wounds) in &mut wounded {
        if wounds.effects != 0 {
            let effects = std::mem::take(&mut wounds.effects);
            let mut soldier = commands.entity(entity);
            inflict(&mut soldier, Burning::inflicted(effects));
            inflict(&mut soldier, Poisoned::inflicted(effects));
            inflict(&mut soldier, Slowed::inflicted(effects));
            inflict(&mut soldier, Stunned::inflicted(effects));
            inflict(&mut soldier, Hasted::inflicted(effects));
        }
    }
}

fn death(
    mut commands: Commands,
    mut roster: ResMut<Roster>,
    soldiers: Query<(Entity, &Seed, &Pos, &Health, &Target, &Soldier)>,
) {
    for (entity, seed, pos, health, target, soldier) in &soldiers {
        if health.0 <= 0 {
            commands.entity(entity).despawn();
            commands.spawn(pickup(seed, pos, target));
            roster.soldiers[soldier.slot] = commands.spawn(replacement(seed, soldier)).id();
            roster.fallen += 1;
        }
    }
}

fn lift<const BIT: u8>(commands: &mut Commands, query: Query<(Entity, &Status<BIT>)>) {
    for (entity, status) in &query {
        if status.0 == 0 {
            commands.entity(entity).remove::<Status<BIT>>();
        }
    }
}

fn inflict(soldier: &mut EntityCommands, status: Option<impl Component>) {
    if let Some(status) = status {
        soldier.insert(status);
    }
}
