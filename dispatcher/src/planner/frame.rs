//! One parallel run: the planner draws every ticket, and threads take turns as they come due.
//!
//! No thread here waits for a ticket. A step starts only when its ticket is due, and a thread that
//! finds no such step leaves.

use std::{
    ops::Range,
    panic::{AssertUnwindSafe, catch_unwind},
    time::Duration,
};

use rayon::ThreadPool;
use shred::World;

use super::{Flow, Step, Work, blame::Failure, progress::Progress};
use crate::{
    sync::{Crew, Instant, Listener, Mutex, pulse, with_crew},
    tickets::{PATIENCE, Queues},
};

pub(super) struct Frame<'a, W: ?Sized> {
    pub(super) steps: &'a [Step],
    pub(super) works: &'a [parking_lot::Mutex<Box<W>>],
    pub(super) followers: &'a [Vec<usize>],
    pub(super) world: &'a World,
    /// Locked after `progress` wherever both are.
    pub(super) queues: &'a Mutex<Queues>,
    pub(super) progress: &'a Mutex<Progress>,
    pub(super) crew_size: usize,
    pub(super) start: Instant,
}

/// Why a thread comes to look for a step.
enum Arrival {
    Planner {
        may_run: bool,
    },
    CalledWorker,
    TurnEnded {
        position: usize,
        outcome: Result<Flow, Failure>,
        waiting: Duration,
        running: Duration,
    },
}

impl<W: Work + Send + ?Sized> Frame<'_, W> {
    pub(super) fn run(&self, range: Range<usize>, pool: Option<&ThreadPool>, is_shared: bool) {
        // Only in a shared world can a ticket come due while none of the frame's threads is at work.
        let (pulse, listener) = is_shared.then(pulse).unzip();
        {
            let (mut progress, mut queues) = (self.progress.lock(), self.queues.lock());
            queues.planner = pulse;
            progress.begin(range, self.steps, self.followers, &mut queues);
        }
        let may_run = pool.is_none_or(|pool| pool.current_thread_index().is_some());
        with_crew(pool, |crew| {
            self.take_turns(crew, Arrival::Planner { may_run });
            while listener.as_ref().is_some_and(|listener| self.await_pulse(listener)) {
                self.take_turns(crew, Arrival::Planner { may_run });
            }
        });
    }

    /// Runs steps for as long as one is ready.
    fn take_turns<'frame>(&'frame self, crew: Crew<'_, 'frame>, mut arrival: Arrival) {
        loop {
            let (next, workers) = self.next_turn(arrival);
            for _ in 0..workers {
                crew.call(|crew| self.take_turns(crew, Arrival::CalledWorker));
            }
            let Some(position) = next else { return };
            let (step, waiting) = (&self.steps[position], self.start.elapsed());
            let run = AssertUnwindSafe(|| step.run(&mut **self.works[position].lock(), self.world));
            let outcome =
                catch_unwind(run).map_err(|payload| Failure::of(step, self.world, payload));
            let running = self.start.elapsed().saturating_sub(waiting);
            arrival = Arrival::TurnEnded { position, outcome, waiting, running };
        }
    }

    /// Returns the step that this thread is to run, and how many workers it is to call.
    fn next_turn(&self, arrival: Arrival) -> (Option<usize>, usize) {
        // Declared before the locks, since dropping a panic's payload runs the user's code.
        let mut _surplus_failure = None;
        let (mut progress, mut queues) = (self.progress.lock(), self.queues.lock());
        let may_run = !matches!(arrival, Arrival::Planner { may_run: false });
        match arrival {
            Arrival::Planner { .. } => {}
            Arrival::CalledWorker => progress.called -= 1,
            Arrival::TurnEnded { position, outcome, waiting, running } => {
                progress.timings.push((position, waiting, running));
                _surplus_failure = self.end_turn(position, outcome, &mut progress, &mut queues);
            }
        }
        for position in queues.due_steps.drain(..) {
            progress.unblock(position, self.steps);
        }
        if let Some(planner) = queues.planner.take_if(|_| progress.is_over()) {
            planner.send();
        }
        drop(queues);

        let has_room = may_run && progress.busy < self.crew_size;
        let next = has_room.then(|| progress.start_next(self.steps)).flatten();
        let wanted = progress.workers_wanted(next.map(|position| &self.steps[position]));
        let workers = wanted.min(self.crew_size - progress.busy).saturating_sub(progress.called);
        progress.called += workers;
        (next, workers)
    }

    /// Returns a panic that an earlier step's has displaced.
    fn end_turn(
        &self,
        position: usize,
        outcome: Result<Flow, Failure>,
        progress: &mut Progress,
        queues: &mut Queues,
    ) -> Option<(usize, Failure)> {
        progress.busy -= 1;
        progress.finish(position, queues);
        match outcome {
            Ok(Flow::Continue) => {
                self.followers[position]
                    .iter()
                    .for_each(|&next| progress.unblock(next, self.steps));
            }
            Ok(Flow::Halt) => {
                progress.halted = Some(position);
                progress.call_off(position + 1, self.steps, queues);
            }
            Err(failure) => {
                progress.call_off(0, self.steps, queues);
                return match progress.failure {
                    Some((earlier, _)) if earlier < position => Some((position, failure)),
                    _ => progress.failure.replace((position, failure)),
                };
            }
        }
        None
    }

    /// Sleeps until a turn ends outside the frame. Returns `false` once the frame is over.
    fn await_pulse(&self, listener: &Listener) -> bool {
        if self.progress.lock().is_over() {
            return false;
        }
        if !listener.wait(PATIENCE) {
            let progress = self.progress.lock();
            let stalled = progress.first_waiting().filter(|_| progress.busy == 0);
            let stalled =
                stalled.map(|(position, ticket)| (position, self.queues.lock().obstacles(ticket)));
            drop(progress);
            if let Some((position, obstacles)) = stalled {
                log::warn!("system `{}` is still waiting: {obstacles}", self.steps[position].name);
            }
        }
        true
    }
}
