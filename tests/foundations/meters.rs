//! Captures warnings, and counts bytes for each thread.

use std::{
    alloc::{GlobalAlloc, Layout, System},
    cell::Cell,
    sync::Mutex,
};

struct Capture(Mutex<Vec<String>>);

static CAPTURE: Capture = Capture(Mutex::new(Vec::new()));

impl log::Log for Capture {
    fn enabled(&self, _: &log::Metadata) -> bool {
        true
    }

    fn log(&self, record: &log::Record) {
        self.0.lock().unwrap().push(record.args().to_string());
    }

    fn flush(&self) {}
}

/// The warnings that mention `name`, which no other test may use.
pub fn warnings_about(name: &str, work: impl FnOnce()) -> Vec<String> {
    _ = log::set_logger(&CAPTURE);
    log::set_max_level(log::LevelFilter::Warn);
    work();
    CAPTURE.0.lock().unwrap().extract_if(.., |line| line.contains(name)).collect()
}

thread_local! {
    /// Bytes that this thread has allocated, and those less the ones that it has freed.
    pub static ALLOCATED: Cell<usize> = const { Cell::new(0) };
    pub static KEPT: Cell<isize> = const { Cell::new(0) };
}

struct Counting;

// SAFETY: every call goes on to the system's allocator, and the counters allocate nothing.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATED.set(ALLOCATED.get().wrapping_add(layout.size()));
        KEPT.set(KEPT.get().wrapping_add_unsigned(layout.size()));
        // SAFETY: the contracts are the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        KEPT.set(KEPT.get().wrapping_sub_unsigned(layout.size()));
        // SAFETY: the contracts are the same.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// Keeps every system of `work` on the thread that counts.
pub fn on_one_thread(work: impl FnOnce() + Send) {
    #[cfg(feature = "parallel")]
    crate::support::pool(1).install(work);
    #[cfg(not(feature = "parallel"))]
    work();
}
