use physics::{Movement, Position, Velocity};
use serde::{Deserialize, Serialize};
use specs::{Component, prelude::*};
use turnstile_ecs::world::WorldOps;
use turnstile_scene::{
    Bounds, Grid, Hits, MemoryStore, Observer, SpatialIndex, Streamed, Streaming,
};

use crate::frame;

#[derive(Component, Clone, Serialize, Deserialize)]
struct Bell {
    rung: u32,
}

fn box_at(x: i32) -> Bounds {
    Bounds::around([x as f32, 1.0, 1.0], [0.25; 3])
}

struct Ring;

impl<'a> System<'a> for Ring {
    type SystemData = (ReadStorage<'a, Position>, WriteStorage<'a, Bounds>, WriteStorage<'a, Bell>);

    fn run(&mut self, (positions, mut boxes, mut bells): Self::SystemData) {
        for (position, area) in (&positions, &mut boxes).join() {
            *area = box_at(position.0);
        }
        let (index, mut hits) = (SpatialIndex::of(&boxes), Hits::default());
        for position in positions.join() {
            index.in_box(&box_at(position.0), &mut hits);
            (hits.mask(), &mut bells).join().for_each(|(_, bell)| bell.rung += 1);
        }
    }
}

#[test]
fn a_system_queries_the_index_in_a_streamed_world() {
    let builder = DispatcherBuilder::new().with(Movement, "movement", &[]);
    let (mut dispatcher, mut world) = (builder.with(Ring, "", &["movement"]).build(), World::new());
    dispatcher.setup(&mut world);
    world.declare::<Bell>(|it| it.saved("Bell"));
    let streaming = Streaming::new(&mut world, Grid::new([10.0; 3]), MemoryStore::default());
    let mut streaming = streaming.unwrap().waiting();

    let bell = world.create_entity().with(Bell { rung: 0 }).with(box_at(5)).with(Streamed).build();
    let walker = world.create_entity().with(Position(0)).with(box_at(0));
    let walker = walker.with(Observer::new(6.0, 16.0, 1.0)).build();
    streaming.catch_up(&mut world).unwrap();
    for (speed, rung) in [(5, None), (-5, Some(2))] {
        world.write_storage().insert(walker, Velocity(speed)).unwrap();
        for _ in 0..20 {
            frame(&mut dispatcher, &mut world);
            streaming.update(&mut world).unwrap();
        }
        assert!(world.read_storage::<Bell>().join().map(|it| it.rung).eq(rung));
    }
    assert!(!world.is_alive(bell), "it has been to the store, and has a new handle");
}
