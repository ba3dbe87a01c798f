//! How far the frame in flight has come: which steps wait, are ready, or are over.

use std::{collections::VecDeque, ops::Range, time::Duration};

use super::{Step, blame::Failure, cost::WORTH_A_WORKER};
use crate::tickets::{Queues, TicketId};

#[derive(Clone, Copy, Default)]
struct Status {
    /// One for its ticket, and one for each step that a rule puts before it.
    blockers: usize,
    /// `None` once the step is over or called off.
    ticket: Option<TicketId>,
    started: bool,
}

/// Kept from frame to frame, so that a steady frame reuses its memory.
#[derive(Default)]
pub(super) struct Progress {
    statuses: Vec<Status>,
    range: Range<usize>,
    cheap: VecDeque<usize>,
    cheap_nanos: u64,
    dear: VecDeque<usize>,
    unfinished: usize,
    /// Threads that are running a step.
    pub(super) busy: usize,
    /// Workers that have been called and have not arrived.
    pub(super) called: usize,
    pub(super) halted: Option<usize>,
    /// The panic of the earliest step that had one.
    pub(super) failure: Option<(usize, Failure)>,
    /// Each step that ran, with its waiting and running times.
    pub(super) timings: Vec<(usize, Duration, Duration)>,
}

impl Progress {
    /// Draws the tickets of every step in `range`, in order.
    pub(super) fn begin(
        &mut self,
        range: Range<usize>,
        steps: &[Step],
        followers: &[Vec<usize>],
        queues: &mut Queues,
    ) {
        self.statuses.clear();
        self.statuses.resize(steps.len(), Status::default());
        for position in range.clone() {
            let step = &steps[position];
            let ticket = queues.draw_for_step(position, &step.name, step.current_access().claims());
            self.statuses[position].ticket = Some(ticket);
            self.statuses[position].blockers += 1;
            for &follower in &followers[position] {
                self.statuses[follower].blockers += 1;
            }
        }
        (self.unfinished, self.range, self.halted) = (range.len(), range, None);
    }

    pub(super) fn is_over(&self) -> bool {
        self.unfinished == 0
    }

    /// Takes one blocker away from a step.
    pub(super) fn unblock(&mut self, position: usize, steps: &[Step]) {
        let status = &mut self.statuses[position];
        status.blockers -= 1;
        if status.blockers == 0 && status.ticket.is_some() {
            match steps[position].cost.nanos() {
                WORTH_A_WORKER.. => self.dear.push_back(position),
                nanos => {
                    self.cheap.push_back(position);
                    self.cheap_nanos += nanos;
                }
            }
        }
    }

    /// Starts a ready step. Cheap ones go first, since they may uncover work for other threads.
    pub(super) fn start_next(&mut self, steps: &[Step]) -> Option<usize> {
        let cheap =
            self.cheap.pop_front().inspect(|&next| self.cheap_nanos -= steps[next].cost.nanos());
        let position = cheap.or_else(|| self.dear.pop_front())?;
        self.statuses[position].started = true;
        self.busy += 1;
        Some(position)
    }

    /// How many workers the ready steps are worth, beside a thread that has just `started` one.
    pub(super) fn workers_wanted(&self, started: Option<&Step>) -> usize {
        let shares = self.dear.len() + (self.cheap_nanos / WORTH_A_WORKER) as usize;
        match started {
            // That thread will be back for a share at once.
            Some(step) if step.cost.nanos() < WORTH_A_WORKER => shares.saturating_sub(1),
            Some(_) => shares,
            None => shares.max(usize::from(!self.cheap.is_empty())),
        }
    }

    /// Returns a step's ticket.
    pub(super) fn finish(&mut self, position: usize, queues: &mut Queues) {
        if let Some(ticket) = self.statuses[position].ticket.take() {
            queues.give_back(ticket);
            self.unfinished -= 1;
        }
    }

    /// Returns the tickets of all steps from `first` on that have not started.
    pub(super) fn call_off(&mut self, first: usize, steps: &[Step], queues: &mut Queues) {
        for position in first.max(self.range.start)..self.range.end {
            if !self.statuses[position].started {
                self.finish(position, queues);
            }
        }
        self.dear.retain(|&position| position < first);
        self.cheap.retain(|&position| position < first);
        self.cheap_nanos = self.cheap.iter().map(|&position| steps[position].cost.nanos()).sum();
    }

    /// The ticket of the earliest step that has not started.
    pub(super) fn first_waiting(&self) -> Option<(usize, TicketId)> {
        let mut waiting = self.range.clone().filter(|&position| !self.statuses[position].started);
        waiting.find_map(|position| Some((position, self.statuses[position].ticket?)))
    }
}
