//! How far a run by tickets has come: which steps wait, are ready, or are over.
//!
//! ```text
//! start       earliest         drawn            end
//!   | all over | not over ... | no ticket yet |
//! ```
//!
//! Tickets are drawn as far as the next checkpoint, since no step behind it could start anyway.

use std::ops::Range;

use super::{links::Links, ready::Ready};
use crate::{
    steps::Step,
    tickets::{Queues, TicketId},
};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum State {
    Blocked,
    Ready,
    Running,
    /// It has ended or been called off.
    #[default]
    Over,
}

#[derive(Clone, Copy, Default)]
struct Status {
    state: State,
    /// One for its ticket, and one for each step that a rule puts before it.
    blockers: usize,
    ticket: Option<TicketId>,
}

/// The parts of a plan that do not change during a run.
#[derive(Clone, Copy)]
pub(super) struct Layout<'a> {
    pub(super) steps: &'a [Step],
    pub(super) links: &'a Links,
}

/// Kept from run to run, so that a steady frame reuses its memory.
#[derive(Default)]
pub(super) struct Progress {
    /// Only those from `range.start` to `drawn` belong to this run.
    statuses: Vec<Status>,
    range: Range<usize>,
    drawn: usize,
    earliest: usize,
    pub(super) ready: Ready,
    /// Steps that are over, and whose followers have yet to hear of it.
    ended: Vec<usize>,
}

impl Progress {
    pub(super) fn begin(&mut self, range: Range<usize>, plan: Layout<'_>, queues: &mut Queues) {
        self.statuses.resize(plan.steps.len(), Status::default());
        self.ready.clear();
        (self.drawn, self.earliest) = (range.start, range.start);
        self.range = range;
        self.draw(plan, queues);
    }

    pub(super) fn is_over(&self) -> bool {
        self.earliest == self.range.end
    }

    /// Starts a ready step.
    pub(super) fn start_next(&mut self, steps: &[Step]) -> Option<usize> {
        let is_ready = |position: usize| self.statuses[position].state == State::Ready;
        let position = self.ready.next(is_ready)?;
        self.ready.remove(&steps[position]);
        self.statuses[position].state = State::Running;
        Some(position)
    }

    /// Returns a step's ticket, and lets the steps that wait for it go on.
    pub(super) fn finish(&mut self, position: usize, plan: Layout<'_>, queues: &mut Queues) {
        self.close(position, queues);
        self.ended.push(position);
        self.tell_followers(plan);
        if position + 1 == self.drawn && plan.steps[position].is_checkpoint {
            self.draw(plan, queues);
        }
    }

    /// Gives up all steps from `first` on that have not started.
    pub(super) fn call_off(&mut self, first: usize, steps: &[Step], queues: &mut Queues) {
        self.range.end = self.drawn;
        let rest = first.max(self.earliest)..self.drawn;
        for (position, step) in rest.clone().zip(&steps[rest]) {
            match self.statuses[position].state {
                State::Running | State::Over => continue,
                State::Ready => self.ready.remove(step),
                State::Blocked => {}
            }
            self.close(position, queues);
        }
    }

    /// Takes in the tickets that have become due, and the steps that are over.
    pub(super) fn catch_up(&mut self, plan: Layout<'_>, queues: &mut Queues) {
        for position in queues.due_steps.drain(..) {
            self.unblock(position, plan.steps);
        }
        let is_over = |position: usize| self.statuses[position].state == State::Over;
        self.earliest =
            (self.earliest..self.drawn).find(|&next| !is_over(next)).unwrap_or(self.drawn);
    }

    /// The earliest step and its ticket, if it is blocked.
    pub(super) fn first_blocked(&self) -> Option<(usize, TicketId)> {
        let status = self.statuses[..self.drawn].get(self.earliest)?;
        Some((self.earliest, status.ticket.filter(|_| status.state == State::Blocked)?))
    }

    /// Draws tickets, in order, up to and including the next checkpoint's.
    fn draw(&mut self, plan: Layout<'_>, queues: &mut Queues) {
        while self.drawn < self.range.end {
            let (position, step) = (self.drawn, &plan.steps[self.drawn]);
            let leaders = plan.links.leaders[position].iter().filter(|&&leader| {
                leader >= self.range.start && self.statuses[leader].state != State::Over
            });
            let mut status =
                Status { state: State::Blocked, blockers: leaders.count(), ticket: None };
            self.drawn += 1;
            if step.is_junction() {
                status.state = if status.blockers == 0 { State::Over } else { State::Blocked };
                self.statuses[position] = status;
                continue;
            }
            let claims = step.current_access().claims();
            status.ticket = Some(queues.draw_for_step(position, &step.name, claims));
            status.blockers += 1;
            self.statuses[position] = status;
            if step.is_checkpoint {
                return;
            }
        }
    }

    fn close(&mut self, position: usize, queues: &mut Queues) {
        self.statuses[position].state = State::Over;
        if let Some(ticket) = self.statuses[position].ticket.take() {
            queues.give_back(ticket);
        }
    }

    /// A list, since a chain of junctions may be longer than the stack is deep.
    fn tell_followers(&mut self, plan: Layout<'_>) {
        let drawn = self.drawn;
        while let Some(position) = self.ended.pop() {
            let followers = plan.links.followers[position].iter();
            for &follower in followers.take_while(|&&follower| follower < drawn) {
                self.unblock(follower, plan.steps);
            }
        }
    }

    fn unblock(&mut self, position: usize, steps: &[Step]) {
        let status = &mut self.statuses[position];
        status.blockers -= 1;
        if status.blockers > 0 || status.state != State::Blocked {
            return;
        }
        if steps[position].is_junction() {
            status.state = State::Over;
            self.ended.push(position);
        } else {
            status.state = State::Ready;
            self.ready.add(position, &steps[position]);
        }
    }
}
