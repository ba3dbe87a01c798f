//! Puts a schedule's nodes in one order, and refuses an order that is contradictory or left open.

use std::{cmp::Reverse, collections::BinaryHeap};

use hibitset::{BitSet, BitSetLike};

use super::{
    BuildError,
    outline::{Node, Outline},
};
use crate::Cause;

/// The earlier nodes that a node waits for, and why.
type Waits = Vec<(usize, Cause)>;

/// The nodes in the order they will run.
pub(super) fn order(outline: &Outline) -> Result<Vec<(usize, Waits)>, BuildError> {
    let nodes = &outline.nodes;
    let sorted = sort(nodes)?;
    let mut rank = vec![0; nodes.len()];
    // For each node, those that are declared to go first, and those of them that it waits for.
    let mut ahead = vec![BitSet::new(); nodes.len()];
    let mut awaited = ahead.clone();
    let mut ordered = Vec::new();
    for (place, &node) in sorted.iter().enumerate() {
        rank[node] = place;
        ahead[node] = nodes[node]
            .links
            .iter()
            .fold(BitSet::new(), |all, (earlier, _)| with(all, *earlier, &ahead));
        for &earlier in
            sorted[..place].iter().filter(|&&earlier| !ahead[node].contains(earlier as u32))
        {
            check_pair(outline, earlier, node)?;
        }

        let mut waits: Vec<_> = nodes[node]
            .links
            .iter()
            .filter_map(|(earlier, cause)| Some((*earlier, cause.clone()?)))
            .collect();
        // `entities.create()` changes the world under a read ticket, so tickets cannot order it.
        let share_entities =
            |&earlier: &usize| nodes[node].takes_entities && nodes[earlier].takes_entities;
        let declared = (&ahead[node]).iter().map(|earlier| earlier as usize);
        waits.extend(declared.filter(share_entities).map(|earlier| (earlier, Cause::Declared)));
        waits.sort_by_key(|&(earlier, _)| Reverse(rank[earlier]));
        let mut covered = BitSet::new();
        waits.retain(|&(earlier, _)| {
            let is_implied = covered.contains(earlier as u32);
            covered = with(std::mem::take(&mut covered), earlier, &awaited);
            !is_implied
        });
        awaited[node] = covered;
        ordered.push((node, waits));
    }
    Ok(ordered)
}

/// Adds a node, and that node's own set, to `set`.
fn with(mut set: BitSet, node: usize, sets: &[BitSet]) -> BitSet {
    if !set.add(node as u32) {
        set |= &sets[node];
    }
    set
}

/// Keeps the written order wherever the links allow.
fn sort(nodes: &[Node]) -> Result<Vec<usize>, BuildError> {
    let mut blockers: Vec<_> = nodes.iter().map(|node| node.links.len()).collect();
    let mut followers = vec![Vec::new(); nodes.len()];
    for (position, node) in nodes.iter().enumerate() {
        node.links.iter().for_each(|&(earlier, _)| followers[earlier].push(position));
    }
    let mut free: BinaryHeap<_> =
        (0..nodes.len()).filter(|&node| blockers[node] == 0).map(Reverse).collect();
    let mut sorted = Vec::new();
    while let Some(Reverse(node)) = free.pop() {
        sorted.push(node);
        for &follower in &followers[node] {
            blockers[follower] -= 1;
            if blockers[follower] == 0 {
                free.push(Reverse(follower));
            }
        }
    }
    match blockers.iter().position(|&count| count > 0) {
        Some(stuck) => Err(cycle_behind(stuck, nodes, &blockers)),
        None => Ok(sorted),
    }
}

/// Each stuck node waits for another, so walking back from one must come round.
fn cycle_behind(mut node: usize, nodes: &[Node], blockers: &[usize]) -> BuildError {
    let mut path = Vec::new();
    while !path.contains(&node) {
        path.push(node);
        let mut earlier = nodes[node].links.iter().map(|&(earlier, _)| earlier);
        node = earlier
            .find(|&earlier| blockers[earlier] > 0)
            .expect("a stuck node has a stuck blocker");
    }
    let cycle = path.iter().rev().take_while(|&&member| member != node);
    let name = |&member: &usize| nodes[member].step.name().to_owned();
    BuildError::Cycle { systems: [&node].into_iter().chain(cycle).map(name).collect() }
}

/// Checks two nodes that have no declared order.
fn check_pair(outline: &Outline, first: usize, second: usize) -> Result<(), BuildError> {
    let (one, other) = (&outline.nodes[first], &outline.nodes[second]);
    let mut conflicts = one.step.access().conflicts(other.step.access()).peekable();
    let is_allowed = |[a, b]: &[std::ops::Range<usize>; 2]| {
        (a.contains(&first) && b.contains(&second)) || (a.contains(&second) && b.contains(&first))
    };
    if one.stage != other.stage
        || conflicts.peek().is_none()
        || outline.allowed.iter().any(is_allowed)
    {
        return Ok(());
    }
    let systems = [one.step.name().to_owned(), other.step.name().to_owned()];
    Err(BuildError::Ambiguous { systems, data: conflicts.map(|slot| slot.name()).collect() })
}
