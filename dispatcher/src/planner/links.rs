//! A plan's rules, laid out so that a run looks only at the steps that it reaches.

use crate::steps::{Step, Wait, rule_waits};

#[derive(Default)]
pub(super) struct Links {
    /// For each step, the earlier ones that it waits for by a rule.
    pub(super) leaders: Vec<Vec<usize>>,
    /// For each step, the later ones that wait for it by a rule, in order.
    pub(super) followers: Vec<Vec<usize>>,
    /// The steps that are behind a barrier, in order.
    barriers: Vec<usize>,
}

impl Links {
    pub(super) fn of(steps: &[Step]) -> Self {
        let mut leaders = vec![Vec::new(); steps.len()];
        let mut followers = leaders.clone();
        for Wait { from, to, .. } in rule_waits(steps) {
            leaders[to].push(from);
            followers[from].push(to);
        }
        let barriers = (0..steps.len()).filter(|&next| steps[next].behind_barrier).collect();
        Self { leaders, followers, barriers }
    }

    /// The first step after `position` that is behind a barrier.
    pub(super) fn barrier_after(&self, position: usize) -> Option<usize> {
        self.barriers.get(self.barriers.partition_point(|&barrier| barrier <= position)).copied()
    }
}
