//! The meadow.

#[path = "../../../../shared/meadow/mod.rs"]
#[allow(clippy::duplicate_mod, reason = "each port needs its own types")]
mod shared;

use hecs::{CommandBuffer, Entity, Satisfies, With, Without, World};

use super::Port;
use shared::*;

pub fn new(entities: usize) -> Port {
    let mut world = World::new();
    let mut register = found(entities, |founder| match founder {
        Founder::Hive(parts) => world.spawn(parts),
        Founder::Flower(parts) => world.spawn(parts),
        Founder::Bee(parts) => world.spawn(parts),
        Founder::Wasp(parts) => world.spawn(parts),
    });
    let mut clock = Clock::default();
    let systems = move |world: &mut World, commands: &mut CommandBuffer| {
        clock.0 += 1;
        tend_flowers(world, &clock);
        choose_goals(world, &clock, &register);
        move_fliers(world, &clock);
        visits(world);
        statuses(world, commands);
        births_and_deaths(world, commands, &clock, &mut register);
    };
    Port::new(world, systems, checked_components!(census))
}

fn tend_flowers(world: &mut World, clock: &Clock) {
    for nectar in world.query_mut::<Without<&mut Nectar, &Wilted>>() {
        grow(nectar);
    }
    for (transform, seed, nectar) in world.query_mut::<(&mut Transform, &Seed, &Nectar)>() {
        sway(transform, seed, nectar, clock);
    }
}

fn choose_goals(world: &mut World, clock: &Clock, register: &Register) {
    for (goal, seed, slot, bee) in world.query_mut::<(&mut Goal, &Seed, &Slot, &Bee)>() {
        if goal.is_over() {
            *goal = choose_errand(seed, slot, bee, clock, register);
        }
    }
    for (goal, seed, slot) in world.query_mut::<With<(&mut Goal, &Seed, &Slot), &Wasp>>() {
        if goal.is_over() {
            *goal = choose_prey(seed, slot, clock, register);
        }
    }
}

fn move_fliers(world: &mut World, clock: &Clock) {
    steer(world);
    for velocity in world.query_mut::<With<&mut Velocity, &Pollen>>() {
        blow(velocity, clock);
    }
    for (transform, velocity) in world.query_mut::<(&mut Transform, &Velocity)>() {
        fly(transform, velocity);
    }
}

fn steer(world: &World) {
    let transforms = world.view::<&Transform>();
    let mut insects = world.query::<(&mut Velocity, &mut Goal, &Transform, Satisfies<&Dazed>)>();
    for (velocity, goal, from, dazed) in &mut insects {
        let to = transforms.get(goal.entity);
        pursue(velocity, goal, from, to, dazed);
    }
}

fn visits(world: &World) {
    let (mut nectar, mut honey) = (world.view::<&mut Nectar>(), world.view::<&mut Honey>());
    for (bee, goal) in &mut world.query::<(&mut Bee, &Goal)>() {
        if goal.progress == Progress::Arrived {
            match nectar.get_mut(goal.entity) {
                Some(nectar) => sip(bee, nectar),
                None => unload(bee, honey.get_mut(goal.entity).unwrap()),
            }
        }
    }
}

fn statuses(world: &mut World, commands: &mut CommandBuffer) {
    for (flower, wilted) in world.query_mut::<(Entity, &mut Wilted)>() {
        if runs_out(&mut wilted.0) {
            commands.remove_one::<Wilted>(flower);
        }
    }
    for (bee, dazed) in world.query_mut::<(Entity, &mut Dazed)>() {
        if runs_out(&mut dazed.0) {
            commands.remove_one::<Dazed>(bee);
        }
    }
    for goal in world.query_mut::<With<&Goal, &Wasp>>() {
        if let Some(dazed) = sting(goal) {
            commands.insert_one(goal.entity, dazed);
        }
    }
    for (flower, nectar) in world.query_mut::<(Entity, &mut Nectar)>() {
        if nectar.is_drained() {
            commands.insert_one(flower, wilt(nectar));
        }
    }
}

fn births_and_deaths(
    world: &mut World,
    commands: &mut CommandBuffer,
    clock: &Clock,
    register: &mut Register,
) {
    for (seed, transform) in world.query_mut::<With<(&Seed, &Transform), &Nectar>>() {
        if sheds(seed, clock) {
            commands.spawn(pollen(seed, transform, clock));
        }
    }
    for (entity, lifetime) in world.query_mut::<(Entity, &mut Lifetime)>() {
        if runs_out(&mut lifetime.0) {
            commands.despawn(entity);
        }
    }
    for (lifetime, seed, slot) in &mut world.query::<With<(&Lifetime, &Seed, &Slot), &Nectar>>() {
        if lifetime.0 == 0 {
            register[slot] = world.reserve_entity();
            commands.insert(register[slot], flower(seed.next(), *slot));
        }
    }
    for (lifetime, seed, slot, old) in &mut world.query::<(&Lifetime, &Seed, &Slot, &Bee)>() {
        if lifetime.0 == 0 {
            register[slot] = world.reserve_entity();
            commands.insert(register[slot], bee(seed.next(), *slot, old.hive));
        }
    }
}
