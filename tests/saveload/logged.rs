//! What the library logs on the test's own thread.

use std::cell::RefCell;

use log::{Level, LevelFilter, Log, Metadata, Record};

thread_local! {
    static LINES: RefCell<Vec<(Level, String)>> = const { RefCell::new(Vec::new()) };
}

struct Recorder;

impl Log for Recorder {
    fn enabled(&self, _: &Metadata<'_>) -> bool {
        true
    }

    fn log(&self, record: &Record<'_>) {
        LINES.with_borrow_mut(|lines| lines.push((record.level(), record.args().to_string())));
    }

    fn flush(&self) {}
}

/// The result of `work`, and the lines that it logged, which must all be at `level`.
pub fn logged<R>(level: Level, work: impl FnOnce() -> R) -> (R, Vec<String>) {
    // Only the first test to come here installs it.
    let _ = log::set_logger(&Recorder);
    log::set_max_level(LevelFilter::Warn);
    LINES.take();
    let (result, lines) = (work(), LINES.take());
    assert!(lines.iter().all(|line| line.0 == level), "{lines:?}");
    (result, lines.into_iter().map(|line| line.1).collect())
}
