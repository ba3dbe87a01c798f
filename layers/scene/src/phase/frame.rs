//! A frame whose type says which phase it is in.

use std::{fmt, marker::PhantomData, time::Duration};

use turnstile_ecs::World;

use super::{
    Boundary, Driver, FrameError, Harvest, Progress, SimulateA, SimulateB, Witness, WorldView,
};
use crate::subsystem::Subsystems;

/// A frame in the phase `P`, whose schedule and hooks have run. Use its `parts` for more work in that
/// phase, and go on to the next.
///
/// It owns the driver, so dropping it or a panic drops that too. A [`Scene`](crate::Scene) keeps its own.
///
/// ```
/// # use turnstile_ecs::prelude::*;
/// use turnstile_scene::{Boundary, Driver, Subsystems, Witness};
///
/// fn retire(world: &mut World, _: Witness<Boundary>) {
///     world.delete_all();
/// }
///
/// let (mut world, mut subsystems) = (World::new(), Subsystems::default());
/// let mut driver = Driver::builder().build()?;
/// for _ in 0..3 {
///     let mut frame = driver.simulate_a(&mut world, &mut subsystems);
///     frame.parts().0.spawn(());
///
///     let mut frame = frame.simulate_b().harvest();
///     assert_eq!(frame.parts().0.run(|entities: Entities| entities.join().count()), 1);
///
///     let mut frame = frame.boundary();
///     let (world, _, phase) = frame.parts();
///     retire(world, phase);
///
///     let outcome;
///     (driver, outcome) = frame.end();
///     outcome?;
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[must_use = "go on to the boundary, which gives the driver back"]
pub struct Frame<'f, P> {
    driver: Driver,
    progress: Progress<'f>,
    phase: PhantomData<P>,
}

impl<'f, P> Frame<'f, P> {
    fn enter<Next>(self) -> Frame<'f, Next> {
        Frame { driver: self.driver, progress: self.progress, phase: PhantomData }
    }
}

impl<'f> Frame<'f, SimulateA> {
    pub(super) fn begin(
        mut driver: Driver,
        world: &'f mut World,
        subsystems: &'f mut Subsystems,
        elapsed: Option<Duration>,
    ) -> Self {
        let mut progress = Progress::new(world, subsystems, elapsed);
        progress.set_up(driver.simulation.each_mut(), &mut driver.harvest);
        let [schedule, _, _] = driver.schedules();
        progress.simulate_a(schedule);
        Self { driver, progress, phase: PhantomData }
    }

    /// The world, the subsystems, and this phase's witness.
    pub fn parts(&mut self) -> (&mut World, &mut Subsystems, Witness<'_, SimulateA>) {
        (self.progress.world, self.progress.subsystems, Witness::new())
    }

    /// Runs the second phase.
    pub fn simulate_b(mut self) -> Frame<'f, SimulateB> {
        let [_, schedule, _] = self.driver.schedules();
        self.progress.simulate_b(schedule);
        self.enter()
    }
}

impl<'f> Frame<'f, SimulateB> {
    /// The world, the subsystems, and this phase's witness.
    pub fn parts(&mut self) -> (&mut World, &mut Subsystems, Witness<'_, SimulateB>) {
        (self.progress.world, self.progress.subsystems, Witness::new())
    }

    /// Runs the third phase.
    pub fn harvest(mut self) -> Frame<'f, Harvest> {
        self.progress.harvest(&mut self.driver.harvest);
        self.enter()
    }
}

impl<'f> Frame<'f, Harvest> {
    /// A view of the world, the subsystems, and this phase's witness.
    pub fn parts(&mut self) -> (WorldView<'_>, &mut Subsystems, Witness<'_, Harvest>) {
        (WorldView(self.progress.world), self.progress.subsystems, Witness::new())
    }

    /// Runs the last phase.
    pub fn boundary(mut self) -> Frame<'f, Boundary> {
        let [_, _, schedule] = self.driver.schedules();
        self.progress.boundary(schedule);
        self.enter()
    }
}

impl Frame<'_, Boundary> {
    /// The world, the subsystems, and this phase's witness.
    pub fn parts(&mut self) -> (&mut World, &mut Subsystems, Witness<'_, Boundary>) {
        (self.progress.world, self.progress.subsystems, Witness::new())
    }

    /// Does the world's deferred work, and gives the driver back with the frame's errors.
    #[must_use = "the next frame needs the driver"]
    pub fn end(self) -> (Driver, Result<(), FrameError>) {
        (self.driver, self.progress.end())
    }
}

impl<P> fmt::Debug for Frame<'_, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Frame").field("phase", &self.phase).finish_non_exhaustive()
    }
}
