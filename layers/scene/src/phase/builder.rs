//! Collects the systems of each phase.

use std::sync::Arc;

use turnstile_ecs::{
    ScheduleBuilder,
    rayon::ThreadPool,
    schedule::{IntoReadOnlySystems, ReadOnlyScheduleBuilder},
};

use super::{Driver, DriverError, Phase};

/// Builds a [`Driver`]. Each method adds to what its phase has, and a phase may stay empty.
#[derive(Default)]
#[must_use = "call `build`"]
pub struct DriverBuilder {
    simulate_a: ScheduleBuilder,
    simulate_b: ScheduleBuilder,
    harvest: ReadOnlyScheduleBuilder,
    boundary: ScheduleBuilder,
}

impl DriverBuilder {
    /// Adds systems, stages or plugins to the schedule of gameplay.
    pub fn simulate_a(self, add: impl FnOnce(ScheduleBuilder) -> ScheduleBuilder) -> Self {
        Self { simulate_a: add(self.simulate_a), ..self }
    }

    /// Adds to the schedule in which physics writes back. With
    /// [`Commands::modify`](turnstile_ecs::system::Commands::modify), its systems write one component side by side.
    ///
    /// ```
    /// # use turnstile_ecs::prelude::*;
    /// # use turnstile_scene::{Driver, Scene};
    /// #[derive(Component)]
    /// struct Position(f32);
    ///
    /// #[derive(Component)]
    /// struct Body(f32);
    ///
    /// #[derive(Component)]
    /// struct Cloth(f32);
    ///
    /// fn bodies(entities: Entities, bodies: ReadStorage<Body>, mut commands: Commands) {
    ///     for (entity, &Body(solved)) in (&entities, &bodies).join() {
    ///         commands.modify(entity, move |position: &mut Position| position.0 = solved);
    ///     }
    /// }
    ///
    /// fn cloth(entities: Entities, cloth: ReadStorage<Cloth>, mut commands: Commands) {
    ///     commands.par_for_each((&entities, &cloth).par_join(), |commands, (entity, &Cloth(solved))| {
    ///         commands.modify(entity, move |position: &mut Position| position.0 = solved);
    ///     });
    /// }
    ///
    /// let driver = Driver::builder().simulate_b(|it| it.add(Stage::Fixed, (bodies, cloth))).build()?;
    /// let mut scene = Scene::new(World::new(), driver);
    /// let flag = scene.world.spawn((Position(0.0), Cloth(2.0)));
    /// scene.step()?;
    /// assert_eq!(scene.world.read_storage::<Position>().get(flag).unwrap().0, 2.0);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// Such a write costs a place in the system's queue, and a `get_mut` on one thread. A lone writer is faster
    /// with a `WriteStorage`.
    pub fn simulate_b(self, add: impl FnOnce(ScheduleBuilder) -> ScheduleBuilder) -> Self {
        Self { simulate_b: add(self.simulate_b), ..self }
    }

    /// Adds systems that only read the simulation. They put their results in an
    /// [`OutputResource`](turnstile_ecs::OutputResource).
    ///
    /// Any other system does not compile. To order, label or skip one, wrap it in
    /// [`read_only`](turnstile_ecs::read_only). Nothing guards a `Mutex` or an atomic inside your own types.
    ///
    /// Here the harvest works out what a camera draws:
    ///
    /// ```rust
    /// use turnstile_ecs::{OutputResource, prelude::*};
    /// use turnstile_scene::{Bounds, Camera, DepthRange, Detail, DrawList, Driver, MeshClass, MeshRange, MeshTable, Scene, SpatialIndex};
    ///
    /// #[derive(Default)]
    /// struct Drawn(Vec<DrawList>);
    ///
    /// impl OutputResource for Drawn {}
    ///
    /// fn approach(mut bounds: WriteStorage<Bounds>) {
    ///     (&mut bounds).join().for_each(|it| *it = it.translated([0.0, 0.0, 20.0]));
    /// }
    ///
    /// fn cull(bounds: ReadStorage<Bounds>, classes: ReadStorage<MeshClass>, table: Read<MeshTable>, mut drawn: Write<Drawn>) {
    ///     // By columns. It looks down -z from the origin, with reversed depth and no far plane.
    ///     let matrix = [[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 0.0, -1.0], [0.0, 0.0, 0.1, 0.0]];
    ///     let cameras = [Camera::new(matrix, DepthRange::ZeroToOne, [0.0; 3])];
    ///     table.harvest(&SpatialIndex::of(&bounds), &classes, &cameras, &mut drawn.0).expect("every class is in the table");
    /// }
    ///
    /// fn main() -> Result<(), Box<dyn std::error::Error>> {
    ///     let driver = Driver::builder().simulate_a(|it| it.add(Stage::Fixed, approach)).harvest(cull).build()?;
    ///     let (mut scene, mut table) = (Scene::new(World::new(), driver), MeshTable::default());
    ///     let tree = table.add(Detail::ByDistance, [(MeshRange::new(0..900, 0), 50.0), (MeshRange::new(900..936, 300), 500.0)])?;
    ///     scene.world.insert(table);
    ///     let [ahead, _passed] = [-90.0, -10.0].map(|z| scene.world.spawn((Bounds::around([0.0, 0.0, z], [1.0; 3]), tree)));
    ///
    ///     scene.step()?;
    ///     assert_eq!(scene.world.read_resource::<Drawn>().0[0].instances(), [ahead.id()]);
    ///     Ok(())
    /// }
    /// ```
    pub fn harvest<Marker>(self, systems: impl IntoReadOnlySystems<Marker>) -> Self {
        Self { harvest: self.harvest.add(systems), ..self }
    }

    /// Adds to the schedule that ends the frame. It is part of the simulation.
    pub fn boundary(self, add: impl FnOnce(ScheduleBuilder) -> ScheduleBuilder) -> Self {
        Self { boundary: add(self.boundary), ..self }
    }

    /// Runs the systems of every phase inside `pool`. Hooks stay on the calling thread.
    pub fn with_pool(self, pool: Arc<ThreadPool>) -> Self {
        Self {
            simulate_a: self.simulate_a.with_pool(pool.clone()),
            simulate_b: self.simulate_b.with_pool(pool.clone()),
            harvest: self.harvest.with_pool(pool.clone()),
            boundary: self.boundary.with_pool(pool),
        }
    }

    /// Builds the schedules. Those that simulate are named `simulate A`, `simulate B` and `boundary`.
    pub fn build(self) -> Result<Driver, DriverError> {
        let within = |phase| move |source| DriverError { phase, source: Box::new(source) };
        let named = |builder: ScheduleBuilder, phase: Phase| {
            builder.with_name(phase.to_string()).build().map_err(within(phase))
        };
        Ok(Driver {
            simulation: [
                named(self.simulate_a, Phase::SimulateA)?,
                named(self.simulate_b.continuing_frames(), Phase::SimulateB)?,
                named(self.boundary.continuing_frames(), Phase::Boundary)?,
            ]
            .into(),
            harvest: self.harvest.build().map_err(within(Phase::Harvest))?.into(),
        })
    }
}
