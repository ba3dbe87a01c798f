//! How much memory an input may ask for: a fixed amount, and more in proportion to its length.

use std::cell::Cell;

#[derive(Clone)]
pub(crate) struct Budget {
    limit: i64,
    /// Less what has been earned.
    spent: Cell<i64>,
    /// The most that was spent before any earning.
    peak: Cell<i64>,
}

impl Budget {
    pub(crate) const DEFAULT: u64 = 256 << 20;
    /// What each byte of a binary save earns, and each item of a list or a map in text.
    pub(crate) const PER_BYTE: u64 = 32;
    /// What each entity and each value earns in text.
    pub(crate) const PER_ENTRY: u64 = 512;

    #[inline]
    pub(crate) fn new(bytes: u64) -> Self {
        Self { limit: signed(bytes), spent: Cell::new(0), peak: Cell::new(0) }
    }

    /// It only counts.
    #[inline]
    pub(crate) fn unlimited() -> Self {
        Self::new(u64::MAX)
    }

    /// For more input, or for what has been freed again.
    pub(crate) fn earn(&self, bytes: u64) {
        self.peak.set(self.peak.get().max(self.spent.get()));
        self.spent.set(self.spent.get().saturating_sub(signed(bytes)));
    }

    /// Returns whether the budget still holds.
    #[inline]
    #[must_use]
    pub(crate) fn spend(&self, count: usize, size: usize) -> bool {
        let bytes = (count as u64).saturating_mul(size as u64);
        self.spent.set(self.spent.get().saturating_add(signed(bytes)));
        !self.is_exceeded()
    }

    #[inline]
    pub(crate) fn spent(&self) -> i64 {
        self.spent.get()
    }

    /// The least limit that would have done.
    #[inline]
    pub(crate) fn demand(&self) -> u64 {
        self.peak.get().max(self.spent.get()).unsigned_abs()
    }

    #[inline]
    pub(crate) fn is_exceeded(&self) -> bool {
        self.spent.get() > self.limit
    }
}

#[inline]
fn signed(bytes: u64) -> i64 {
    bytes.try_into().unwrap_or(i64::MAX)
}
