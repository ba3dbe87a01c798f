//! Every wait between the steps of some plans, with junctions and barriers left as they are.

use rustc_hash::FxHashMap;

use crate::{
    steps::{Cause, Step, Wait, rule_waits},
    tickets::Slot,
};

/// Joins plans that run one after the other. Each step comes with the earlier ones that it waits for.
pub(super) fn steps_and_waits<'a>(plans: &[&'a [Step]]) -> Vec<(&'a Step, Vec<(usize, Cause)>)> {
    let mut steps: Vec<_> =
        plans.iter().copied().flatten().map(|step| (step, Vec::new())).collect();
    let mut users = FxHashMap::<Slot, (Option<usize>, Vec<usize>)>::default();
    for (to, (step, waits)) in steps.iter_mut().enumerate() {
        for claim in step.access.claims().iter().filter(|_| !step.is_junction()) {
            let (writer, readers) = users.entry(claim.slot).or_default();
            let ahead = if claim.writes() && !readers.is_empty() {
                &readers[..]
            } else {
                writer.as_slice()
            };
            waits.extend(ahead.iter().map(|&from| match claim.slot {
                Slot::EVERYTHING => (from, Cause::WholeWorld),
                slot => (from, Cause::Data(slot.name())),
            }));
            if claim.writes() {
                *writer = Some(to);
                readers.clear();
            } else {
                readers.push(to);
            }
        }
    }
    let mut offset = 0;
    for plan in plans {
        for Wait { from, to, cause } in rule_waits(plan) {
            steps[to + offset].1.push((from + offset, cause));
        }
        offset += plan.len();
    }
    steps
}
