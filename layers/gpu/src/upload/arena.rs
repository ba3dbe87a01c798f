//! One buffer that is shared out in ranges of words.

use std::{fmt::Display, ops::Range};

use super::{Allocator, Table};
use crate::{device::buffer_limit, error::GpuError, key::Key};

pub(crate) struct Arena {
    pub(crate) table: Table,
    pub(crate) allocator: Allocator,
}

impl Arena {
    /// The buffer holds a whole number of items of this size, and at least one.
    pub(crate) fn new(key: Key, item_words: usize) -> Self {
        let mut table = Table::new(key, 1);
        table.item_words = item_words;
        Self { table, allocator: Allocator::default() }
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
        self.allocator.allocate(words as u64, align as u64, limit / 4 / item * item).map_err(
            |end| {
                let subject = format!("{} with {owner}", self.table.key);
                GpuError::Limit { subject, size: 4 * end.next_multiple_of(item), limit, limit_name }
            },
        )
    }
}
