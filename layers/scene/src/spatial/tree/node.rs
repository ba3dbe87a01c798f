//! Eight boxes in four cache lines.

use std::array;

use crate::spatial::{
    Extent,
    extent::Entry,
    kernel::{Kernel, LANES},
    region::{Measure, Region},
};

/// A lane that has no layers is vacant, and its box is [`Extent::NONE`].
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub(super) struct Node {
    pub(super) sides: [[f32; LANES]; 6],
    pub(super) layers: [u32; LANES],
    pub(super) items: [u32; LANES],
}

impl Node {
    pub(super) const VACANT: Self = {
        let (min, max) = ([Extent::NONE.0[0]; LANES], [Extent::NONE.0[3]; LANES]);
        Self { sides: [min, min, min, max, max, max], layers: [0; LANES], items: [0; LANES] }
    };

    #[inline(always)]
    pub(super) fn get(&self, lane: usize) -> Entry {
        let extent = Extent(array::from_fn(|side| self.sides[side][lane]));
        Entry { extent, layers: self.layers[lane], item: self.items[lane] }
    }

    #[inline(always)]
    pub(super) fn set(&mut self, lane: usize, entry: &Entry) {
        for (column, side) in self.sides.iter_mut().zip(entry.extent.0) {
            column[lane] = side;
        }
        (self.layers[lane], self.items[lane]) = (entry.layers, entry.item);
    }

    pub(super) fn entries(&self) -> impl DoubleEndedIterator<Item = Entry> {
        (0..LANES).filter(|&lane| self.layers[lane] != 0).map(|lane| self.get(lane))
    }

    /// The union of its lanes, as the entry for the node `number`.
    #[inline(always)]
    pub(super) fn whole<K: Kernel>(&self, kernel: K, number: usize) -> Entry {
        let mut extent = Extent::NONE;
        for axis in 0..3 {
            extent.0[axis] = kernel.least(kernel.load(&self.sides[axis]));
            extent.0[axis + 3] = kernel.greatest(kernel.load(&self.sides[axis + 3]));
        }
        Entry {
            extent,
            layers: self.layers.iter().fold(0, |all, it| all | it),
            item: number as u32,
        }
    }

    /// The lanes that are on one of the layers and meet the region.
    #[inline(always)]
    pub(super) fn meeting<K: Kernel>(&self, kernel: K, region: &impl Region, layers: u32) -> u8 {
        let met = region.test(kernel, |side| &self.sides[side]);
        kernel.bits(kernel.both(met, kernel.sharing_a_bit(&self.layers, layers)))
    }

    /// Infinite in the lanes that are on none of the layers.
    #[inline(always)]
    pub(super) fn distances<K: Kernel>(&self, k: K, from: &impl Measure, layers: u32) -> K::Floats {
        let distances = from.measure(k, |side| &self.sides[side]);
        k.or_infinity(k.sharing_a_bit(&self.layers, layers), distances)
    }

    /// As [`distances`](Self::distances), but only [estimated](Measure::eight_estimates).
    #[inline(always)]
    pub(super) fn estimates<K: Kernel>(&self, k: K, from: &impl Measure, layers: u32) -> K::Floats {
        if K::IS_SCALAR {
            return self.distances(k, from, layers);
        }
        let estimates = from.eight_estimates(k, |side| &self.sides[side]);
        k.or_infinity(k.sharing_a_bit(&self.layers, layers), estimates)
    }
}

/// The first lane with the least value, and that value.
#[inline(always)]
pub(super) fn least_lane<K: Kernel>(kernel: K, values: K::Floats) -> (usize, f32) {
    let least = kernel.least(values);
    let lanes = kernel.bits(kernel.at_most(values, kernel.splat(least)));
    (lanes.trailing_zeros() as usize % LANES, least)
}
