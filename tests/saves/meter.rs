//! Counts what each thread allocates.

use std::{
    alloc::{GlobalAlloc, Layout, System},
    cell::Cell,
};

#[derive(Clone, Copy, Debug)]
pub struct Usage {
    pub calls: usize,
    /// Freed or not, so it is above the peak.
    pub bytes: usize,
}

thread_local! {
    static USAGE: Cell<Usage> = const { Cell::new(Usage { calls: 0, bytes: 0 }) };
}

struct Counting;

/// No test has a use for more at once, so a fault ends the tests before it can burden the machine.
const CAP: usize = 256 << 20;

// SAFETY: every call goes on to the system's allocator or fails, and counting allocates nothing.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let Usage { calls, bytes } = USAGE.get();
        USAGE.set(Usage { calls: calls + 1, bytes: bytes.saturating_add(layout.size()) });
        // SAFETY: the contracts are the same.
        if layout.size() > CAP { std::ptr::null_mut() } else { unsafe { System.alloc(layout) } }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the contracts are the same.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

pub fn measure<T>(work: impl FnOnce() -> T) -> (T, Usage) {
    USAGE.set(Usage { calls: 0, bytes: 0 });
    (work(), USAGE.get())
}
