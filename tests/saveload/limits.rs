//! Numbers in a file do not decide how much memory a load takes.

use std::{
    alloc::{GlobalAlloc, Layout, System},
    cell::Cell,
};

use turnstile_ecs::world::WorldExt;

use crate::game::*;

thread_local! {
    static REQUESTED: Cell<usize> = const { Cell::new(0) };
}

struct Counting;

// SAFETY: both methods pass their arguments to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        REQUESTED.set(REQUESTED.get().saturating_add(layout.size()));
        // SAFETY: the caller keeps this same contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: `pointer` came from `System`, in `alloc`.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// The outcome of a load, and the bytes that it asked for in all.
fn measured_load(format: Format, bytes: &[u8]) -> (Result<(), String>, usize) {
    let world = empty_world();
    REQUESTED.set(0);
    (load(&world, format, bytes), REQUESTED.get())
}

fn records(ids: impl Iterator<Item = u64>) -> Vec<u8> {
    let record = |id| format!(r#"{{"marker":[{id}],"components":[null,null,1]}}"#);
    format!("[{}]", ids.map(record).collect::<Vec<_>>().join(",")).into_bytes()
}

#[test]
fn claimed_lengths_are_not_believed() {
    // The number of records, and then the length of the first name.
    for (offset, record) in [(0, "record 4"), (17, "record 1")] {
        for claim in [1 << 30, u64::MAX] {
            let mut bytes = FIXTURES[2].1.to_vec();
            bytes[offset..offset + 8].copy_from_slice(&claim.to_le_bytes());
            let (outcome, requested) = measured_load(Format::Bincode, &bytes);
            assert_mentions(&outcome.unwrap_err(), &[record]);
            assert!(requested < 1 << 16, "{requested}");
        }
    }
}

#[test]
fn memory_follows_the_number_of_records_and_not_their_markers() {
    for stride in [1, 3, 1000, 1 << 40] {
        let (outcome, requested) =
            measured_load(Format::Json, &records((0..5000).map(|n| n * stride)));
        assert_eq!(outcome, Ok(()));
        assert!(requested < 5000 * 1000, "{requested} bytes with markers {stride} apart");
    }
}

#[test]
#[cfg_attr(debug_assertions, ignore = "fills a world, which is slow without optimisation")]
fn a_save_that_does_not_fit_is_refused() {
    let mut world = empty_world();
    let limit = (usize::BITS as usize).pow(4);
    world.create_iter().take(limit - 1).for_each(drop);
    let error = load(&world, Format::Json, &records(0..2)).unwrap_err();
    assert_mentions(&error, &["record 2", "full", &limit.to_string()]);
    world.maintain();
    assert_eq!(load(&world, Format::Json, &records(0..1)), Ok(()));
}
