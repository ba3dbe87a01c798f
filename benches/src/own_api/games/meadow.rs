//! The meadow.

#[path = "../../../shared/meadow/mod.rs"]
#[allow(clippy::duplicate_mod, reason = "each port needs its own types")]
mod shared;

use turnstile_ecs::prelude::*;

use super::Port;
use shared::*;

pub fn new(entities: usize) -> Port {
    let mut world = World::new();
    let register = found(entities, |founder| match founder {
        Founder::Hive(parts) => world.spawn(parts),
        Founder::Flower(parts) => world.spawn(parts),
        Founder::Bee(parts) => world.spawn(parts),
        Founder::Wasp(parts) => world.spawn(parts),
    });
    world.insert(register);
    let systems = (
        (tick, growth, swaying, errands, hunt, steer, wind, flight, visits),
        (recovery, stings, wilting, shedding, age, reseed, hatch),
    );
    let schedule = Schedule::builder().add(Stage::Update, systems.in_order()).build().unwrap();
    Port { world, schedule, census: checked_components!(census) }
}

fn tick(mut clock: Write<Clock>) {
    clock.0 += 1;
}

fn growth(mut nectar: WriteStorage<Nectar>, wilted: ReadStorage<Wilted>) {
    for (nectar, ()) in (&mut nectar, !&wilted).join() {
        grow(nectar);
    }
}

fn swaying(
    clock: Read<Clock>,
    seeds: ReadStorage<Seed>,
    nectar: ReadStorage<Nectar>,
    mut transforms: WriteStorage<Transform>,
) {
    for (transform, seed, nectar) in (&mut transforms, &seeds, &nectar).join() {
        sway(transform, seed, nectar, &clock);
    }
}

fn errands(
    clock: Read<Clock>,
    register: Read<Register>,
    seeds: ReadStorage<Seed>,
    slots: ReadStorage<Slot>,
    bees: ReadStorage<Bee>,
    mut goals: WriteStorage<Goal>,
) {
    for (goal, seed, slot, bee) in (&mut goals, &seeds, &slots, &bees).join() {
        if goal.is_over() {
            *goal = choose_errand(seed, slot, bee, &clock, &register);
        }
    }
}

fn hunt(
    clock: Read<Clock>,
    register: Read<Register>,
    seeds: ReadStorage<Seed>,
    slots: ReadStorage<Slot>,
    wasps: ReadStorage<Wasp>,
    mut goals: WriteStorage<Goal>,
) {
    for (goal, seed, slot, _) in (&mut goals, &seeds, &slots, &wasps).join() {
        if goal.is_over() {
            *goal = choose_prey(seed, slot, &clock, &register);
        }
    }
}

fn steer(
    transforms: ReadStorage<Transform>,
    dazed: ReadStorage<Dazed>,
    mut goals: WriteStorage<Goal>,
    mut velocities: WriteStorage<Velocity>,
) {
    for (velocity, goal, from, dazed) in
        (&mut velocities, &mut goals, &transforms, dazed.maybe()).join()
    {
        let to = transforms.get(goal.entity);
        pursue(velocity, goal, from, to, dazed.is_some());
    }
}

fn wind(clock: Read<Clock>, pollen: ReadStorage<Pollen>, mut velocities: WriteStorage<Velocity>) {
    for (velocity, _) in (&mut velocities, &pollen).join() {
        blow(velocity, &clock);
    }
}

fn flight(mut transforms: WriteStorage<Transform>, velocities: ReadStorage<Velocity>) {
    for (transform, velocity) in (&mut transforms, &velocities).join() {
        fly(transform, velocity);
    }
}

fn visits(
    goals: ReadStorage<Goal>,
    mut bees: WriteStorage<Bee>,
    mut nectar: WriteStorage<Nectar>,
    mut honey: WriteStorage<Honey>,
) {
    for (bee, goal) in (&mut bees, &goals).join() {
        if goal.progress == Progress::Arrived {
            match nectar.get_mut(goal.entity) {
                Some(nectar) => sip(bee, nectar),
                None => unload(bee, honey.get_mut(goal.entity).unwrap()),
            }
        }
    }
}

fn recovery(
    mut commands: Commands,
    entities: Entities,
    mut wilted: WriteStorage<Wilted>,
    mut dazed: WriteStorage<Dazed>,
) {
    for (flower, wilted) in (&entities, &mut wilted).join() {
        if runs_out(&mut wilted.0) {
            commands.remove::<Wilted>(flower);
        }
    }
    for (bee, dazed) in (&entities, &mut dazed).join() {
        if runs_out(&mut dazed.0) {
            commands.remove::<Dazed>(bee);
        }
    }
}

fn stings(mut commands: Commands, goals: ReadStorage<Goal>, wasps: ReadStorage<Wasp>) {
    for (goal, _) in (&goals, &wasps).join() {
        if let Some(dazed) = sting(goal) {
            commands.insert(goal.entity, dazed);
        }
    }
}

fn wilting(mut commands: Commands, entities: Entities, mut nectar: WriteStorage<Nectar>) {
    for (flower, nectar) in (&entities, &mut nectar).join() {
        if nectar.is_drained() {
            commands.insert(flower, wilt(nectar));
        }
    }
}

fn shedding(
    mut commands: Commands,
    clock: Read<Clock>,
    seeds: ReadStorage<Seed>,
    transforms: ReadStorage<Transform>,
    nectar: ReadStorage<Nectar>,
) {
    for (seed, transform, _) in (&seeds, &transforms, &nectar).join() {
        if sheds(seed, &clock) {
            commands.spawn(pollen(seed, transform, &clock));
        }
    }
}

fn age(mut commands: Commands, entities: Entities, mut lifetimes: WriteStorage<Lifetime>) {
    for (entity, lifetime) in (&entities, &mut lifetimes).join() {
        if runs_out(&mut lifetime.0) {
            commands.delete(entity);
        }
    }
}

fn reseed(
    mut commands: Commands,
    mut register: Write<Register>,
    lifetimes: ReadStorage<Lifetime>,
    seeds: ReadStorage<Seed>,
    slots: ReadStorage<Slot>,
    nectar: ReadStorage<Nectar>,
) {
    for (lifetime, seed, slot, _) in (&lifetimes, &seeds, &slots, &nectar).join() {
        if lifetime.0 == 0 {
            register[slot] = commands.spawn(flower(seed.next(), *slot)).id();
        }
    }
}

fn hatch(
    mut commands: Commands,
    mut register: Write<Register>,
    lifetimes: ReadStorage<Lifetime>,
    seeds: ReadStorage<Seed>,
    slots: ReadStorage<Slot>,
    bees: ReadStorage<Bee>,
) {
    for (lifetime, seed, slot, old) in (&lifetimes, &seeds, &slots, &bees).join() {
        if lifetime.0 == 0 {
            register[slot] = commands.spawn(bee(seed.next(), *slot, old.hive)).id();
        }
    }
}
