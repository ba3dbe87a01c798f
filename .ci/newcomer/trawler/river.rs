//! The server's world.

use turnstile_ecs::prelude::*;
use turnstile_net::{ClientId, Inputs, Owner};
use turnstile_scene::{
    Bounds, Cell, Cells, Driver, Grid, Hits, MemoryStore, Observer, Scene, SpatialIndex, Streamed,
    Streaming, Zone,
};

use crate::{
    Outcome,
    rules::{self, Catch, Fish, Helm, Landed},
};

/// Each fish, and where it is. Every other one is in the channel, and the rest are by the bank.
pub fn shoal() -> impl Iterator<Item = ([f32; 2], Fish)> {
    (0..100).map(|n| ([(10 + 2 * n) as f32, (5 * (n % 2)) as f32], Fish { grams: 100 + n }))
}

pub fn open(skipper: ClientId) -> Outcome<(Scene, Entity)> {
    let driver = Driver::builder()
        .simulate_a(|it| it.add(Stage::Fixed, (rules::sail, trawl).chain()))
        .build()?;
    let mut scene = Scene::new(rules::new_world(), driver);
    let reaches = Grid::new([32.0, f32::INFINITY, f32::INFINITY]);
    let streaming = Streaming::new(&mut scene.world, reaches, MemoryStore::default())?;
    scene.subsystems.register(streaming.waiting())?;

    let world = &mut scene.world;
    world.observe(weigh_in);
    world.spawn_batch(shoal().map(|(at, fish)| (fish, Bounds::around_2d(at, [0.1; 2]), Streamed)));
    let hull = Bounds::around_2d([0.0; 2], [1.0; 2]);
    let boat = world.spawn((hull, Owner(skipper), Observer::new(24.0, 60.0, 4.0)));
    Ok((scene, boat))
}

pub fn is_mouth_stored(world: &World) -> bool {
    world.read_resource::<Cells>().zone(Cell([0; 3])) == Zone::Outer
}

fn trawl(
    (entities, helms): (Entities, Read<Inputs<Helm>>),
    (owners, bounds, fish): (ReadStorage<Owner>, ReadStorage<Bounds>, ReadStorage<Fish>),
    mut net: Local<Hits>,
    mut commands: Commands,
) {
    let index = SpatialIndex::of(&bounds);
    for (boat, &owner, hull) in (&entities, &owners, &bounds).join() {
        if helms.get(owner.0).is_some_and(|helm| helm.is_net_down) {
            index.in_box(hull, &mut net);
            for (_, caught, fish) in (net.mask(), &entities, &fish).join() {
                commands.delete(caught);
                commands.spawn((Catch(fish.grams), owner, Link(ChildOf, boat)));
            }
        }
    }
}

fn weigh_in(new: OnInsert<Catch>, catches: ReadStorage<Catch>, mut landed: Write<Landed>) {
    landed.0 += catches.get(new.entity()).map_or(0, |catch| catch.0);
}
