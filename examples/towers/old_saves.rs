//! Opens the saves of version 0.2, which had dice of its own.

use serde::{Deserialize, Serialize};
use turnstile_ecs::prelude::*;

use crate::pause::Mode;

#[derive(Serialize, Deserialize)]
struct Dice(u64);

pub fn declare_migrations(world: &mut World) {
    world.declare_resource::<Random>(|it| it.migrate("Dice", 1, |Dice(state)| Random::new(state)));
    world.declare::<DeleteOnExit<Mode>>(|it| {
        it.migrate("DeleteOnExit", 1, |same: DeleteOnExit<Mode>| same)
    });
}
