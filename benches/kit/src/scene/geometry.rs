//! Shapes, and the plain tests that the model and the peers share.

use std::array;

use glam::{Mat4, Vec3};

#[derive(Clone, Copy)]
pub struct Aabb {
    pub min: [f32; 3],
    pub max: [f32; 3],
}

impl Aabb {
    pub(super) fn around(centre: Vec3, half: Vec3) -> Self {
        Self { min: (centre - half).into(), max: (centre + half).into() }
    }

    pub(super) fn centre(&self) -> Vec3 {
        Vec3::from(self.min).midpoint(self.max.into())
    }

    pub(super) fn overlaps(&self, other: &Self) -> bool {
        (0..3).all(|axis| self.min[axis] <= other.max[axis] && other.min[axis] <= self.max[axis])
    }

    #[inline]
    pub fn squared_distance(&self, point: [f32; 3]) -> f32 {
        let gap = |axis: usize| {
            greater(greater(self.min[axis] - point[axis], point[axis] - self.max[axis]), 0.0)
        };
        gap(0) * gap(0) + gap(1) * gap(1) + gap(2) * gap(2)
    }
}

/// One instruction, which `f32::max` is not.
#[inline]
fn greater(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

#[inline]
fn lesser(a: f32, b: f32) -> f32 {
    if a < b { a } else { b }
}

#[derive(Clone, Copy)]
pub struct Ray {
    pub origin: [f32; 3],
    /// Of length 1.
    pub direction: [f32; 3],
    reciprocals: [f32; 3],
}

impl Ray {
    pub(super) fn between(origin: Vec3, target: Vec3) -> Self {
        let direction = (target - origin).normalize();
        let reciprocals = direction.recip().into();
        Self { origin: origin.into(), direction: direction.into(), reciprocals }
    }

    /// Infinite for a miss.
    #[inline]
    pub fn distance(&self, aabb: &Aabb) -> f32 {
        let (mut enters, mut leaves) = (0.0, f32::MAX);
        for axis in 0..3 {
            let crossing = |side: f32| (side - self.origin[axis]) * self.reciprocals[axis];
            let (a, b) = (crossing(aabb.min[axis]), crossing(aabb.max[axis]));
            (enters, leaves) = (greater(lesser(a, b), enters), lesser(greater(a, b), leaves));
        }
        if enters <= leaves { enters } else { f32::INFINITY }
    }
}

#[derive(Clone, Copy)]
pub struct Frustum {
    /// By columns, with depths from 0 to 1.
    pub view_projection: [[f32; 4]; 4],
    /// The x, y, z and offset of six planes, and of two that keep everything, so that a test of one box
    /// is vectorised.
    pub planes: [[f32; 8]; 4],
}

impl Frustum {
    /// It opens by 60 degrees.
    pub(super) fn looking(eye: Vec3, target: Vec3, far: f32) -> Self {
        let forward = (target - eye).normalize();
        let (right, up) = forward.any_orthonormal_pair();
        let along = |axis: Vec3| axis.extend(-axis.dot(eye));
        let (zoom, near) = (3_f32.sqrt(), far / 100.0);
        let depth = (along(forward) - Vec3::ZERO.extend(near)) * far / (far - near);
        let rows = Mat4::from_cols(along(right) * zoom, along(up) * zoom, depth, along(forward));

        let plane = |(row, sign, w): (usize, f64, f64)| {
            let term =
                |nth: usize| sign * f64::from(rows.col(row)[nth]) + w * f64::from(rows.w_axis[nth]);
            let length = (0..3).map(|nth| term(nth) * term(nth)).sum::<f64>().sqrt();
            // Scaled as Turnstile's are, so that every contestant rounds alike.
            let power_of_two = length.log2().floor().exp2();
            [0, 1, 2, 3].map(|nth| (term(nth) / power_of_two) as f32)
        };
        let planes = [
            (0, 1.0, 1.0),
            (0, -1.0, 1.0),
            (1, 1.0, 1.0),
            (1, -1.0, 1.0),
            (2, 1.0, 0.0),
            (2, -1.0, 1.0),
        ];
        let planes = planes.map(plane);
        let terms = |term| array::from_fn(|nth| planes.get(nth).map_or(0.0, |plane| plane[term]));
        Self { view_projection: rows.transpose().to_cols_array_2d(), planes: array::from_fn(terms) }
    }

    #[inline]
    pub fn meets(&self, aabb: &Aabb) -> bool {
        let mut is_inside = true;
        for plane in 0..8 {
            let reach = |axis: usize| {
                let normal = self.planes[axis][plane];
                greater(normal * aabb.min[axis], normal * aabb.max[axis])
            };
            is_inside &= -self.planes[3][plane] <= reach(0) + reach(1) + reach(2);
        }
        is_inside
    }
}

#[derive(Clone, Copy)]
pub enum Volume {
    Box(Aabb),
    Frustum(Frustum),
}

impl Volume {
    pub(super) fn meets(&self, aabb: &Aabb) -> bool {
        match self {
            Self::Box(area) => area.overlaps(aabb),
            Self::Frustum(frustum) => frustum.meets(aabb),
        }
    }
}
