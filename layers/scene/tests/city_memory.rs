//! The peak memory of the `city` example, as counted over all threads. So this file has one test.

#[path = "../examples/city/setup.rs"]
mod setup;

#[path = "../examples/city/model/mod.rs"]
mod model;

use std::{
    alloc::{GlobalAlloc, Layout, System},
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
};

use turnstile_scene::FolderStore;

use crate::model::City;

static BYTES: AtomicUsize = AtomicUsize::new(0);
static PEAK: AtomicUsize = AtomicUsize::new(0);

struct Counting;

// SAFETY: each call is passed on to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        PEAK.fetch_max(BYTES.fetch_add(layout.size(), Relaxed) + layout.size(), Relaxed);
        // SAFETY: the contracts are the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        BYTES.fetch_sub(layout.size(), Relaxed);
        // SAFETY: the contracts are the same.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn peak_bytes(blocks: u32, frames: u32) -> usize {
    let objects_in_a_block = 16;
    let city = City { objects_in_a_block, ..City::new(blocks * objects_in_a_block) };
    let folder = tempfile::tempdir().unwrap();
    let before = BYTES.load(Relaxed);
    PEAK.store(before, Relaxed);
    let mut scene = setup::scene(city, FolderStore::open(&folder).unwrap(), None, false).unwrap();
    (0..frames).for_each(|_| scene.step().unwrap());
    PEAK.load(Relaxed) - before
}

#[test]
fn neither_ten_times_the_area_nor_a_longer_flight_takes_more_memory() {
    let [small, large, long] =
        [(400, 80), (4000, 80), (4000, 480)].map(|(blocks, frames)| peak_bytes(blocks, frames));
    println!(
        "peak bytes: {small}; at ten times the area, {large}; after six times the flight, {long}"
    );
    assert!(large as f64 <= 1.3 * small as f64);
    assert!(long as f64 <= 1.3 * large as f64);
}
