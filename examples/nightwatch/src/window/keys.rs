//! The keyboard and the mouse.

use glam::Vec2;
use macroquad::input::{
    KeyCode::{self, *},
    MouseButton, is_key_down, is_key_pressed, is_mouse_button_down, is_mouse_button_pressed,
};

use crate::rules::{controls::Controls, inventory::Item};

/// A picture may have no tick, or several. So a press waits here for the next tick, and counts in that one only.
#[derive(Default)]
pub struct Keys(Controls);

impl Keys {
    /// Call it once for each picture.
    pub fn read(&mut self, aim: Vec2, is_in_menu: bool) {
        if is_in_menu {
            self.0 = Controls { aim: self.0.aim, ..Controls::default() };
            return;
        }
        let held = |keys: [KeyCode; 2]| f32::from(keys.into_iter().any(is_key_down));
        let walk = Vec2::new(held([D, Right]) - held([A, Left]), held([S, Down]) - held([W, Up]));
        let bomb = (is_key_pressed(E) || is_mouse_button_pressed(MouseButton::Right))
            .then_some(Item::Bomb);
        self.0 = Controls {
            fires: is_mouse_button_down(MouseButton::Left)
                || is_mouse_button_pressed(MouseButton::Left),
            dashes: self.0.dashes || is_key_pressed(Space),
            uses: self.0.uses.or(bomb).or(is_key_pressed(Q).then_some(Item::Medkit)),
            ..Controls::new(walk, aim)
        };
    }

    /// The controls for one tick.
    pub fn take(&mut self) -> Controls {
        let held = self.0.held();
        std::mem::replace(&mut self.0, held)
    }
}
