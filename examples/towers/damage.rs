//! What a hit does.

use serde::{Deserialize, Serialize};
use turnstile_ecs::prelude::*;

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
#[turnstile(saved)]
pub struct Health(pub u32);

/// It bubbles, so a creep takes what its shield could not.
pub struct Hit {
    pub damage: u32,
}

pub fn plugin(builder: ScheduleBuilder) -> ScheduleBuilder {
    builder.on_setup(|world| world.observe(take_hit))
}

fn take_hit(mut hit: On<Hit>, mut healths: WriteStorage<Health>, mut commands: Commands) {
    // An earlier hit of this step may have deleted it.
    let Some(health) = healths.get_mut(hit.entity()) else { return };
    if hit.damage < health.0 {
        health.0 -= hit.damage;
        hit.stop();
    } else {
        hit.damage -= health.0;
        commands.delete(hit.entity());
    }
}
