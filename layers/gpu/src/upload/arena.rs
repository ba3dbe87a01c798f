//! One buffer that is shared out in ranges of words.

use std::{fmt::Display, ops::Range};

use super::{Allocator, Table};
use crate::{device::buffer_limit, error::GpuError, key::Key};

pub(crate) struct Arena {
    pub(crate) table: Table,
    pub(crate) allocator: Allocator,
}

impl Arena {
    pub(crate) fn new(key: Key) -> Self {
        Self { table: Table::new(key, 1), allocator: Allocator::default() }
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
        self.allocator.allocate(words as u64, align as u64, limit / 4).map_err(|end| {
            let subject = format!("{} with {owner}", self.table.key);
            GpuError::Limit { subject, size: 4 * end, limit, limit_name }
        })
    }
}
