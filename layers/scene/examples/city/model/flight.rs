//! Two aircraft that circle the city on opposite sides, each with a camera.

use std::{array, f32::consts::PI};

use serde::{Deserialize, Serialize};
use turnstile_ecs::prelude::*;
use turnstile_scene::{Bounds, Camera, DepthRange, Observer};

use super::{City, blocks::BLOCK};

pub const VIEW_DISTANCE: f32 = 360.0;
const ALTITUDE: f32 = 90.0;
const METRES_IN_A_FRAME: f32 = 4.0;
/// The tangents of half the view's width and height.
const SPREAD: [f32; 2] = [0.7, 0.45];
/// How far the cameras look down, in radians.
const DIP: f32 = 0.35;

#[derive(Component, Clone, Serialize, Deserialize)]
#[turnstile(saved, name = "city::Aircraft")]
pub struct Aircraft {
    /// Around the middle of the city, from x towards z.
    angle: f32,
}

impl Aircraft {
    pub fn position(&self, city: &City) -> [f32; 3] {
        let ((sin, cos), middle) = (self.angle.sin_cos(), city.width() / 2.0);
        [middle + radius(city) * cos, ALTITUDE, middle + radius(city) * sin]
    }

    /// It looks ahead and down.
    pub fn camera(&self, city: &City) -> Camera {
        let ((sin, cos), (drop, level)) = (self.angle.sin_cos(), DIP.sin_cos());
        let eye = self.position(city);
        let row = |[x, y, z]: [f32; 3]| [x, y, z, -(x * eye[0] + y * eye[1] + z * eye[2])];
        let right = row([-cos, 0.0, -sin]).map(|it| it / SPREAD[0]);
        let up = row([-sin * drop, level, cos * drop]).map(|it| it / SPREAD[1]);
        let ahead = row([-sin * level, -drop, cos * level]);

        let (near, far) = (1.0, VIEW_DISTANCE);
        let mut depth = ahead.map(|it| it * far / (far - near));
        depth[3] -= near * far / (far - near);
        let columns: [[f32; 4]; 4] =
            array::from_fn(|at| [right, up, depth, ahead].map(|it| it[at]));
        Camera::new(columns, DepthRange::ZeroToOne, eye)
    }

    /// On no layer, so that no camera sees it.
    fn bounds(&self, city: &City) -> Bounds {
        Bounds::around(self.position(city), [0.0; 3]).on_layers(0)
    }
}

fn radius(city: &City) -> f32 {
    city.width() / 4.0
}

pub fn take_off(world: &mut World, city: &City) {
    // The view's far corners are further than its middle.
    let inner = 1.25 * VIEW_DISTANCE;
    for aircraft in [0.0, PI].map(|angle| Aircraft { angle }) {
        world.spawn((aircraft.bounds(city), Observer::new(inner, inner + BLOCK, 24.0), aircraft));
    }
}

pub fn fly(
    city: ReadExpect<City>,
    mut fleet: WriteStorage<Aircraft>,
    mut bounds: WriteStorage<Bounds>,
) {
    for (aircraft, bounds) in (&mut fleet, &mut bounds).join() {
        aircraft.angle = (aircraft.angle + METRES_IN_A_FRAME / radius(&city)) % (2.0 * PI);
        *bounds = aircraft.bounds(&city);
    }
}
