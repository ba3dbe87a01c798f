//! The simulation. It knows no window, no socket and no clock.
//!
//! Lengths are in metres, and durations in ticks. A duration is kept as a countdown and never as a deadline, since
//! the server's tick goes on when a game is loaded.

pub mod bestiary;
pub mod controls;
pub mod damage;
pub mod guns;
pub mod heroes;
pub mod inventory;
pub mod looks;
pub mod map;
pub mod monsters;
pub mod night;
pub mod physics;

use turnstile_ecs::prelude::*;

pub const TICKS_PER_SECOND: u32 = 60;
/// The length of a tick, in seconds.
pub const TICK: f32 = 1.0 / TICKS_PER_SECOND as f32;

/// What a guest runs too, so that its hero answers the keys at once. There, only that hero has an `Owner`.
pub fn predicted(builder: ScheduleBuilder) -> ScheduleBuilder {
    let systems = (heroes::steer, physics::move_heroes, guns::pull_triggers);
    builder.add(Stage::Update, systems.in_order().run_if(night::is_running))
}

/// The whole game, which the host runs.
pub fn all(builder: ScheduleBuilder) -> ScheduleBuilder {
    builder
        .add_plugin(map::plugin)
        .add_plugin(predicted)
        .add_plugin(guns::plugin)
        .add_plugin(monsters::plugin)
        .add_plugin(physics::plugin)
        .add_plugin(inventory::plugin)
        .add_plugin(damage::plugin)
        .add_plugin(heroes::plugin)
        .add_plugin(night::plugin)
        .order(predicted, guns::plugin)
        .order(guns::plugin, monsters::plugin)
        .order(monsters::plugin, physics::plugin)
        .order(physics::plugin, inventory::plugin)
        .order(inventory::plugin, damage::plugin)
        .order(damage::plugin, heroes::plugin)
        .order(heroes::plugin, night::plugin)
}
