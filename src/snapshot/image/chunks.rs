//! A copy of a list of numbers that has no journal, so its changes are found by comparing.

use std::sync::Arc;

const CHUNK: usize = 256;

#[derive(Clone, Default, PartialEq)]
pub(crate) struct Chunks(Arc<[Arc<[u32]>]>);

impl Chunks {
    /// A copy of `numbers`, which shares with this one the chunks that are the same.
    pub(crate) fn next(&self, numbers: &[u32]) -> Self {
        if self.is(numbers) {
            return self.clone();
        }
        let share = |(nth, chunk): (usize, &[u32])| match self.0.get(nth) {
            Some(old) if **old == *chunk => old.clone(),
            _ => chunk.into(),
        };
        Self(numbers.chunks(CHUNK).enumerate().map(share).collect())
    }

    pub(crate) fn is(&self, numbers: &[u32]) -> bool {
        self.0.iter().map(|chunk| &**chunk).eq(numbers.chunks(CHUNK))
    }

    #[inline]
    pub(crate) fn iter(&self) -> impl Iterator<Item = u32> {
        self.0.iter().flat_map(|chunk| chunk.iter().copied())
    }
}
