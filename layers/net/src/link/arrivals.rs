//! Which of the other side's packets have come.

use std::{collections::VecDeque, ops::Range};

use crate::wire::{put_number, section};

const MAX_RANGES: usize = 256;
/// How often a range is acknowledged before it is forgotten. The newest is never.
const REPEATS: u32 = 16;

#[derive(Default)]
pub(super) struct Arrivals {
    /// Ascending and apart, each with how often it has been acknowledged.
    ranges: VecDeque<(Range<u64>, u32)>,
    /// A packet below this may have come before, so it counts as lost.
    floor: u64,
}

impl Arrivals {
    /// Notes a packet's number, and says whether it is new.
    pub fn admit(&mut self, number: u64) -> bool {
        let ranges = &mut self.ranges;
        let at = ranges.partition_point(|(range, _)| range.end <= number);
        if number < self.floor || ranges.get(at).is_some_and(|(it, _)| it.contains(&number)) {
            return false;
        }
        let mut merged = number..number + 1;
        if ranges.get(at).is_some_and(|(next, _)| next.start == merged.end) {
            merged.end = ranges.remove(at).map_or(merged.end, |(next, _)| next.end);
        }
        match at.checked_sub(1).map(|before| &mut ranges[before]) {
            Some(before) if before.0.end == number => *before = (before.0.start..merged.end, 0),
            _ => ranges.insert(at, (merged, 0)),
        }
        if ranges.len() > MAX_RANGES {
            self.forget_oldest();
        }
        true
    }

    /// The number after the highest that has come.
    pub fn end(&self) -> u64 {
        self.ranges.back().map_or(0, |(range, _)| range.end)
    }

    fn forget_oldest(&mut self) {
        self.floor = self.ranges.pop_front().map_or(self.floor, |(range, _)| range.end);
    }

    /// Writes the newest ranges, in at most `room` bytes: the end, and then lengths and gaps down to a
    /// gap of 0.
    pub fn write(&mut self, out: &mut Vec<u8>, room: usize) {
        while self.ranges.len() > 1 && self.ranges[0].1 >= REPEATS {
            self.forget_oldest();
        }
        let (limit, mut below) = (out.len() + room - 1, None);
        for (range, repeats) in self.ranges.iter_mut().rev() {
            let before = out.len();
            match below {
                None => out.push(section::ACKS),
                Some(_) if before + 16 > limit => break,
                Some(_) => {}
            }
            put_number(out, below.map_or(range.end, |below| below - range.end));
            put_number(out, range.end - range.start);
            (*repeats, below) = (repeats.saturating_add(1), Some(range.start));
        }
        out.extend(below.map(|_| 0));
    }
}
