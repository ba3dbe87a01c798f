//! Saving and loading, as JSON in memory.

use std::convert::Infallible;

use bench_kit::Routine;
use serde::{Deserialize, Serialize};
use specs::{
    prelude::*,
    saveload::{
        DeserializeComponents, MarkedBuilder, SerializeComponents, SimpleMarker,
        SimpleMarkerAllocator,
    },
};

struct Saved;
type Marker = SimpleMarker<Saved>;

#[derive(Clone, Serialize, Deserialize)]
struct Cell(u32, u32);

impl Component for Cell {
    type Storage = VecStorage<Self>;
}

#[derive(Clone, Serialize, Deserialize)]
struct Gold(u32);

impl Component for Gold {
    type Storage = DenseVecStorage<Self>;
}

fn empty_world() -> World {
    let mut world = World::new();
    world.register::<Cell>();
    world.register::<Gold>();
    world.register::<Marker>();
    world.insert(SimpleMarkerAllocator::<Saved>::new());
    world
}

fn full_world(count: usize) -> World {
    let mut world = empty_world();
    for i in 0..count as u32 {
        let builder = world.create_entity().with(Cell(i % 1000, i / 1000));
        let builder = if i % 2 == 0 { builder.with(Gold(i)) } else { builder };
        builder.marked::<Marker>().build();
    }
    world
}

fn write(world: &World, bytes: &mut Vec<u8>) {
    SerializeComponents::<Infallible, Marker>::serialize(
        &(world.read_storage::<Cell>(), world.read_storage::<Gold>()),
        &world.entities(),
        &world.read_storage(),
        &mut serde_json::Serializer::new(bytes),
    )
    .unwrap();
}

pub fn save(count: usize) -> Routine {
    let (world, mut bytes) = (full_world(count), Vec::new());
    Routine::repeat(move || {
        bytes.clear();
        write(&world, &mut bytes);
    })
}

pub fn load(count: usize) -> Routine {
    let mut bytes = Vec::new();
    write(&full_world(count), &mut bytes);
    Routine::fresh(empty_world, move |world| {
        DeserializeComponents::<Infallible, Marker>::deserialize(
            &mut (world.write_storage::<Cell>(), world.write_storage::<Gold>()),
            &world.entities(),
            &mut world.write_storage(),
            &mut world.write_resource::<SimpleMarkerAllocator<Saved>>(),
            &mut serde_json::Deserializer::from_slice(&bytes),
        )
        .unwrap();
        world.maintain();
    })
}
