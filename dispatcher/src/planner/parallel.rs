//! Chooses between running a plan in order and running it by tickets.

use std::{ops::Range, sync::Arc};

use rayon::ThreadPool;

use super::{
    Plan, Venue, Work, cost::WORTH_A_WORKER, frame::Frame, plan::HAS_CLOCK, progress::Progress,
};
use crate::{
    insight::rule_edges,
    shared::Place,
    sync::{Instant, Mutex, crew_size},
    tickets::{Queues, WorldQueues},
};

/// A run of cheap systems is timed once in this many, since the clock costs more than they do.
const SAMPLE_EVERY: u32 = 32;

/// In a run of fewer nanoseconds, a second thread cannot win back what tickets and waking it cost.
const WORTH_TICKETS: u64 = 4 * WORTH_A_WORKER;

/// What a plan keeps for its parallel frames.
#[derive(Default)]
pub(super) struct Parallel {
    pool: Option<Arc<ThreadPool>>,
    /// For a world that has no queues, or whose queues are in use.
    private_queues: Mutex<Queues>,
    progress: Mutex<Progress>,
    /// For each step, the later ones that wait for it by a rule.
    followers: Vec<Vec<usize>>,
    /// For each step that a run starts at, how many more runs may go untimed.
    untimed_runs: Vec<u32>,
    /// Steps that were cheap together, and have not been timed since.
    known_cheap: Range<usize>,
}

impl<W: Work + Send + ?Sized> Plan<W> {
    /// Makes every system run inside `pool`.
    pub fn set_pool(&mut self, pool: Option<Arc<ThreadPool>>) {
        self.parallel.pool = pool;
    }

    pub(crate) fn pool(&self) -> Option<&Arc<ThreadPool>> {
        self.parallel.pool.as_ref()
    }

    /// Runs `range`, in parallel where that pays. Returns the checkpoint that halted it, if any.
    pub fn run(&mut self, range: Range<usize>, venue: Venue<'_>) -> Option<usize> {
        if range.is_empty() {
            return None;
        }
        if self.parallel.followers.len() != self.steps.len() {
            self.link();
        }
        if self.is_cheap(range.clone()) || crew_size(self.parallel.pool.as_deref()) == 1 {
            // If another thread holds some of the data, the systems that do not need it go first.
            let turn = venue.shared.map(|queues| Place::try_in_frame(queues, &self.access));
            if !matches!(turn, Some(None)) {
                return self.run_cheaply(range, venue);
            }
        }
        let mut start = range.start;
        while start < range.end {
            let barrier = (start + 1..range.end).find(|&next| self.steps[next].behind_barrier);
            let end = barrier.unwrap_or(range.end);
            if let Some(checkpoint) = self.run_by_tickets(start..end, venue) {
                return Some(checkpoint);
            }
            start = end;
        }
        None
    }

    fn is_cheap(&mut self, range: Range<usize>) -> bool {
        if self.parallel.known_cheap != range {
            let costs = self.steps[range.clone()].iter().map(|step| step.cost.nanos());
            if costs.sum::<u64>() >= WORTH_TICKETS {
                return false;
            }
            self.parallel.known_cheap = range;
        }
        true
    }

    fn link(&mut self) {
        self.parallel.untimed_runs = vec![0; self.steps.len()];
        self.parallel.followers = vec![Vec::new(); self.steps.len()];
        for edge in rule_edges(&self.steps) {
            self.parallel.followers[edge.from].push(edge.to);
        }
    }

    fn run_cheaply(&mut self, range: Range<usize>, venue: Venue<'_>) -> Option<usize> {
        let is_sample = HAS_CLOCK && self.parallel.untimed_runs[range.start] == 0;
        let (timed, world) = (is_sample || self.profiling, venue.world);
        if timed {
            self.parallel.known_cheap = 0..0;
        }
        let halted = match self.parallel.pool.clone() {
            Some(pool) => pool.install(|| self.run_in_order(range.clone(), world, timed)),
            None => self.run_in_order(range.clone(), world, timed),
        };
        let untimed_runs = &mut self.parallel.untimed_runs[range.start];
        *untimed_runs = untimed_runs.saturating_sub(1);
        if is_sample && !self.steps[range].iter().any(|step| step.cost.is_in_doubt()) {
            *untimed_runs = SAMPLE_EVERY - 1;
        }
        halted
    }

    fn run_by_tickets(&mut self, range: Range<usize>, venue: Venue<'_>) -> Option<usize> {
        self.parallel.known_cheap = 0..0;
        let own = venue.shared.is_none().then(|| venue.world.try_fetch::<WorldQueues>()).flatten();
        let flight = own.as_deref().and_then(WorldQueues::begin_frame);
        let queues = venue.shared.or(flight.as_ref().map(|flight| flight.queues()));
        let Parallel { pool, private_queues, progress, followers, .. } = &self.parallel;
        let frame = Frame {
            steps: &self.steps,
            works: &self.works,
            followers,
            world: venue.world,
            queues: queues.unwrap_or(private_queues),
            progress,
            crew_size: crew_size(pool.as_deref()),
            start: Instant::now(),
        };
        frame.run(range, pool.as_deref(), venue.shared.is_some());

        let mut progress = progress.lock();
        for (position, waiting, running) in progress.timings.drain(..) {
            self.steps[position].record(waiting, running);
        }
        let (failure, halted) = (progress.failure.take(), progress.halted);
        drop(progress);
        failure.map_or(halted, |(_, failure)| failure.raise())
    }
}
