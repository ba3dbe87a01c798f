//! How a storage's memory grows with its indices, so that a load can tell before it allocates.

use crate::mask::MAX_INDICES;

/// What a storage allocates beyond one row for each value.
#[derive(Clone, Copy)]
pub struct Footprint {
    /// How many neighbouring indices get a row when one of them does.
    pub rows_together: usize,
    /// The most that a load is charged for the empty ones among those rows, for each index.
    pub spare_bytes_per_index: usize,
    /// For each index up to the highest.
    pub bytes_per_index: usize,
}

impl Footprint {
    pub(crate) const SPARSE: Self =
        Self { rows_together: 1, spare_bytes_per_index: usize::MAX, bytes_per_index: 0 };
    pub(crate) const BY_INDEX: Self = Self { rows_together: MAX_INDICES, ..Self::SPARSE };

    pub(crate) const fn and_per_index(self, bytes: usize) -> Self {
        Self { bytes_per_index: self.bytes_per_index + bytes, ..self }
    }
}
