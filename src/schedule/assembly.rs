//! Makes a plan of nodes that come in their final order.

use turnstile_dispatcher::internal::{Plan, Slot};

use super::{
    Stage,
    calling_thread::OnCallingThread,
    outline::Node,
    shares::Chains,
    stage::{Checkpoint, EntitiesUse, StagePlan},
    stage_order::StageOrder,
    systems::Role,
    task::{Errors, Reporter, Task},
};
use crate::{
    entity::EntitiesRes,
    system::custom::{Place, each_part},
};

#[derive(Default)]
pub(super) struct Assembly {
    /// Of each node, in the plan.
    positions: Vec<usize>,
    pub(super) plan: Plan<Task>,
    pub(super) stages: Vec<StagePlan>,
    pub(super) errors: Errors,
    place: Place,
    chains: Chains,
    /// The position among the stages of the one with which a fixed step begins.
    first_fixed_stage: Option<usize>,
}

impl Assembly {
    pub(super) fn fill(&mut self, nodes: Vec<Node>, order: &[usize], stages: &StageOrder) {
        self.positions = vec![0; order.len()];
        order.iter().enumerate().for_each(|(position, &node)| self.positions[node] = position);
        let mut nodes: Vec<_> = nodes.into_iter().map(Some).collect();
        for &node in order {
            self.push(nodes[node].take().expect("it is ordered once"), stages);
        }
        self.deal_shares();
    }

    /// Gives their shares to the systems since the latest stage began, or since its exclusive system.
    fn deal_shares(&mut self) {
        let Some(stage) = self.stages.last_mut() else { return };
        for (position, share) in std::mem::take(&mut self.chains).shares() {
            let task = self.plan.work_mut(position);
            task.share = Some(share);
            each_part!(task.work, Stocked(part) => part.take_share(share));
            stage.has_shares = true;
            stage
                .with_stocks
                .extend(stage.with_commands.binary_search(&position).ok().and(Some(position)));
        }
    }

    fn push(&mut self, node: Node, stages: &StageOrder) {
        let Node { stage, mut step, mut task, role, uses, links, applies, .. } = node;
        let (position, name) = (self.plan.all().end, stages.name(stage));
        let is_fixed_stage = stage.root == Stage::Fixed;
        if self.stages.last().is_none_or(|latest| latest.name != *name) {
            self.deal_shares();
            self.plan.push_barrier();
            self.stages.push(StagePlan::new(name.clone(), stage.root, position));
            self.place = Place { is_fixed_stage, workers: self.plan.workers(), ..Place::default() };
        }
        if is_fixed_stage {
            let first = *self.first_fixed_stage.get_or_insert(self.stages.len() - 1);
            self.stages[first].with_fixed_events.extend(uses.has_events.then_some(position));
        }
        let stage = self.stages.last_mut().expect("there is one by now");
        stage.steps.end += 1;
        stage.sent.extend(uses.sends.iter().map(|&(_, name)| name));
        stage.with_commands.extend(uses.has_commands.then_some(position));
        stage.with_events.extend(uses.has_events.then_some(position));
        let uses_of_entities =
            step.access().slots().filter(|(slot, _)| *slot == Slot::of::<EntitiesRes>());
        for (_, writes) in uses_of_entities.filter(|_| role != Role::ExclusiveSystem) {
            let usage = if writes { EntitiesUse::Write } else { EntitiesUse::Read };
            stage.entities = stage.entities.max(usage);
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

        if matches!(role, Role::Condition | Role::Structure) {
            step = step.auxiliary();
        }
        each_part!(task.work, Placed(part) => part.take_place(&mut self.place));
        task.work.report_to(Reporter { errors: self.errors.clone(), position });
        for (earlier, cause) in links {
            cause.into_iter().for_each(|cause| step.wait_for(self.positions[earlier], cause));
        }
        match role {
            Role::ExclusiveSystem => self.deal_shares(),
            _ => self.chains.add(position, &mut step, &uses),
        }
        self.plan.push(step, Box::new(task));
    }
}
