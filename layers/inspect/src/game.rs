//! What the inspector needs of a game.

use std::{borrow::BorrowMut, convert::Infallible, fmt::Display, time::Duration};

use turnstile_ecs::{
    RunError,
    prelude::*,
    schedule::{Graph, Profile},
    snapshot::SnapshotError,
};

/// A world, and the way to run one frame of it.
///
/// These are games already, and so is a `&mut` to any game:
///
/// | Type | A frame is |
/// |---|---|
/// | `(World, Schedule)` | `run`, or `run_for` |
/// | `(World, Dispatcher)` | `dispatch`, and then `maintain` |
/// | `Scene`, with the feature `scene` | `step`, or `step_for` |
///
/// Either half of a pair may be a `&mut`. For a frame of your own, write the first two methods.
///
/// ```
/// use std::time::Duration;
/// use turnstile_ecs::{RunError, prelude::*};
///
/// struct Match {
///     world: World,
///     rules: Schedule,
///     physics: Schedule,
/// }
///
/// impl turnstile_inspect::Game for Match {
///     type Error = RunError;
///
///     fn simulation(&mut self) -> (&mut World, Vec<&mut Schedule>) {
///         (&mut self.world, vec![&mut self.rules, &mut self.physics])
///     }
///
///     fn run_frame(&mut self, _: Option<Duration>) -> Result<(), RunError> {
///         self.rules.run(&mut self.world)?;
///         self.physics.run(&mut self.world)
///     }
/// }
/// ```
pub trait Game {
    /// What a frame can fail with.
    type Error: Display;

    /// The world and the schedules that simulate it, as snapshots and saves take them.
    fn simulation(&mut self) -> (&mut World, Vec<&mut Schedule>);

    /// Runs one frame, which stands for `elapsed` time if that is given.
    fn run_frame(&mut self, elapsed: Option<Duration>) -> Result<(), Self::Error>;

    /// Does the first thing that the next frame would: runs the observers for what the main loop has done, such as
    /// `world.trigger`. The inspector calls it before that frame's snapshot, which could not hold their work.
    ///
    /// By default it has the first schedule [do so](Schedule::run_observers).
    fn run_observers(&mut self) {
        let (world, mut schedules) = self.simulation();
        schedules.first_mut().into_iter().for_each(|schedule| schedule.run_observers(world));
    }

    /// The graph of each schedule or dispatcher, in the order in which they run.
    fn graphs(&mut self) -> Vec<Graph> {
        self.simulation().1.iter().map(|schedule| schedule.graph()).collect()
    }

    /// Switches the profiling of each of them on or off.
    fn set_profiling(&mut self, on: bool) {
        self.simulation().1.into_iter().for_each(|schedule| schedule.set_profiling(on));
    }

    /// The latest profile of each, or none while profiling is off.
    fn profiles(&mut self) -> Vec<Profile> {
        self.simulation().1.iter().filter_map(|schedule| schedule.profile()).collect()
    }
}

impl<G: Game + ?Sized> Game for &mut G {
    type Error = G::Error;

    fn simulation(&mut self) -> (&mut World, Vec<&mut Schedule>) {
        G::simulation(self)
    }

    fn run_frame(&mut self, elapsed: Option<Duration>) -> Result<(), G::Error> {
        G::run_frame(self, elapsed)
    }

    fn run_observers(&mut self) {
        G::run_observers(self);
    }

    fn graphs(&mut self) -> Vec<Graph> {
        G::graphs(self)
    }

    fn set_profiling(&mut self, on: bool) {
        G::set_profiling(self, on);
    }

    fn profiles(&mut self) -> Vec<Profile> {
        G::profiles(self)
    }
}

macro_rules! pairs {
    ($($schedule:ty, $dispatcher:ty;)*) => {$(
        impl<W: BorrowMut<World>> Game for (W, $schedule) {
            type Error = RunError;

            fn simulation(&mut self) -> (&mut World, Vec<&mut Schedule>) {
                (self.0.borrow_mut(), vec![&mut self.1])
            }

            fn run_frame(&mut self, elapsed: Option<Duration>) -> Result<(), RunError> {
                match elapsed {
                    Some(elapsed) => self.1.run_for(self.0.borrow_mut(), elapsed),
                    None => self.1.run(self.0.borrow_mut()),
                }
            }
        }

        impl<W: BorrowMut<World>> Game for (W, $dispatcher) {
            type Error = Infallible;

            fn simulation(&mut self) -> (&mut World, Vec<&mut Schedule>) {
                (self.0.borrow_mut(), Vec::new())
            }

            fn run_frame(&mut self, _: Option<Duration>) -> Result<(), Infallible> {
                let world = self.0.borrow_mut();
                self.1.dispatch(world);
                world.maintain();
                Ok(())
            }

            fn graphs(&mut self) -> Vec<Graph> {
                vec![self.1.graph()]
            }

            fn set_profiling(&mut self, on: bool) {
                self.1.set_profiling(on);
            }

            fn profiles(&mut self) -> Vec<Profile> {
                Vec::from_iter(self.1.profile())
            }
        }
    )*};
}

pairs! {
    Schedule, Dispatcher<'_, '_>;
    &mut Schedule, &mut Dispatcher<'_, '_>;
}

#[cfg(feature = "scene")]
mod scene {
    use turnstile_scene::{Driver, FrameError, Scene};

    use super::*;

    fn each_phase<T>(driver: &mut Driver, look: impl Fn(&Schedule) -> T) -> [T; 4] {
        let harvest = look(driver.harvest_schedule());
        let [a, b, boundary] = driver.schedules().map(|schedule| look(schedule));
        [a, b, harvest, boundary]
    }

    impl Game for Scene {
        type Error = FrameError;

        fn simulation(&mut self) -> (&mut World, Vec<&mut Schedule>) {
            let (world, schedules) = Scene::simulation(self);
            (world, schedules.into())
        }

        fn run_frame(&mut self, elapsed: Option<Duration>) -> Result<(), FrameError> {
            match elapsed {
                Some(elapsed) => self.step_for(elapsed),
                None => self.step(),
            }
        }

        fn run_observers(&mut self) {
            // As a step does, so that the later phases get the events that they send.
            self.driver.schedules().into_iter().for_each(|it| it.setup(&mut self.world));
            self.driver.harvest_schedule().setup(&mut self.world);
            self.driver.schedules()[0].run_observers(&mut self.world);
        }

        fn graphs(&mut self) -> Vec<Graph> {
            each_phase(&mut self.driver, Schedule::graph).into()
        }

        fn set_profiling(&mut self, on: bool) {
            self.driver.schedules().into_iter().for_each(|schedule| schedule.set_profiling(on));
            self.driver.harvest_schedule().set_profiling(on);
        }

        fn profiles(&mut self) -> Vec<Profile> {
            each_phase(&mut self.driver, Schedule::profile).into_iter().flatten().collect()
        }
    }
}

/// A game whose errors are text, so that the rest of the crate is compiled once.
pub(crate) type AnyGame<'a> = dyn Game<Error = String> + 'a;

pub(crate) struct Erased<G>(pub(crate) G);

impl<G: Game> Game for Erased<G> {
    type Error = String;

    fn simulation(&mut self) -> (&mut World, Vec<&mut Schedule>) {
        self.0.simulation()
    }

    fn run_frame(&mut self, elapsed: Option<Duration>) -> Result<(), String> {
        self.0.run_frame(elapsed).map_err(|error| error.to_string())
    }

    fn run_observers(&mut self) {
        self.0.run_observers();
    }

    fn graphs(&mut self) -> Vec<Graph> {
        self.0.graphs()
    }

    fn set_profiling(&mut self, on: bool) {
        self.0.set_profiling(on);
    }

    fn profiles(&mut self) -> Vec<Profile> {
        self.0.profiles()
    }
}

impl AnyGame<'_> {
    pub(crate) fn world(&mut self) -> &mut World {
        self.simulation().0
    }

    pub(crate) fn snapshot(&mut self) -> Result<Snapshot, SnapshotError> {
        let (world, schedules) = self.simulation();
        Snapshot::take(world, schedules)
    }

    pub(crate) fn restore(&mut self, snapshot: &Snapshot) -> Result<(), SnapshotError> {
        let (world, schedules) = self.simulation();
        snapshot.restore(world, schedules)
    }

    /// Runs a frame again. Its errors were reported when it first ran, and the rest of it still runs.
    pub(crate) fn rerun_frame(&mut self, elapsed: Option<Duration>) {
        _ = self.run_frame(elapsed);
    }
}
