//! The order of a frame.

use turnstile_ecs::{prelude::*, schedule::BuildError};

use crate::{collisions::*, grid::*, motion::*, piloting::*, rocks::*, score::*, ships::*};

pub fn build() -> Result<Schedule, BuildError> {
    // Each workload sees what the commands of those before it did.
    let step = (
        workload("flight", (steer, fire, drift, expire)),
        workload("collisions", (fill_grid, autopilot, shoot_rocks, ram_rocks)),
        workload("aftermath", (power_shields, split_rocks, replace_wrecks, repair_hulls)),
    );
    Schedule::builder()
        .with_max_fixed_steps(3)
        .add(Stage::Startup, (launch_ships, scatter_rocks).in_order())
        .add(Stage::Fixed, step.in_order())
        .add(Stage::Update, (replenish_rocks, keep_score))
        .build()
}
