//! A box as the index keeps it.

use std::array;

/// The three minima and then the three maxima. They are finite and in order, except in [`Self::NONE`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Extent(pub(super) [f32; 6]);

/// These two treat a NaN as the vector instructions do: the second operand comes back.
#[inline(always)]
pub(super) fn lesser(a: f32, b: f32) -> f32 {
    if a < b { a } else { b }
}

#[inline(always)]
pub(super) fn greater(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

/// A NaN stays one.
#[inline(always)]
pub(super) fn finite(value: f32) -> f32 {
    lesser(f32::MAX, greater(f32::MIN, value))
}

/// In double precision, where no square is rounded, overflows or vanishes.
#[inline(always)]
pub(super) fn length(vector: [f32; 3]) -> f32 {
    let [x, y, z] = vector.map(f64::from);
    (x * x + y * y + z * z).sqrt() as f32
}

impl Extent {
    /// What adds nothing to a union.
    pub(super) const NONE: Self = {
        let far = f32::INFINITY;
        Self([far, far, far, -far, -far, -far])
    };

    #[inline(always)]
    pub(super) fn finite(sides: [f32; 6]) -> Self {
        Self(array::from_fn(|side| finite(sides[side])))
    }

    #[inline(always)]
    pub(super) fn centre(&self) -> [f32; 3] {
        array::from_fn(|axis| self.0[axis] * 0.5 + self.0[axis + 3] * 0.5)
    }

    #[inline(always)]
    pub(crate) fn size(&self) -> [f32; 3] {
        array::from_fn(|axis| self.0[axis + 3] - self.0[axis])
    }

    #[inline(always)]
    pub(super) fn longest_side(&self) -> f32 {
        let [x, y, z] = self.size();
        greater(greater(x, y), z)
    }

    #[inline(always)]
    pub(super) fn union(&self, other: &Self) -> Self {
        let pick = |side| if side < 3 { lesser } else { greater };
        Self(array::from_fn(|side| pick(side)(self.0[side], other.0[side])))
    }

    #[inline(always)]
    pub(super) fn widened(&self, by: f32) -> Self {
        Self::finite(array::from_fn(|side| self.0[side] + if side < 3 { -by } else { by }))
    }
}

/// A box with its layers, and what it stands for: an entity's index, or a node of a tree.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Entry {
    pub(super) extent: Extent,
    pub(super) layers: u32,
    pub(super) item: u32,
}

impl Entry {
    pub(super) const VACANT: Self = Self { extent: Extent::NONE, layers: 0, item: 0 };
}
