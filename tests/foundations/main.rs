//! The registry, the write path, the journal, the exclusive step, and what stands on them.
//!
//! It is a binary of its own, since it replaces the allocator and the logger.

#![cfg(feature = "derive")]

mod conflicts;
mod costs;
mod events;
mod exclusive;
mod fixed_steps;
mod indices;
mod journal;
mod ladder;
mod links;
mod messages;
mod meters;
mod model;
mod registry;
#[allow(dead_code)]
#[path = "../behaviour/samples.rs"]
mod samples;
#[allow(dead_code)]
#[path = "../behaviour/support.rs"]
mod support;
mod worlds;

use std::time::Duration;

use turnstile_ecs::prelude::*;

const STEP: Duration = Duration::from_millis(10);

fn builder() -> ScheduleBuilder {
    Schedule::builder().with_fixed_step(STEP)
}

fn schedule<M>(stage: Stage, systems: impl IntoSystems<M>) -> Schedule {
    builder().add(stage, systems).build().unwrap()
}

fn run(schedule: &mut Schedule, world: &mut World, frames: usize) {
    (0..frames).for_each(|_| schedule.run(world).unwrap());
}

/// Empties the list in which systems have noted what they saw.
fn take<T: Send + Sync + 'static>(world: &mut World) -> Vec<T> {
    std::mem::take(&mut *world.entry().or_insert_with(Vec::new))
}
