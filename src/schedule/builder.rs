//! Collects a schedule's systems, and makes a plan of them.

use std::time::Duration;

use turnstile_dispatcher::internal::Plan;

use super::{
    BuildError, IntoSystems, Schedule, Stage, Systems,
    calling_thread::OnCallingThread,
    conflicts,
    names::name_systems,
    order::{add_waits, sort},
    outline::{Node, Outline},
    stage::{Checkpoint, StagePlan},
    systems::Role,
    task::{Errors, Reporter, Task},
    timestep::Timestep,
};
use crate::{
    registry::Groups,
    system::{Callback, Place},
};

/// Builds a [`Schedule`].
#[derive(Default)]
#[must_use = "call `build`"]
pub struct ScheduleBuilder {
    stages: std::collections::BTreeMap<Stage, Vec<Systems>>,
    timestep: Timestep,
    name: String,
    #[cfg(feature = "parallel")]
    pool: Option<std::sync::Arc<rayon::ThreadPool>>,
}

impl ScheduleBuilder {
    /// Adds a system, a workload or a tuple of them to a stage.
    pub fn add<Marker>(mut self, stage: Stage, systems: impl IntoSystems<Marker>) -> Self {
        self.stages.entry(stage).or_default().push(systems.into_systems());
        self
    }

    /// Gives the schedule a stable name, which its [state](Schedule::state) carries.
    pub fn with_name(mut self, name: impl Into<String>) -> Self {
        self.name = name.into();
        self
    }

    /// Sets the time that one run of [`Stage::Fixed`] stands for. The default is 1/60 s.
    pub fn with_fixed_step(mut self, step: Duration) -> Self {
        self.timestep.step = step;
        self
    }

    /// Caps the fixed steps in one frame. Time beyond them is dropped. The default is 8.
    pub fn with_max_fixed_steps(mut self, steps: u32) -> Self {
        self.timestep.max_steps = steps;
        self
    }

    /// Runs every system inside `pool`. Without one, cheap systems run on the calling thread, and the
    /// others share rayon's current pool with it.
    #[cfg(feature = "parallel")]
    pub fn with_pool(mut self, pool: std::sync::Arc<rayon::ThreadPool>) -> Self {
        self.pool = Some(pool);
        self
    }

    /// Checks the declared orders, and builds the schedule.
    pub fn build(self) -> Result<Schedule, BuildError> {
        if self.timestep.step.is_zero() || self.timestep.max_steps == 0 {
            return Err(BuildError::ZeroTimestep);
        }
        let mut outline = Outline::default();
        self.stages.into_iter().for_each(|(stage, members)| outline.add_stage(stage, members));
        let names = name_systems(&mut outline.nodes);
        let clashes =
            outline.nodes.iter().filter_map(|node| node.step.access().clash(node.step.name()));
        let detail = clashes.collect::<Vec<_>>().join("\n");
        if !detail.is_empty() {
            return Err(BuildError::SelfConflict { detail });
        }
        check_groups(&outline.nodes)?;
        let allowances = outline.link()?;
        let sorted = sort(&outline.nodes)?;
        conflicts::check(&outline.nodes, &sorted, &allowances)?;
        let order = add_waits(&mut outline.nodes, &sorted);

        let mut assembly = Assembly { positions: vec![0; order.len()], ..Assembly::default() };
        order.iter().enumerate().for_each(|(position, &node)| assembly.positions[node] = position);
        #[cfg(feature = "parallel")]
        assembly.plan.set_pool(self.pool);
        let mut nodes: Vec<_> = outline.nodes.into_iter().map(Some).collect();
        order
            .iter()
            .for_each(|&node| assembly.push(nodes[node].take().expect("it is ordered once")));
        let stable_name =
            |(position, node): (usize, &usize)| Some((position, names.get(*node)?.clone()?));
        Ok(Schedule {
            plan: assembly.plan,
            stages: assembly.stages,
            errors: assembly.errors,
            name: self.name,
            stable_names: order.iter().enumerate().filter_map(stable_name).collect(),
            timestep: self.timestep,
            worlds: Default::default(),
            set_up_for: None,
        })
    }
}

fn check_groups(nodes: &[Node]) -> Result<(), BuildError> {
    let mut groups = Groups::default();
    for node in nodes {
        for members in &node.uses.groups {
            groups.claim(members.clone()).map_err(|refusal| BuildError::OverlappingGroups {
                detail: format!("system `{}` cannot have its group: {refusal}", node.step.name()),
            })?;
        }
    }
    Ok(())
}

/// Makes a plan of nodes that come in their final order.
#[derive(Default)]
struct Assembly {
    /// Of each node, in the plan.
    positions: Vec<usize>,
    plan: Plan<Task>,
    stages: Vec<StagePlan>,
    errors: Errors,
    place: Place,
}

impl Assembly {
    fn push(&mut self, Node { stage, mut step, mut task, role, uses, links, applies, .. }: Node) {
        let (position, is_fixed_stage) = (self.plan.all().end, stage == Stage::Fixed);
        if self.stages.last().is_none_or(|latest| latest.stage != stage) {
            self.plan.push_barrier();
            self.stages.push(StagePlan::new(stage, position));
            self.place = Place { is_fixed_stage, workers: self.plan.workers(), ..Place::default() };
        }
        let stage = self.stages.last_mut().expect("there is one by now");
        stage.steps.end += 1;
        stage.with_commands.extend(uses.has_commands.then_some(position));
        stage.with_events.extend(uses.has_events.then_some(position));
        if (uses.has_commands && self.place.follows_a_creator)
            || (uses.has_events && is_fixed_stage)
        {
            stage.with_preparations.push(position);
        }
        if role == Role::ExclusiveSystem {
            let is_in_pool = !uses.needs_calling_thread;
            stage.checkpoints.push((position, Checkpoint::System { is_in_pool }));
        } else if uses.needs_calling_thread {
            stage.on_calling_thread.push(position);
            (step, task.work) = (step.on_calling_thread(), Box::new(OnCallingThread(task.work)));
        } else if !applies.is_empty() {
            let mut systems: Vec<_> = applies.iter().map(|&node| self.positions[node]).collect();
            systems.sort_unstable();
            stage.checkpoints.push((position, Checkpoint::Workload(systems)));
        }

        task.notify(&mut Callback::TakePlace(&mut self.place));
        task.work.report_to(Reporter { errors: self.errors.clone(), position });
        if uses.may_create() {
            self.place.follows_a_creator = true;
            step = step.keeps_precedence();
        }
        for (earlier, cause) in links {
            cause.into_iter().for_each(|cause| step.wait_for(self.positions[earlier], cause));
        }
        self.plan.push(step, Box::new(task));
    }
}
