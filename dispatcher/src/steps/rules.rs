//! The waits that tickets do not express, and that the planner therefore counts itself.

use rustc_hash::FxHashMap;

use super::{Cause, Step};
use crate::tickets::Slot;

/// One reason why the step at `to` waits for the one at `from`.
pub(crate) struct Wait {
    pub(crate) from: usize,
    pub(crate) to: usize,
    pub(crate) cause: Cause,
}

/// The waits come in the order of the steps that wait.
pub(crate) fn rule_waits(steps: &[Step]) -> Vec<Wait> {
    let mut waits = Vec::new();
    let mut queue_users = FxHashMap::<Slot, Vec<usize>>::default();
    for (to, step) in steps.iter().enumerate() {
        waits.extend(step.after.iter().cloned().map(|(from, cause)| Wait { from, to, cause }));
        for claim in step.access.claims().iter().filter(|claim| claim.slot.keeps_order()) {
            let earlier = queue_users.entry(claim.slot).or_default();
            for &from in earlier.iter().rev() {
                let places = steps[from].stage_and_group.zip(step.stage_and_group);
                if !places.is_some_and(|(first, second)| first.0 == second.0 && first.1 != second.1)
                {
                    waits.push(Wait { from, to, cause: Cause::Queue(claim.slot.name()) });
                }
                // Outside shred's order the users form one chain, so the latest stands for all.
                if places.is_none() {
                    break;
                }
            }
            earlier.push(to);
        }
    }
    waits
}
