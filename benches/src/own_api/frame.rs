//! Systems, run as a game runs them.

use bench_kit::{
    Routine,
    population::{Edits, Population},
};
use turnstile_ecs::{ScheduleBuilder, prelude::*};

pub type Frame = Box<dyn FnMut(&mut World)>;

/// One frame of a schedule that holds `systems`.
pub fn scheduled<Marker>(systems: impl IntoSystems<Marker>) -> Frame {
    frame_of(Schedule::builder().add(Stage::Update, systems))
}

pub fn frame_of(builder: ScheduleBuilder) -> Frame {
    let mut schedule = builder.build().unwrap();
    Box::new(move |world| schedule.run(world).unwrap())
}

pub fn repeated(mut world: World, mut frame: Frame) -> Routine {
    Routine::repeat(move || frame(&mut world))
}

/// Times `frame` in a world that also ran it throughout its history.
pub fn after_history(
    population: Population,
    edits: Edits<World, Entity>,
    mut frame: Frame,
) -> Routine {
    let mut world = World::new();
    population.fill_in_frames(&mut world, &edits, &mut frame);
    repeated(world, frame)
}
