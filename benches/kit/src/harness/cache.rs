//! Empties the processor's caches of a contestant's data.

use std::{fs, hint::black_box};

const LINE: usize = 64;
/// For a system that does not tell its largest cache, or tells of one that other cores own.
const BUFFER_BYTES: (usize, usize) = (64 << 20, 512 << 20);

/// A buffer of twice the largest cache.
pub struct Evictor(Vec<u8>);

impl Evictor {
    pub fn new() -> Self {
        let largest = (0..8).filter_map(cache_bytes).max().unwrap_or(0);
        Self(vec![1; (2 * largest).clamp(BUFFER_BYTES.0, BUFFER_BYTES.1)])
    }

    /// It only reads, so that the contestant does not pay for writing its lines back.
    pub fn evict(&self) {
        black_box(black_box(&self.0).iter().step_by(LINE).fold(0, |seen, byte| seen ^ byte));
    }
}

fn cache_bytes(index: usize) -> Option<usize> {
    let size = fs::read_to_string(format!("/sys/devices/system/cpu/cpu0/cache/index{index}/size"));
    Some(size.ok()?.trim().strip_suffix('K')?.parse::<usize>().ok()? << 10)
}
