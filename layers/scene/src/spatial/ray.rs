//! Rays, and where they enter a box.

use mint::{Point2, Point3, Vector2, Vector3};

use super::{
    Bounds, Extent,
    bounds::flat,
    extent::{finite, greater, lesser},
    kernel::Kernel,
    region::{Measure, Sides},
};

/// A half-line, or a segment of one. It hits a box that it only grazes, and at distance 0 one in which
/// it starts. So that rounding never loses a hit, a slanting ray may also hit a box that it misses by a
/// millionth of the distance.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ray {
    origin: [f32; 3],
    /// The distance along the ray for each unit along an axis. It is infinite where the two are at right
    /// angles, and then a face through the origin gives a NaN, which `lesser` and `greater` pass over.
    slowness: [f32; 3],
    /// Finite, and negative in a ray that hits nothing.
    reach: f32,
    /// Multiplies where it enters a box, before that is compared with where it leaves.
    tolerance: f32,
}

/// Each of two crossings is rounded three times, and the caller may have rounded the direction twice.
const TOLERANCE: f32 = 1.0 - 6.0 * f32::EPSILON;

impl Ray {
    /// An endless ray. The direction may have any length: distances are in the world's units. If it is
    /// zero or not finite, or the origin has a NaN, the ray hits nothing.
    #[inline]
    pub fn new(origin: impl Into<Point3<f32>>, direction: impl Into<Vector3<f32>>) -> Self {
        let origin = <[f32; 3]>::from(origin.into()).map(finite);
        let direction @ [x, y, z] = <[f32; 3]>::from(direction.into()).map(f64::from);
        let length = (x * x + y * y + z * z).sqrt();
        if !length.is_normal() || origin.iter().any(|it| it.is_nan()) {
            return Self { origin: [0.0; 3], slowness: [1.0; 3], reach: -1.0, tolerance: 1.0 };
        }
        // Along an axis only a difference is rounded, which never puts two numbers out of order.
        let is_slanting = direction.iter().filter(|&&part| part != 0.0).count() > 1;
        Self {
            origin,
            slowness: direction.map(|part| (length / part) as f32),
            reach: f32::MAX,
            tolerance: if is_slanting { TOLERANCE } else { 1.0 },
        }
    }

    /// An endless ray in the plane `z = 0`.
    #[inline]
    pub fn new_2d(origin: impl Into<Point2<f32>>, direction: impl Into<Vector2<f32>>) -> Self {
        Self::new(flat(origin.into()), flat(direction.into()))
    }

    /// The same ray, ending no further than this from its origin. With a NaN it hits nothing.
    #[inline]
    #[must_use]
    pub fn up_to(self, distance: f32) -> Self {
        Self { reach: if distance.is_nan() { -1.0 } else { self.reach.min(distance) }, ..self }
    }

    /// How far along the ray a query would find the box, whatever its layers.
    pub fn distance_to(&self, bounds: &Bounds) -> Option<f32> {
        Some(self.distance(&bounds.extent()?)).filter(|distance| distance.is_finite())
    }

    /// The sides through which it enters and leaves a box, on one axis.
    #[inline(always)]
    fn sides_met(&self, axis: usize) -> (usize, usize) {
        if self.slowness[axis] < 0.0 { (axis + 3, axis) } else { (axis, axis + 3) }
    }
}

impl Measure for Ray {
    #[inline(always)]
    fn distance(&self, extent: &Extent) -> f32 {
        let (mut enters, mut leaves) = (0.0, self.reach);
        for axis in 0..3 {
            let (near, far) = self.sides_met(axis);
            let crossing = |side: usize| (extent.0[side] - self.origin[axis]) * self.slowness[axis];
            (enters, leaves) = (greater(crossing(near), enters), lesser(crossing(far), leaves));
        }
        if enters * self.tolerance <= leaves { lesser(self.reach, enters) } else { f32::INFINITY }
    }

    #[inline(always)]
    fn eight_distances<'a, K: Kernel>(&self, k: K, sides: impl Sides<'a>) -> K::Floats {
        let (mut enters, mut leaves) = (k.splat(0.0), k.splat(self.reach));
        for axis in 0..3 {
            let (near, far) = self.sides_met(axis);
            let (origin, slowness) = (k.splat(self.origin[axis]), k.splat(self.slowness[axis]));
            enters = k.greater(k.mul(k.sub(k.load(sides(near)), origin), slowness), enters);
            leaves = k.lesser(k.mul(k.sub(k.load(sides(far)), origin), slowness), leaves);
        }
        let is_hit = k.at_most(k.mul(enters, k.splat(self.tolerance)), leaves);
        k.or_infinity(is_hit, k.lesser(k.splat(self.reach), enters))
    }
}
