//! Flattens the stages' trees of systems into nodes.

use std::ops::Range;

use turnstile_dispatcher::{
    Cause,
    internal::{Access, Step},
};

use super::{
    BuildError, Stage, Systems,
    label::Key,
    plugin_tree::PluginTree,
    stage_order::{StageId, StageName, StageOrder},
    systems::{Leaf, Role},
    task::{Flag, Task, WorkloadEnd},
};
use crate::system::custom::Uses;

/// A node that goes first. With a cause the later one waits for it; without, it only draws its ticket
/// behind it.
pub(super) type Link = (usize, Option<Cause>);

pub(super) struct Node {
    pub(super) stage: StageId,
    pub(super) step: Step,
    pub(super) task: Task,
    pub(super) role: Role,
    pub(super) uses: Uses,
    pub(super) links: Vec<Link>,
    /// A system's type name, and its first label.
    pub(super) type_name: String,
    pub(super) label: Option<String>,
    /// For the end of a workload, the nodes whose commands apply there.
    pub(super) applies: Vec<usize>,
}

impl Node {
    /// A node that is no system.
    pub(super) fn plain(stage: StageId, step: Step, end: WorkloadEnd, links: Vec<Link>) -> Self {
        let (uses, type_name, label, applies) = Default::default();
        let task = Task::new(Box::new(end), Vec::new());
        Self { stage, step, task, role: Role::Structure, uses, links, type_name, label, applies }
    }
}

/// A system or a group. Its conditions, members and end are neighbours among the nodes.
#[derive(Clone)]
pub(super) struct Item {
    pub(super) stage: StageId,
    pub(super) nodes: Range<usize>,
    /// Its first node that is no condition.
    pub(super) first_member: usize,
    pub(super) workload: Option<Key>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Relation {
    Before,
    After,
    AmbiguousWith,
}

/// The nodes of a whole schedule, in the order in which they were written, and then the junctions.
#[derive(Default)]
pub(super) struct Outline {
    pub(super) nodes: Vec<Node>,
    pub(super) labelled: Vec<(Key, Item)>,
    pub(super) relations: Vec<(Item, Relation, Key)>,
    /// Neighbours in a chain.
    pub(super) chained: Vec<[Item; 2]>,
}

impl Outline {
    /// Also tells each plugin which items are its own.
    pub(super) fn of(
        added: Vec<(StageName, Systems, Option<usize>)>,
        stages: &StageOrder,
        plugins: &mut PluginTree,
    ) -> Result<Self, BuildError> {
        let place = |(stage, systems, plugin)| Ok((stages.id(&stage)?, systems, plugin));
        let mut added = added.into_iter().map(place).collect::<Result<Vec<_>, _>>()?;
        added.sort_by_cached_key(|(stage, ..)| stage.rank);
        let mut outline = Self::default();
        for (stage, systems, plugin) in added {
            let item = outline.add(stage, systems, Vec::new());
            if let Some(plugin) = plugin {
                // A plugin is ordered as a label around it would be.
                plugins.add_item(plugin, Item { workload: None, ..item });
            }
        }
        Ok(outline)
    }

    fn add(
        &mut self,
        stage: StageId,
        systems: Systems,
        mut conditions: Vec<(usize, Flag)>,
    ) -> Item {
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
                self.chained.push([previous, member]);
            }
        }
        if systems.is_on_calling_thread {
            let own = self.nodes[start..].iter_mut().filter(|node| node.role != Role::Structure);
            own.for_each(|node| node.uses.needs_calling_thread = true);
        }
        if let (Some(label), true) = (systems.labels.first(), self.nodes.len() == start) {
            // An idle node, so that what is before an empty group stays before what is after it.
            let step = Step::new(&label.name, Access::default());
            self.nodes.push(Node::plain(stage, step, WorkloadEnd::default(), Vec::new()));
        }
        if let Some(workload) = &systems.workload {
            self.end_workload(stage, &workload.name, start);
        }

        if systems.is_in_order {
            (start + 1..self.nodes.len()).for_each(|n| self.nodes[n].links.push((n - 1, None)));
        }

        let nodes = start..self.nodes.len();
        let item = Item { stage, nodes, first_member, workload: systems.workload };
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

    fn add_leaf(&mut self, stage: StageId, leaf: Leaf, conditions: &[(usize, Flag)]) {
        let Leaf { step, work, role, type_name, label } = leaf;
        let verdicts = conditions.iter().map(|(_, verdict)| verdict.clone()).collect();
        let mut task = Task::new(work, verdicts);
        let uses = task.work.uses();
        task.had_its_turn =
            (stage.root == Stage::Startup && role != Role::Condition).then_some(false);
        let links = conditions.iter().map(|&(node, _)| (node, Some(Cause::Condition))).collect();
        let applies = Vec::new();
        self.nodes.push(Node { stage, step, task, role, uses, links, type_name, label, applies });
    }

    /// Gives the workload that begins at `start` an end, if it has commands of its own.
    fn end_workload(&mut self, stage: StageId, workload: &str, start: usize) {
        let (pending, mut links, mut applies) = (Flag::default(), Vec::new(), Vec::new());
        for (position, node) in self.nodes.iter_mut().enumerate().skip(start) {
            let applies_here = node.uses.has_commands && node.task.workload.is_none();
            if applies_here {
                node.task.workload = Some(pending.clone());
                applies.push(position);
            }
            links.push((position, applies_here.then_some(Cause::Commands)));
        }
        if !applies.is_empty() {
            let step =
                Step::new(&format!("commands of {workload}"), Access::default()).checkpoint();
            self.nodes
                .push(Node { applies, ..Node::plain(stage, step, WorkloadEnd(pending), links) });
        }
    }

    /// What messages call an item.
    pub(super) fn name_of(&self, item: &Item) -> String {
        let first = self.nodes[..item.nodes.end].get(item.first_member);
        let first = first.map_or("()", |node| node.step.name());
        item.workload.as_ref().map_or(first, |workload| &workload.name).to_owned()
    }
}
