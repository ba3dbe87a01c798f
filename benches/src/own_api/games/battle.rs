//! The battle.

#[path = "../../../shared/battle/mod.rs"]
#[allow(clippy::duplicate_mod, reason = "each port needs its own types")]
mod shared;

use turnstile_ecs::prelude::*;

use super::Port;
use shared::*;

pub fn new(entities: usize) -> Port {
    let mut world = World::new();
    let roster = found(entities, |founder| match founder {
        Founder::Camp(parts) => world.spawn(parts),
        Founder::Tower(parts) => world.spawn(parts),
        Founder::Soldier(parts) => world.spawn(parts),
    });
    world.insert(roster);
    let systems = (
        (tick, retarget, steer, thrust, gravity, friction, movement, walls, wear_off),
        (age, impact, collect, flames, venom, damage, regeneration, taxes),
        (fading, rotation, animation, reloading),
        (fire, sparks, expire, statuses, death),
    );
    let schedule = Schedule::builder().add(Stage::Update, systems.in_order()).build().unwrap();
    Port { world, schedule, census: checked_components!(census) }
}

fn tick(mut clock: Write<Clock>) {
    clock.0 += 1;
}

fn retarget(
    entities: Entities,
    clock: Read<Clock>,
    roster: Read<Roster>,
    seeds: ReadStorage<Seed>,
    mut targets: WriteStorage<Target>,
) {
    for (seed, target) in (&seeds, &mut targets).join() {
        if !target.0.is_some_and(|e| entities.is_alive(e)) {
            *target = choose_target(seed, &clock, &roster);
        }
    }
}

fn steer(pos: ReadStorage<Pos>, targets: ReadStorage<Target>, mut headings: WriteStorage<Heading>) {
    for (from, target, heading) in (&pos, &targets, &mut headings).join() {
        if let Some(to) = target.0.and_then(|e| pos.get(e)) {
            heading.0 = direction(from, to);
        }
    }
}

fn thrust(
    mut vel: WriteStorage<Vel>,
    headings: ReadStorage<Heading>,
    speeds: ReadStorage<Speed>,
    slowed: ReadStorage<Slowed>,
    hasted: ReadStorage<Hasted>,
    stunned: ReadStorage<Stunned>,
) {
    for (vel, heading, speed, slowed, hasted, ()) in
        (&mut vel, &headings, &speeds, slowed.maybe(), hasted.maybe(), !&stunned).join()
    {
        accelerate(vel, heading, speed, slowed.is_some(), hasted.is_some());
    }
}

fn gravity(mut vel: WriteStorage<Vel>, masses: ReadStorage<Mass>) {
    for (vel, mass) in (&mut vel, &masses).join() {
        fall(vel, mass);
    }
}

fn friction(mut vel: WriteStorage<Vel>, drags: ReadStorage<Drag>) {
    for (vel, drag) in (&mut vel, &drags).join() {
        brake(vel, drag);
    }
}

fn movement(mut pos: WriteStorage<Pos>, vel: ReadStorage<Vel>) {
    for (pos, vel) in (&mut pos, &vel).join() {
        travel(pos, vel);
    }
}

fn walls(mut pos: WriteStorage<Pos>, soldiers: ReadStorage<Soldier>) {
    for (pos, _) in (&mut pos, &soldiers).join() {
        confine(pos);
    }
}

fn wear_off(
    mut slowed: WriteStorage<Slowed>,
    mut stunned: WriteStorage<Stunned>,
    mut hasted: WriteStorage<Hasted>,
) {
    for status in (&mut slowed).join() {
        status.tick();
    }
    for status in (&mut stunned).join() {
        status.tick();
    }
    for status in (&mut hasted).join() {
        status.tick();
    }
}

fn age(mut lifetimes: WriteStorage<Lifetime>) {
    for lifetime in (&mut lifetimes).join() {
        lifetime.0 -= 1;
    }
}

fn impact(
    shots: ReadStorage<Shot>,
    lifetimes: ReadStorage<Lifetime>,
    mut wounds: WriteStorage<Wounds>,
) {
    for (shot, lifetime) in (&shots, &lifetimes).join() {
        if lifetime.0 == 0
            && let Some(wounds) = wounds.get_mut(shot.victim)
        {
            strike(wounds, shot);
        }
    }
}

fn collect(
    pickups: ReadStorage<Pickup>,
    lifetimes: ReadStorage<Lifetime>,
    mut wounds: WriteStorage<Wounds>,
) {
    for (pickup, lifetime) in (&pickups, &lifetimes).join() {
        if lifetime.0 == 0
            && let Some(wounds) = pickup.finder.and_then(|e| wounds.get_mut(e))
        {
            refresh(wounds, pickup);
        }
    }
}

fn flames(mut wounds: WriteStorage<Wounds>, mut burning: WriteStorage<Burning>) {
    for (wounds, burning) in (&mut wounds, &mut burning).join() {
        burn(wounds, burning);
    }
}

fn venom(mut health: WriteStorage<Health>, mut poisoned: WriteStorage<Poisoned>) {
    for (health, poisoned) in (&mut health, &mut poisoned).join() {
        poison(health, poisoned);
    }
}

fn damage(
    mut health: WriteStorage<Health>,
    mut wounds: WriteStorage<Wounds>,
    armour: ReadStorage<Armour>,
) {
    for (health, wounds, armour) in (&mut health, &mut wounds, &armour).join() {
        hurt(health, wounds, armour);
    }
}

fn regeneration(
    clock: Read<Clock>,
    mut health: WriteStorage<Health>,
    poisoned: ReadStorage<Poisoned>,
) {
    for (health, ()) in (&mut health, !&poisoned).join() {
        regenerate(health, &clock);
    }
}

fn taxes(
    clock: Read<Clock>,
    seeds: ReadStorage<Seed>,
    health: ReadStorage<Health>,
    soldiers: ReadStorage<Soldier>,
    mut treasuries: WriteStorage<Treasury>,
) {
    for (seed, health, soldier) in (&seeds, &health, &soldiers).join() {
        if let Some(gold) = tribute(seed, health, &clock) {
            treasuries.get_mut(soldier.camp).unwrap().0 += gold;
        }
    }
}

fn fading(mut tints: WriteStorage<Tint>, lifetimes: ReadStorage<Lifetime>) {
    for (tint, lifetime) in (&mut tints, &lifetimes).join() {
        fade(tint, lifetime);
    }
}

fn rotation(mut angles: WriteStorage<Angle>, spins: ReadStorage<Spin>) {
    for (angle, spin) in (&mut angles, &spins).join() {
        turn(angle, spin);
    }
}

fn animation(mut sprites: WriteStorage<Sprite>) {
    for sprite in (&mut sprites).join() {
        animate(sprite);
    }
}

fn reloading(mut weapons: WriteStorage<Weapon>) {
    for weapon in (&mut weapons).join() {
        reload(weapon);
    }
}

fn fire(
    mut commands: Commands,
    clock: Read<Clock>,
    seeds: ReadStorage<Seed>,
    pos: ReadStorage<Pos>,
    weapons: ReadStorage<Weapon>,
    targets: ReadStorage<Target>,
    stunned: ReadStorage<Stunned>,
) {
    for (seed, from, weapon, target, ()) in (&seeds, &pos, &weapons, &targets, !&stunned).join() {
        if weapon.cooldown == 0
            && let Some(victim) = target.0
            && let Some(to) = pos.get(victim)
        {
            commands.spawn(shot(seed, &clock, from, victim, to));
        }
    }
}

fn sparks(
    mut commands: Commands,
    seeds: ReadStorage<Seed>,
    pos: ReadStorage<Pos>,
    lifetimes: ReadStorage<Lifetime>,
    shots: ReadStorage<Shot>,
) {
    for (seed, pos, lifetime, _) in (&seeds, &pos, &lifetimes, &shots).join() {
        if lifetime.0 == 0 {
            commands.spawn(spark(seed, pos));
        }
    }
}

fn expire(mut commands: Commands, entities: Entities, lifetimes: ReadStorage<Lifetime>) {
    for (entity, lifetime) in (&entities, &lifetimes).join() {
        if lifetime.0 == 0 {
            commands.delete(entity);
        }
    }
}

#[expect(clippy::too_many_arguments, reason = "parameters declare access")]
fn statuses(
    mut commands: Commands,
    entities: Entities,
    mut wounds: WriteStorage<Wounds>,
    burning: ReadStorage<Burning>,
    poisoned: ReadStorage<Poisoned>,
    slowed: ReadStorage<Slowed>,
    stunned: ReadStorage<Stunned>,
    hasted: ReadStorage<Hasted>,
) {
    lift(&mut commands, &entities, &burning);
    lift(&mut commands, &entities, &poisoned);
    lift(&mut commands, &entities, &slowed);
    lift(&mut commands, &entities, &stunned);
    lift(&mut commands, &entities, &hasted);
    for (entity, wounds) in (&entities, &mut wounds).join() {
        if wounds.effects != 0 {
            let effects = std::mem::take(&mut wounds.effects);
            inflict(&mut commands, entity, Burning::inflicted(effects));
            inflict(&mut commands, entity, Poisoned::inflicted(effects));
            inflict(&mut commands, entity, Slowed::inflicted(effects));
            inflict(&mut commands, entity, Stunned::inflicted(effects));
            inflict(&mut commands, entity, Hasted::inflicted(effects));
        }
    }
}

#[expect(clippy::too_many_arguments, reason = "parameters declare access")]
fn death(
    mut commands: Commands,
    entities: Entities,
    mut roster: Write<Roster>,
    seeds: ReadStorage<Seed>,
    pos: ReadStorage<Pos>,
    health: ReadStorage<Health>,
    targets: ReadStorage<Target>,
    soldiers: ReadStorage<Soldier>,
) {
    for (entity, seed, pos, health, target, soldier) in
        (&entities, &seeds, &pos, &health, &targets, &soldiers).join()
    {
        if health.0 <= 0 {
            commands.delete(entity);
            commands.spawn(pickup(seed, pos, target));
            roster.soldiers[soldier.slot] = commands.spawn(replacement(seed, soldier)).id();
            roster.fallen += 1;
        }
    }
}

fn lift<const BIT: u8>(
    commands: &mut Commands,
    entities: &Entities,
    statuses: &ReadStorage<Status<BIT>>,
) {
    for (entity, status) in (entities, statuses).join() {
        if status.0 == 0 {
            commands.remove::<Status<BIT>>(entity);
        }
    }
}

fn inflict<const BIT: u8>(commands: &mut Commands, soldier: Entity, status: Option<Status<BIT>>) {
    if let Some(status) = status {
        commands.insert(soldier, status);
    }
}
