//! Which systems wait for which, and why.

use std::collections::BTreeMap;

use super::waits::steps_and_waits;
use crate::{
    steps::{Cause, Step},
    tickets::Slot,
};

/// The systems of a dispatcher or a schedule, and the waits between them.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Graph {
    /// The systems, in the order in which one thread would run them.
    pub nodes: Vec<GraphNode>,
    /// The waits. Each leads from an earlier node to a later one.
    pub edges: Vec<Edge>,
}

/// A system, a run condition, or an exclusive step.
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

/// The nodes that one node waits for, and why.
type Incoming = BTreeMap<usize, Vec<Cause>>;

impl Graph {
    /// Joins plans that run one after the other.
    pub(crate) fn of(plans: &[&[Step]]) -> Self {
        let (mut nodes, mut incoming) = (Vec::new(), Vec::new());
        // For each step, its own node. For a junction, all the nodes that it waits for.
        let mut stands_for: Vec<Vec<usize>> = Vec::new();
        let mut before_barrier = 0..0;
        for (step, waits) in steps_and_waits(plans) {
            if step.behind_barrier && before_barrier.end < nodes.len() {
                before_barrier = before_barrier.end..nodes.len();
            }
            let waits = waits
                .iter()
                .flat_map(|(from, cause)| stands_for[*from].iter().map(move |&node| (node, cause)));
            if step.is_junction() {
                let mut awaited: Vec<_> = waits.map(|(node, _)| node).collect();
                awaited.sort_unstable();
                awaited.dedup();
                stands_for.push(awaited);
                continue;
            }
            let mut merged = Incoming::new();
            for (node, cause) in
                waits.chain(before_barrier.clone().map(|node| (node, &Cause::Barrier)))
            {
                let known = merged.entry(node).or_default();
                if !known.contains(cause) {
                    known.push(cause.clone());
                }
            }
            incoming.push(merged);
            stands_for.push(vec![nodes.len()]);
            nodes.push(GraphNode::of(step));
        }
        Self { nodes, edges: tidy(incoming) }
    }
}

impl GraphNode {
    fn of(step: &Step) -> Self {
        let names = |written| {
            let claims = step.access.claims().iter().filter(|claim| claim.writes() == written);
            let claims = claims.filter(|claim| written || claim.slot != Slot::EVERYTHING);
            claims.map(|claim| claim.slot.name()).collect()
        };
        Self { name: step.title().to_owned(), reads: names(false), writes: names(true) }
    }
}

/// Drops the edges that name no data and that a longer path implies.
fn tidy(incoming: Vec<Incoming>) -> Vec<Edge> {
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
    kept.sort_by_cached_key(|edge| (edge.to, edge.from));
    kept
}
