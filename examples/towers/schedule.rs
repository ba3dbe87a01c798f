//! The game, as a list of plugins.
//!
//! All of it happens in fixed steps, so frames cannot change its course.

use std::time::Duration;

use turnstile_ecs::{prelude::*, schedule::BuildError};

use crate::{creeps, damage, guns, map, pause, shop};

pub const STEP: Duration = Duration::from_millis(20);

pub fn build(steps_per_frame: u32) -> Result<Schedule, BuildError> {
    Schedule::builder()
        .with_fixed_step(STEP)
        .with_max_fixed_steps(steps_per_frame)
        .with_resource(Random::new(1))
        .add_plugin(map::plugin)
        .add_plugin(pause::plugin)
        .add_plugin(shop::plugin)
        .add_plugin(creeps::plugin)
        .add_plugin(guns::plugin)
        .add_plugin(damage::plugin)
        // Both draw random numbers.
        .order(shop::plugin, creeps::plugin)
        .build()
}
