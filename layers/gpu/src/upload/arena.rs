//! One buffer that is shared out in ranges of words.

use std::{collections::BTreeSet, fmt::Display, ops::Range};

use super::{Allocator, Table, Uploader};
use crate::{device::buffer_limit, error::GpuError, key::Key};

pub(crate) struct Arena {
    pub(crate) table: Table,
    pub(crate) allocator: Allocator,
    /// Of the ranges that are claimed.
    ends: BTreeSet<u32>,
    words_on_gpu: u32,
}

impl Arena {
    /// The buffer holds a whole number of items of this size, and at least one.
    pub(crate) fn new(key: Key, item_words: usize) -> Self {
        let mut table = Table::new(key, 1);
        table.item_words = item_words;
        Self { table, allocator: Allocator::default(), ends: BTreeSet::new(), words_on_gpu: 0 }
    }

    /// Room for `owner`, at a multiple of `align` words.
    pub(crate) fn claim(
        &mut self,
        owner: &dyn Display,
        words: usize,
        align: usize,
        limits: &wgpu::Limits,
    ) -> Result<Range<u32>, GpuError> {
        let (limit_name, limit) = buffer_limit(limits);
        let item = self.table.item_words as u64;
        let range = self.allocator.allocate(words as u64, align as u64, limit / 4 / item * item);
        let range = range.map_err(|end| {
            let subject = format!("{} with {owner}", self.table.key);
            GpuError::Limit { subject, size: 4 * end.next_multiple_of(item), limit, limit_name }
        })?;
        self.ends.insert(range.end);
        Ok(range)
    }

    /// Room that the buffer never had is free at once, so the buffer need not grow for what is gone.
    pub(crate) fn release(&mut self, range: Range<u32>) {
        self.ends.remove(&range.end);
        if range.end <= self.words_on_gpu {
            return self.allocator.release(range);
        }
        self.free(range);
    }

    /// Gives back a range that the GPU has not got.
    pub(crate) fn free(&mut self, range: Range<u32>) {
        self.ends.remove(&range.end);
        self.allocator.free(range);
        self.table.truncate(self.ends.last().map_or(0, |&end| end).max(self.words_on_gpu));
    }

    /// If the buffer cannot grow, what fits is still sent.
    pub(crate) fn send(&mut self, uploader: &mut Uploader) -> Result<(), GpuError> {
        let outcome = self.table.send(uploader);
        let buffer = uploader.registry.buffer(self.table.key);
        self.words_on_gpu = buffer.map_or(0, |buffer| (buffer.size() / 4) as u32);
        if outcome.is_err() && (1..self.table.len()).contains(&self.words_on_gpu) {
            return outcome.and(self.table.send_first(self.words_on_gpu, uploader));
        }
        outcome
    }
}
