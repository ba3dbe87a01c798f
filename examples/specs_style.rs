//! The API of specs: `System` impls, builders, a dispatcher and `maintain`.

use turnstile_ecs::prelude::*;

struct Health(u32);

impl Component for Health {
    type Storage = VecStorage<Self>;
}

struct Poison(u32);

impl Component for Poison {
    type Storage = HashMapStorage<Self>;
}

struct Sicken;

impl<'a> System<'a> for Sicken {
    type SystemData = (WriteStorage<'a, Health>, ReadStorage<'a, Poison>);

    fn run(&mut self, (mut healths, poisons): Self::SystemData) {
        for (health, poison) in (&mut healths, &poisons).join() {
            health.0 = health.0.saturating_sub(poison.0);
        }
    }
}

struct Bury;

impl<'a> System<'a> for Bury {
    type SystemData = (Entities<'a>, ReadStorage<'a, Health>);

    fn run(&mut self, (entities, healths): Self::SystemData) {
        for (entity, _) in (&entities, &healths).join().filter(|(_, health)| health.0 == 0) {
            entities.delete(entity).expect("a join gives only living entities");
        }
    }
}

fn main() {
    let mut world = World::new();
    let mut dispatcher = DispatcherBuilder::new()
        .with(Sicken, "sicken", &[])
        .with(Bury, "bury", &["sicken"])
        .build();
    dispatcher.setup(&mut world);

    world.create_entity().with(Health(10)).build();
    for dose in [3, 5, 10] {
        world.create_entity().with(Health(10)).with(Poison(dose)).build();
    }
    for turn in 1..=4 {
        dispatcher.dispatch(&world);
        world.maintain();
        println!("turn {turn}: {} alive", world.entities().join().count());
    }
}
