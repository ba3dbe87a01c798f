//! Line drawing, with the origin in the middle of the window.

use std::f32::consts::TAU;

use crate::vector::Vector;

pub const WIDTH: usize = 800;
pub const HEIGHT: usize = 500;
const BACKGROUND: u32 = 0x0b0e1a;

pub struct Canvas(Vec<u32>);

impl Default for Canvas {
    fn default() -> Self {
        Self(vec![BACKGROUND; WIDTH * HEIGHT])
    }
}

impl Canvas {
    pub const CORNER: Vector = Vector { x: WIDTH as f32 / 2.0, y: HEIGHT as f32 / 2.0 };

    pub fn pixels(&self) -> &[u32] {
        &self.0
    }

    pub fn clear(&mut self) {
        self.0.fill(BACKGROUND);
    }

    pub fn line(&mut self, from: Vector, to: Vector, colour: u32) {
        let way = to + from * -1.0;
        let steps = way.length().ceil().max(1.0);
        for step in 0..=steps as u32 {
            let Vector { x, y } = Self::CORNER + from + way * (step as f32 / steps);
            if (0.0..WIDTH as f32).contains(&x) && (0.0..HEIGHT as f32).contains(&y) {
                self.0[y as usize * WIDTH + x as usize] = colour;
            }
        }
    }

    pub fn polygon(&mut self, corners: &[Vector], colour: u32) {
        for (&from, &to) in corners.iter().zip(corners.iter().cycle().skip(1)) {
            self.line(from, to, colour);
        }
    }

    /// A polygon whose corners lie at even angles around `centre`, each at its own distance.
    pub fn ring<const N: usize>(&mut self, centre: Vector, radii: [f32; N], colour: u32) {
        let corners: [_; N] = std::array::from_fn(|corner| {
            let (y, x) = (TAU * corner as f32 / N as f32).sin_cos();
            centre + Vector { x, y } * radii[corner]
        });
        self.polygon(&corners, colour);
    }
}
