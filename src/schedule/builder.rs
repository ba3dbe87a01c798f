//! Collects a schedule's systems, and makes a plan of them.

use std::time::Duration;

use turnstile_dispatcher::internal::Plan;

use super::{
    BuildError, IntoSystems, Schedule, Systems,
    order::order,
    outline::Outline,
    run::{Commander, StagePlan},
    timestep::Timestep,
};

/// A part of the frame. Stages run in this order, and each ends before the next begins.
///
/// At its end, a stage applies the commands that are left, and calls `maintain`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Stage {
    /// Runs only in the schedule's first frame on a world.
    Startup,
    /// For input, and whatever else the frame needs first.
    First,
    /// Runs once for each fixed timestep that has passed, which may be never or several times.
    Fixed,
    /// For most systems.
    Update,
    /// For drawing, and whatever else needs the finished frame.
    Last,
}

/// Builds a [`Schedule`].
#[derive(Default)]
#[must_use = "call `build`"]
pub struct ScheduleBuilder {
    stages: std::collections::BTreeMap<Stage, Vec<Systems>>,
    timestep: Timestep,
    #[cfg(feature = "parallel")]
    pool: Option<std::sync::Arc<rayon::ThreadPool>>,
}

impl ScheduleBuilder {
    /// Adds a system, a workload or a tuple of them to a stage.
    pub fn add<Marker>(mut self, stage: Stage, systems: impl IntoSystems<Marker>) -> Self {
        self.stages.entry(stage).or_default().push(systems.into_systems());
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
        if let Some(detail) =
            outline.nodes.iter().find_map(|node| node.step.access().clash(node.step.name()))
        {
            return Err(BuildError::SelfConflict { detail });
        }
        outline.resolve_labels()?;
        let ordered = order(&outline)?;

        let mut positions = vec![0; ordered.len()];
        ordered.iter().enumerate().for_each(|(position, (node, _))| positions[*node] = position);
        let mut nodes: Vec<_> = outline.nodes.into_iter().map(Some).collect();
        let (mut plan, mut stages, mut senders) =
            (Plan::default(), Vec::<StagePlan>::new(), Vec::new());
        for (position, (node, waits)) in ordered.into_iter().enumerate() {
            let mut node = nodes[node].take().expect("each node is ordered once");
            if stages.last().is_none_or(|latest| latest.stage != node.stage) {
                plan.push_barrier();
                stages.push(StagePlan {
                    stage: node.stage,
                    steps: position..position,
                    commanders: Vec::new(),
                });
            }
            let stage = stages.last_mut().expect("there is one by now");
            stage.steps.end += 1;
            if node.has_commands {
                stage
                    .commanders
                    .push(Commander { position, point: node.point.map(|point| positions[point]) });
            }
            senders.extend(node.sends_events.then_some(position));
            waits
                .into_iter()
                .for_each(|(earlier, cause)| node.step.wait_for(positions[earlier], cause));
            plan.push(node.step, Box::new(node.task));
        }
        #[cfg(feature = "parallel")]
        plan.set_pool(self.pool);
        Ok(Schedule {
            plan,
            stages,
            senders,
            events: outline.survey.events,
            lanes: outline.most_lanes,
            any_error: outline.any_error,
            timestep: self.timestep,
            world_id: None,
            startup_is_due: true,
            fixed_stage_ran: true,
        })
    }
}
