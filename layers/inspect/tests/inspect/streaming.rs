//! Recordings of a game whose cells come and go.

use turnstile_ecs::prelude::*;
use turnstile_inspect::{Inspector, Recording};
use turnstile_scene::{Bounds, Driver, Grid, MemoryStore, Observer, Scene, Streamed, Streaming};

#[derive(Component, Clone, Portable)]
#[turnstile(saved)]
struct Crop(u32);

#[derive(Resource, Clone, Default, Portable)]
#[turnstile(saved)]
struct Stride(f32);

fn at(x: f32) -> Bounds {
    Bounds::around([x, 5.0, 5.0], [1.0; 3])
}

fn walk(stride: Read<Stride>, farmers: ReadStorage<Observer>, mut bounds: WriteStorage<Bounds>) {
    for (_, bounds) in (&farmers, &mut bounds).join() {
        *bounds = bounds.translated([stride.0, 0.0, 0.0]);
    }
}

fn grow(mut crops: WriteStorage<Crop>) {
    (&mut crops).join().for_each(|crop| crop.0 += 1);
}

fn empty_farm() -> Scene {
    let driver = Driver::builder().simulate_a(|it| it.add(Stage::Fixed, (walk, grow)));
    let mut scene = Scene::new(World::new(), driver.build().unwrap());
    let streaming = Streaming::new(&mut scene.world, Grid::new([10.0; 3]), MemoryStore::default());
    scene.subsystems.register(streaming.unwrap().waiting()).unwrap();
    scene
}

fn crops(scene: &Scene) -> Vec<u32> {
    scene.world.read_storage::<Crop>().join().map(|it| it.0).collect()
}

#[test]
fn a_recording_has_the_cells_that_were_in_the_store() {
    let mut farm = empty_farm();
    farm.world.spawn((at(5.0), Observer::new(1.0, 1.0, 0.0)));
    farm.world.spawn_batch((0..8).map(|n| (Crop(100 * n), at(5.0 + 10.0 * n as f32), Streamed)));
    farm.step().unwrap();

    let mut inspector = Inspector::new(empty_farm);
    for (frame, stride) in [[10.0; 6], [-10.0; 6]].concat().into_iter().enumerate() {
        farm.world.insert(Stride(stride));
        if frame % 4 == 3 {
            farm.world.spawn(Crop(7)); // So the recording has further saves.
        }
        inspector.run(&mut farm).unwrap();
    }
    let (bytes, expected) = (inspector.recording().unwrap().to_bytes(), crops(&farm));
    drop((farm, inspector));

    let mut later = empty_farm();
    Recording::from_bytes(&bytes).unwrap().replay(&mut later).unwrap();
    assert_eq!(crops(&later), expected);

    // The recorded farmer never came this far.
    later.world.insert(Stride(70.0));
    later.step().unwrap();
    assert!(crops(&later).iter().any(|crop| (700..710).contains(crop)), "{:?}", crops(&later));
}
