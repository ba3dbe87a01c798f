//! Tells a thread that a pool took in, by `use_current_thread`, from one that the pool started.
//!
//! rayon calls both workers, and has no way to ask which is which.

use std::{backtrace::Backtrace, cell::Cell, thread};

/// Whether this worker runs its own code, and not its pool's loop. In doubt, the answer is no.
pub(crate) fn is_adopted() -> bool {
    thread_local!(static KNOWN: Cell<Option<bool>> = const { Cell::new(None) });
    // An adopted thread is always its pool's first.
    if rayon::current_thread_index() != Some(0) {
        return false;
    }
    if KNOWN.get().is_none() {
        let is_main = cfg!(target_family = "wasm") || thread::current().name() == Some("main");
        KNOWN.set(if is_main { Some(true) } else { judge_by_stack() });
    }
    KNOWN.get() == Some(true)
}

/// A thread that the pool started has rayon beneath whatever it runs. So has an adopted one while it
/// runs a job, and then there is no telling.
#[cold]
#[inline(never)]
fn judge_by_stack() -> Option<bool> {
    let stack = Backtrace::force_capture().to_string();
    let has_symbols = stack.contains("judge_by_stack");
    if !has_symbols || stack.contains("registry::main_loop") || stack.contains("ThreadBuilder") {
        return Some(false);
    }
    (!stack.contains("rayon_core::")).then_some(true)
}
