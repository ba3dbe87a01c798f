//! A schedule, and the ways to run it.

use std::{fmt, time::Duration};

use shred::World;
#[cfg(feature = "parallel")]
use turnstile_dispatcher::SharedWorld;
use turnstile_dispatcher::{Graph, Profile, internal::Plan};

use super::{
    RunError, ScheduleBuilder,
    host::Way,
    record::Summary,
    setup::Setup,
    stage::StagePlan,
    task::{Errors, Task},
    timestep::Timestep,
    worlds::{PerWorldState, WorldSchedules, Worlds},
};
use crate::system::SystemState;

/// Stages of systems, which run by their tickets. A frame's result, handles included, is the same on
/// any number of threads.
///
/// It can run on several worlds. Its `Local`s, cursors, pending commands, clock and Startup are each
/// world's own, while what a closure has captured stays with the schedule.
///
/// The fields of a specs-style system stay with the schedule too. Such a system may keep what its
/// `setup` made, such as a `ReaderId`, so `setup` is called at each change of world. What is a world's
/// own is freed with that world or with the schedule.
///
/// ```
/// use turnstile_ecs::prelude::*;
///
/// #[derive(Component)]
/// struct Fuse(u32);
///
/// fn light(mut commands: Commands) {
///     commands.spawn(Fuse(2));
/// }
///
/// fn burn(mut fuses: WriteStorage<Fuse>) {
///     (&mut fuses).join().for_each(|fuse| fuse.0 -= 1);
/// }
///
/// fn explode(entities: Entities, fuses: ReadStorage<Fuse>, mut commands: Commands) {
///     let spent = (&entities, &fuses).join().filter(|(_, fuse)| fuse.0 == 0);
///     spent.for_each(|(bomb, _)| commands.delete(bomb));
/// }
///
/// let mut schedule = Schedule::builder()
///     .add(Stage::Startup, light)
///     .add(Stage::Update, workload("bombs", (burn, explode)).in_order())
///     .build()?;
/// let mut world = World::new();
/// schedule.run(&mut world)?;
/// schedule.run(&mut world)?;
/// assert!(world.read_storage::<Fuse>().is_empty());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Schedule {
    pub(super) plan: Plan<Task>,
    /// The stages that have systems.
    pub(super) stages: Vec<StagePlan>,
    pub(super) errors: Errors,
    pub(super) name: String,
    /// Of each system, with its position.
    pub(super) stable_names: Vec<(usize, String)>,
    pub(super) timestep: Timestep,
    /// A read-only schedule has none, and sees the time of the latest frame.
    pub(super) has_clock: bool,
    pub(super) continues_frames: bool,
    pub(super) first_states: Vec<Box<dyn super::first_state::FirstState>>,
    pub(super) setups: Vec<Setup>,
    pub(super) worlds: Worlds,
    /// The world that the systems were last set up for. A specs-style system may keep what its
    /// `setup` made in its own fields, so it is set up at each change of world.
    pub(super) set_up_for: Option<u64>,
    pub(super) summary: Summary,
    #[cfg(feature = "save")]
    pub(super) probe: Option<std::sync::Arc<dyn super::Probe>>,
}

/// Where a schedule stands on one world. Made by [`Schedule::state`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ScheduleState {
    /// What the builder's `with_name` gave it, or else nothing.
    pub name: String,
    /// Whether its Startup stage is over.
    pub has_started: bool,
    /// The time that has passed since its latest fixed step.
    pub leftover_time: Duration,
    /// Its systems and conditions, in the order in which one thread would run them.
    pub systems: Vec<SystemState>,
}

impl Schedule {
    /// A builder with no systems.
    pub fn builder() -> ScheduleBuilder {
        ScheduleBuilder::default()
    }

    /// Does what the first frame on a world would do first: calls the builder's
    /// [setups](ScheduleBuilder::on_setup), creates the storages and default resources that the
    /// systems take, and starts keeping events for their readers.
    pub fn setup(&mut self, world: &mut World) {
        let identity = self.arrive(world);
        let has_started = self.per_world(&identity).has_started;
        self.listen(world, has_started);
    }

    /// Runs one frame that is as long as a fixed step. It has exactly one, unless [`Time`](super::Time)
    /// is paused or scaled.
    ///
    /// If a command or an exclusive system replaces the world, the frame ends there, and the next one
    /// starts the new world.
    ///
    /// # Panics
    /// If a system panics. Running systems finish, and no other starts. The schedule and the world
    /// can be used afterwards, and commands that were queued apply in the next frame on that world.
    /// That frame also runs the Startup systems that had not begun.
    pub fn run(&mut self, world: &mut World) -> Result<(), RunError> {
        self.frame(Way::Owned(world), None)
    }

    /// Runs one frame that stands for `elapsed` time, with as many fixed steps as are then due.
    pub fn run_for(&mut self, world: &mut World, elapsed: Duration) -> Result<(), RunError> {
        self.frame(Way::Owned(world), Some(elapsed))
    }

    /// [`run`](Self::run), in turn with the other users of a shared world.
    ///
    /// Their turns fall between stages, or where commands apply, or beside systems that do not
    /// conflict with them. It is refused on a rayon worker, and on a thread that holds a ticket.
    #[cfg(feature = "parallel")]
    pub fn run_shared(&mut self, shared: &SharedWorld) -> Result<(), RunError> {
        shared.check_frame().map_err(RunError::Ticket)?;
        self.frame(Way::Shared(shared), None)
    }

    /// [`run_for`](Self::run_for), as [`run_shared`](Self::run_shared) does it.
    #[cfg(feature = "parallel")]
    pub fn run_shared_for(
        &mut self,
        shared: &SharedWorld,
        elapsed: Duration,
    ) -> Result<(), RunError> {
        shared.check_frame().map_err(RunError::Ticket)?;
        self.frame(Way::Shared(shared), Some(elapsed))
    }

    /// The time that has passed since the latest fixed step on the latest world, for interpolation.
    pub fn leftover_time(&self) -> Duration {
        self.timestep.leftover
    }

    /// Switches the timing of every system on or off. On wasm it stays off.
    ///
    /// While it is on, it costs clock reads around each system. In the profile, a workload's commands
    /// have a row, and those that apply at a stage's end do not. With the `tracing` feature, each run of
    /// a system is also a span called `system`, with the system's name in the field `name`.
    pub fn set_profiling(&mut self, on: bool) {
        self.plan.set_profiling(on);
    }

    /// The latest frame's times, if profiling is on.
    pub fn profile(&self) -> Option<Profile> {
        self.plan.profile()
    }

    /// Which systems wait for which, and why.
    pub fn graph(&self) -> Graph {
        self.plan.graph()
    }

    /// Where the schedule stands on a world, by stable names. `None` if it has not been there.
    ///
    /// A system goes by its first label, or else by its own name, with `#2` and so on where that
    /// repeats.
    pub fn state(&mut self, world: &World) -> Option<ScheduleState> {
        let per_world = self.worlds.enter(WorldSchedules::id_of(world)?, &mut self.plan)?;
        let PerWorldState { has_started, leftover: leftover_time, .. } = *per_world;
        let report = |(position, name): &(usize, String)| {
            let mut state = SystemState { name: name.clone(), ..SystemState::default() };
            self.plan.work_mut(*position).state().report(world, &mut state);
            state
        };
        let systems = self.stable_names.iter().map(report).collect();
        self.worlds.park(&mut self.plan);
        Some(ScheduleState { name: self.name.clone(), has_started, leftover_time, systems })
    }
}

impl fmt::Debug for Schedule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = |stage: &StagePlan| -> Vec<_> {
            let steps = self.plan.steps()[stage.steps.clone()].iter();
            steps.filter(|step| !step.is_junction()).map(|step| step.title()).collect()
        };
        f.debug_map().entries(self.stages.iter().map(|stage| (&stage.name, names(stage)))).finish()
    }
}
