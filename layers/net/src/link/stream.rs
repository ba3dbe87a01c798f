//! Reliable, ordered messages: a stream of bytes, in which each has its length before it.

use std::{collections::VecDeque, ops::Range};

use crate::{
    limits::{MAX_RECORD_BYTES, STREAM_WINDOW},
    reason::Reason,
    wire::{Reader, put_number},
};

#[derive(Clone, Copy, PartialEq)]
enum Progress {
    Due,
    InFlight,
    Acknowledged,
}

#[derive(Default)]
pub(crate) struct Outgoing {
    /// Every byte before this offset has been acknowledged.
    delivered: u64,
    bytes: VecDeque<(u8, Progress)>,
    /// No byte before this offset is due.
    cursor: u64,
}

impl Outgoing {
    /// Returns the offset at which the message ends.
    pub fn push(&mut self, message: &[u8]) -> u64 {
        let mut length = Vec::new();
        put_number(&mut length, message.len() as u64);
        self.bytes.extend(length.iter().chain(message).map(|&byte| (byte, Progress::Due)));
        self.delivered + self.bytes.len() as u64
    }

    pub fn delivered(&self) -> u64 {
        self.delivered
    }

    pub fn backlog(&self) -> usize {
        self.bytes.len()
    }

    /// The offset of the first byte that is due, and how many follow it, up to `most`.
    pub(super) fn next_due(&mut self, most: usize) -> Option<(u64, usize)> {
        let end = self.bytes.len().min(STREAM_WINDOW);
        let from = self.cursor.saturating_sub(self.delivered) as usize;
        let is_due = |&at: &usize| self.bytes[at].1 == Progress::Due;
        let first = (from..end).find(is_due).unwrap_or(end);
        let count = (first..end).take(most).take_while(is_due).count();
        self.cursor = self.delivered + first as u64;
        (count > 0).then_some((self.cursor, count))
    }

    fn part(&mut self, offsets: &Range<u64>) -> impl Iterator<Item = &mut (u8, Progress)> {
        let [start, end] = [offsets.start, offsets.end].map(|it| it.saturating_sub(self.delivered));
        self.bytes.range_mut(start as usize..end as usize)
    }

    pub(super) fn send(&mut self, offsets: &Range<u64>, out: &mut Vec<u8>) {
        for (byte, progress) in self.part(offsets) {
            out.push(*byte);
            *progress = Progress::InFlight;
        }
    }

    pub(super) fn acknowledge(&mut self, offsets: &Range<u64>) {
        self.part(offsets).for_each(|(_, progress)| *progress = Progress::Acknowledged);
        let done = self.bytes.iter().take_while(|it| it.1 == Progress::Acknowledged).count();
        self.bytes.drain(..done);
        self.delivered += done as u64;
    }

    pub(super) fn lose(&mut self, offsets: &Range<u64>) {
        let in_flight = self.part(offsets).filter(|it| it.1 == Progress::InFlight);
        in_flight.for_each(|(_, progress)| *progress = Progress::Due);
        self.cursor = self.cursor.min(offsets.start);
    }
}

#[derive(Default)]
pub(crate) struct Incoming {
    /// Every byte before this offset has come.
    complete: u64,
    ahead: VecDeque<Option<u8>>,
    unread: VecDeque<u8>,
}

impl Incoming {
    pub(super) fn put(&mut self, offset: u64, bytes: &[u8]) -> Result<(), Reason> {
        let end = (offset + bytes.len() as u64).saturating_sub(self.complete);
        if end > STREAM_WINDOW as u64 {
            return Err(Reason::malformed("the stream runs ahead of its window"));
        }
        if self.unread.len() > 2 * MAX_RECORD_BYTES {
            return Err(Reason::Flooding);
        }
        self.ahead.resize(self.ahead.len().max(end as usize), None);
        let places = self.ahead.range_mut(..end as usize).rev();
        places.zip(bytes.iter().rev()).for_each(|(place, &byte)| *place = Some(byte));
        while let Some(&Some(byte)) = self.ahead.front() {
            self.ahead.pop_front();
            self.unread.push_back(byte);
            self.complete += 1;
        }
        Ok(())
    }

    pub fn next_message(&mut self) -> Result<Option<Vec<u8>>, Reason> {
        let Some(last) = self.unread.iter().take(3).position(|&byte| byte < 0x80) else {
            return if self.unread.len() < 3 { Ok(None) } else { Err(Reason::Oversized) };
        };
        let length = Vec::from_iter(self.unread.range(..=last).copied());
        let length = Reader(&length).at_most(MAX_RECORD_BYTES).map_err(|_| Reason::Oversized)?;
        let is_complete = self.unread.len() > last + length;
        Ok(is_complete.then(|| self.unread.drain(..=last + length).skip(last + 1).collect()))
    }
}
