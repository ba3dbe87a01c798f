//! Which systems wait for which, and why.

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

impl Graph {
    /// Joins plans that run one after the other.
    pub(crate) fn of(plans: &[&[Step]]) -> Self {
        let (mut nodes, mut edges, mut ancestors) = (Vec::new(), Vec::new(), Vec::new());
        // For each step, its own node. For a junction, all the nodes that it waits for.
        let mut stands_for: Vec<Vec<usize>> = Vec::new();
        let mut before_barrier = 0..0;
        for (step, waits) in steps_and_waits(plans) {
            if step.behind_barrier && before_barrier.end < nodes.len() {
                before_barrier = before_barrier.end..nodes.len();
            }
            let mut incoming = Vec::new();
            for (from, cause) in &waits {
                incoming.extend(stands_for[*from].iter().map(|&node| (node, cause)));
            }
            if step.is_junction() {
                let mut awaited: Vec<_> = incoming.iter().map(|&(node, _)| node).collect();
                awaited.sort_unstable();
                awaited.dedup();
                stands_for.push(awaited);
                continue;
            }
            incoming.extend(before_barrier.clone().map(|node| (node, &Cause::Barrier)));
            incoming.sort_by_cached_key(|&(node, _)| node);
            ancestors.push(add_edges(&incoming, &ancestors, &mut edges));
            stands_for.push(vec![nodes.len()]);
            nodes.push(GraphNode::of(step));
        }
        Self { nodes, edges }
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

/// Adds the next node's edges, but for those that name no data and that a longer path implies. Returns
/// which nodes are its ancestors.
fn add_edges(
    incoming: &[(usize, &Cause)],
    ancestors: &[Vec<bool>],
    edges: &mut Vec<Edge>,
) -> Vec<bool> {
    let (to, start) = (ancestors.len(), edges.len());
    let mut reached = vec![false; to];
    for waits in incoming.chunk_by(|one, other| one.0 == other.0).rev() {
        let (from, mut causes) = (waits[0].0, Vec::new());
        for &(_, cause) in waits {
            if !causes.contains(cause) {
                causes.push(cause.clone());
            }
        }
        if !reached[from] || causes.iter().any(|cause| matches!(cause, Cause::Data(_))) {
            edges.push(Edge { from, to, causes });
        }
        if !std::mem::replace(&mut reached[from], true) {
            reached.iter_mut().zip(&ancestors[from]).for_each(|(mine, theirs)| *mine |= theirs);
        }
    }
    edges[start..].reverse();
    reached
}
