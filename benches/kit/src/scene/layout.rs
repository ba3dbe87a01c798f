//! Where the boxes lie, how they move, and where queries look.

use glam::Vec3;

use super::{Aabb, Frustum, Ray, Shape, Volume};
use crate::random::hash;

/// Boxes have sides of 0.5 to 1.5, and lie this far apart. So each overlaps about one other.
const SPACING: f32 = 2.0;
const BOXES_IN_A_CLUSTER: usize = 1_000;
/// A mover goes straight on for so many frames, by up to 0.1 on each axis, and then turns back.
const FRAMES_EACH_WAY: u64 = 128;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scatter {
    Uniform,
    /// Clusters of uneven size and density, in a cube of 27 times the volume.
    Clustered,
}

/// A box's number says nothing of where it lies.
#[derive(Clone, Copy)]
pub struct Layout {
    pub count: usize,
    pub scatter: Scatter,
}

/// From -1 to 1 on each axis.
fn random_vector(seed: usize, purpose: u64) -> Vec3 {
    let bits = hash(seed as u64, purpose);
    Vec3::from([0, 21, 42].map(|shift| (bits >> shift & 0x1f_ffff) as f32 / 1_048_576.0 - 1.0))
}

impl Layout {
    fn half_side(self) -> f32 {
        let spread = if self.scatter == Scatter::Uniform { 0.5 } else { 1.5 };
        spread * SPACING * (self.count as f32).cbrt()
    }

    pub(super) fn box_at(self, number: usize, frame: u64) -> Aabb {
        let home = match self.scatter {
            Scatter::Uniform => random_vector(number, 1) * self.half_side(),
            Scatter::Clustered => {
                let lot = random_vector(number, 2).x.abs().powf(1.5);
                let cluster = (lot * (self.count / BOXES_IN_A_CLUSTER) as f32) as usize;
                let radius = 7.0 + 2.0 * random_vector(cluster, 3).x;
                let bell: Vec3 = (4..7).map(|purpose| random_vector(number, purpose)).sum();
                random_vector(cluster, 7) * self.half_side() + bell * radius
            }
        };
        let phase =
            (hash(number as u64, 8) % (2 * FRAMES_EACH_WAY) + frame) % (2 * FRAMES_EACH_WAY);
        let steps = phase.abs_diff(FRAMES_EACH_WAY) as f32 - FRAMES_EACH_WAY as f32 / 2.0;
        let centre = home + random_vector(number, 9) * 0.1 * steps;
        Aabb::around(centre, 0.5 + random_vector(number, 10) * 0.25)
    }

    pub(super) fn boxes(self) -> Vec<Aabb> {
        (0..self.count).map(|number| self.box_at(number, 0)).collect()
    }

    /// Close to some box.
    pub(super) fn busy_point(self, seed: usize) -> Vec3 {
        let number = hash(seed as u64, 11) as usize % self.count;
        self.box_at(number, 0).centre() + random_vector(seed, 12)
    }

    /// It hits about eight.
    pub(super) fn small_box(self, seed: usize) -> Aabb {
        Aabb::around(self.busy_point(seed), Vec3::splat(1.5))
    }

    pub(super) fn ray(self, seed: usize) -> Ray {
        Ray::between(random_vector(seed, 13) * self.half_side(), self.busy_point(seed))
    }

    /// Grown until it hits its share of the first boxes.
    pub(super) fn volume(
        self,
        boxes: &[Aabb],
        shape: Shape,
        percent: usize,
        seed: usize,
    ) -> Volume {
        let point = self.busy_point(seed);
        let eye = if percent < 10 { point } else { point.normalize() * 3.0 * self.half_side() };
        let sized = |size: f32| match shape {
            Shape::Box => Volume::Box(Aabb::around(point, Vec3::splat(size))),
            Shape::Frustum => Volume::Frustum(Frustum::looking(eye, Vec3::ZERO, size)),
        };
        let sample = &boxes[..(100_000 / percent).min(10_000)];
        let (mut too_small, mut enough) = (0.0, 6.0 * self.half_side());
        for _ in 0..12 {
            let size = f32::midpoint(too_small, enough);
            let volume = sized(size);
            let hits = sample.iter().filter(|aabb| volume.meets(aabb)).count();
            *if hits * 100 < sample.len() * percent { &mut too_small } else { &mut enough } = size;
        }
        sized(enough)
    }
}
