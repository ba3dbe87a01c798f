//! The battle.

#[path = "../../../../shared/battle/mod.rs"]
#[allow(clippy::duplicate_mod, reason = "each port needs its own types")]
mod shared;

use hecs::{CommandBuffer, Entity, Satisfies, With, Without, World};

use super::Port;
use shared::*;

pub fn new(entities: usize) -> Port {
    let mut world = World::new();
    let mut roster = found(entities, |founder| match founder {
        Founder::Camp(parts) => world.spawn(parts),
        Founder::Tower(parts) => world.spawn(parts),
        Founder::Soldier(parts) => world.spawn(parts),
    });
    let mut clock = Clock::default();
    let systems = move |world: &mut World, commands: &mut CommandBuffer| {
        clock.0 += 1;
        aim(world, &clock, &roster);
        physics(world);
        count_down(world);
        arrivals(world);
        health(world, &clock);
        taxes(world, &clock);
        upkeep(world);
        fire(world, commands, &clock);
        expire(world, commands);
        statuses(world, commands);
        death(world, commands, &mut roster);
    };
    Port::new(world, systems, checked_components!(census))
}

fn aim(world: &World, clock: &Clock, roster: &Roster) {
    for (seed, target) in &mut world.query::<(&Seed, &mut Target)>() {
        if !target.0.is_some_and(|e| world.contains(e)) {
            *target = choose_target(seed, clock, roster);
        }
    }
    let pos = world.view::<&Pos>();
    for (from, target, heading) in &mut world.query::<(&Pos, &Target, &mut Heading)>() {
        if let Some(to) = target.0.and_then(|e| pos.get(e)) {
            heading.0 = direction(from, to);
        }
    }
}

fn physics(world: &mut World) {
    let soldiers =
        world.query_mut::<(&mut Vel, &Heading, &Speed, Satisfies<&Slowed>, Satisfies<&Hasted>)>();
    for (vel, heading, speed, slowed, hasted) in soldiers.without::<&Stunned>() {
        accelerate(vel, heading, speed, slowed, hasted);
    }
    for (vel, mass) in world.query_mut::<(&mut Vel, &Mass)>() {
        fall(vel, mass);
    }
    for (vel, drag) in world.query_mut::<(&mut Vel, &Drag)>() {
        brake(vel, drag);
    }
    for (pos, vel) in world.query_mut::<(&mut Pos, &Vel)>() {
        travel(pos, vel);
    }
    for pos in world.query_mut::<With<&mut Pos, &Soldier>>() {
        confine(pos);
    }
}

fn count_down(world: &mut World) {
    for status in world.query_mut::<&mut Slowed>() {
        status.tick();
    }
    for status in world.query_mut::<&mut Stunned>() {
        status.tick();
    }
    for status in world.query_mut::<&mut Hasted>() {
        status.tick();
    }
    for lifetime in world.query_mut::<&mut Lifetime>() {
        lifetime.0 -= 1;
    }
}

fn arrivals(world: &World) {
    let mut wounds = world.view::<&mut Wounds>();
    for (shot, lifetime) in &mut world.query::<(&Shot, &Lifetime)>() {
        if lifetime.0 == 0
            && let Some(wounds) = wounds.get_mut(shot.victim)
        {
            strike(wounds, shot);
        }
    }
    for (pickup, lifetime) in &mut world.query::<(&Pickup, &Lifetime)>() {
        if lifetime.0 == 0
            && let Some(wounds) = pickup.finder.and_then(|e| wounds.get_mut(e))
        {
            refresh(wounds, pickup);
        }
    }
}

fn health(world: &mut World, clock: &Clock) {
    for (wounds, burning) in world.query_mut::<(&mut Wounds, &mut Burning)>() {
        burn(wounds, burning);
    }
    for (health, poisoned) in world.query_mut::<(&mut Health, &mut Poisoned)>() {
        poison(health, poisoned);
    }
    for (health, wounds, armour) in world.query_mut::<(&mut Health, &mut Wounds, &Armour)>() {
        hurt(health, wounds, armour);
    }
    for health in world.query_mut::<Without<&mut Health, &Poisoned>>() {
        regenerate(health, clock);
    }
}

fn taxes(world: &World, clock: &Clock) {
    let mut treasuries = world.view::<&mut Treasury>();
    for (seed, health, soldier) in &mut world.query::<(&Seed, &Health, &Soldier)>() {
        if let Some(gold) = tribute(seed, health, clock) {
            treasuries.get_mut(soldier.camp).unwrap().0 += gold;
        }
    }
}

fn upkeep(world: &mut World) {
    for (tint, lifetime) in world.query_mut::<(&mut Tint, &Lifetime)>() {
        fade(tint, lifetime);
    }
    for (angle, spin) in world.query_mut::<(&mut Angle, &Spin)>() {
        turn(angle, spin);
    }
    for sprite in world.query_mut::<&mut Sprite>() {
        animate(sprite);
    }
    for weapon in world.query_mut::<&mut Weapon>() {
        reload(weapon);
    }
}

fn fire(world: &World, commands: &mut CommandBuffer, clock: &Clock) {
    let pos = world.view::<&Pos>();
    let mut shooters = world.query::<Without<(&Seed, &Pos, &Weapon, &Target), &Stunned>>();
    for (seed, from, weapon, target) in &mut shooters {
        if weapon.cooldown == 0
            && let Some(victim) = target.0
            && let Some(to) = pos.get(victim)
        {
            commands.spawn(shot(seed, clock, from, victim, to));
        }
    }
}

fn expire(world: &mut World, commands: &mut CommandBuffer) {
    for (seed, pos, lifetime) in world.query_mut::<With<(&Seed, &Pos, &Lifetime), &Shot>>() {
        if lifetime.0 == 0 {
            commands.spawn(spark(seed, pos));
        }
    }
    for (entity, lifetime) in world.query_mut::<(Entity, &Lifetime)>() {
        if lifetime.0 == 0 {
            commands.despawn(entity);
        }
    }
}

fn statuses(world: &mut World, commands: &mut CommandBuffer) {
    lift::<{ Burning::BIT }>(world, commands);
    lift::<{ Poisoned::BIT }>(world, commands);
    lift::<{ Slowed::BIT }>(world, commands);
    lift::<{ Stunned::BIT }>(world, commands);
    lift::<{ Hasted::BIT }>(world, commands);
    for (entity, wounds) in world.query_mut::<(Entity, &mut Wounds)>() {
        if wounds.effects != 0 {
            let effects = std::mem::take(&mut wounds.effects);
            inflict(commands, entity, Burning::inflicted(effects));
            inflict(commands, entity, Poisoned::inflicted(effects));
            inflict(commands, entity, Slowed::inflicted(effects));
            inflict(commands, entity, Stunned::inflicted(effects));
            inflict(commands, entity, Hasted::inflicted(effects));
        }
    }
}

fn death(world: &World, commands: &mut CommandBuffer, roster: &mut Roster) {
    let mut soldiers = world.query::<(Entity, &Seed, &Pos, &Health, &Target, &Soldier)>();
    for (entity, seed, pos, health, target, soldier) in &mut soldiers {
        if health.0 <= 0 {
            commands.despawn(entity);
            commands.spawn(pickup(seed, pos, target));
            let recruit = world.reserve_entity();
            commands.insert(recruit, replacement(seed, soldier));
            roster.soldiers[soldier.slot] = recruit;
            roster.fallen += 1;
        }
    }
}

fn lift<const BIT: u8>(world: &mut World, commands: &mut CommandBuffer) {
    for (entity, status) in world.query_mut::<(Entity, &Status<BIT>)>() {
        if status.0 == 0 {
            commands.remove_one::<Status<BIT>>(entity);
        }
    }
}

fn inflict<const BIT: u8>(
    commands: &mut CommandBuffer,
    soldier: Entity,
    status: Option<Status<BIT>>,
) {
    if let Some(status) = status {
        commands.insert_one(soldier, status);
    }
}
