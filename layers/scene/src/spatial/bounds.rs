//! The component that puts an entity in the index.

use std::{array, fmt};

use bytemuck::{Pod, Zeroable};
use mint::{Point2, Point3, Vector2, Vector3};
use serde::{Deserialize, Serialize};
use turnstile_ecs::Component;

use super::{
    Extent,
    region::{Measure, Point, Region},
};

/// An axis-aligned box in world space, on some of 32 layers. An entity that has one is in the
/// [`SpatialIndex`](crate::SpatialIndex).
///
/// A box includes its faces, so boxes that touch overlap, and a point is a box. An infinite coordinate
/// counts as the largest finite one. A box with a NaN, or a minimum above its maximum, is *empty*, and
/// no query finds it.
///
/// It is saved, rewound and cloned with its entity. Its 32 bytes are laid out as WGSL's
/// `struct { min: vec3f, layers: u32, max: vec3f }`.
///
/// ```
/// # use turnstile_scene::Bounds;
/// let barrel = Bounds::around([0.0, 1.0, 0.0], [0.5, 1.0, 0.5]);
/// let floor = Bounds::new([-9.0, -1.0, -9.0], [9.0, 0.0, 9.0]);
/// assert!(barrel.overlaps(&floor));
/// assert!(!barrel.translated([0.0, 0.1, 0.0]).overlaps(&floor));
/// ```
#[derive(Component, Clone, Copy, Pod, Zeroable, Serialize, Deserialize)]
#[turnstile(saved, name = "turnstile_scene::Bounds")]
#[repr(C)]
pub struct Bounds {
    min: [f32; 3],
    layers: u32,
    max: [f32; 3],
    #[serde(skip)]
    padding: u32,
}

impl Bounds {
    /// The box between two corners, on the layer `1`.
    #[inline]
    pub fn new(min: impl Into<Point3<f32>>, max: impl Into<Point3<f32>>) -> Self {
        Self { min: min.into().into(), layers: 1, max: max.into().into(), padding: 0 }
    }

    /// The box that reaches `half_size` to each side of a point.
    #[inline]
    pub fn around(centre: impl Into<Point3<f32>>, half_size: impl Into<Vector3<f32>>) -> Self {
        let (at, half) = (centre.into(), half_size.into());
        Self::new(
            [at.x - half.x, at.y - half.y, at.z - half.z],
            [at.x + half.x, at.y + half.y, at.z + half.z],
        )
    }

    /// The rectangle between two corners, in the plane `z = 0`.
    #[inline]
    pub fn new_2d(min: impl Into<Point2<f32>>, max: impl Into<Point2<f32>>) -> Self {
        Self::new(flat(min.into()), flat(max.into()))
    }

    /// The rectangle that reaches `half_size` to each side of a point, in the plane `z = 0`.
    #[inline]
    pub fn around_2d(centre: impl Into<Point2<f32>>, half_size: impl Into<Vector2<f32>>) -> Self {
        Self::around(flat(centre.into()), flat(half_size.into()))
    }

    /// The same box on other layers, with one bit for each. On none, no query finds it.
    #[inline]
    #[must_use]
    pub fn on_layers(self, layers: u32) -> Self {
        Self { layers, ..self }
    }

    /// The same box, moved by an offset.
    #[inline]
    #[must_use]
    pub fn translated(self, offset: impl Into<Vector3<f32>>) -> Self {
        let offset: [f32; 3] = offset.into().into();
        let shift = |corner: [f32; 3]| array::from_fn(|axis| corner[axis] + offset[axis]);
        Self { min: shift(self.min), max: shift(self.max), ..self }
    }

    /// The lowest corner.
    #[inline]
    pub fn min(&self) -> Point3<f32> {
        self.min.into()
    }

    /// The highest corner.
    #[inline]
    pub fn max(&self) -> Point3<f32> {
        self.max.into()
    }

    /// The point halfway between the corners.
    #[inline]
    pub fn centre(&self) -> Point3<f32> {
        Extent::finite(self.sides()).centre().into()
    }

    /// Its layers, with one bit for each.
    #[inline]
    pub fn layers(&self) -> u32 {
        self.layers
    }

    /// Whether it has a NaN, or a minimum above its maximum.
    #[inline]
    pub fn is_empty(&self) -> bool {
        !(0..3).fold(true, |is_ordered, axis| is_ordered & (self.min[axis] <= self.max[axis]))
    }

    /// Whether the two share a point, whatever their layers.
    #[inline]
    pub fn overlaps(&self, other: &Self) -> bool {
        self.extent().zip(other.extent()).is_some_and(|(this, other)| this.meets(&other))
    }

    /// How far a point is from the box, exactly as queries reckon it: 0 inside, and infinite if the box
    /// is empty or the point has a NaN.
    #[inline]
    pub fn distance_to(&self, point: impl Into<Point3<f32>>) -> f32 {
        let both = Point::new(point.into().into()).zip(self.extent());
        both.map_or(f32::INFINITY, |(point, extent)| point.distance(&extent))
    }

    #[inline(always)]
    pub(super) fn sides(&self) -> [f32; 6] {
        [self.min[0], self.min[1], self.min[2], self.max[0], self.max[1], self.max[2]]
    }

    #[inline(always)]
    pub(super) fn extent(&self) -> Option<Extent> {
        (!self.is_empty()).then(|| Extent::finite(self.sides()))
    }
}

#[inline]
pub(super) fn flat(pair: impl Into<[f32; 2]>) -> [f32; 3] {
    let [x, y] = pair.into();
    [x, y, 0.0]
}

impl PartialEq for Bounds {
    fn eq(&self, other: &Self) -> bool {
        (self.sides(), self.layers) == (other.sides(), other.layers)
    }
}

impl fmt::Debug for Bounds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { min, max, layers, .. } = self;
        f.debug_struct("Bounds")
            .field("min", min)
            .field("max", max)
            .field("layers", layers)
            .finish()
    }
}
