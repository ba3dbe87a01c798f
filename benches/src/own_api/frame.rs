//! Systems, run as a game runs them.

use bench_kit::{
    Routine,
    population::{Edits, Population},
};
use turnstile_ecs::prelude::*;

pub type Frame = Box<dyn FnMut(&mut World)>;

/// One frame of a schedule that holds `systems`.
pub fn scheduled<Marker>(systems: impl IntoSystems<Marker>) -> Frame {
    let mut schedule = Schedule::builder().add(Stage::Update, systems).build().unwrap();
    Box::new(move |world| schedule.run(world).unwrap())
}

pub fn repeated(mut world: World, mut frame: Frame) -> Routine {
    Routine::repeat(move || frame(&mut world))
}

/// A world that ran `frame` throughout its history.
pub fn played(population: Population, edits: Edits<World, Entity>, frame: &mut Frame) -> World {
    let mut world = World::new();
    population.fill_in_frames(&mut world, &edits, frame);
    world
}

/// Times `frame` in a world that it has [`played`] in.
pub fn after_history(
    population: Population,
    edits: Edits<World, Entity>,
    mut frame: Frame,
) -> Routine {
    repeated(played(population, edits, &mut frame), frame)
}
