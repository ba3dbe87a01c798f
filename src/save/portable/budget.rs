//! How much memory a file may ask for: a fixed amount, and more in proportion to its length.

use std::cell::Cell;

#[derive(Clone)]
pub(crate) struct Budget {
    /// `None` once it has been exceeded.
    left: Cell<Option<u64>>,
}

impl Budget {
    pub(crate) const DEFAULT: u64 = 256 << 20;
    /// What each byte of the packed layout earns, and each item of a list or a map in the other.
    pub(crate) const PER_BYTE: u64 = 32;
    /// What each entity and each value earns in the self-describing layout.
    pub(crate) const PER_ENTRY: u64 = 512;

    pub(crate) fn new(bytes: u64) -> Self {
        Self { left: Cell::new(Some(bytes)) }
    }

    pub(crate) fn earn(&self, bytes: u64) {
        self.left.set(self.left.get().map(|left| left.saturating_add(bytes)));
    }

    /// Returns whether the budget still holds.
    #[inline]
    #[must_use]
    pub(crate) fn spend(&self, count: usize, size: usize) -> bool {
        let bytes = (count as u64).saturating_mul(size as u64);
        self.left.set(self.left.get().and_then(|left| left.checked_sub(bytes)));
        !self.is_exceeded()
    }

    #[inline]
    pub(crate) fn is_exceeded(&self) -> bool {
        self.left.get().is_none()
    }
}
