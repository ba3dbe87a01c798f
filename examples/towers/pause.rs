//! The player, who stops the battle now and then to go shopping.

use serde::{Deserialize, Serialize};
use turnstile_ecs::prelude::*;

const STEPS_BETWEEN_PAUSES: u64 = 120;
const STEPS_IN_A_PAUSE: u64 = 10;

#[derive(States, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[turnstile(saved)]
pub enum Mode {
    Playing,
    Paused,
}

/// Fixed steps so far, paused or not.
#[derive(Resource, Clone, Default, Serialize, Deserialize)]
#[turnstile(saved)]
pub struct Clock(pub u64);

#[derive(Component, Clone, Serialize, Deserialize)]
#[turnstile(saved)]
pub enum Widget {
    Menu,
    BuyButton,
    ResumeButton,
}

pub fn plugin(builder: ScheduleBuilder) -> ScheduleBuilder {
    builder
        .on_setup(|world| world.on_enter(Mode::Paused, open_menu))
        .with_state(Mode::Paused)
        .add(Stage::Fixed, press_keys)
}

/// Nothing has to close it: the buttons go with the menu, and that with the pause.
fn open_menu(mut commands: Commands) {
    let buttons = Children([Widget::BuyButton, Widget::ResumeButton]);
    commands.spawn((Widget::Menu, buttons, DeleteOnExit(Mode::Paused)));
}

fn press_keys(mut clock: Write<Clock>, mut commands: Commands) {
    clock.0 += 1;
    match clock.0 % (STEPS_IN_A_PAUSE + STEPS_BETWEEN_PAUSES) {
        0 => commands.set_state(Mode::Paused),
        STEPS_IN_A_PAUSE => commands.set_state(Mode::Playing),
        _ => {}
    }
}
