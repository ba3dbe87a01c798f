//! Streamed cells: their regions, and their entities in the mirror.

use std::ops::Range;

use turnstile_ecs::prelude::*;
use turnstile_gpu::{Gpu, Key, Transfers, mirrored};
use turnstile_scene::{
    Bounds, Cell, CellPin, Cells, Grid, MemoryStore, Observer, Streamed, Streaming, Zone,
};

use crate::support::*;

fn streaming(world: &mut World) -> Streaming {
    world.declare::<Bounds>(mirrored);
    let grid = Grid::new([10.0, f32::INFINITY, 10.0]);
    let streaming = Streaming::new(world, grid, MemoryStore::default()).unwrap();
    streaming.waiting().with_generator(|world, Cell([x, _, z]): Cell| {
        let at = |step| [10.0 * x as f32 + step as f32, 0.0, 10.0 * z as f32 + 5.0];
        world.spawn_batch((1..9).map(|step| (Streamed, Bounds::around(at(step), [0.5; 3]))));
    })
}

#[test]
#[ignore = "needs an adapter"]
fn a_region_is_used_again_only_when_the_gpu_has_finished() {
    let (mut world, mut gpu) = (World::new(), gpu_binding(1 << 14));
    let (mut streaming, pin) = (streaming(&mut world), world.spawn(()));
    let fill = |_: &World, cell: Cell| vec![cell.0; if cell.0[0] < 9 { 10 } else { 2000 }];
    let grass = gpu.add_cell_buffer("grass", fill).unwrap();
    let mut go_to = |gpu: &mut Gpu, x| {
        world.insert_bundle(pin, CellPin(Cell([x, 0, 0]), Zone::Margin)).unwrap();
        streaming.catch_up(&mut world).unwrap();
        gpu.device().poll(wgpu::PollType::wait_indefinitely()).unwrap();
        let traffic = gpu.flush(&world)?;
        Ok((Vec::from_iter(gpu.regions(grass)?.map(|(_, items)| items.start)), traffic))
    };
    assert_eq!(go_to(&mut gpu, 0).unwrap().0, [0]);
    // However idle the GPU was, the flush that releases a region does not give it out.
    assert_eq!(go_to(&mut gpu, 1).unwrap().0, [10]);
    assert_eq!(go_to(&mut gpu, 2).unwrap().0, [0]);
    go_to(&mut gpu, 2).unwrap();
    assert_eq!(go_to(&mut gpu, 2), Ok((vec![0], Transfers::default())));

    gpu.refill_cell(Cell([2, 0, 0]));
    assert_eq!(go_to(&mut gpu, 2).unwrap().0, [10]);
    assert_says(go_to(&mut gpu, 9), &["`grass`", "cell (9, 0, 0)", "16384"]);
    assert_eq!(go_to(&mut gpu, 3).unwrap().0, [0]);

    assert_says(gpu.add_cell_buffer("grass", fill), &["`grass`", "another"]);
    assert_says(gpu.add_cell_buffer("odd", |_, _| vec![0_u8]), &["`odd`", "multiple of 4"]);
    assert_says(gpu.write_buffer("grass", 0, &[0_u32]), &["`grass`", "cells"]);
    assert_says(gpu.regions(Key::VERTICES).map(drop), &["add_cell_buffer"]);
}

#[test]
#[ignore = "needs an adapter"]
fn after_every_flush_of_a_random_flight_the_gpu_equals_the_world() {
    let (mut world, mut gpu, mut rng) = (World::new(), gpu(), fastrand::Rng::with_seed(3));
    let mut streaming = streaming(&mut world);
    let items = |Cell(at): Cell| vec![at; (at[0] * 7 + at[2] * 3).rem_euclid(20) as usize];
    let grass = gpu.add_cell_buffer("grass", move |_, cell| items(cell)).unwrap();
    let eye = world.spawn((Observer::new(8.0, 18.0, 2.0), Bounds::around([0.0; 3], [0.0; 3])));
    let (mut snapshot, mut departures) = (None, 0);
    for frame in 0..100 {
        let step = [rng.f32() * 24.0 - 11.0, 0.0, rng.f32() * 24.0 - 11.0];
        for (entity, bounds) in (&world.entities(), &mut world.write_storage::<Bounds>()).join() {
            if entity == eye || rng.u8(..20) == 0 {
                *bounds = bounds.translated(step);
            }
        }
        streaming.update(&mut world).unwrap();
        departures += streaming.transitions().iter().filter(|it| it.to == Zone::Outer).count();
        match frame % 25 {
            5 => snapshot = Some(Snapshot::take(&mut world, []).unwrap()),
            11 => snapshot.take().unwrap().restore(&mut world, []).unwrap(),
            20 => lose_and_rebuild(&mut gpu, &world),
            _ => {}
        }
        gpu.flush(&world).unwrap();
        assert_generations(&mut gpu, &world);
        assert_mirrored::<Bounds>(&mut gpu, &world);
        let all = read::<[i32; 3]>(&mut gpu, grass);
        let region = |at: Range<u32>| all[at.start as usize..at.end as usize].to_vec();
        let found = gpu.regions(grass).unwrap().map(|(cell, at)| (cell, region(at)));
        assert!(found.eq(world.fetch::<Cells>().iter().map(|(cell, _)| (cell, items(cell)))));
    }
    assert!(departures > 50, "{departures}");
}
