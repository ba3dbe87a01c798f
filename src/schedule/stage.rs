//! One stage: its systems by their tickets, and the exclusive steps between them.

use std::ops::Range;

use shred::World;
use turnstile_dispatcher::internal::{FrameWorld, Plan, without_systems};

use super::{
    Stage,
    host::{Host, Identity, Interruption, Way},
    stage_order::StageName,
    task::Task,
};
use crate::{
    event::observe::{ReactionError, react},
    system::{custom::each_part, report_to_trace},
    world::{editor::Editor, maintain},
};

/// A stage's part of the plan. Every list holds positions in the plan, in ascending order.
pub(super) struct StagePlan {
    pub(super) name: StageName,
    /// The built-in stage that it is or stands beside, which says how often it runs.
    pub(super) root: Stage,
    pub(super) steps: Range<usize>,
    pub(super) with_commands: Vec<usize>,
    pub(super) with_events: Vec<usize>,
    /// Whether some of its systems may create entities side by side.
    pub(super) has_shares: bool,
    /// The systems that set indices aside each time the stage begins.
    pub(super) with_stocks: Vec<usize>,
    /// In the first stage of the fixed step, the systems with events of all that step's stages.
    pub(super) with_fixed_events: Vec<usize>,
    /// The Rust names of the events that its systems send.
    pub(super) sent: Vec<&'static str>,
    pub(super) entities: EntitiesUse,
    pub(super) checkpoints: Vec<(usize, Checkpoint)>,
    /// The systems that halt the planner too, but need no exclusive step.
    pub(super) on_calling_thread: Vec<usize>,
}

/// The most that a stage's systems do with the entities, the exclusive ones aside.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum EntitiesUse {
    None,
    Read,
    Write,
}

/// A step at which the planner may halt for an exclusive step.
pub(super) enum Checkpoint {
    /// The end of a workload, with the systems whose commands apply there.
    Workload(Vec<usize>),
    /// An exclusive system, which sees the commands of all the systems before it.
    System { is_in_pool: bool },
}

/// How many of a stage's systems with commands have had each thing done for them.
#[derive(Default)]
struct Served {
    indices_returned: usize,
    applied: usize,
}

/// Runs an expression for each part in one role, of the systems at some positions.
macro_rules! each_part_of {
    ($plan:ident[$systems:expr], $($work:tt)*) => {
        for &position in $systems.iter() {
            each_part!($plan.work_mut(position).work, $($work)*);
        }
    };
}

impl StagePlan {
    pub(super) fn new(name: StageName, root: Stage, start: usize) -> Self {
        Self {
            name,
            root,
            steps: start..start,
            with_commands: Vec::new(),
            with_events: Vec::new(),
            has_shares: false,
            with_stocks: Vec::new(),
            with_fixed_events: Vec::new(),
            sent: Vec::new(),
            entities: EntitiesUse::None,
            checkpoints: Vec::new(),
            on_calling_thread: Vec::new(),
        }
    }

    /// Whether it has runs ahead of it, in a schedule whose Startup is over or not.
    pub(super) fn still_runs(&self, has_started: bool) -> bool {
        self.root != Stage::Startup || !has_started
    }

    pub(super) fn listen(&self, plan: &mut Plan<Task>, world: &mut World) {
        each_part_of!(plan[self.with_events], Events(part) => part.listen(world));
    }

    pub(super) fn begin_frame(&self, plan: &mut Plan<Task>, world: &mut World) {
        each_part_of!(plan[self.with_events], Events(part) => part.begin_frame(world));
    }

    pub(super) fn run(
        &self,
        plan: &mut Plan<Task>,
        host: &mut Host<'_>,
    ) -> Result<(), Interruption> {
        if self.has_shares || !self.with_fixed_events.is_empty() {
            host.exclusively(|world, _, _| {
                each_part_of!(plan[self.with_fixed_events], Events(part) => part.begin_fixed_step(world));
                if self.has_shares {
                    let editor = &mut Editor::new(world);
                    let entities = editor.entities();
                    each_part_of!(plan[self.with_stocks], Stocked(part) => part.stock_up(entities));
                    entities.share_out();
                }
                Ok(())
            })?;
        }
        plan.ask(self.steps.clone());
        let (mut rest, mut served) = (self.steps.clone(), Served::default());
        loop {
            let lends = self.entities == EntitiesUse::Read && matches!(host.way, Way::Owned(_));
            let systems = |world: FrameWorld<'_>| self.run_systems(plan, rest.clone(), world);
            let ran = if lends { None } else { Some(host.by_tickets(systems)?) };
            host.exclusively(|world, identity, faults| {
                let editor = &mut Editor::new(world);
                let systems = |world: FrameWorld<'_>| self.run_systems(plan, rest.clone(), world);
                let halted = ran.unwrap_or_else(|| editor.lend(systems));
                rest.start = halted.map_or(rest.end, |checkpoint| checkpoint + 1);
                // A workload halts only if it has commands, and those may be the view's.
                if rest.is_empty() || !halted.is_some_and(|it| self.ends_workload(it)) {
                    self.return_indices(plan, editor, rest.start, &mut served, faults);
                }
                let mut step =
                    ExclusiveStep { stage: self, editor, identity, faults, served: &mut served };
                if let Some(checkpoint) = halted {
                    plan.work_at_checkpoint(checkpoint, |plan| step.pass(plan, checkpoint))?;
                }
                if rest.is_empty() {
                    return step.end_stage(plan);
                }
                if self.has_shares {
                    editor.entities().share_out();
                }
                Ok(())
            })?;
            if rest.is_empty() {
                return Ok(());
            }
        }
    }

    /// Returns the checkpoint that needs an exclusive step, if any.
    #[inline]
    fn run_systems(
        &self,
        plan: &mut Plan<Task>,
        mut rest: Range<usize>,
        world: FrameWorld<'_>,
    ) -> Option<usize> {
        loop {
            let halted = plan.run(rest.clone(), world)?;
            if self.on_calling_thread.binary_search(&halted).is_err() {
                return Some(halted);
            }
            plan.finish_here(halted, world, Task::run_on_calling_thread);
            rest.start = halted + 1;
        }
    }

    fn checkpoint(&self, position: usize) -> &Checkpoint {
        &self.checkpoints[self.checkpoints.partition_point(|(other, _)| *other < position)].1
    }

    fn ends_workload(&self, position: usize) -> bool {
        matches!(self.checkpoint(position), Checkpoint::Workload(_))
    }

    /// How many of the systems with commands come before `end`.
    fn commanders_before(&self, end: usize) -> usize {
        self.with_commands.partition_point(|&position| position < end)
    }

    fn return_indices(
        &self,
        plan: &mut Plan<Task>,
        editor: &mut Editor<'_>,
        end: usize,
        served: &mut Served,
        faults: &mut Vec<ReactionError>,
    ) {
        if !self.has_shares {
            return;
        }
        if editor.entities().end_sharing() {
            faults.push(ReactionError::Unrepeatable { stage: format!("{:?}", self.name) });
        }
        let due = served.indices_returned..self.commanders_before(end);
        served.indices_returned = due.end;
        each_part_of!(plan[self.with_commands[due]], Stocked(part) => part.give_back(editor.entities()));
    }

    fn publish(&self, plan: &mut Plan<Task>, world: &mut World) {
        each_part_of!(plan[self.with_events], Events(part) => part.before_publish(world));
        self.with_events.iter().for_each(|&position| plan.work_mut(position).work.publish(world));
    }

    /// Hands the world what a run that was cut short still holds of it, except for commands.
    #[cold]
    pub(super) fn wind_up(&self, plan: &mut Plan<Task>, world: &mut World) {
        let (editor, (served, faults)) = (&mut Editor::new(world), &mut Default::default());
        self.return_indices(plan, editor, self.steps.end, served, faults);
        self.publish(plan, world);
    }
}

/// The one place in a stage where the user's code gets `&mut World`.
struct ExclusiveStep<'a, 'w> {
    stage: &'a StagePlan,
    /// One for all its commands, so that each storage is looked up once.
    editor: &'a mut Editor<'w>,
    /// Checked after that code, which may put another world in this one's place.
    identity: &'a Identity,
    faults: &'a mut Vec<ReactionError>,
    served: &'a mut Served,
}

impl ExclusiveStep<'_, '_> {
    fn pass(&mut self, plan: &mut Plan<Task>, position: usize) -> Result<(), Interruption> {
        match self.stage.checkpoint(position) {
            Checkpoint::Workload(systems) => {
                plan.work_mut(position).run_exclusively(self.editor.world());
                self.apply(plan, systems)?;
                self.react()
            }
            &Checkpoint::System { is_in_pool } => {
                self.apply_all_before(plan, position)?;
                self.react()?;
                let world = self.editor.world();
                let mut run =
                    |plan: &mut Plan<Task>| plan.work_mut(position).run_exclusively(world);
                if is_in_pool {
                    plan.in_pool(run)
                } else {
                    without_systems(|| run(plan))
                }
                report_to_trace!(self.editor.world(), System plan.steps()[position].title());
                self.identity.check(self.editor)?;
                self.react()
            }
        }
    }

    fn react(&mut self) -> Result<(), Interruption> {
        self.faults.append(&mut react(self.editor, |_| ()));
        self.identity.check(self.editor)
    }

    fn end_stage(&mut self, plan: &mut Plan<Task>) -> Result<(), Interruption> {
        self.apply_all_before(plan, self.stage.steps.end)?;
        if !self.stage.with_events.is_empty() {
            self.stage.publish(plan, self.editor.world());
        }
        let faults = maintain(self.editor);
        if !faults.is_empty() {
            self.faults.extend(faults);
        }
        self.identity.check(self.editor)
    }

    fn apply_all_before(&mut self, plan: &mut Plan<Task>, end: usize) -> Result<(), Interruption> {
        let due = self.served.applied..self.stage.commanders_before(end);
        self.served.applied = due.end;
        self.apply(plan, &self.stage.with_commands[due])
    }

    fn apply(&mut self, plan: &mut Plan<Task>, systems: &[usize]) -> Result<(), Interruption> {
        for &position in systems {
            let work = &mut plan.work_mut(position).work;
            if work.has_pending() {
                work.apply(self.editor);
                report_to_trace!(self.editor.world(), Commands plan.steps()[position].title());
                self.identity.check(self.editor)?;
            }
        }
        Ok(())
    }
}
