//! Two components, one system and three frames.

use turnstile_ecs::prelude::*;

#[derive(Component, Debug)]
struct Position(f32, f32);

#[derive(Component)]
struct Velocity(f32, f32);

fn movement(mut positions: WriteStorage<Position>, velocities: ReadStorage<Velocity>) {
    for (position, velocity) in (&mut positions, &velocities).join() {
        position.0 += velocity.0;
        position.1 += velocity.1;
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut world = World::new();
    let ship = world.spawn((Position(0.0, 0.0), Velocity(1.0, 2.0)));
    world.spawn(Position(5.0, 5.0)); // It has no velocity, so the join passes over it.

    let mut schedule = Schedule::builder().add(Stage::Update, movement).build()?;
    for _ in 0..3 {
        schedule.run(&mut world)?;
    }

    println!("{:?}", world.read_storage::<Position>().get(ship)); // Some(Position(3.0, 6.0))
    Ok(())
}
