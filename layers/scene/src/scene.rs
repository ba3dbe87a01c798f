//! A world, its driver and its subsystems in one value.

use std::{
    borrow::{Borrow, BorrowMut},
    fmt, thread,
    time::Duration,
};

use turnstile_ecs::{Value, World, check_replay, save::LoadReport, schedule::Schedule};

use crate::{
    phase::{Driver, FrameError, Progress},
    streaming::{StreamError, Streaming},
    subsystem::{MethodError, Subsystems},
};

/// All that a frame needs, for those who want [`step`](Self::step) and no more. Its fields can be
/// borrowed at the same time.
///
/// An `EventReader` sees what was sent before its own phase began, so harvest reads the events of its frame.
/// A frame costs what its four schedules do, two more calls of `maintain`, and four virtual calls for each
/// subsystem.
///
/// Dropping a scene that has a [`Streaming`] keeps all progress, as [`close`](Self::close) does. It can only
/// log an error, and does nothing during a panic.
///
/// Here a game is saved, ended, resumed and loaded:
///
/// ```
/// use turnstile_ecs::prelude::*;
/// use turnstile_scene::{Bounds, Driver, FolderStore, Grid, Observer, PersistentId, Scene, Streamed, Streaming};
///
/// type Outcome<T> = Result<T, Box<dyn std::error::Error>>;
///
/// fn start(folder: &std::path::Path) -> Outcome<Scene> {
///     let mut scene = Scene::new(World::new(), Driver::builder().build()?);
///     let streaming = Streaming::new(&mut scene.world, Grid::new([64.0; 3]), FolderStore::open(folder)?)?;
///     scene.subsystems.register(streaming.waiting())?;
///     Ok(scene)
/// }
///
/// fn main() -> Outcome<()> {
///     let (folder, at) = (tempfile::tempdir()?, |x: f32| Bounds::around([x, 9.0, 9.0], [1.0; 3]));
///     let mut scene = start(folder.path())?;
///     let player = scene.world.spawn((at(9.0), Observer::new(4.0, 8.0, 1.0)));
///     let far_chest = scene.world.spawn((at(900.0), Streamed, PersistentId(7)));
///     scene.step()?;
///     scene.save_slot("quick")?;
///     scene.world.delete_entity(far_chest)?;
///     drop(scene); // This keeps all progress too.
///
///     let mut scene = start(folder.path())?;
///     assert!(scene.resume()?);
///     assert!(scene.world.is_alive(player) && !scene.world.is_alive(far_chest));
///     scene.load_slot("quick")?;
///     assert!(scene.world.is_alive(far_chest));
///     Ok(())
/// }
/// ```
#[non_exhaustive]
pub struct Scene {
    /// The entities and resources.
    pub world: World,
    /// The schedules of the phases.
    pub driver: Driver,
    /// What hooks the phases, and can be called by name.
    pub subsystems: Subsystems,
}

impl Scene {
    /// A scene without subsystems.
    pub fn new(world: World, driver: Driver) -> Self {
        Self { world, driver, subsystems: Subsystems::default() }
    }

    /// Runs the four phases, with exactly one fixed step. After an error the rest of the frame still runs.
    ///
    /// It returns the first error, with its phase and its system or subsystem. That holds the others.
    ///
    /// # Panics
    /// If a system or a hook does. The rest of the frame is left out, and the next step works.
    pub fn step(&mut self) -> Result<(), FrameError> {
        self.frame(None)
    }

    /// [`step`](Self::step), for a frame that stands for `elapsed` time. Each phase runs the fixed steps
    /// that are then due.
    ///
    /// So all of A's steps come before B's. To alternate them, call `step` for each.
    pub fn step_for(&mut self, elapsed: Duration) -> Result<(), FrameError> {
        self.frame(Some(elapsed))
    }

    fn frame(&mut self, elapsed: Option<Duration>) -> Result<(), FrameError> {
        self.subsystems.get_mut().into_iter().for_each(Streaming::attend);
        let (simulation, harvest) = self.driver.all_schedules();
        Progress::new(&mut self.world, &mut self.subsystems, elapsed).run_all(simulation, harvest)
    }

    /// The world and the schedules that simulate it, as snapshots and saves take them.
    ///
    /// ```
    /// use turnstile_ecs::{OutputResource, prelude::*};
    /// use turnstile_scene::{Driver, Scene};
    ///
    /// #[derive(Component, Clone)]
    /// #[turnstile(rewound)]
    /// struct Height(i32);
    ///
    /// #[derive(Default)]
    /// struct Visible(Vec<Entity>);
    ///
    /// impl OutputResource for Visible {}
    ///
    /// fn fall(mut heights: WriteStorage<Height>) {
    ///     (&mut heights).join().for_each(|height| height.0 -= 1);
    /// }
    ///
    /// fn cull(entities: Entities, heights: ReadStorage<Height>, mut visible: Write<Visible>) {
    ///     visible.0 = (&entities, &heights).join().filter(|(_, it)| it.0 < 10).map(|(it, _)| it).collect();
    /// }
    ///
    /// let driver = Driver::builder().simulate_a(|it| it.add(Stage::Fixed, fall)).harvest(cull).build()?;
    /// let mut scene = Scene::new(World::new(), driver);
    /// let ball = scene.world.spawn(Height(10));
    ///
    /// let (world, schedules) = scene.simulation();
    /// let start = Snapshot::take(world, schedules)?;
    ///
    /// scene.step()?;
    /// assert_eq!(scene.world.fetch::<Visible>().0, [ball]);
    ///
    /// let (world, schedules) = scene.simulation();
    /// start.restore(world, schedules)?;
    /// assert_eq!(scene.world.read_storage::<Height>().get(ball).unwrap().0, 10);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn simulation(&mut self) -> (&mut World, [&mut Schedule; 3]) {
        (&mut self.world, self.driver.schedules())
    }

    /// [`check_replay`] of one whole [`step`](Self::step). The hooks run too, so it finds a subsystem
    /// whose own state decides what the world does.
    pub fn check_replay(&mut self) -> Result<(), FrameError> {
        let ((simulation, harvest), mut outcome) = (self.driver.all_schedules(), Ok(()));
        let verdict = check_replay(&mut self.world, simulation, |world, simulation| {
            let this_run =
                Progress::new(world, &mut self.subsystems, None).run_all(simulation, harvest);
            if outcome.is_ok() {
                outcome = this_run;
            }
            Ok(())
        });
        outcome.and(verdict.map_err(FrameError::Replay))
    }

    /// The registered [`Streaming`], which also lists and deletes slots.
    pub fn streaming(&mut self) -> Result<&mut Streaming, StreamError> {
        self.subsystems.get_mut().ok_or(StreamError::NotRegistered)
    }

    /// [`Streaming::save_slot`], with this scene's world and schedules.
    pub fn save_slot(&mut self, name: &str) -> Result<(), StreamError> {
        let (streaming, world, schedules) = self.streamed_game()?;
        streaming.save_slot(name, world, schedules)
    }

    /// [`Streaming::load_slot`], into this scene's world and schedules.
    pub fn load_slot(&mut self, name: &str) -> Result<LoadReport, StreamError> {
        let (streaming, world, schedules) = self.streamed_game()?;
        streaming.load_slot(name, world, schedules)
    }

    /// [`Streaming::resume`], into this scene's world and schedules.
    pub fn resume(&mut self) -> Result<bool, StreamError> {
        let (streaming, world, schedules) = self.streamed_game()?;
        streaming.resume(world, schedules)
    }

    /// Drops the scene, and returns the error that a drop could only log. See [`Streaming::close`].
    pub fn close(mut self) -> Result<(), StreamError> {
        let streaming = self.subsystems.take::<Streaming>();
        streaming.map_or(Ok(()), |it| it.close(&mut self.world, self.driver.schedules()))
    }

    fn streamed_game(
        &mut self,
    ) -> Result<(&mut Streaming, &mut World, [&mut Schedule; 3]), StreamError> {
        let streaming = self.subsystems.get_mut::<Streaming>().ok_or(StreamError::NotRegistered)?;
        streaming.attend();
        Ok((streaming, &mut self.world, self.driver.schedules()))
    }

    /// [`Subsystems::call`], on this scene's world.
    pub fn call(
        &mut self,
        subsystem: &str,
        method: &str,
        arguments: &[Value],
    ) -> Result<Value, MethodError> {
        self.subsystems.call(&mut self.world, subsystem, method, arguments)
    }
}

impl Borrow<World> for Scene {
    fn borrow(&self) -> &World {
        &self.world
    }
}

/// So the network layer's server takes a scene in place of a world.
impl BorrowMut<World> for Scene {
    fn borrow_mut(&mut self) -> &mut World {
        &mut self.world
    }
}

impl Drop for Scene {
    fn drop(&mut self) {
        // A panic may have left a frame half done. What is not streamed need not be savable, and `resume`
        // tells of that.
        if !thread::panicking()
            && let Ok((streaming, world, schedules)) = self.streamed_game()
            && let Err(error) = streaming.save_on_exit(world, schedules.into())
        {
            log::error!("the progress since the last flush or slot was not kept on exit: {error}");
        }
    }
}

impl fmt::Debug for Scene {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { driver, subsystems, .. } = self;
        f.debug_struct("Scene")
            .field("driver", driver)
            .field("subsystems", subsystems)
            .finish_non_exhaustive()
    }
}
