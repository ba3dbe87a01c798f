//! The steps that wait for nothing but a thread.

use std::collections::VecDeque;

use crate::steps::{Step, WORTH_A_WORKER};

#[derive(Default)]
pub(super) struct Ready {
    cheap: VecDeque<usize>,
    dear: VecDeque<usize>,
    /// A step that is called off stays in its queue, so these say what is really there.
    count: usize,
    dear_count: usize,
    cheap_nanos: u64,
}

impl Ready {
    pub(super) fn clear(&mut self) {
        self.cheap.clear();
        self.dear.clear();
        (self.count, self.dear_count, self.cheap_nanos) = (0, 0, 0);
    }

    pub(super) fn is_empty(&self) -> bool {
        self.count == 0
    }

    pub(super) fn add(&mut self, position: usize, step: &Step) {
        self.count += 1;
        match step.cost.nanos() {
            WORTH_A_WORKER.. => {
                self.dear.push_back(position);
                self.dear_count += 1;
            }
            nanos => {
                self.cheap.push_back(position);
                self.cheap_nanos += nanos;
            }
        }
    }

    pub(super) fn remove(&mut self, step: &Step) {
        self.count -= 1;
        match step.cost.nanos() {
            WORTH_A_WORKER.. => self.dear_count -= 1,
            nanos => self.cheap_nanos -= nanos,
        }
    }

    /// The step to remove next. Cheap ones go first, since they may uncover work for other threads.
    pub(super) fn next(&mut self, is_ready: impl Fn(usize) -> bool) -> Option<usize> {
        let mut queued =
            std::iter::from_fn(|| self.cheap.pop_front().or_else(|| self.dear.pop_front()));
        queued.find(|&position| is_ready(position))
    }

    /// How many workers the steps are worth, beside a thread that has just `started` one.
    pub(super) fn workers_wanted(&self, started: Option<&Step>) -> usize {
        let shares = self.dear_count + (self.cheap_nanos / WORTH_A_WORKER) as usize;
        match started {
            // That thread will be back for a share at once.
            Some(step) if step.cost.nanos() < WORTH_A_WORKER => shares.saturating_sub(1),
            Some(_) => shares,
            None => shares.max(usize::from(!self.is_empty())),
        }
    }
}
