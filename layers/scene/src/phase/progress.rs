//! What each phase does. It only borrows the schedules, so that a panic does not take them from a scene.

use std::{mem, time::Duration};

use turnstile_ecs::{ReadOnlySchedule, RunError, World, schedule::Schedule, world::WorldExt};

use super::{FrameError, Phase, Witness, WorldView};
use crate::subsystem::{HookResult, Subsystem, Subsystems};

/// A frame under way.
pub(crate) struct Progress<'f> {
    pub(super) world: &'f mut World,
    pub(super) subsystems: &'f mut Subsystems,
    /// Without it, the frame has exactly one fixed step.
    elapsed: Option<Duration>,
    errors: Errors,
}

impl<'f> Progress<'f> {
    pub(crate) fn new(
        world: &'f mut World,
        subsystems: &'f mut Subsystems,
        elapsed: Option<Duration>,
    ) -> Self {
        Self { world, subsystems, elapsed, errors: Errors(Vec::new()) }
    }

    pub(crate) fn run_all(
        mut self,
        [a, b, boundary]: [&mut Schedule; 3],
        harvest: &mut ReadOnlySchedule,
    ) -> Result<(), FrameError> {
        self.set_up([a, b, boundary], harvest);
        self.simulate_a(a);
        self.simulate_b(b);
        self.harvest(harvest);
        self.boundary(boundary);
        self.end()
    }

    /// The readers of later phases must be known before the first event is sent.
    pub(super) fn set_up(
        &mut self,
        simulation: [&mut Schedule; 3],
        harvest: &mut ReadOnlySchedule,
    ) {
        simulation.into_iter().for_each(|schedule| schedule.setup(self.world));
        harvest.setup(self.world);
    }

    pub(super) fn simulate_a(&mut self, schedule: &mut Schedule) {
        let outcome = self.run(schedule);
        self.call_hooks(Phase::SimulateA, outcome, |it, world| {
            it.simulate_a(world, Witness::new())
        });
    }

    pub(super) fn simulate_b(&mut self, schedule: &mut Schedule) {
        let outcome = self.run(schedule);
        self.call_hooks(Phase::SimulateB, outcome, |it, world| {
            it.simulate_b(world, Witness::new())
        });
    }

    pub(super) fn harvest(&mut self, schedule: &mut ReadOnlySchedule) {
        let outcome = schedule.run(self.world);
        self.call_hooks(Phase::Harvest, outcome, |it, world| {
            it.harvest(&mut WorldView(world), Witness::new())
        });
    }

    pub(super) fn boundary(&mut self, schedule: &mut Schedule) {
        let outcome = self.run(schedule);
        self.call_hooks(Phase::Boundary, outcome, |it, world| it.boundary(world, Witness::new()));
    }

    /// Leaves nothing pending, or a snapshot between two frames would move that work to another time.
    pub(super) fn end(mut self) -> Result<(), FrameError> {
        self.world.maintain();
        FrameError::gather(mem::take(&mut self.errors.0))
    }

    fn run(&mut self, schedule: &mut Schedule) -> Result<(), RunError> {
        match self.elapsed {
            Some(elapsed) => schedule.run_for(self.world, elapsed),
            None => schedule.run(self.world),
        }
    }

    /// `outcome` is that of the phase's schedule.
    fn call_hooks(
        &mut self,
        phase: Phase,
        outcome: Result<(), RunError>,
        hook: impl Fn(&mut dyn Subsystem, &mut World) -> HookResult,
    ) {
        if let Err(source) = outcome {
            self.errors.0.push(FrameError::Schedule { phase, source, others: Vec::new() });
        }
        for (name, subsystem) in self.subsystems.in_order() {
            if let Err(source) = hook(subsystem, self.world) {
                self.errors.0.push(FrameError::Subsystem {
                    phase,
                    name,
                    source,
                    others: Vec::new(),
                });
            }
        }
    }
}

/// They are logged if the frame never ends, since there is then nobody to return them to.
struct Errors(Vec<FrameError>);

impl Drop for Errors {
    fn drop(&mut self) {
        self.0.iter().for_each(|error| log::error!("{error}"));
    }
}
