//! The battle's systems, on bevy_ecs.

#![expect(clippy::type_complexity, reason = "queries are spelled out, as bevy's users do")]

use bevy_ecs::prelude::*;

use super::{Army, Time, battle::*};

pub(super) fn tick(mut time: ResMut<Time>) {
    time.0.0 += 1;
}

pub(super) fn retarget(
    time: Res<Time>,
    army: Res<Army>,
    entities: &bevy_ecs::entity::Entities,
    mut hunters: Query<(&Seed, &mut Target)>,
) {
    hunters.iter_mut().for_each(|(seed, mut target)| {
        if !target.0.is_some_and(|e| entities.contains_spawned(e)) {
            *target = choose_target(seed, &time.0, &army.0);
        }
    });
}

pub(super) fn steer(pos: Query<&Pos>, mut soldiers: Query<(&Pos, &Target, &mut Heading)>) {
    soldiers.iter_mut().for_each(|(from, target, mut heading)| {
        if let Some(to) = target.0.and_then(|e| pos.get(e).ok()) {
            heading.0 = direction(from, to);
        }
    });
}

pub(super) fn thrust(
    mut query: Query<(&mut Vel, &Heading, &Speed, Has<Slowed>, Has<Hasted>), Without<Stunned>>,
) {
    query.iter_mut().for_each(|(mut vel, heading, speed, slowed, hasted)| {
        accelerate(&mut vel, heading, speed, slowed, hasted);
    });
}

pub(super) fn gravity(mut query: Query<(&mut Vel, &Mass)>) {
    query.iter_mut().for_each(|(mut vel, mass)| fall(&mut vel, mass));
}

pub(super) fn friction(mut query: Query<(&mut Vel, &Drag)>) {
    query.iter_mut().for_each(|(mut vel, drag)| brake(&mut vel, drag));
}

pub(super) fn movement(mut query: Query<(&mut Pos, &Vel)>) {
    query.iter_mut().for_each(|(mut pos, vel)| travel(&mut pos, vel));
}

pub(super) fn walls(mut query: Query<&mut Pos, With<Soldier>>) {
    query.iter_mut().for_each(|mut pos| confine(&mut pos));
}

pub(super) fn wear_off(
    mut slowed: Query<&mut Slowed>,
    mut stunned: Query<&mut Stunned>,
    mut hasted: Query<&mut Hasted>,
) {
    slowed.iter_mut().for_each(|mut status| status.tick());
    stunned.iter_mut().for_each(|mut status| status.tick());
    hasted.iter_mut().for_each(|mut status| status.tick());
}

pub(super) fn age(mut query: Query<&mut Lifetime>) {
    query.iter_mut().for_each(|mut lifetime| lifetime.0 -= 1);
}

pub(super) fn impact(shots: Query<(&Shot, &Lifetime)>, mut wounds: Query<&mut Wounds>) {
    shots.iter().for_each(|(shot, lifetime)| {
        if lifetime.0 == 0
            && let Ok(mut wounds) = wounds.get_mut(shot.victim)
        {
            strike(&mut wounds, shot);
        }
    });
}

pub(super) fn collect(pickups: Query<(&Pickup, &Lifetime)>, mut wounds: Query<&mut Wounds>) {
    pickups.iter().for_each(|(pickup, lifetime)| {
        if lifetime.0 == 0
            && let Some(mut wounds) = pickup.finder.and_then(|e| wounds.get_mut(e).ok())
        {
            refresh(&mut wounds, pickup);
        }
    });
}

pub(super) fn flames(mut query: Query<(&mut Wounds, &mut Burning)>) {
    query.iter_mut().for_each(|(mut wounds, mut burning)| burn(&mut wounds, &mut burning));
}

pub(super) fn venom(mut query: Query<(&mut Health, &mut Poisoned)>) {
    query.iter_mut().for_each(|(mut health, mut poisoned)| poison(&mut health, &mut poisoned));
}

pub(super) fn damage(mut query: Query<(&mut Health, &mut Wounds, &Armour)>) {
    query
        .iter_mut()
        .for_each(|(mut health, mut wounds, armour)| hurt(&mut health, &mut wounds, armour));
}

pub(super) fn regeneration(time: Res<Time>, mut query: Query<&mut Health, Without<Poisoned>>) {
    query.iter_mut().for_each(|mut health| regenerate(&mut health, &time.0));
}

pub(super) fn taxes(
    time: Res<Time>,
    soldiers: Query<(&Seed, &Health, &Soldier)>,
    mut treasuries: Query<&mut Treasury>,
) {
    soldiers.iter().for_each(|(seed, health, soldier)| {
        if let Some(gold) = tribute(seed, health, &time.0) {
            treasuries.get_mut(soldier.camp).unwrap().0 += gold;
        }
    });
}

pub(super) fn fading(mut query: Query<(&mut Tint, &Lifetime)>) {
    query.iter_mut().for_each(|(mut tint, lifetime)| fade(&mut tint, lifetime));
}

pub(super) fn rotation(mut query: Query<(&mut Angle, &Spin)>) {
    query.iter_mut().for_each(|(mut angle, spin)| turn(&mut angle, spin));
}

pub(super) fn animation(mut query: Query<&mut Sprite>) {
    query.iter_mut().for_each(|mut sprite| animate(&mut sprite));
}

pub(super) fn reloading(mut query: Query<&mut Weapon>) {
    query.iter_mut().for_each(|mut weapon| reload(&mut weapon));
}

pub(super) fn fire(
    mut commands: Commands,
    time: Res<Time>,
    pos: Query<&Pos>,
    shooters: Query<(&Seed, &Pos, &Weapon, &Target), Without<Stunned>>,
) {
    shooters.iter().for_each(|(seed, from, weapon, target)| {
        if weapon.cooldown == 0
            && let Some(victim) = target.0
            && let Ok(to) = pos.get(victim)
        {
            commands.spawn(shot(seed, &time.0, from, victim, to));
        }
    });
}

pub(super) fn sparks(mut commands: Commands, shots: Query<(&Seed, &Pos, &Lifetime), With<Shot>>) {
    shots.iter().for_each(|(seed, pos, lifetime)| {
        if lifetime.0 == 0 {
            commands.spawn(spark(seed, pos));
        }
    });
}

pub(super) fn expire(mut commands: Commands, query: Query<(Entity, &Lifetime)>) {
    query.iter().for_each(|(entity, lifetime)| {
        if lifetime.0 == 0 {
            commands.entity(entity).despawn();
        }
    });
}

pub(super) fn statuses(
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
    wounded.iter_mut().for_each(|(entity, mut wounds)| {
        if wounds.effects != 0 {
            let effects = std::mem::take(&mut wounds.effects);
            let mut soldier = commands.entity(entity);
            inflict(&mut soldier, Burning::inflicted(effects));
            inflict(&mut soldier, Poisoned::inflicted(effects));
            inflict(&mut soldier, Slowed::inflicted(effects));
            inflict(&mut soldier, Stunned::inflicted(effects));
            inflict(&mut soldier, Hasted::inflicted(effects));
        }
    });
}

pub(super) fn death(
    mut commands: Commands,
    mut army: ResMut<Army>,
    soldiers: Query<(Entity, &Seed, &Pos, &Health, &Target, &Soldier)>,
) {
    soldiers.iter().for_each(|(entity, seed, pos, health, target, soldier)| {
        if health.0 <= 0 {
            commands.entity(entity).despawn();
            commands.spawn(pickup(seed, pos, target));
            army.0.soldiers[soldier.slot] = commands.spawn(replacement(seed, soldier)).id();
            army.0.fallen += 1;
        }
    });
}

fn lift<const BIT: u8>(commands: &mut Commands, query: Query<(Entity, &Status<BIT>)>)
where
    Status<BIT>: Component,
{
    query.iter().for_each(|(entity, status)| {
        if status.0 == 0 {
            commands.entity(entity).remove::<Status<BIT>>();
        }
    });
}

fn inflict(soldier: &mut EntityCommands, status: Option<impl Component>) {
    if let Some(status) = status {
        soldier.insert(status);
    }
}
