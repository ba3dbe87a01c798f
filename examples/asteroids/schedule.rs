//! The order of a frame.

use turnstile_ecs::{prelude::*, schedule::BuildError};

use crate::{
    collisions::*, components::*, dice::Dice, grid::*, motion::*, piloting::*, rocks::*, score::*,
    ships::*,
};

pub fn build() -> Result<Schedule, BuildError> {
    // Each workload sees what the commands of those before it did.
    let step = (
        workload("flight", (steer, fire, drift, expire)),
        workload("collisions", (fill_grid, autopilot, shoot_rocks, ram_rocks)),
        workload("aftermath", (power_shields, split_rocks, replace_wrecks, repair_hulls)),
    );
    Schedule::builder()
        .on_setup(declare_types)
        .with_max_fixed_steps(3)
        .add(Stage::Startup, (launch_ships, scatter_rocks).in_order())
        .add(Stage::Fixed, step.in_order())
        .add(Stage::Update, (replenish_rocks, keep_score))
        .build()
}

/// What snapshots and saves have to know, beyond what the components say of themselves.
fn declare_types(world: &mut World) {
    world.declare_resource::<Dice>(|it| it.saved("Dice"));
    world.declare_resource::<Score>(|it| it.saved("Score"));
    world.declare_event::<RockBroken>(|it| it.saved("RockBroken"));
    world.declare_event::<ShipLost>(|it| it.saved("ShipLost"));
    // Each step fills it before any system reads it.
    world.declare_resource::<Grid>(|it| it.outside_simulation());
    // No system takes it, so a world that has just begun would not know it.
    world.register::<Spark>();
}
