//! Finds the systems that conflict and have no declared order.
//!
//! Each system is a member of some *sets*, such as the writers of a slot, and conflicts with the
//! members of others. The systems are taken a word's worth at a time, and one pass over the later
//! nodes carries a bit for each. So memory is linear, and 10,000 systems take 160 passes.

use std::any::TypeId;

use rustc_hash::{FxHashMap, FxHashSet};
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
        let slots = node.step.access().slots().flat_map(|(slot, writes)| {
            let (users, writers) = (Set::Users(slot), Set::Writers(slot));
            [(users, writers)].into_iter().chain(writes.then_some((writers, users)))
        });
        let sides = |&(event, _): &(TypeId, _)| (Set::Senders(event), Set::SameFrameReaders(event));
        let reads =
            node.uses.reads_at_once.iter().map(sides).map(|(sender, reader)| (reader, sender));
        for (own, opposed) in slots.chain(node.uses.sends.iter().map(sides)).chain(reads) {
            ties.member_of.push(number(own));
            ties.conflicts_with.push(number(opposed));
        }
    }
    let opposed: FxHashSet<_> = all.iter().flat_map(|ties| &ties.conflicts_with).copied().collect();
    for ties in &mut all {
        let pairs = ties.member_of.iter().copied().zip(ties.conflicts_with.iter().copied());
        (ties.member_of, ties.conflicts_with) =
            pairs.filter(|(own, _)| opposed.contains(own)).unzip();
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
    let slots = one.step.access().conflicts(other.step.access()).map(|slot| slot.name());
    let events = [(one, other), (other, one)].into_iter().flat_map(|(sender, reader)| {
        sender.uses.sends.iter().filter(|event| reader.uses.reads_at_once.contains(event))
    });
    let mut data: Vec<_> = slots.chain(events.map(|(_, name)| short_name(name))).collect();
    data.dedup();
    Conflict { systems: [one, other].map(|node| node.step.name().to_owned()), data, remedy }
}
