//! Plane geometry on a field whose edges wrap around.

use std::ops::{Add, Mul};

use serde::{Deserialize, Serialize};
use turnstile_ecs::prelude::Random;

/// The width and height of the field.
pub const FIELD: f32 = 24_576.0;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Vector {
    pub x: f32,
    pub y: f32,
}

impl Vector {
    pub const ZERO: Self = Self { x: 0.0, y: 0.0 };
    pub const UP: Self = Self { x: 0.0, y: -1.0 };

    /// A point on the field.
    pub fn anywhere(random: &mut Random) -> Self {
        Self { x: random.range(0.0..FIELD), y: random.range(0.0..FIELD) }
    }

    /// A vector in any direction, at most `limit` long.
    pub fn within(limit: f32, random: &mut Random) -> Self {
        // Rejection needs no sine, whose last bit differs between platforms.
        loop {
            let candidate = Self { x: random.range(-1.0..1.0), y: random.range(-1.0..1.0) };
            if candidate.length() <= 1.0 {
                return candidate * limit;
            }
        }
    }

    pub fn dot(self, other: Self) -> f32 {
        self.x * other.x + self.y * other.y
    }

    pub fn length(self) -> f32 {
        self.dot(self).sqrt()
    }

    pub fn unit(self) -> Self {
        self * self.length().recip()
    }

    /// A quarter turn clockwise, on a screen whose `y` grows downwards.
    pub fn right(self) -> Self {
        Self { x: -self.y, y: self.x }
    }

    /// Brings back a point that has just left the field.
    pub fn wrapped(self) -> Self {
        Self { x: wrap(self.x, 0.0), y: wrap(self.y, 0.0) }
    }

    /// The shortest way to `other`, which may cross an edge.
    pub fn way_to(self, other: Self) -> Self {
        Self { x: wrap(other.x - self.x, -FIELD / 2.0), y: wrap(other.y - self.y, -FIELD / 2.0) }
    }
}

fn wrap(value: f32, low: f32) -> f32 {
    if value < low {
        value + FIELD
    } else if value >= low + FIELD {
        value - FIELD
    } else {
        value
    }
}

impl Add for Vector {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { x: self.x + other.x, y: self.y + other.y }
    }
}

impl Mul<f32> for Vector {
    type Output = Self;

    fn mul(self, factor: f32) -> Self {
        Self { x: self.x * factor, y: self.y * factor }
    }
}
