//! The matrices of the eye and the sun.

use std::array;

use bytemuck::{Pod, Zeroable};
use turnstile_scene::{Camera, DepthRange};

use crate::renderer::SIZE;

/// How far around the aircraft cells are awake, in metres.
pub const REACH: f32 = 1200.0;

type Vector = [f32; 3];
type Matrix = [[f32; 4]; 4];

/// As in `city.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Cameras {
    eye_matrix: Matrix,
    sun_matrix: Matrix,
    position: Vector,
    reach: f32,
    sunward: Vector,
    unused: f32,
}

impl Cameras {
    /// The eye is above an aircraft that circles the city's middle, and looks ahead and down.
    pub fn above([x, altitude, z]: Vector, city_width: f32) -> Self {
        let [cos, _, sin] = unit([x - city_width / 2.0, 0.0, z - city_width / 2.0]);
        let position = [x, altitude + 50.0, z];
        let focus = [x - 0.45 * REACH * sin, 0.0, z + 0.45 * REACH * cos];

        let [right, up, forward] = axes([-sin, -0.42, cos], position);
        let (zoom, aspect, near, far) = (2.3, SIZE[0] as f32 / SIZE[1] as f32, 20.0, 1.2 * REACH);
        let mut depth = forward.map(|it| it * far / (far - near));
        depth[3] -= near * far / (far - near);
        let eye_matrix =
            from_rows([right.map(|it| it * zoom / aspect), up.map(|it| it * zoom), depth, forward]);

        let sunward = unit([0.72, 0.62, -0.18]);
        let [right, up, mut depth] =
            axes(sunward.map(|it| -it), focus).map(|row| row.map(|it| it / (0.55 * REACH)));
        depth = depth.map(|it| it / 4.0);
        depth[3] += 0.5;
        let sun_matrix = from_rows([right, up, depth, [0.0, 0.0, 0.0, 1.0]]);
        Self { eye_matrix, sun_matrix, position, reach: REACH, sunward, unused: 0.0 }
    }

    pub fn eye(&self) -> Camera {
        Camera::new(self.eye_matrix, DepthRange::ZeroToOne, self.position)
    }

    /// Its levels of detail go by the eye, so that shadows fit what casts them.
    pub fn sun(&self) -> Camera {
        Camera::new(self.sun_matrix, DepthRange::ZeroToOne, self.position)
    }
}

/// The rows that give a point's distance to the right of `origin`, above it, and ahead of it.
fn axes(forward: Vector, origin: Vector) -> [[f32; 4]; 3] {
    let (forward, right) = (unit(forward), unit(cross(forward, [0.0, 1.0, 0.0])));
    [right, cross(right, forward), forward]
        .map(|axis| [axis[0], axis[1], axis[2], -dot(axis, origin)])
}

fn from_rows(rows: Matrix) -> Matrix {
    array::from_fn(|column| rows.map(|row| row[column]))
}

fn dot(a: Vector, b: Vector) -> f32 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

fn cross(a: Vector, b: Vector) -> Vector {
    array::from_fn(|axis| {
        a[(axis + 1) % 3] * b[(axis + 2) % 3] - a[(axis + 2) % 3] * b[(axis + 1) % 3]
    })
}

fn unit(vector: Vector) -> Vector {
    vector.map(|it| it / dot(vector, vector).sqrt())
}
