//! What a query asks of a box, once in scalar code and once for eight lanes.

use std::array;

use super::{
    Extent,
    extent::{finite, greater, length, lesser},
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

    /// Faster numbers that rise roughly with the distances. They are finite unless they mean a miss.
    #[inline(always)]
    fn eight_estimates<'a, K: Kernel>(&self, kernel: K, sides: impl Sides<'a>) -> K::Floats {
        self.eight_distances(kernel, sides)
    }

    /// An estimate below the first of these is nearer than the distance, and one above the second is further.
    #[inline(always)]
    fn margins(distance: f32) -> [f32; 2] {
        [distance; 2]
    }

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

    #[inline(always)]
    fn gaps<'a, K: Kernel>(&self, k: K, sides: impl Sides<'a>) -> [K::Floats; 3] {
        let mut gaps = [k.splat(0.0); 3];
        for (axis, gap) in gaps.iter_mut().enumerate() {
            let at = k.splat(self.0[axis]);
            let (below, above) =
                (k.sub(k.load(sides(axis)), at), k.sub(at, k.load(sides(axis + 3))));
            *gap = k.greater(k.greater(below, above), k.splat(0.0));
        }
        gaps
    }
}

impl Measure for Point {
    #[inline(always)]
    fn distance(&self, extent: &Extent) -> f32 {
        let gaps = array::from_fn(|axis| {
            let (below, above) = (extent.0[axis] - self.0[axis], self.0[axis] - extent.0[axis + 3]);
            greater(greater(below, above), 0.0)
        });
        lesser(length(gaps), f32::MAX)
    }

    #[inline(always)]
    fn eight_distances<'a, K: Kernel>(&self, k: K, sides: impl Sides<'a>) -> K::Floats {
        k.lesser(k.length(self.gaps(k, sides)), k.splat(f32::MAX))
    }

    /// The squares, in single precision.
    #[inline(always)]
    fn eight_estimates<'a, K: Kernel>(&self, k: K, sides: impl Sides<'a>) -> K::Floats {
        let [x, y, z] = self.gaps(k, sides);
        k.lesser(k.add(k.add(k.mul(x, x), k.mul(y, y)), k.mul(z, z)), k.splat(f32::MAX))
    }

    #[inline(always)]
    fn margins(distance: f32) -> [f32; 2] {
        const ROUNDING: f32 = 8.0 * f32::EPSILON;
        let square = lesser(distance * distance, f32::MAX);
        let error = square * ROUNDING + 4.0 * f32::MIN_POSITIVE;
        [square - error, lesser(square + error, f32::MAX)]
    }
}

#[derive(Clone, Copy)]
pub(super) struct Sphere {
    centre: Point,
    radius: f32,
    margins: [f32; 2],
}

impl Sphere {
    pub(super) fn new(centre: [f32; 3], radius: f32) -> Option<Self> {
        let margins = Point::margins(radius);
        Point::new(centre).filter(|_| radius >= 0.0).map(|centre| Self { centre, radius, margins })
    }
}

impl Region for Sphere {
    #[inline(always)]
    fn meets(&self, extent: &Extent) -> bool {
        self.centre.distance(extent) <= self.radius
    }

    #[inline(always)]
    fn meets_eight<'a, K: Kernel>(&self, k: K, sides: impl Sides<'a>) -> K::Mask {
        let (squares, [low, high]) = (self.centre.eight_estimates(k, sides), self.margins);
        let surely = k.at_most(squares, k.splat(low));
        if k.bits(surely) == k.bits(k.at_most(squares, k.splat(high))) {
            return surely;
        }
        k.at_most(self.centre.eight_distances(k, sides), k.splat(self.radius))
    }
}

impl Extent {
    #[inline(always)]
    pub(crate) fn distance_to(&self, point: &Point) -> f32 {
        point.distance(self)
    }
}
