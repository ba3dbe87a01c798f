//! What part of the forest is on the screen.

use glam::Vec2;
use macroquad::{
    camera::{Camera2D, set_camera},
    input::mouse_position,
    rand::gen_range,
    time::get_frame_time,
};
use turnstile_ecs::{OutputResource, prelude::*};
use turnstile_net::{OwnEntities, Smoothed};

use super::paint::screen;
use crate::rules::physics::Pose;

/// The metres from one corner of the window to the other, whatever its size.
const DIAGONAL: f32 = 40.0;

#[derive(Resource, Default)]
#[turnstile(outside_simulation)]
pub struct Camera {
    pub centre: Vec2,
    /// Where the player's hero is drawn.
    pub hero: Vec2,
    pub shake: f32,
    /// From 1 when the hero has just been hurt, down to 0.
    pub pain: f32,
}

impl OutputResource for Camera {}

impl Camera {
    /// Half of the window, in metres.
    pub fn reach(&self) -> Vec2 {
        screen().normalize_or(Vec2::X) * DIAGONAL / 2.0
    }

    pub fn sees(&self, at: Vec2, margin: f32) -> bool {
        (at - self.centre).abs().cmplt(self.reach() + margin).all()
    }

    pub fn to_screen(&self, at: Vec2) -> Vec2 {
        screen() / 2.0 + (at - self.centre) * screen().length() / DIAGONAL
    }

    /// The way from the hero to the mouse.
    pub fn aim(&self) -> Vec2 {
        Vec2::from(mouse_position()) - self.to_screen(self.hero)
    }
}

/// Later systems draw in metres.
pub fn follow_hero(
    own: OwnEntities,
    shown: ReadStorage<Smoothed<Pose>>,
    mut camera: Write<Camera>,
) {
    let fade = (-7.0 * get_frame_time()).exp();
    if let Some(pose) = own.iter().find_map(|it| shown.get(it)) {
        camera.hero = pose.at;
        // It lags a little behind a walk, and keeps up with a load.
        camera.centre = pose.at + ((camera.centre - pose.at) * fade).clamp_length_max(2.0);
    }
    camera.shake *= fade;
    camera.pain *= fade.sqrt();

    let target =
        camera.centre + Vec2::new(gen_range(-1.0, 1.0), gen_range(-1.0, 1.0)) * camera.shake;
    let (target, zoom) = (target.to_array().into(), camera.reach().recip().to_array().into());
    set_camera(&Camera2D { target, zoom, ..Camera2D::default() });
}
