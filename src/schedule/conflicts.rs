//! Finds the systems that conflict and have no declared order.
//!
//! Each system is a member of some *sets*, such as the writers of a slot, and conflicts with the
//! members of others. The systems are taken a word's worth at a time, and one pass over the later
//! nodes carries a bit for each. So memory is linear, and 10,000 systems take 160 passes.

use std::any::TypeId;

use rustc_hash::FxHashMap;
use turnstile_dispatcher::internal::{Slot, short_name};
use turnstile_storages::internal::{WORD_BITS, ones};

use super::{
    BuildError, Conflict, error::MOST_CONFLICTS, links::Allowance, outline::Node,
    plugin_tree::PluginTree, remedy::Remedies, systems::Role,
};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Set {
    Users(Slot),
    Writers(Slot),
    Senders(TypeId),
    SameFrameReaders(TypeId),
    /// One side of an allowance.
    Allowed(usize, usize),
}

/// One node's sets, by number.
#[derive(Default)]
struct Ties {
    member_of: Vec<usize>,
    conflicts_with: Vec<usize>,
    may_conflict_with: Vec<usize>,
}

/// Each node's ties, without those that nobody answers, and how many sets there are.
fn ties(nodes: &[Node], allowances: &[Allowance]) -> (Vec<Ties>, usize) {
    let mut numbers = FxHashMap::default();
    let mut number = |set: Set| {
        let next = numbers.len();
        *numbers.entry(set).or_insert(next)
    };
    let mut all: Vec<_> = nodes.iter().map(|_| Ties::default()).collect();
    let needs_order = |node: &Node| node.role != Role::Structure && !node.uses.needs_no_order;
    for (node, ties) in nodes.iter().zip(&mut all).filter(|(node, _)| needs_order(node)) {
        let mut tie = |own, opposed| {
            ties.member_of.push(number(own));
            ties.conflicts_with.push(number(opposed));
        };
        for (slot, writes) in node.step.access().slots() {
            tie(Set::Users(slot), Set::Writers(slot));
            if writes {
                tie(Set::Writers(slot), Set::Users(slot));
            }
        }
        for &(event, _) in &node.uses.sends {
            tie(Set::Senders(event), Set::SameFrameReaders(event));
        }
        for &(event, _) in &node.uses.reads_at_once {
            tie(Set::SameFrameReaders(event), Set::Senders(event));
        }
    }
    // No more sets have been numbered than are mentioned.
    let mut is_opposed = vec![false; all.iter().map(|ties| 2 * ties.member_of.len()).sum()];
    all.iter().for_each(|ties| ties.conflicts_with.iter().for_each(|&set| is_opposed[set] = true));
    for ties in &mut all {
        let mut own = ties.member_of.iter();
        ties.conflicts_with.retain(|_| own.next().is_some_and(|&set| is_opposed[set]));
        ties.member_of.retain(|&set| is_opposed[set]);
    }
    for (allowance, sides) in allowances.iter().enumerate() {
        for (side, ranges) in sides.iter().enumerate() {
            let [own, other] = [side, 1 - side].map(|side| number(Set::Allowed(allowance, side)));
            for node in ranges.iter().cloned().flatten() {
                all[node].member_of.push(own);
                all[node].may_conflict_with.push(other);
            }
        }
    }
    (all, numbers.len())
}

pub(super) fn check(
    nodes: &[Node],
    sorted: &[usize],
    allowances: &[Allowance],
    plugins: &PluginTree,
) -> Result<(), BuildError> {
    let (ties, sets) = ties(nodes, allowances);
    // For each set and each node, the bits of the current systems that are in it, or go before it.
    let (mut members, mut ahead) = (vec![0_usize; sets], vec![0_usize; nodes.len()]);
    let mut found = Vec::new();
    for stage in sorted.chunk_by(|&a, &b| nodes[a].stage == nodes[b].stage) {
        let contenders = (0..stage.len()).filter(|&at| !ties[stage[at]].conflicts_with.is_empty());
        for batch in contenders.collect::<Vec<_>>().chunks(WORD_BITS) {
            let mut joined = 0;
            for (place, &node) in stage.iter().enumerate().skip(batch[0]) {
                let among = |sets: &[usize]| sets.iter().fold(0, |bits, &set| bits | members[set]);
                let mut ordered =
                    nodes[node].links.iter().fold(0, |bits, link| bits | ahead[link.0]);
                let mut open = among(&ties[node].conflicts_with) & !ordered;
                if open != 0 {
                    open &= !among(&ties[node].may_conflict_with);
                    let room = MOST_CONFLICTS.saturating_sub(found.len());
                    found.extend(ones(open).take(room).map(|bit| [stage[batch[bit]], node]));
                }
                if batch.get(joined) == Some(&place) {
                    ordered |= 1 << joined;
                    ties[node].member_of.iter().for_each(|&set| members[set] |= 1 << joined);
                    joined += 1;
                }
                ahead[node] = ordered;
            }
            stage[batch[0]..].iter().for_each(|&node| ahead[node] = 0);
            batch
                .iter()
                .flat_map(|&at| &ties[stage[at]].member_of)
                .for_each(|&set| members[set] = 0);
        }
    }
    if found.is_empty() {
        return Ok(());
    }
    let mut remedies = Remedies::new(nodes, plugins);
    let conflict = |&pair: &[usize; 2]| describe(pair.map(|it| &nodes[it]), remedies.of(pair));
    Err(BuildError::Ambiguous { conflicts: found.iter().map(conflict).collect() })
}

fn describe([one, other]: [&Node; 2], remedy: Option<String>) -> Conflict {
    let mut data = Vec::new();
    one.step.access().conflicts(other.step.access()).for_each(|slot| data.push(slot.name()));
    for (sender, reader) in [(one, other), (other, one)] {
        let events = sender.uses.sends.iter().filter(|it| reader.uses.reads_at_once.contains(it));
        events.for_each(|(_, name)| data.push(short_name(name)));
    }
    data.dedup();
    Conflict { systems: [one, other].map(|node| node.step.name().to_owned()), data, remedy }
}
