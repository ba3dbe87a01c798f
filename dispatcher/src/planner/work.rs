//! What the planner runs, and where.

use shred::World;

use crate::tickets::Access;

/// Whether the steps after a checkpoint may start.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flow {
    /// They may.
    Continue,
    /// The run ends once the steps before it have.
    Halt,
}

/// The body of a step.
pub trait Work {
    /// Stage one of a two-stage system: lists this frame's data.
    fn ask(&mut self, _access: &mut Access) {}

    /// Processes the data. Only a checkpoint may halt.
    fn run(&mut self, world: &World) -> Flow;
}

/// A system that chooses its data anew each frame.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a two-stage system",
    note = "make one with `two_stage(|w| (w.write::<A>(), w.entities()), |(a, entities)| ..)`"
)]
pub trait TwoStage: Work {
    /// Covers whatever stage one may ask for.
    fn widest_access(&self) -> Access;

    /// Creates whatever stage one may ask for.
    fn setup(&mut self, world: &mut World);

    /// What to call the system if it is given no name.
    fn name(&self) -> String;
}

/// A world, and the way in which a frame came by it.
#[derive(Clone, Copy)]
pub struct Venue<'a> {
    pub(crate) world: &'a World,
    /// Set if threads outside the frame draw tickets too.
    #[cfg(feature = "parallel")]
    pub(crate) shared: Option<&'a crate::sync::Mutex<crate::tickets::Queues>>,
}

impl<'a> From<&'a World> for Venue<'a> {
    fn from(world: &'a World) -> Self {
        Self {
            world,
            #[cfg(feature = "parallel")]
            shared: None,
        }
    }
}
