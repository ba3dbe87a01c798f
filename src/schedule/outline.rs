//! Flattens the stages' trees of systems into nodes, and the declared orders into links.

use std::ops::Range;

use turnstile_dispatcher::internal::{Access, Step};

use super::{
    BuildError, Stage, Systems,
    label::Key,
    systems::Leaf,
    task::{Flag, SystemTask, Task},
};
use crate::{
    Cause,
    system::{Moment, Survey},
};

pub(super) struct Node {
    pub(super) stage: Stage,
    pub(super) step: Step,
    pub(super) task: Task,
    /// The nodes that go first. With a cause it waits for them; without, it only draws behind them.
    pub(super) links: Vec<(usize, Option<Cause>)>,
    pub(super) has_commands: bool,
    pub(super) sends_events: bool,
    pub(super) takes_entities: bool,
    /// The point at which its commands apply, if that is not the end of the stage.
    pub(super) point: Option<usize>,
}

impl Node {
    fn point(stage: Stage, step: Step, pending: Flag, links: Vec<(usize, Option<Cause>)>) -> Self {
        Self {
            stage,
            step,
            task: Task::Point(pending),
            links,
            has_commands: false,
            sends_events: false,
            takes_entities: false,
            point: None,
        }
    }
}

/// A system or a group. Its conditions, members and point are neighbours among the nodes.
#[derive(Clone)]
struct Item {
    name: String,
    stage: Stage,
    nodes: Range<usize>,
    is_workload: bool,
}

#[derive(Clone, Copy)]
enum Relation {
    Before,
    After,
    AmbiguousWith,
}

/// The nodes of a whole schedule, in the order in which they were written.
#[derive(Default)]
pub(super) struct Outline {
    pub(super) nodes: Vec<Node>,
    /// Pairs of groups that may conflict without an order.
    pub(super) allowed: Vec<[Range<usize>; 2]>,
    pub(super) survey: Survey,
    pub(super) most_lanes: usize,
    pub(super) any_error: Flag,
    labelled: Vec<(Key, Item)>,
    relations: Vec<(Item, Relation, Key)>,
}

impl Outline {
    pub(super) fn add_stage(&mut self, stage: Stage, members: Vec<Systems>) {
        (self.survey.lanes, self.survey.is_fixed_stage) = (0, stage == Stage::Fixed);
        self.add(stage, Systems { members, ..Systems::default() }, Vec::new());
        self.most_lanes = self.most_lanes.max(self.survey.lanes);
    }

    fn add(&mut self, stage: Stage, systems: Systems, mut conditions: Vec<(usize, Flag)>) -> Item {
        let start = self.nodes.len();
        for (leaf, verdict) in systems.conditions {
            self.add_leaf(stage, leaf, &conditions);
            conditions.push((self.nodes.len() - 1, verdict));
        }
        let first_member = self.nodes.len();
        if let Some(leaf) = systems.leaf {
            self.add_leaf(stage, leaf, &conditions);
        }
        let mut previous: Option<Item> = None;
        for member in systems.members {
            let member = self.add(stage, member, conditions.clone());
            if systems.is_chain
                && !member.nodes.is_empty()
                && let Some(previous) = previous.replace(member.clone())
            {
                self.link(&previous, &member);
            }
        }
        if let (Some(label), true) = (systems.labels.first(), self.nodes.len() == start) {
            // An idle node, so that what is before an empty group stays before what is after it.
            let step = Step::new(&label.name, Access::default());
            self.nodes.push(Node::point(stage, step, Flag::default(), Vec::new()));
        }
        if let Some(workload) = &systems.workload {
            self.add_point(stage, &workload.name, start);
        }

        let first_name = self.nodes.get(first_member).map_or("()", |node| node.step.name());
        let name =
            systems.workload.as_ref().map_or(first_name, |workload| &workload.name).to_owned();
        let item = Item {
            name,
            stage,
            nodes: start..self.nodes.len(),
            is_workload: systems.workload.is_some(),
        };
        self.labelled.extend(systems.labels.into_iter().map(|label| (label, item.clone())));
        let declared = [
            (Relation::Before, systems.before),
            (Relation::After, systems.after),
            (Relation::AmbiguousWith, systems.ambiguous_with),
        ];
        for (relation, labels) in declared {
            self.relations.extend(labels.into_iter().map(|label| (item.clone(), relation, label)));
        }
        item
    }

    fn add_leaf(
        &mut self,
        stage: Stage,
        Leaf { step, mut body }: Leaf,
        conditions: &[(usize, Flag)],
    ) {
        let lanes_before = self.survey.lanes;
        body.notify(&mut Moment::Survey(&mut self.survey));
        let verdicts = conditions.iter().map(|(_, verdict)| verdict.clone()).collect();
        let any_error = self.any_error.clone();
        self.nodes.push(Node {
            stage,
            step,
            task: Task::System(SystemTask {
                body,
                conditions: verdicts,
                point: None,
                error: None,
                any_error,
            }),
            links: conditions.iter().map(|&(node, _)| (node, Some(Cause::Condition))).collect(),
            has_commands: self.survey.lanes > lanes_before,
            sends_events: std::mem::take(&mut self.survey.sends_events),
            takes_entities: std::mem::take(&mut self.survey.takes_entities),
            point: None,
        });
    }

    /// Ends the workload that begins at `start` with a point, if it has commands of its own.
    fn add_point(&mut self, stage: Stage, workload: &str, start: usize) {
        let (point, pending) = (self.nodes.len(), Flag::default());
        let mut links = Vec::new();
        for (position, node) in self.nodes.iter_mut().enumerate().skip(start) {
            let applies_here = node.has_commands && node.point.is_none();
            if let (true, Task::System(system)) = (applies_here, &mut node.task) {
                (node.point, system.point) = (Some(point), Some(pending.clone()));
            }
            links.push((position, applies_here.then_some(Cause::Commands)));
        }
        if links.iter().any(|(_, cause)| cause.is_some()) {
            let step = Step::new(&format!("commands of {workload}"), Access::default());
            self.nodes.push(Node::point(stage, step.checkpoint(), pending, links));
        }
    }

    /// Turns the references to labels into links, now that every label is known.
    pub(super) fn resolve_labels(&mut self) -> Result<(), BuildError> {
        let labelled = std::mem::take(&mut self.labelled);
        for (item, relation, label) in std::mem::take(&mut self.relations) {
            let mut others = labelled.iter().filter(|(key, _)| *key == label).peekable();
            if others.peek().is_none() {
                let mut known: Vec<_> =
                    labelled.iter().map(|(key, _)| key.name.to_string()).collect();
                known.sort();
                known.dedup();
                return Err(BuildError::UnknownLabel {
                    label: label.name.into(),
                    used_by: item.name,
                    known,
                });
            }
            for (_, other) in others {
                match relation {
                    Relation::Before => self.order(&item, other)?,
                    Relation::After => self.order(other, &item)?,
                    Relation::AmbiguousWith => {
                        self.allowed.push([item.nodes.clone(), other.nodes.clone()])
                    }
                }
            }
        }
        Ok(())
    }

    fn order(&mut self, first: &Item, second: &Item) -> Result<(), BuildError> {
        if first.stage > second.stage {
            let place = |item: &Item| (item.name.clone(), item.stage);
            return Err(BuildError::AcrossStages { first: place(first), second: place(second) });
        }
        if first.stage == second.stage {
            self.link(first, second);
        }
        Ok(())
    }

    fn link(&mut self, first: &Item, second: &Item) {
        let cause = (!first.is_workload && !second.is_workload).then_some(Cause::Declared);
        for node in &mut self.nodes[second.nodes.clone()] {
            node.links.extend(first.nodes.clone().map(|earlier| (earlier, cause.clone())));
        }
    }
}
