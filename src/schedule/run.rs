//! Runs a schedule's frames.

use std::{fmt, ops::Range, time::Duration};

use shred::World;
use turnstile_dispatcher::internal::Plan;

use super::{
    RunError, ScheduleBuilder, Stage,
    host::Host,
    task::{Flag, Task},
    timestep::Timestep,
};
use crate::{
    Graph, LazyUpdate, Profile, WorldExt,
    deferred::{EventUse, begin_frame},
    system::Moment,
    world::Editor,
};

/// Stages of systems, which run by their tickets. A frame's result, handles included, is the same on
/// any number of threads.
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
///     .add(Stage::Update, workload("bombs", (burn, explode)).chain())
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
    /// The steps that send events.
    pub(super) senders: Vec<usize>,
    pub(super) events: Vec<EventUse>,
    pub(super) lanes: usize,
    pub(super) any_error: Flag,
    pub(super) timestep: Timestep,
    /// The world that the systems are set up for.
    pub(super) world_id: Option<u64>,
    pub(super) startup_is_due: bool,
    pub(super) fixed_stage_ran: bool,
}

pub(super) struct StagePlan {
    pub(super) stage: Stage,
    pub(super) steps: Range<usize>,
    pub(super) commanders: Vec<Commander>,
}

/// A step that has commands, and the point at which they apply if that is not the stage's end.
pub(super) struct Commander {
    pub(super) position: usize,
    pub(super) point: Option<usize>,
}

impl Schedule {
    /// A builder with no systems.
    pub fn builder() -> ScheduleBuilder {
        ScheduleBuilder::default()
    }

    /// Runs one frame, with exactly one fixed step.
    ///
    /// The first frame on a world creates the storages and default resources that the systems take.
    ///
    /// # Panics
    /// If a system panics. Running systems finish, and no other starts. The schedule and the world
    /// can be used afterwards, and commands that were queued apply in the next frame.
    pub fn run(&mut self, world: &mut World) -> Result<(), RunError> {
        self.frame(Host::Owned(world), 1)
    }

    /// Runs one frame that stands for `elapsed` time, with as many fixed steps as are then due.
    pub fn run_for(&mut self, world: &mut World, elapsed: Duration) -> Result<(), RunError> {
        let steps = self.timestep.advance(elapsed);
        self.frame(Host::Owned(world), steps)
    }

    /// [`run`](Self::run), in turn with the other users of a shared world.
    ///
    /// Their turns fall between stages, or where commands apply, or beside systems that do not
    /// conflict with them. It is refused on a rayon worker, and on a thread that holds a ticket.
    #[cfg(feature = "parallel")]
    pub fn run_shared(&mut self, shared: &crate::SharedWorld) -> Result<(), RunError> {
        shared.check_frame().map_err(RunError::Ticket)?;
        self.frame(Host::Shared(shared), 1)
    }

    /// [`run_for`](Self::run_for), as [`run_shared`](Self::run_shared) does it.
    #[cfg(feature = "parallel")]
    pub fn run_shared_for(
        &mut self,
        shared: &crate::SharedWorld,
        elapsed: Duration,
    ) -> Result<(), RunError> {
        shared.check_frame().map_err(RunError::Ticket)?;
        let steps = self.timestep.advance(elapsed);
        self.frame(Host::Shared(shared), steps)
    }

    /// The time that has passed since the latest fixed step, for interpolation.
    pub fn leftover_time(&self) -> Duration {
        self.timestep.leftover
    }

    /// Switches the timing of every system on or off. On wasm it stays off.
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

    fn frame(&mut self, mut host: Host<'_>, fixed_steps: u32) -> Result<(), RunError> {
        host.exclusively(|world| self.begin(world))?;
        for stage in &self.stages {
            let runs = match stage.stage {
                Stage::Startup => std::mem::take(&mut self.startup_is_due).into(),
                Stage::Fixed => fixed_steps,
                _ => 1,
            };
            for _ in 0..runs {
                stage.run(&mut self.plan, &mut host)?;
                self.fixed_stage_ran |= stage.stage == Stage::Fixed;
            }
        }
        if !self.senders.is_empty() {
            host.exclusively(|world| {
                for &sender in &self.senders {
                    self.plan.work_mut(sender).notify(&mut Moment::EndFrame(world));
                }
            })?;
        }
        if self.any_error.is_set() { self.take_errors() } else { Ok(()) }
    }

    fn begin(&mut self, world: &mut World) {
        let world_id = Editor::new(world).entities().world_id;
        if self.world_id != Some(world_id) {
            let mut editor = Editor::new(world);
            editor.entities().provide_lanes(self.lanes);
            editor.resource(LazyUpdate::default);
            self.plan
                .all()
                .for_each(|step| self.plan.work_mut(step).notify(&mut Moment::Setup(world)));
            (self.world_id, self.startup_is_due) = (Some(world_id), true);
        }
        begin_frame(world, &self.events, std::mem::take(&mut self.fixed_stage_ran));
        self.plan.begin_frame();
    }

    #[cold]
    fn take_errors(&mut self) -> Result<(), RunError> {
        self.any_error.set(false);
        let mut errors = self.plan.all().filter_map(|position| {
            let Task::System(system) = self.plan.work_mut(position) else { return None };
            let source = system.error.take()?;
            Some(RunError::System { name: self.plan.steps()[position].name().to_owned(), source })
        });
        let first = errors.next();
        errors.for_each(|error| log::error!("{error}"));
        first.map_or(Ok(()), Err)
    }
}

impl StagePlan {
    fn run(&self, plan: &mut Plan<Task>, host: &mut Host<'_>) -> Result<(), RunError> {
        plan.ask(self.steps.clone());
        let mut rest = self.steps.clone();
        loop {
            let halted = host.by_tickets(|venue| plan.run(rest.clone(), venue))?;
            rest.start = halted.map_or(rest.end, |point| point + 1);
            host.exclusively(|world| {
                if let Some(point) = halted {
                    plan.work_at_checkpoint(point, |plan| {
                        self.apply_commands(plan, world, |commander| commander.point == halted)
                    });
                    if let Task::Point(pending) = plan.work_mut(point) {
                        pending.set(false);
                    }
                }
                if rest.is_empty() {
                    self.apply_commands(plan, world, |_| true);
                    world.maintain();
                }
            })?;
            if rest.is_empty() {
                return Ok(());
            }
        }
    }

    fn apply_commands(
        &self,
        plan: &mut Plan<Task>,
        world: &mut World,
        is_due: impl Fn(&&Commander) -> bool,
    ) {
        for commander in self.commanders.iter().filter(is_due) {
            plan.work_mut(commander.position).notify(&mut Moment::Apply(world));
        }
    }
}

impl fmt::Debug for Schedule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = |stage: &StagePlan| -> Vec<_> {
            self.plan.steps()[stage.steps.clone()].iter().map(|step| step.name()).collect()
        };
        f.debug_map().entries(self.stages.iter().map(|stage| (stage.stage, names(stage)))).finish()
    }
}
