//! The schedules of the four phases.

use std::time::Duration;

use turnstile_ecs::{ReadOnlySchedule, World, schedule::Schedule};

use super::{DriverBuilder, Frame, SimulateA};
use crate::subsystem::Subsystems;

/// The schedules of the four phases. A [`Frame`] consumes it, and only the boundary gives it back.
///
/// A [`Scene`](crate::Scene) does that for you.
#[derive(Debug)]
pub struct Driver {
    // Boxed, since a frame moves the driver in each phase.
    pub(super) simulation: Box<[Schedule; 3]>,
    pub(super) harvest: Box<ReadOnlySchedule>,
}

impl Driver {
    /// A builder with no systems.
    pub fn builder() -> DriverBuilder {
        DriverBuilder::default()
    }

    /// Begins a frame with exactly one fixed step, and runs its first phase.
    pub fn simulate_a<'f>(
        self,
        world: &'f mut World,
        subsystems: &'f mut Subsystems,
    ) -> Frame<'f, SimulateA> {
        Frame::begin(self, world, subsystems, None)
    }

    /// The same for a frame that stands for `elapsed` time. Each phase runs the fixed steps that are
    /// then due.
    pub fn simulate_a_for<'f>(
        self,
        world: &'f mut World,
        subsystems: &'f mut Subsystems,
        elapsed: Duration,
    ) -> Frame<'f, SimulateA> {
        Frame::begin(self, world, subsystems, Some(elapsed))
    }

    /// The schedules of simulate A, simulate B and the boundary, which snapshots and saves take.
    pub fn schedules(&mut self) -> [&mut Schedule; 3] {
        self.simulation.each_mut()
    }

    /// The schedule that is outside the simulation, for its profile and its graph.
    pub fn harvest_schedule(&mut self) -> &mut ReadOnlySchedule {
        &mut self.harvest
    }

    pub(crate) fn all_schedules(&mut self) -> ([&mut Schedule; 3], &mut ReadOnlySchedule) {
        (self.simulation.each_mut(), &mut self.harvest)
    }
}
