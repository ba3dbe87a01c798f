//! The battle's systems, as functions.

use turnstile_ecs::prelude::*;

use super::battle::*;

pub fn tick(mut clock: Write<Clock>) {
    clock.0 += 1;
}

pub fn retarget(
    entities: Entities,
    clock: Read<Clock>,
    roster: Read<Roster>,
    seeds: ReadStorage<Seed>,
    mut targets: WriteStorage<Target>,
) {
    (&seeds, &mut targets).join().for_each(|(seed, target)| {
        if !target.0.is_some_and(|e| entities.is_alive(e)) {
            *target = choose_target(seed, &clock, &roster);
        }
    });
}

pub fn steer(
    pos: ReadStorage<Pos>,
    targets: ReadStorage<Target>,
    mut headings: WriteStorage<Heading>,
) {
    (&pos, &targets, &mut headings).join().for_each(|(from, target, heading)| {
        if let Some(to) = target.0.and_then(|e| pos.get(e)) {
            heading.0 = direction(from, to);
        }
    });
}

pub fn thrust(
    mut vel: WriteStorage<Vel>,
    headings: ReadStorage<Heading>,
    speeds: ReadStorage<Speed>,
    slowed: ReadStorage<Slowed>,
    hasted: ReadStorage<Hasted>,
    stunned: ReadStorage<Stunned>,
) {
    (&mut vel, &headings, &speeds, slowed.maybe(), hasted.maybe(), !&stunned).join().for_each(
        |(vel, heading, speed, slowed, hasted, ())| {
            accelerate(vel, heading, speed, slowed.is_some(), hasted.is_some());
        },
    );
}

pub fn gravity(mut vel: WriteStorage<Vel>, masses: ReadStorage<Mass>) {
    (&mut vel, &masses).join().for_each(|(vel, mass)| fall(vel, mass));
}

pub fn friction(mut vel: WriteStorage<Vel>, drags: ReadStorage<Drag>) {
    (&mut vel, &drags).join().for_each(|(vel, drag)| brake(vel, drag));
}

pub fn movement(mut pos: WriteStorage<Pos>, vel: ReadStorage<Vel>) {
    (&mut pos, &vel).join().for_each(|(pos, vel)| travel(pos, vel));
}

pub fn walls(mut pos: WriteStorage<Pos>, soldiers: ReadStorage<Soldier>) {
    (&mut pos, &soldiers).join().for_each(|(pos, _)| confine(pos));
}

pub fn wear_off(
    mut slowed: WriteStorage<Slowed>,
    mut stunned: WriteStorage<Stunned>,
    mut hasted: WriteStorage<Hasted>,
) {
    (&mut slowed).join().for_each(Status::tick);
    (&mut stunned).join().for_each(Status::tick);
    (&mut hasted).join().for_each(Status::tick);
}

pub fn age(mut lifetimes: WriteStorage<Lifetime>) {
    (&mut lifetimes).join().for_each(|lifetime| lifetime.0 -= 1);
}

pub fn impact(
    shots: ReadStorage<Shot>,
    lifetimes: ReadStorage<Lifetime>,
    mut wounds: WriteStorage<Wounds>,
) {
    (&shots, &lifetimes).join().for_each(|(shot, lifetime)| {
        if lifetime.0 == 0
            && let Some(wounds) = wounds.get_mut(shot.victim)
        {
            strike(wounds, shot);
        }
    });
}

pub fn collect(
    pickups: ReadStorage<Pickup>,
    lifetimes: ReadStorage<Lifetime>,
    mut wounds: WriteStorage<Wounds>,
) {
    (&pickups, &lifetimes).join().for_each(|(pickup, lifetime)| {
        if lifetime.0 == 0
            && let Some(wounds) = pickup.finder.and_then(|e| wounds.get_mut(e))
        {
            refresh(wounds, pickup);
        }
    });
}

pub fn flames(mut wounds: WriteStorage<Wounds>, mut burning: WriteStorage<Burning>) {
    (&mut wounds, &mut burning).join().for_each(|(wounds, burning)| burn(wounds, burning));
}

pub fn venom(mut health: WriteStorage<Health>, mut poisoned: WriteStorage<Poisoned>) {
    (&mut health, &mut poisoned).join().for_each(|(health, poisoned)| poison(health, poisoned));
}

pub fn damage(
    mut health: WriteStorage<Health>,
    mut wounds: WriteStorage<Wounds>,
    armour: ReadStorage<Armour>,
) {
    (&mut health, &mut wounds, &armour)
        .join()
        .for_each(|(health, wounds, armour)| hurt(health, wounds, armour));
}

pub fn regeneration(
    clock: Read<Clock>,
    mut health: WriteStorage<Health>,
    poisoned: ReadStorage<Poisoned>,
) {
    (&mut health, !&poisoned).join().for_each(|(health, ())| regenerate(health, &clock));
}

pub fn taxes(
    clock: Read<Clock>,
    seeds: ReadStorage<Seed>,
    health: ReadStorage<Health>,
    soldiers: ReadStorage<Soldier>,
    mut treasuries: WriteStorage<Treasury>,
) {
    (&seeds, &health, &soldiers).join().for_each(|(seed, health, soldier)| {
        if let Some(gold) = tribute(seed, health, &clock) {
            treasuries.get_mut(soldier.camp).unwrap().0 += gold;
        }
    });
}

pub fn fading(mut tints: WriteStorage<Tint>, lifetimes: ReadStorage<Lifetime>) {
    (&mut tints, &lifetimes).join().for_each(|(tint, lifetime)| fade(tint, lifetime));
}

pub fn rotation(mut angles: WriteStorage<Angle>, spins: ReadStorage<Spin>) {
    (&mut angles, &spins).join().for_each(|(angle, spin)| turn(angle, spin));
}

pub fn animation(mut sprites: WriteStorage<Sprite>) {
    (&mut sprites).join().for_each(animate);
}

pub fn reloading(mut weapons: WriteStorage<Weapon>) {
    (&mut weapons).join().for_each(reload);
}

pub fn fire(
    mut commands: Commands,
    clock: Read<Clock>,
    seeds: ReadStorage<Seed>,
    pos: ReadStorage<Pos>,
    weapons: ReadStorage<Weapon>,
    targets: ReadStorage<Target>,
    stunned: ReadStorage<Stunned>,
) {
    (&seeds, &pos, &weapons, &targets, !&stunned).join().for_each(
        |(seed, from, weapon, target, ())| {
            if weapon.cooldown == 0
                && let Some(victim) = target.0
                && let Some(to) = pos.get(victim)
            {
                commands.spawn(shot(seed, &clock, from, victim, to));
            }
        },
    );
}

pub fn sparks(
    mut commands: Commands,
    seeds: ReadStorage<Seed>,
    pos: ReadStorage<Pos>,
    lifetimes: ReadStorage<Lifetime>,
    shots: ReadStorage<Shot>,
) {
    (&seeds, &pos, &lifetimes, &shots).join().for_each(|(seed, pos, lifetime, _)| {
        if lifetime.0 == 0 {
            commands.spawn(spark(seed, pos));
        }
    });
}

pub fn expire(mut commands: Commands, entities: Entities, lifetimes: ReadStorage<Lifetime>) {
    (&entities, &lifetimes).join().for_each(|(entity, lifetime)| {
        if lifetime.0 == 0 {
            commands.delete(entity);
        }
    });
}

pub fn statuses(
    entities: Entities,
    mut wounds: WriteStorage<Wounds>,
    mut burning: WriteStorage<Burning>,
    mut poisoned: WriteStorage<Poisoned>,
    mut slowed: WriteStorage<Slowed>,
    mut stunned: WriteStorage<Stunned>,
    mut hasted: WriteStorage<Hasted>,
) {
    lift(&entities, &mut burning);
    lift(&entities, &mut poisoned);
    lift(&entities, &mut slowed);
    lift(&entities, &mut stunned);
    lift(&entities, &mut hasted);
    (&entities, &mut wounds).join().for_each(|(entity, wounds)| {
        if wounds.effects != 0 {
            let effects = std::mem::take(&mut wounds.effects);
            inflict(entity, effects, &mut burning);
            inflict(entity, effects, &mut poisoned);
            inflict(entity, effects, &mut slowed);
            inflict(entity, effects, &mut stunned);
            inflict(entity, effects, &mut hasted);
        }
    });
}

#[expect(clippy::too_many_arguments, reason = "parameters declare access")]
pub fn death(
    mut commands: Commands,
    entities: Entities,
    mut roster: Write<Roster>,
    seeds: ReadStorage<Seed>,
    pos: ReadStorage<Pos>,
    health: ReadStorage<Health>,
    targets: ReadStorage<Target>,
    soldiers: ReadStorage<Soldier>,
) {
    (&entities, &seeds, &pos, &health, &targets, &soldiers).join().for_each(
        |(entity, seed, pos, health, target, soldier)| {
            if health.0 <= 0 {
                commands.delete(entity);
                commands.spawn(pickup(seed, pos, target));
                roster.soldiers[soldier.slot] = commands.spawn(replacement(seed, soldier)).id();
                roster.fallen += 1;
            }
        },
    );
}

fn lift<const BIT: u8>(entities: &Entities, statuses: &mut WriteStorage<Status<BIT>>)
where
    Status<BIT>: Component,
{
    let over = (entities, &*statuses).join().filter(|(_, status)| status.0 == 0);
    for entity in over.map(|(entity, _)| entity).collect::<Vec<_>>() {
        statuses.remove(entity);
    }
}

fn inflict<const BIT: u8>(entity: Entity, effects: u8, statuses: &mut WriteStorage<Status<BIT>>)
where
    Status<BIT>: Component,
{
    if let Some(status) = Status::inflicted(effects) {
        statuses.insert(entity, status).unwrap();
    }
}
