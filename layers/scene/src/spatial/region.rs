//! What a query asks of a box, once in scalar code and once for eight lanes.

use std::array;

use super::{
    Extent,
    extent::{finite, greater, lesser},
    kernel::{Kernel, LANES},
};

/// Eight boxes: gives one side of each, numbered as in [`Extent`].
pub(super) trait Sides<'a>: Copy + Fn(usize) -> &'a [f32; LANES] {}

impl<'a, F: Copy + Fn(usize) -> &'a [f32; LANES]> Sides<'a> for F {}

#[inline(always)]
fn lane_of<'a>(sides: impl Sides<'a>, lane: usize) -> Extent {
    Extent(array::from_fn(|side| sides(side)[lane]))
}

/// A part of space. If it meets a box, it meets every box around that one, in spite of rounding.
pub(super) trait Region: Copy {
    fn meets(&self, extent: &Extent) -> bool;

    fn meets_eight<'a, K: Kernel>(&self, kernel: K, sides: impl Sides<'a>) -> K::Mask;

    /// Lanes that hold no box may give anything.
    #[inline(always)]
    fn test<'a, K: Kernel>(&self, kernel: K, sides: impl Sides<'a>) -> K::Mask {
        if K::IS_SCALAR {
            let results = array::from_fn(|lane| u32::from(self.meets(&lane_of(sides, lane))));
            return kernel.sharing_a_bit(&results, 1);
        }
        self.meets_eight(kernel, sides)
    }
}

/// A distance from 0 up, or infinity for a miss. No box is nearer than a box around it.
pub(super) trait Measure: Copy {
    fn distance(&self, extent: &Extent) -> f32;

    fn eight_distances<'a, K: Kernel>(&self, kernel: K, sides: impl Sides<'a>) -> K::Floats;

    /// Lanes that hold no box may give anything.
    #[inline(always)]
    fn measure<'a, K: Kernel>(&self, kernel: K, sides: impl Sides<'a>) -> K::Floats {
        if K::IS_SCALAR {
            return kernel.load(&array::from_fn(|lane| self.distance(&lane_of(sides, lane))));
        }
        self.eight_distances(kernel, sides)
    }
}

impl Region for Extent {
    #[inline(always)]
    fn meets(&self, other: &Extent) -> bool {
        (0..3).all(|axis| other.0[axis] <= self.0[axis + 3] && self.0[axis] <= other.0[axis + 3])
    }

    #[inline(always)]
    fn meets_eight<'a, K: Kernel>(&self, k: K, sides: impl Sides<'a>) -> K::Mask {
        let mut all = k.at_most(k.splat(0.0), k.splat(0.0));
        for axis in 0..3 {
            let starts_in_time = k.at_most(k.load(sides(axis)), k.splat(self.0[axis + 3]));
            let ends_late_enough = k.at_most(k.splat(self.0[axis]), k.load(sides(axis + 3)));
            all = k.both(all, k.both(starts_in_time, ends_late_enough));
        }
        all
    }
}

/// Its coordinates are finite.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Point(pub(crate) [f32; 3]);

impl Point {
    #[inline]
    pub(crate) fn new(coordinates: [f32; 3]) -> Option<Self> {
        (!coordinates.iter().any(|it| it.is_nan())).then(|| Self(coordinates.map(finite)))
    }
}

impl Measure for Point {
    #[inline(always)]
    fn distance(&self, extent: &Extent) -> f32 {
        let [x, y, z] = array::from_fn(|axis| {
            let (below, above) = (extent.0[axis] - self.0[axis], self.0[axis] - extent.0[axis + 3]);
            greater(greater(below, above), 0.0)
        });
        lesser(x * x + y * y + z * z, f32::MAX).sqrt()
    }

    #[inline(always)]
    fn eight_distances<'a, K: Kernel>(&self, k: K, sides: impl Sides<'a>) -> K::Floats {
        let mut squares = [k.splat(0.0); 3];
        for (axis, square) in squares.iter_mut().enumerate() {
            let at = k.splat(self.0[axis]);
            let (below, above) =
                (k.sub(k.load(sides(axis)), at), k.sub(at, k.load(sides(axis + 3))));
            let gap = k.greater(k.greater(below, above), k.splat(0.0));
            *square = k.mul(gap, gap);
        }
        let [x, y, z] = squares;
        k.sqrt(k.lesser(k.add(k.add(x, y), z), k.splat(f32::MAX)))
    }
}

#[derive(Clone, Copy)]
pub(super) struct Sphere {
    pub(super) centre: Point,
    pub(super) radius: f32,
}

impl Region for Sphere {
    #[inline(always)]
    fn meets(&self, extent: &Extent) -> bool {
        self.centre.distance(extent) <= self.radius
    }

    #[inline(always)]
    fn meets_eight<'a, K: Kernel>(&self, k: K, sides: impl Sides<'a>) -> K::Mask {
        k.at_most(self.centre.eight_distances(k, sides), k.splat(self.radius))
    }
}

impl Extent {
    #[inline(always)]
    pub(crate) fn distance_to(&self, point: &Point) -> f32 {
        point.distance(self)
    }
}
