//! Limits, panics and lost devices.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::atomic::{AtomicBool, Ordering::SeqCst},
};

use turnstile_ecs::prelude::*;
use turnstile_gpu::{Geometry, Gpu, GpuError, Key, mirrored_as};
use turnstile_scene::{Cell, CellPin, Grid, MemoryStore, Streaming, Zone};

use crate::support::*;

#[test]
#[ignore = "needs an adapter"]
fn a_limit_is_named_and_holds_nothing_else_up() {
    let (mut world, mut gpu) = (World::new(), gpu_binding(6400));
    world.spawn_batch((0..70).map(|row| Plain(matrix(row))));
    gpu.flush(&world).unwrap();
    // Doubling would pass the limit, and these rows do not.
    world.spawn_batch((0..30).map(|row| Plain(matrix(row))));
    gpu.flush(&world).unwrap();

    let one_more = world.spawn(Plain::default());
    world.spawn(Sprite::default());
    (&mut world.write_storage::<Plain>()).join().next().unwrap().0 = matrix(77);
    for _ in 0..2 {
        assert_says(gpu.flush(&world), &["rows of", "Plain", "6464", "6400", "binding_size"]);
    }
    assert_mirrored::<Sprite>(&mut gpu, &world);

    world.delete_entity(one_more).unwrap();
    gpu.flush(&world).unwrap();
    assert_mirrored::<Plain>(&mut gpu, &world);
}

#[test]
#[ignore = "needs an adapter"]
fn a_lost_device_is_an_error_everywhere() {
    let (mut world, mut gpu) = (World::new(), gpu());
    world.spawn(Watched::default());
    let rock = gpu.assets_mut().add_geometry("rock", &[0_u32], &[0; 3]).unwrap();
    gpu.flush(&world).unwrap();
    assert!(!gpu.is_lost());
    let (old_device, old_queue) = (gpu.device().clone(), gpu.queue().clone());
    old_device.destroy();

    assert!(gpu.is_lost());
    gpu.assets_mut().remove(rock).unwrap();
    world.spawn_batch((0..500).map(|row| (Watched(matrix(row)), Plain(matrix(row)))));
    assert_eq!(gpu.flush(&world), Err(GpuError::DeviceLost));
    assert_eq!(gpu.read_back::<u32>(Key::GENERATIONS), Err(GpuError::DeviceLost));
    assert_eq!(gpu.upload_draws(0, &Default::default()), Err(GpuError::DeviceLost));
    assert_eq!(gpu.repair::<Geometry>(), Err(GpuError::DeviceLost));
    assert_eq!(gpu.rebuild(&old_device, &old_queue, &world), Err(GpuError::DeviceLost));

    lose_and_rebuild(&mut gpu, &world);
    assert_mirrored::<Watched>(&mut gpu, &world);
    assert_mirrored::<Plain>(&mut gpu, &world);
    gpu.verify::<Geometry>().unwrap();
}

#[test]
#[ignore = "needs an adapter"]
fn the_flush_after_a_panic_sends_what_that_one_missed() {
    static FAILS: AtomicBool = AtomicBool::new(false);
    let (mut world, mut gpu) = (World::new(), gpu());
    world.declare::<Foreign<u32>>(|it| {
        mirrored_as(it, |number| if FAILS.load(SeqCst) { panic!("as planned") } else { number.0 })
    });
    let counter = world.spawn(Foreign(1_u32));
    gpu.flush(&world).unwrap();

    world.insert_bundle(counter, Foreign(2_u32)).unwrap();
    FAILS.store(true, SeqCst);
    assert!(catch_unwind(AssertUnwindSafe(|| gpu.flush(&world))).is_err());
    FAILS.store(false, SeqCst);
    gpu.flush(&world).unwrap();
    assert_eq!(read::<u32>(&mut gpu, Key::rows::<Foreign<u32>>())[counter.id() as usize], 2);
}

#[test]
#[ignore = "needs an adapter"]
fn a_pass_that_a_panic_has_left_behind_undoes_no_later_write() {
    let (mut world, mut gpu) = (World::new(), gpu());
    let entities = world.spawn_batch((0..20_000).map(|_| Watched::default()));
    gpu.flush(&world).unwrap();
    let mut has_failed = false;
    let fill = move |_: &World, _| match std::mem::replace(&mut has_failed, true) {
        true => vec![0_u32],
        false => panic!("as planned"),
    };
    gpu.add_cell_buffer("grass", fill).unwrap();
    let grid = Grid::new([1.0; 3]);
    let store = MemoryStore::default();
    let mut streaming = Streaming::new(&mut world, grid, store).unwrap();
    let cell = Cell([0; 3]);
    world.spawn(CellPin(cell, Zone::Inner));
    streaming.catch_up(&mut world).unwrap();

    for &entity in entities.iter().step_by(100) {
        world.insert_bundle(entity, Watched(matrix(1))).unwrap();
    }
    assert!(catch_unwind(AssertUnwindSafe(|| gpu.flush(&world))).is_err());
    world.insert_bundle(entities[0], Watched(matrix(2))).unwrap();
    gpu.flush(&world).unwrap();
    assert_mirrored::<Watched>(&mut gpu, &world);
}

#[test]
#[ignore = "needs an adapter"]
fn an_unfit_device_is_refused() {
    let ((device, _its_queue), (_, other_queue)) = (device(), device());
    assert_says(Gpu::new(&device, &other_queue), &["queue", "another device"]);
    let limits = wgpu::Limits::downlevel_webgl2_defaults();
    let (device, queue) = device_with(wgpu::Features::empty(), limits);
    assert_says(Gpu::new(&device, &queue), &["max_storage_buffers_per_shader_stage"]);
}
