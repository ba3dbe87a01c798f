//! Puts a schedule's nodes in one order, and works out what each has to wait for.

use std::{cmp::Reverse, collections::BinaryHeap};

use rustc_hash::FxHashMap;
use turnstile_dispatcher::{
    Cause,
    internal::{Step, short_name},
};

use super::{BuildError, outline::Node, task::WorkloadEnd};

/// Keeps the written order wherever the links allow.
pub(super) fn sort(nodes: &[Node]) -> Result<Vec<usize>, BuildError> {
    let mut blockers: Vec<_> = nodes.iter().map(|node| node.links.len()).collect();
    let mut followers = vec![Vec::new(); nodes.len()];
    for (position, node) in nodes.iter().enumerate() {
        node.links.iter().for_each(|&(earlier, _)| followers[earlier].push(position));
    }
    // A junction goes as soon as it can, and so changes nobody's place.
    let rank = |node: usize| Reverse((!nodes[node].step.is_junction(), node));
    let mut free: BinaryHeap<_> =
        (0..nodes.len()).filter(|&node| blockers[node] == 0).map(rank).collect();
    let mut sorted = Vec::new();
    while let Some(Reverse((_, node))) = free.pop() {
        sorted.push(node);
        for &follower in &followers[node] {
            blockers[follower] -= 1;
            if blockers[follower] == 0 {
                free.push(rank(follower));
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
    let (mut path, mut is_on_path) = (Vec::new(), vec![false; nodes.len()]);
    while !std::mem::replace(&mut is_on_path[node], true) {
        path.push(node);
        let mut earlier = nodes[node].links.iter().map(|&(earlier, _)| earlier);
        node = earlier
            .find(|&earlier| blockers[earlier] > 0)
            .expect("a stuck node has a stuck blocker");
    }
    let cycle = [&node].into_iter().chain(path.iter().rev().take_while(|&&member| member != node));
    let steps = cycle.map(|&member| &nodes[member].step).filter(|step| !step.is_junction());
    BuildError::Cycle { systems: steps.map(|step| step.name().to_owned()).collect() }
}

/// Adds the waits that no ticket expresses, and returns the order with the junctions that took.
pub(super) fn add_waits(nodes: &mut Vec<Node>, sorted: &[usize]) -> Vec<usize> {
    let has_loose_links = nodes.iter().flat_map(|node| &node.links).any(|link| link.1.is_none());
    let mut order = Vec::with_capacity(sorted.len());
    let mut creators = vec![None; nodes.len()];
    let mut senders = FxHashMap::<_, Vec<usize>>::default();
    for &position in sorted {
        // `entities.create()` changes the world under a read ticket, so a system that takes the
        // entities waits for all those that are declared to go first. One node stands for them.
        if has_loose_links {
            let mut ahead: Vec<_> =
                nodes[position].links.iter().filter_map(|link| creators[link.0]).collect();
            ahead.sort_unstable();
            ahead.dedup();
            let stand_in = join(nodes, &mut order, position, &ahead);
            let node = &mut nodes[position];
            let wait = stand_in.filter(|_| node.uses.takes_entities);
            node.links.extend(wait.map(|earlier| (earlier, Some(Cause::Declared))));
            creators[position] = if node.uses.takes_entities { Some(position) } else { stand_in };
        }
        let stage = nodes[position].stage;
        for (event, name) in nodes[position].uses.reads_at_once.clone() {
            let earlier = senders.entry((stage, event)).or_default();
            *earlier = Vec::from_iter(join(nodes, &mut order, position, earlier));
            let cause = Some(Cause::Data(short_name(name)));
            nodes[position].links.extend(earlier.iter().map(|&sender| (sender, cause.clone())));
        }
        for &(event, _) in &nodes[position].uses.sends {
            senders.entry((stage, event)).or_default().push(position);
        }
        order.push(position);
    }
    order
}

/// One node that ends after all of `earlier`, and comes before `position`.
fn join(
    nodes: &mut Vec<Node>,
    order: &mut Vec<usize>,
    position: usize,
    earlier: &[usize],
) -> Option<usize> {
    if let [] | [_] = earlier {
        return earlier.first().copied();
    }
    let links = earlier.iter().map(|&node| (node, Some(Cause::Declared))).collect();
    nodes.push(Node::plain(nodes[position].stage, Step::junction(), WorkloadEnd::default(), links));
    order.push(nodes.len() - 1);
    Some(nodes.len() - 1)
}
