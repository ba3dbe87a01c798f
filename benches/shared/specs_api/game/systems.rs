//! The battle's systems, on the specs API.

use specs::prelude::*;

use super::{Parts, battle::*};

pub struct Tick;

impl<'a> System<'a> for Tick {
    type SystemData = Write<'a, Clock>;

    fn run(&mut self, mut clock: Self::SystemData) {
        clock.0 += 1;
    }
}

pub struct Retarget;

impl<'a> System<'a> for Retarget {
    type SystemData = (
        Entities<'a>,
        Read<'a, Clock>,
        Read<'a, Roster>,
        ReadStorage<'a, Seed>,
        WriteStorage<'a, Target>,
    );

    fn run(&mut self, (entities, clock, roster, seeds, mut targets): Self::SystemData) {
        (&seeds, &mut targets).join().for_each(|(seed, target)| {
            if !target.0.is_some_and(|e| entities.is_alive(e)) {
                *target = choose_target(seed, &clock, &roster);
            }
        });
    }
}

pub struct Steer;

impl<'a> System<'a> for Steer {
    type SystemData = (ReadStorage<'a, Pos>, ReadStorage<'a, Target>, WriteStorage<'a, Heading>);

    fn run(&mut self, (pos, targets, mut headings): Self::SystemData) {
        (&pos, &targets, &mut headings).join().for_each(|(from, target, heading)| {
            if let Some(to) = target.0.and_then(|e| pos.get(e)) {
                heading.0 = direction(from, to);
            }
        });
    }
}

pub struct Thrust;

impl<'a> System<'a> for Thrust {
    type SystemData = (
        WriteStorage<'a, Vel>,
        ReadStorage<'a, Heading>,
        ReadStorage<'a, Speed>,
        ReadStorage<'a, Slowed>,
        ReadStorage<'a, Hasted>,
        ReadStorage<'a, Stunned>,
    );

    fn run(&mut self, (mut vel, headings, speeds, slowed, hasted, stunned): Self::SystemData) {
        (&mut vel, &headings, &speeds, slowed.maybe(), hasted.maybe(), !&stunned).join().for_each(
            |(vel, heading, speed, slowed, hasted, ())| {
                accelerate(vel, heading, speed, slowed.is_some(), hasted.is_some());
            },
        );
    }
}

pub struct Gravity;

impl<'a> System<'a> for Gravity {
    type SystemData = (WriteStorage<'a, Vel>, ReadStorage<'a, Mass>);

    fn run(&mut self, (mut vel, masses): Self::SystemData) {
        (&mut vel, &masses).join().for_each(|(vel, mass)| fall(vel, mass));
    }
}

pub struct Friction;

impl<'a> System<'a> for Friction {
    type SystemData = (WriteStorage<'a, Vel>, ReadStorage<'a, Drag>);

    fn run(&mut self, (mut vel, drags): Self::SystemData) {
        (&mut vel, &drags).join().for_each(|(vel, drag)| brake(vel, drag));
    }
}

pub struct Movement;

impl<'a> System<'a> for Movement {
    type SystemData = (WriteStorage<'a, Pos>, ReadStorage<'a, Vel>);

    fn run(&mut self, (mut pos, vel): Self::SystemData) {
        (&mut pos, &vel).join().for_each(|(pos, vel)| travel(pos, vel));
    }
}

pub struct Walls;

impl<'a> System<'a> for Walls {
    type SystemData = (WriteStorage<'a, Pos>, ReadStorage<'a, Soldier>);

    fn run(&mut self, (mut pos, soldiers): Self::SystemData) {
        (&mut pos, &soldiers).join().for_each(|(pos, _)| confine(pos));
    }
}

pub struct WearOff;

impl<'a> System<'a> for WearOff {
    type SystemData =
        (WriteStorage<'a, Slowed>, WriteStorage<'a, Stunned>, WriteStorage<'a, Hasted>);

    fn run(&mut self, (mut slowed, mut stunned, mut hasted): Self::SystemData) {
        (&mut slowed).join().for_each(Status::tick);
        (&mut stunned).join().for_each(Status::tick);
        (&mut hasted).join().for_each(Status::tick);
    }
}

pub struct Age;

impl<'a> System<'a> for Age {
    type SystemData = WriteStorage<'a, Lifetime>;

    fn run(&mut self, mut lifetimes: Self::SystemData) {
        (&mut lifetimes).join().for_each(|lifetime| lifetime.0 -= 1);
    }
}

pub struct Impact;

impl<'a> System<'a> for Impact {
    type SystemData = (ReadStorage<'a, Shot>, ReadStorage<'a, Lifetime>, WriteStorage<'a, Wounds>);

    fn run(&mut self, (shots, lifetimes, mut wounds): Self::SystemData) {
        (&shots, &lifetimes).join().for_each(|(shot, lifetime)| {
            if lifetime.0 == 0
                && let Some(wounds) = wounds.get_mut(shot.victim)
            {
                strike(wounds, shot);
            }
        });
    }
}

pub struct Collect;

impl<'a> System<'a> for Collect {
    type SystemData =
        (ReadStorage<'a, Pickup>, ReadStorage<'a, Lifetime>, WriteStorage<'a, Wounds>);

    fn run(&mut self, (pickups, lifetimes, mut wounds): Self::SystemData) {
        (&pickups, &lifetimes).join().for_each(|(pickup, lifetime)| {
            if lifetime.0 == 0
                && let Some(wounds) = pickup.finder.and_then(|e| wounds.get_mut(e))
            {
                refresh(wounds, pickup);
            }
        });
    }
}

pub struct Flames;

impl<'a> System<'a> for Flames {
    type SystemData = (WriteStorage<'a, Wounds>, WriteStorage<'a, Burning>);

    fn run(&mut self, (mut wounds, mut burning): Self::SystemData) {
        (&mut wounds, &mut burning).join().for_each(|(wounds, burning)| burn(wounds, burning));
    }
}

pub struct Venom;

impl<'a> System<'a> for Venom {
    type SystemData = (WriteStorage<'a, Health>, WriteStorage<'a, Poisoned>);

    fn run(&mut self, (mut health, mut poisoned): Self::SystemData) {
        (&mut health, &mut poisoned).join().for_each(|(health, poisoned)| poison(health, poisoned));
    }
}

pub struct Damage;

impl<'a> System<'a> for Damage {
    type SystemData = (WriteStorage<'a, Health>, WriteStorage<'a, Wounds>, ReadStorage<'a, Armour>);

    fn run(&mut self, (mut health, mut wounds, armour): Self::SystemData) {
        (&mut health, &mut wounds, &armour)
            .join()
            .for_each(|(health, wounds, armour)| hurt(health, wounds, armour));
    }
}

pub struct Regeneration;

impl<'a> System<'a> for Regeneration {
    type SystemData = (Read<'a, Clock>, WriteStorage<'a, Health>, ReadStorage<'a, Poisoned>);

    fn run(&mut self, (clock, mut health, poisoned): Self::SystemData) {
        (&mut health, !&poisoned).join().for_each(|(health, ())| regenerate(health, &clock));
    }
}

pub struct Taxes;

impl<'a> System<'a> for Taxes {
    type SystemData = (
        Read<'a, Clock>,
        ReadStorage<'a, Seed>,
        ReadStorage<'a, Health>,
        ReadStorage<'a, Soldier>,
        WriteStorage<'a, Treasury>,
    );

    fn run(&mut self, (clock, seeds, health, soldiers, mut treasuries): Self::SystemData) {
        (&seeds, &health, &soldiers).join().for_each(|(seed, health, soldier)| {
            if let Some(gold) = tribute(seed, health, &clock) {
                treasuries.get_mut(soldier.camp).unwrap().0 += gold;
            }
        });
    }
}

pub struct Fading;

impl<'a> System<'a> for Fading {
    type SystemData = (WriteStorage<'a, Tint>, ReadStorage<'a, Lifetime>);

    fn run(&mut self, (mut tints, lifetimes): Self::SystemData) {
        (&mut tints, &lifetimes).join().for_each(|(tint, lifetime)| fade(tint, lifetime));
    }
}

pub struct Rotation;

impl<'a> System<'a> for Rotation {
    type SystemData = (WriteStorage<'a, Angle>, ReadStorage<'a, Spin>);

    fn run(&mut self, (mut angles, spins): Self::SystemData) {
        (&mut angles, &spins).join().for_each(|(angle, spin)| turn(angle, spin));
    }
}

pub struct Animation;

impl<'a> System<'a> for Animation {
    type SystemData = WriteStorage<'a, Sprite>;

    fn run(&mut self, mut sprites: Self::SystemData) {
        (&mut sprites).join().for_each(animate);
    }
}

pub struct Reloading;

impl<'a> System<'a> for Reloading {
    type SystemData = WriteStorage<'a, Weapon>;

    fn run(&mut self, mut weapons: Self::SystemData) {
        (&mut weapons).join().for_each(reload);
    }
}

pub struct Fire;

impl<'a> System<'a> for Fire {
    type SystemData = (
        Entities<'a>,
        Read<'a, LazyUpdate>,
        Read<'a, Clock>,
        ReadStorage<'a, Seed>,
        ReadStorage<'a, Pos>,
        ReadStorage<'a, Weapon>,
        ReadStorage<'a, Target>,
        ReadStorage<'a, Stunned>,
    );

    fn run(
        &mut self,
        (entities, lazy, clock, seeds, pos, weapons, targets, stunned): Self::SystemData,
    ) {
        (&seeds, &pos, &weapons, &targets, !&stunned).join().for_each(
            |(seed, from, weapon, target, ())| {
                if weapon.cooldown == 0
                    && let Some(victim) = target.0
                    && let Some(to) = pos.get(victim)
                {
                    shot(seed, &clock, from, victim, to).build(lazy.create_entity(&entities));
                }
            },
        );
    }
}

pub struct Sparks;

impl<'a> System<'a> for Sparks {
    type SystemData = (
        Entities<'a>,
        Read<'a, LazyUpdate>,
        ReadStorage<'a, Seed>,
        ReadStorage<'a, Pos>,
        ReadStorage<'a, Lifetime>,
        ReadStorage<'a, Shot>,
    );

    fn run(&mut self, (entities, lazy, seeds, pos, lifetimes, shots): Self::SystemData) {
        (&seeds, &pos, &lifetimes, &shots).join().for_each(|(seed, pos, lifetime, _)| {
            if lifetime.0 == 0 {
                spark(seed, pos).build(lazy.create_entity(&entities));
            }
        });
    }
}

pub struct Expire;

impl<'a> System<'a> for Expire {
    type SystemData = (Entities<'a>, ReadStorage<'a, Lifetime>);

    fn run(&mut self, (entities, lifetimes): Self::SystemData) {
        (&entities, &lifetimes).join().for_each(|(entity, lifetime)| {
            if lifetime.0 == 0 {
                entities.delete(entity).unwrap();
            }
        });
    }
}

pub struct Statuses;

impl<'a> System<'a> for Statuses {
    type SystemData = (
        Entities<'a>,
        WriteStorage<'a, Wounds>,
        WriteStorage<'a, Burning>,
        WriteStorage<'a, Poisoned>,
        WriteStorage<'a, Slowed>,
        WriteStorage<'a, Stunned>,
        WriteStorage<'a, Hasted>,
    );

    fn run(
        &mut self,
        (entities, mut wounds, mut burning, mut poisoned, mut slowed, mut stunned, mut hasted): Self::SystemData,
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
}

pub struct Death;

impl<'a> System<'a> for Death {
    type SystemData = (
        Entities<'a>,
        Read<'a, LazyUpdate>,
        Write<'a, Roster>,
        ReadStorage<'a, Seed>,
        ReadStorage<'a, Pos>,
        ReadStorage<'a, Health>,
        ReadStorage<'a, Target>,
        ReadStorage<'a, Soldier>,
    );

    fn run(
        &mut self,
        (entities, lazy, mut roster, seeds, pos, health, targets, soldiers): Self::SystemData,
    ) {
        (&entities, &seeds, &pos, &health, &targets, &soldiers).join().for_each(
            |(entity, seed, pos, health, target, soldier)| {
                if health.0 <= 0 {
                    entities.delete(entity).unwrap();
                    pickup(seed, pos, target).build(lazy.create_entity(&entities));
                    roster.soldiers[soldier.slot] =
                        replacement(seed, soldier).build(lazy.create_entity(&entities));
                    roster.fallen += 1;
                }
            },
        );
    }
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
