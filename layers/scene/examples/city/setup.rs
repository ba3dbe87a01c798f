//! The scene: what runs in each phase, and streaming at the boundary.

use std::error::Error;

use turnstile_ecs::{OutputResource, prelude::*};
use turnstile_scene::{
    Bounds, Cell, CellStore, DrawList, Driver, MeshClass, MeshTable, Scene, SpatialIndex, Streaming,
};

use crate::model::{Aircraft, City, drive, fly, meshes, take_off};

/// What each camera saw in the latest frame.
#[derive(Default)]
pub struct Views(pub Vec<DrawList>);

impl OutputResource for Views {}

struct IsScalar(bool);

fn look(
    (city, table, is_scalar): (ReadExpect<City>, Read<MeshTable>, ReadExpect<IsScalar>),
    (bounds, classes): (ReadStorage<Bounds>, ReadStorage<MeshClass>),
    fleet: ReadStorage<Aircraft>,
    mut views: Write<Views>,
) {
    let cameras = Vec::from_iter(fleet.join().map(|aircraft| aircraft.camera(&city)));
    let index = SpatialIndex::of(&bounds).scalar(is_scalar.0);
    table.harvest(&index, &classes, &cameras, &mut views.0).expect("every class has meshes");
}

/// The city is read each time, since a slot brings its own.
fn build(world: &mut World, cell: Cell) {
    let city = *world.fetch::<City>();
    city.build_block(world, cell);
}

/// It is the game of `slot`, or else a new one. The cells around the cameras are loaded already.
pub fn scene(
    city: City,
    store: impl CellStore,
    slot: Option<&str>,
    is_scalar: bool,
) -> Result<Scene, Box<dyn Error>> {
    let mut world = World::new();
    world.insert(city);
    world.insert(meshes()?);
    world.insert(IsScalar(is_scalar));
    take_off(&mut world, &city);

    let driver = Driver::builder().simulate_a(|it| it.add(Stage::Fixed, (fly, drive).in_order()));
    let mut scene = Scene::new(world, driver.harvest(look).build()?);
    let (world, schedules) = scene.simulation();
    schedules.into_iter().for_each(|schedule| schedule.setup(world));

    // Waiting makes the frames the same, however fast the disk is.
    let mut streaming = Streaming::new(world, City::grid(), store)?.with_generator(build).waiting();
    let (world, schedules) = scene.simulation();
    match slot {
        Some(name) => _ = streaming.load_slot(name, world, schedules)?,
        None => streaming.catch_up(world)?,
    }
    scene.subsystems.register(streaming)?;
    Ok(scene)
}
