//! Which systems wait for which, and why.

use std::{collections::BTreeMap, fmt};

use rustc_hash::FxHashMap;

use crate::{planner::Step, tickets::Slot};

/// The systems of a dispatcher or a schedule, and the waits between them.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Graph {
    /// The systems, in the order in which one thread would run them.
    pub nodes: Vec<GraphNode>,
    /// The waits. Each leads from an earlier node to a later one.
    pub edges: Vec<Edge>,
}

/// A system, a run condition, or a point where commands apply.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct GraphNode {
    /// Its name.
    pub name: String,
    /// The data that it only reads. A two-stage system lists all that it may ask for.
    pub reads: Vec<String>,
    /// The data that it writes.
    pub writes: Vec<String>,
}

/// One node's wait for another.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Edge {
    /// The position in [`Graph::nodes`] of the node that goes first.
    pub from: usize,
    /// The position of the node that waits.
    pub to: usize,
    /// Every reason for the wait.
    pub causes: Vec<Cause>,
}

/// A reason why one system waits for another.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cause {
    /// Both use this data, and one writes it.
    Data(String),
    /// Both push to this queue, such as `LazyUpdate`, which keeps their order.
    Queue(String),
    /// One of them cannot list its data.
    WholeWorld,
    /// A dependency, `before`, `after` or `chain` says so.
    Declared,
    /// A barrier, or the end of a stage, lies between them.
    Barrier,
    /// The first decides whether the second runs.
    Condition,
    /// One of them is a point where commands apply.
    Commands,
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Data(name) => name,
            Self::Queue(name) => return write!(f, "order of {name}"),
            Self::WholeWorld => "whole world",
            Self::Declared => "declared order",
            Self::Barrier => "barrier",
            Self::Condition => "run condition",
            Self::Commands => "commands",
        })
    }
}

impl Graph {
    /// Joins plans that run one after the other.
    pub(crate) fn of(plans: &[&[Step]]) -> Self {
        let steps: Vec<&Step> = plans.iter().copied().flatten().collect();
        let mut edges = data_edges(&steps);
        let mut offset = 0;
        for plan in plans {
            let shift =
                |edge: Edge| Edge { from: edge.from + offset, to: edge.to + offset, ..edge };
            edges.extend(rule_edges(plan).into_iter().map(shift));
            offset += plan.len();
        }
        edges.extend(barrier_edges(&steps));
        let names = |step: &Step, written| {
            let claims = step.access.claims().iter().filter(|claim| claim.writes() == written);
            let claims = claims.filter(|claim| written || claim.slot != Slot::EVERYTHING);
            claims.map(|claim| claim.slot.name()).collect()
        };
        let node = |step: &&Step| GraphNode {
            name: step.name.to_string(),
            reads: names(step, false),
            writes: names(step, true),
        };
        Self { nodes: steps.iter().map(node).collect(), edges: tidy(edges, steps.len()) }
    }
}

fn edge(from: usize, to: usize, cause: Cause) -> Edge {
    Edge { from, to, causes: vec![cause] }
}

/// The waits that tickets do not express, and that the planner therefore counts itself.
pub(crate) fn rule_edges(steps: &[Step]) -> Vec<Edge> {
    let mut edges = Vec::new();
    let mut queue_users = FxHashMap::<Slot, Vec<usize>>::default();
    for (to, step) in steps.iter().enumerate() {
        edges.extend(step.after.iter().map(|(from, cause)| edge(*from, to, cause.clone())));
        for claim in step.access.claims().iter().filter(|claim| claim.slot.keeps_order()) {
            let earlier = queue_users.entry(claim.slot).or_default();
            for &from in earlier.iter().rev() {
                let places = steps[from].stage_and_group.zip(step.stage_and_group);
                if !places.is_some_and(|(first, second)| first.0 == second.0 && first.1 != second.1)
                {
                    edges.push(edge(from, to, Cause::Queue(claim.slot.name())));
                }
                // Outside shred's order the users form one chain, so the latest stands for all.
                if places.is_none() {
                    break;
                }
            }
            earlier.push(to);
        }
    }
    edges
}

fn data_edges(steps: &[&Step]) -> Vec<Edge> {
    let mut edges = Vec::new();
    let mut users = FxHashMap::<Slot, (Option<usize>, Vec<usize>)>::default();
    for (to, step) in steps.iter().enumerate() {
        for claim in step.access.claims() {
            let (writer, readers) = users.entry(claim.slot).or_default();
            let ahead =
                if claim.writes() && !readers.is_empty() { readers } else { writer.as_slice() };
            edges.extend(ahead.iter().map(|&from| match claim.slot {
                Slot::EVERYTHING => edge(from, to, Cause::WholeWorld),
                slot => edge(from, to, Cause::Data(slot.name())),
            }));
            let (writer, readers) = users.entry(claim.slot).or_default();
            if claim.writes() {
                *writer = Some(to);
                readers.clear();
            } else {
                readers.push(to);
            }
        }
    }
    edges
}

fn barrier_edges(steps: &[&Step]) -> Vec<Edge> {
    let (mut edges, mut before, mut start) = (Vec::new(), 0..0, 0);
    for (to, step) in steps.iter().enumerate() {
        if step.behind_barrier {
            (before, start) = (start..to, to);
        }
        edges.extend(before.clone().map(|from| edge(from, to, Cause::Barrier)));
    }
    edges
}

/// Merges the edges of each pair, and drops those that name no data and that a longer path implies.
fn tidy(edges: Vec<Edge>, node_count: usize) -> Vec<Edge> {
    let mut incoming = vec![BTreeMap::<usize, Vec<Cause>>::new(); node_count];
    for Edge { from, to, causes } in edges {
        let known = incoming[to].entry(from).or_default();
        for cause in causes {
            if !known.contains(&cause) {
                known.push(cause);
            }
        }
    }
    let mut ancestors: Vec<Vec<bool>> = Vec::new();
    let mut kept = Vec::new();
    for (to, incoming) in incoming.into_iter().enumerate() {
        let mut reached = vec![false; to];
        for (from, causes) in incoming.into_iter().rev() {
            if !reached[from] || causes.iter().any(|cause| matches!(cause, Cause::Data(_))) {
                kept.push(Edge { from, to, causes });
            }
            if !std::mem::replace(&mut reached[from], true) {
                reached.iter_mut().zip(&ancestors[from]).for_each(|(mine, theirs)| *mine |= theirs);
            }
        }
        ancestors.push(reached);
    }
    kept.sort_by_key(|edge| (edge.to, edge.from));
    kept
}
