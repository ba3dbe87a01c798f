//! The meadow.

#[path = "../../../../shared/meadow/mod.rs"]
#[allow(clippy::duplicate_mod, reason = "each port needs its own types")]
mod shared;

use bevy_ecs::prelude::*;

use super::Port;
use crate::bevy::systems::schedule;
use shared::*;

pub fn new(entities: usize, parallel: bool) -> Port {
    let mut world = World::new();
    let register = found(entities, |founder| match founder {
        Founder::Hive(parts) => world.spawn(parts).id(),
        Founder::Flower(parts) => world.spawn(parts).id(),
        Founder::Bee(parts) => world.spawn(parts).id(),
        Founder::Wasp(parts) => world.spawn(parts).id(),
    });
    world.insert_resource(register);
    world.init_resource::<Clock>();
    let simulate = (
        (tick, (errands, hunt), steer, (flight, visits)).chain(),
        (growth, swaying.after(tick)).chain().before(visits),
        wind.after(tick).before(flight),
    );
    // Commands apply once, at the end. A status must reach an entity before its deletion does.
    let restructure = (recovery, (stings, wilting), age, (reseed, hatch)).chain_ignore_deferred();
    let mut schedule = schedule(parallel);
    schedule.add_systems((simulate, (restructure, shedding)).chain());
    Port { world, schedule, census: checked_components!(census) }
}

fn tick(mut clock: ResMut<Clock>) {
    clock.0 += 1;
}

fn growth(mut flowers: Query<&mut Nectar, Without<Wilted>>) {
    for mut nectar in &mut flowers {
        grow(&mut nectar);
    }
}

fn swaying(clock: Res<Clock>, mut flowers: Query<(&mut Transform, &Seed, &Nectar)>) {
    for (mut transform, seed, nectar) in &mut flowers {
        sway(&mut transform, seed, nectar, &clock);
    }
}

fn errands(
    clock: Res<Clock>,
    register: Res<Register>,
    mut bees: Query<(&mut Goal, &Seed, &Slot, &Bee)>,
) {
    for (mut goal, seed, slot, bee) in &mut bees {
        if goal.is_over() {
            *goal = choose_errand(seed, slot, bee, &clock, &register);
        }
    }
}

fn hunt(
    clock: Res<Clock>,
    register: Res<Register>,
    mut wasps: Query<(&mut Goal, &Seed, &Slot), With<Wasp>>,
) {
    for (mut goal, seed, slot) in &mut wasps {
        if goal.is_over() {
            *goal = choose_prey(seed, slot, &clock, &register);
        }
    }
}

fn steer(
    transforms: Query<&Transform>,
    mut insects: Query<(&mut Velocity, &mut Goal, &Transform, Has<Dazed>)>,
) {
    for (mut velocity, mut goal, from, dazed) in &mut insects {
        let to = transforms.get(goal.entity).ok();
        pursue(&mut velocity, &mut goal, from, to, dazed);
    }
}

fn wind(clock: Res<Clock>, mut pollen: Query<&mut Velocity, With<Pollen>>) {
    for mut velocity in &mut pollen {
        blow(&mut velocity, &clock);
    }
}

fn flight(mut fliers: Query<(&mut Transform, &Velocity)>) {
    for (mut transform, velocity) in &mut fliers {
        fly(&mut transform, velocity);
    }
}

fn visits(
    mut bees: Query<(&mut Bee, &Goal)>,
    mut nectar: Query<&mut Nectar>,
    mut honey: Query<&mut Honey>,
) {
    for (mut bee, goal) in &mut bees {
        if goal.progress == Progress::Arrived {
            match nectar.get_mut(goal.entity) {
                Ok(mut nectar) => sip(&mut bee, &mut nectar),
                Err(_) => unload(&mut bee, &mut honey.get_mut(goal.entity).unwrap()),
            }
        }
    }
}

fn recovery(
    mut commands: Commands,
    mut wilted: Query<(Entity, &mut Wilted)>,
    mut dazed: Query<(Entity, &mut Dazed)>,
) {
    for (flower, mut wilted) in &mut wilted {
        if runs_out(&mut wilted.0) {
            commands.entity(flower).remove::<Wilted>();
        }
    }
    for (bee, mut dazed) in &mut dazed {
        if runs_out(&mut dazed.0) {
            commands.entity(bee).remove::<Dazed>();
        }
    }
}

fn stings(mut commands: Commands, wasps: Query<&Goal, With<Wasp>>) {
    for goal in &wasps {
        if let Some(dazed) = sting(goal) {
            commands.entity(goal.entity).insert(dazed);
        }
    }
}

fn wilting(mut commands: Commands, mut flowers: Query<(Entity, &mut Nectar)>) {
    for (flower, mut nectar) in &mut flowers {
        if nectar.is_drained() {
            commands.entity(flower).insert(wilt(&mut nectar));
        }
    }
}

fn shedding(
    mut commands: Commands,
    clock: Res<Clock>,
    flowers: Query<(&Seed, &Transform), With<Nectar>>,
) {
    for (seed, transform) in &flowers {
        if sheds(seed, &clock) {
            commands.spawn(pollen(seed, transform, &clock));
        }
    }
}

fn age(mut commands: Commands, mut mortals: Query<(Entity, &mut Lifetime)>) {
    for (entity, mut lifetime) in &mut mortals {
        if runs_out(&mut lifetime.0) {
            commands.entity(entity).despawn();
        }
    }
}

fn reseed(
    mut commands: Commands,
    mut register: ResMut<Register>,
    flowers: Query<(&Lifetime, &Seed, &Slot), With<Nectar>>,
) {
    for (lifetime, seed, slot) in &flowers {
        if lifetime.0 == 0 {
            register[slot] = commands.spawn(flower(seed.next(), *slot)).id();
        }
    }
}

fn hatch(
    mut commands: Commands,
    mut register: ResMut<Register>,
    bees: Query<(&Lifetime, &Seed, &Slot, &Bee)>,
) {
    for (lifetime, seed, slot, old) in &bees {
        if lifetime.0 == 0 {
            register[slot] = commands.spawn(bee(seed.next(), *slot, old.hive)).id();
        }
    }
}
