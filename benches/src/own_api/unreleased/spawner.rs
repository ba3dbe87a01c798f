//! Single spawns that look each storage up once.

use bench_kit::{Routine, work::BATCH};
use turnstile_ecs::prelude::*;

use crate::own_api::columns::{triple, with_fifteen_types};

pub fn spawn_delete() -> Routine {
    let mut world = with_fifteen_types();
    let mut entities = Vec::new();
    Routine::repeat(move || {
        let mut spawner = world.spawner();
        entities.extend((0..BATCH).map(|_| spawner.spawn(triple())));
        entities.drain(..).for_each(|e| spawner.delete(e).unwrap());
    })
}
