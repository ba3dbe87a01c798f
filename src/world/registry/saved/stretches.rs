//! A set of numbers as its stretches, which is short where they lie together.

use std::ops::Range;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};
use turnstile_storages::internal::{MAX_INDICES, ones};

/// Ascending, and none is empty. Each is written as the gap before it and its length.
#[derive(Default)]
pub(crate) struct Stretches(Vec<Range<usize>>);

impl Stretches {
    /// Adds numbers that are higher than all so far.
    #[inline]
    pub(crate) fn push(&mut self, numbers: Range<usize>) {
        match self.0.last_mut() {
            Some(last) if last.end == numbers.start => last.end = numbers.end,
            _ => self.0.push(numbers),
        }
    }

    /// The bits of `all` stand for the numbers from `first` on. Adds those that are in `some`.
    #[inline]
    pub(crate) fn push_bits(&mut self, first: usize, all: usize, some: usize) {
        if all & !some == 0 {
            return self.push(first..first + all.count_ones() as usize);
        }
        for bit in ones(all & some) {
            let number = first + (all & !(!0 << bit)).count_ones() as usize;
            self.push(number..number + 1);
        }
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = Range<usize>> {
        self.0.iter().cloned()
    }

    pub(crate) fn numbers(&self) -> impl Iterator<Item = usize> {
        self.iter().flatten()
    }

    pub(crate) fn count(&self) -> usize {
        self.iter().map(|stretch| stretch.len()).sum()
    }

    /// Above the highest number.
    pub(crate) fn end(&self) -> usize {
        self.0.last().map_or(0, |last| last.end)
    }

    pub(crate) fn contains(&self, number: usize) -> bool {
        let found = self.0.get(self.0.partition_point(|stretch| stretch.end <= number));
        found.is_some_and(|stretch| stretch.start <= number)
    }
}

/// The numbers ascend.
impl FromIterator<usize> for Stretches {
    fn from_iter<I: IntoIterator<Item = usize>>(numbers: I) -> Self {
        let mut all = Self::default();
        numbers.into_iter().for_each(|number| all.push(number..number + 1));
        all
    }
}

impl Serialize for Stretches {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut end = 0;
        serializer.collect_seq(self.0.iter().map(|stretch| {
            let gap = stretch.start - std::mem::replace(&mut end, stretch.end);
            (gap as u32, stretch.len() as u32)
        }))
    }
}

impl<'de> Deserialize<'de> for Stretches {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut all = Self::default();
        for (gap, len) in Vec::<(u32, u32)>::deserialize(deserializer)? {
            let start = all.end().saturating_add(gap as usize);
            let end = start.saturating_add(len as usize);
            if len == 0 || end > MAX_INDICES {
                return Err(Error::custom(format_args!("no entities can lie at {start}..{end}")));
            }
            all.push(start..end);
        }
        Ok(all)
    }
}
