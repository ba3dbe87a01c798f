//! What a camera sees.

use std::array;

use mint::{ColumnMatrix4, Vector4};

use super::{
    Bounds, Extent,
    extent::finite,
    kernel::Kernel,
    region::{Region, Sides},
};

/// The depths that a projection maps its near and far planes to, in either order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DepthRange {
    /// As in wgpu, Vulkan, Metal and Direct3D.
    ZeroToOne,
    /// As in OpenGL.
    MinusOneToOne,
}

/// The space inside six planes.
///
/// It meets a box unless that lies wholly outside one plane. So it misses nothing that is visible,
/// and may keep a box that lies just beyond an edge or a corner.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Frustum {
    planes: [Plane; 6],
}

/// No part of the normal exceeds 1, so no product with a finite side overflows, and no sum is a NaN.
/// It is scaled by a power of two, since a unit length would round a plane away from what touches it.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Plane {
    normal: [f32; 3],
    offset: f32,
    /// For each axis, whether a box reaches furthest inside at its maximum.
    faces_up: [bool; 3],
}

impl Plane {
    fn new(equation: [f64; 4]) -> Self {
        let [x, y, z, offset] = equation;
        let length = (x * x + y * y + z * z).sqrt();
        let [x, y, z, offset] = if !(length + offset).is_finite() {
            [0.0, 0.0, 0.0, -1.0]
        } else if length == 0.0 {
            // The far plane of an infinite projection.
            [0.0, 0.0, 0.0, if offset > 0.0 { 1.0 } else { -1.0 }]
        } else {
            let power_above = 2.0 * f64::from_bits(length.to_bits() & f64::INFINITY.to_bits());
            equation.map(|term| finite((term / power_above) as f32))
        };
        Self { normal: [x, y, z], offset, faces_up: [x, y, z].map(|part| part >= 0.0) }
    }

    #[inline(always)]
    fn innermost_side(&self, axis: usize) -> usize {
        axis + 3 * usize::from(self.faces_up[axis])
    }
}

impl Frustum {
    /// What a matrix from world space to clip space keeps. It may be a perspective or orthographic
    /// one, with its depth reversed, or with no far plane. One with a NaN or an infinity keeps nothing.
    pub fn new(view_projection: impl Into<ColumnMatrix4<f32>>, depth: DepthRange) -> Self {
        let columns: [[f32; 4]; 4] = view_projection.into().into();
        let plane = |row: usize, sign: f64, w: f64| {
            Plane::new(
                columns.map(|column| sign * f64::from(column[row]) + w * f64::from(column[3])),
            )
        };
        let lowest_depth = match depth {
            DepthRange::ZeroToOne => plane(2, 1.0, 0.0),
            DepthRange::MinusOneToOne => plane(2, 1.0, 1.0),
        };
        let [left, bottom] = [0, 1].map(|row| plane(row, 1.0, 1.0));
        let [right, top, highest_depth] = [0, 1, 2].map(|row| plane(row, -1.0, 1.0));
        Self { planes: [left, right, bottom, top, lowest_depth, highest_depth] }
    }

    /// Each plane as a unit normal and an offset: `x * p.x + y * p.y + z * p.z + w >= 0` inside. One at
    /// infinity has a normal of zero.
    pub fn planes(&self) -> [Vector4<f32>; 6] {
        self.planes.map(|Plane { normal: [x, y, z], offset, .. }| {
            let equation @ [x, y, z, _] = [x, y, z, offset].map(f64::from);
            let length = Some((x * x + y * y + z * z).sqrt()).filter(|&it| it > 0.0).unwrap_or(1.0);
            equation.map(|term| finite((term / length) as f32)).into()
        })
    }

    /// Whether a query would find the box, whatever its layers.
    pub fn overlaps(&self, bounds: &Bounds) -> bool {
        bounds.extent().is_some_and(|extent| self.meets(&extent))
    }
}

impl Region for Frustum {
    #[inline(always)]
    fn meets(&self, extent: &Extent) -> bool {
        self.planes.iter().all(|plane| {
            let [x, y, z] =
                array::from_fn(|axis| plane.normal[axis] * extent.0[plane.innermost_side(axis)]);
            -plane.offset <= x + y + z
        })
    }

    #[inline(always)]
    fn meets_eight<'a, K: Kernel>(&self, k: K, sides: impl Sides<'a>) -> K::Mask {
        let mut all = k.at_most(k.splat(0.0), k.splat(0.0));
        for plane in &self.planes {
            let x = k.mul(k.splat(plane.normal[0]), k.load(sides(plane.innermost_side(0))));
            let y = k.mul(k.splat(plane.normal[1]), k.load(sides(plane.innermost_side(1))));
            let z = k.mul(k.splat(plane.normal[2]), k.load(sides(plane.innermost_side(2))));
            all = k.both(all, k.at_most(k.splat(-plane.offset), k.add(k.add(x, y), z)));
        }
        all
    }
}
