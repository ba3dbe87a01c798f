//! The order of a frame.

use turnstile_ecs::{BuildError, prelude::*};

use crate::{collisions::*, grid::fill_grid, motion::*, piloting::*, rocks::*, score::*, ships::*};

pub fn build() -> Result<Schedule, BuildError> {
    // Each workload sees what the commands of those before it did.
    let step = (
        workload("flight", ((autopilot, steer, fire, drift).chain(), expire)),
        workload("collisions", (fill_grid, (shoot_rocks, ram_rocks)).chain()),
        workload(
            "aftermath",
            (power_shields, (split_rocks, replace_wrecks, repair_hulls()).chain()),
        ),
    );
    Schedule::builder()
        .with_max_fixed_steps(3)
        .add(Stage::Startup, (launch_ships, scatter_rocks).chain())
        .add(Stage::Fixed, step.chain())
        .add(Stage::Update, (replenish_rocks, keep_score))
        .build()
}
