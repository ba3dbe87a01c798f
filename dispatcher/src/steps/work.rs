//! What the planner runs.

use shred::World;

use crate::frame_world::FrameWorld;
use crate::tickets::Access;

/// How a step ended, and so whether the steps after it may start.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flow {
    /// They may.
    Continue,
    /// They may, and the step did nothing, so its time says nothing about its cost.
    Skipped,
    /// The run ends once the steps before it have.
    Halt,
}

/// The body of a step.
pub trait Work {
    /// Creates what it needs in the world.
    fn setup(&mut self, _world: &mut World) {}

    /// Stage one of a two-stage system: lists this frame's data.
    fn ask(&mut self, _access: &mut Access) {}

    /// Processes the data. Only a checkpoint may halt.
    fn run(&mut self, world: FrameWorld<'_>) -> Flow;

    /// Takes away what it made.
    fn dispose(self: Box<Self>, _world: &mut World) {}
}

/// A system that chooses its data anew each frame.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a two-stage system",
    note = "make one with `two_stage(|w| (w.write::<A>(), w.entities()), |(a, entities)| ..)`"
)]
pub trait TwoStage: Work {
    /// Covers whatever stage one may ask for.
    fn widest_access(&self) -> Access;

    /// What to call the system if it is given no name.
    fn name(&self) -> String;
}
