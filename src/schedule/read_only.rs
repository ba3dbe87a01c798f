//! A schedule whose systems leave the simulation as it is.

use std::ops::Deref;

use shred::World;

use super::{
    BuildError, IntoReadOnlySystems, RunError, Schedule, ScheduleBuilder, Stage, read_only,
};
use crate::world::editor::Editor;
use crate::world::{ReadOnlyGuard, WorldOps, maintain};

/// A [`Schedule`] of one stage, whose systems are all [read-only](crate::system::ReadOnlyParam). It is outside
/// the simulation: snapshots do not need it, and its change terms see a restore as one more change.
///
/// ```
/// use turnstile_ecs::{OutputResource, ReadOnlySchedule, prelude::*};
///
/// #[derive(Component)]
/// struct Sprite;
///
/// #[derive(Default)]
/// struct DrawList(Vec<Entity>);
///
/// impl OutputResource for DrawList {}
///
/// fn list(entities: Entities, sprites: ReadStorage<Sprite>, mut list: Write<DrawList>) {
///     list.0 = (&entities, &sprites).join().map(|(entity, _)| entity).collect();
/// }
///
/// let mut world = World::new();
/// let hero = world.spawn(Sprite);
/// ReadOnlySchedule::builder().add(list).build()?.run(&mut world)?;
/// assert_eq!(world.fetch::<DrawList>().0, [hero]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct ReadOnlySchedule(Schedule);

impl ReadOnlySchedule {
    /// A builder with no systems.
    pub fn builder() -> ReadOnlyScheduleBuilder {
        ReadOnlyScheduleBuilder::default()
    }

    /// As [`Schedule::setup`].
    pub fn setup(&mut self, world: &mut World) {
        self.0.setup(world);
    }

    /// Calls `maintain`, so that nothing is left to happen meanwhile, then
    /// [`update_view`](WorldOps::update_view), and runs each system once.
    ///
    /// # Panics
    /// If a system panics, as one does that creates or deletes an entity, or queues a lazy update.
    /// The schedule and the world can be used afterwards.
    pub fn run(&mut self, world: &mut World) -> Result<(), RunError> {
        self.0.setup(world);
        let mut faults = maintain(&mut Editor::new(world));
        faults.extend(world.update_view().err().into_iter().flat_map(|error| error.into_faults()));
        self.0.report_with_next_frame(world, faults);
        self.0.run(ReadOnlyGuard::new(world).0)
    }

    /// As [`Schedule::set_profiling`].
    pub fn set_profiling(&mut self, on: bool) {
        self.0.set_profiling(on);
    }
}

/// For its profile and its graph.
impl Deref for ReadOnlySchedule {
    type Target = Schedule;

    #[inline]
    fn deref(&self) -> &Schedule {
        &self.0
    }
}

/// Builds a [`ReadOnlySchedule`].
#[derive(Default)]
#[must_use = "call `build`"]
pub struct ReadOnlyScheduleBuilder(ScheduleBuilder);

impl ReadOnlyScheduleBuilder {
    /// Adds a system or a tuple of them.
    #[expect(clippy::should_implement_trait, reason = "it is `ScheduleBuilder`'s name")]
    pub fn add<Marker>(self, systems: impl IntoReadOnlySystems<Marker>) -> Self {
        Self(self.0.add(Stage::Update, read_only(systems).0))
    }

    /// As [`ScheduleBuilder::with_pool`].
    #[cfg(feature = "parallel")]
    pub fn with_pool(self, pool: std::sync::Arc<rayon::ThreadPool>) -> Self {
        Self(self.0.with_pool(pool))
    }

    /// As [`ScheduleBuilder::build`]. Two systems that write one output need an order.
    pub fn build(self) -> Result<ReadOnlySchedule, BuildError> {
        let mut schedule = self.0.build()?;
        schedule.has_clock = false;
        Ok(ReadOnlySchedule(schedule))
    }
}
