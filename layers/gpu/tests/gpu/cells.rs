//! Regions of shared buffers.

use std::collections::BTreeMap;

use turnstile_ecs::prelude::*;
use turnstile_gpu::{Key, Traffic};

use crate::support::*;

#[test]
#[ignore = "needs an adapter"]
fn a_region_is_used_again_only_when_the_gpu_has_finished() {
    let (world, mut gpu) = (World::new(), gpu_binding(1024));
    assert_eq!(gpu.claim_region("grass", [0, 0, 0], &[[1_u32; 3]; 10]), Ok(0..10));
    gpu.flush(&world).unwrap();
    gpu.release_cell([0, 0, 0]);
    // A frame that is still to be submitted may read it, however idle the GPU is.
    gpu.device().poll(wgpu::PollType::wait_indefinitely()).unwrap();
    assert_eq!(gpu.claim_region("grass", [1, 0, 0], &[[2_u32; 3]; 10]), Ok(10..20));
    gpu.flush(&world).unwrap();
    assert_eq!(gpu.claim_region("grass", [2, 0, 0], &[[3_u32; 3]; 10]), Ok(20..30));
    settle(&mut gpu, &world);
    assert_eq!(gpu.flush(&world), Ok(Traffic::default()));
    assert_eq!(gpu.claim_region("grass", [3, 0, 0], &[[4_u32; 3]; 10]), Ok(0..10));

    let too_many = gpu.claim_region("grass", [3, 0, 0], &[[0_u32; 3]; 60]);
    assert_says(too_many, &["`grass`", "[3, 0, 0]", "1080", "1024"]);
    assert_says(gpu.claim_region("grass", [4, 0, 0], &[0_u32]), &["`grass`", "12 bytes"]);
    assert_says(gpu.write_buffer("grass", 0, &[0_u32]), &["`grass`", "cells"]);
    assert_eq!(gpu.regions("grass").last(), Some(([3, 0, 0], 0..10)));
}

#[test]
#[ignore = "needs an adapter"]
fn cells_that_come_and_go_keep_their_items_in_little_room() {
    let (world, mut gpu, mut rng) = (World::new(), gpu(), fastrand::Rng::with_seed(3));
    let mut loaded = BTreeMap::new();
    for frame in 0..80 {
        for _ in 0..4 {
            let cell = [rng.i32(-2..2), 0, rng.i32(-2..2)];
            if frame == 0 || rng.bool() {
                let items = Vec::from_iter((0..rng.u8(..50)).map(|_| [rng.u32(..); 3]));
                gpu.claim_region("grass", cell, &items).unwrap();
                loaded.insert(cell, items);
            } else {
                gpu.release_cell(cell);
                loaded.remove(&cell);
            }
        }
        if frame % 30 == 29 {
            lose_and_rebuild(&mut gpu, &world);
        }
        gpu.flush(&world).unwrap();
        let all = read::<[u32; 3]>(&mut gpu, Key::named("grass"));
        let items = |at: std::ops::Range<u32>| all[at.start as usize..at.end as usize].to_vec();
        assert!(gpu.regions("grass").map(|(cell, at)| (cell, items(at))).eq(loaded.clone()));
        assert!(all.len() < 2 * 16 * 50);
    }
}
