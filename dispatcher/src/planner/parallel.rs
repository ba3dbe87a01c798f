//! Chooses between running a plan in order and running it by tickets.

use std::{
    ops::Range,
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
    sync::Arc,
};

use rayon::ThreadPool;

use super::{
    Plan,
    by_tickets::{RunState, TicketRun, TurnTimes},
    links::Links,
    plan::HAS_CLOCK,
    progress::Layout,
};
use crate::{
    frame_world::FrameWorld,
    pool::{Caller, Calls, without_systems},
    shared::Place,
    steps::{Step, WORTH_A_WORKER, Work},
    sync::{Instant, Listener, Mutex, Pulse, might_start_pool, pool_size, pulse},
    tickets::{Access, Queues, WorldQueues},
};

/// A run of cheap systems is timed once in this many, since the clock costs more than they do. It is
/// a prime, so that a system that runs every few frames is timed sooner or later.
const SAMPLE_EVERY: u32 = 37;

/// In a run of fewer nanoseconds, a second thread cannot win back what tickets and waking it cost.
const WORTH_TICKETS: u64 = 4 * WORTH_A_WORKER;

/// What a plan keeps for its parallel frames.
#[derive(Default)]
pub(super) struct Parallel {
    pool: Option<Arc<ThreadPool>>,
    links: Links,
    /// One for each step.
    forecasts: Vec<Forecast>,
    /// For a world that has no queues, or whose queues are in use.
    private_queues: Mutex<Queues>,
    state: Mutex<RunState>,
    /// Made by the first run by tickets.
    wiring: Option<(Arc<Calls>, Pulse, Listener)>,
    runs_by_tickets: u64,
}

/// What is expected of a run that starts at one step. Nothing beyond `end` is looked at, so a run
/// that halts does not pay for the rest of the plan.
#[derive(Default)]
struct Forecast {
    /// Where the latest such run ended.
    end: usize,
    /// The steps up to here were cheap together, and have not been timed from this start since.
    cheap_until: usize,
    untimed_runs: u32,
    /// An end, and the one ticket that covers the steps up to it in a shared world.
    ticket: Option<Box<(usize, Access)>>,
}

impl<W: Work + Send + ?Sized> Plan<W> {
    /// Makes every system run inside `pool`.
    pub fn set_pool(&mut self, pool: Option<Arc<ThreadPool>>) {
        self.parallel.pool = pool;
    }

    pub(crate) fn pool(&self) -> Option<&Arc<ThreadPool>> {
        self.parallel.pool.as_ref()
    }

    /// The threads that its systems run on.
    pub fn workers(&self) -> crate::workers::Workers {
        crate::workers::Workers { pool: self.parallel.pool.clone() }
    }

    /// Runs `work` where a system would run: inside the user's pool, or else on this thread.
    pub fn in_pool<R: Send>(&mut self, work: impl FnOnce(&mut Self) -> R + Send) -> R {
        match self.parallel.pool.clone() {
            Some(pool) => pool.install(|| without_systems(|| work(self))),
            None => without_systems(|| work(self)),
        }
    }

    /// Runs `range`, in parallel where that pays. Returns the checkpoint that halted it, if any.
    #[inline]
    pub fn run(&mut self, range: Range<usize>, world: FrameWorld<'_>) -> Option<usize> {
        if super::watcher().is_some() {
            return self.run_here(range, world);
        }
        // A steady run of cheap steps has nothing to choose, and choosing costs as much as a step.
        if let Some(forecast) = self.parallel.forecasts.get_mut(range.start)
            && forecast.end == range.end
            && forecast.cheap_until >= range.end
            && forecast.untimed_runs > 0
            && !self.profiling
            && self.parallel.pool.is_none()
            && world.shared.is_none()
        {
            forecast.untimed_runs -= 1;
            let halted = self.run_in_order(range.clone(), world, false);
            return halted.inspect(|last| self.parallel.forecasts[range.start].end = last + 1);
        }
        self.choose_and_run(range, world)
    }

    /// Runs all the steps as if the plan had this pool. It has none.
    pub(crate) fn run_in(&mut self, pool: Option<Arc<ThreadPool>>, world: FrameWorld<'_>) {
        self.parallel.pool = pool;
        let outcome = catch_unwind(AssertUnwindSafe(|| self.run(self.all(), world)));
        self.parallel.pool = None;
        outcome.unwrap_or_else(|payload| resume_unwind(payload));
    }

    /// Whether all the steps together are known to be cheap. There is at least one.
    #[inline]
    pub(crate) fn is_cheap_throughout(&mut self) -> bool {
        self.parallel.forecasts.len() == self.steps.len() && self.is_cheap(self.all())
    }

    fn choose_and_run(&mut self, range: Range<usize>, world: FrameWorld<'_>) -> Option<usize> {
        if range.is_empty() {
            return None;
        }
        if self.parallel.forecasts.len() != self.steps.len() {
            self.link();
        }
        let (mut start, mut halted) = (range.start, None);
        while start < range.end && halted.is_none() {
            let likely = start..self.parallel.forecasts[start].end.min(range.end);
            let is_cheap = self.is_cheap(likely.clone());
            if is_cheap || self.width(likely.clone()) == Some(1) {
                // If another thread holds some of the data, the systems that do not need it go first.
                let turn = world.shared.map(|queues| self.try_turn(likely.clone(), queues));
                if !matches!(turn, Some(None)) {
                    (start, halted) = (likely.end, self.run_cheaply(likely, world));
                    continue;
                }
            }
            let end = self.parallel.links.barrier_after(start).unwrap_or(usize::MAX).min(range.end);
            halted = self.run_by_tickets(start..end, self.width(likely), world);
            start = end;
        }
        self.parallel.forecasts[range.start].end = halted.map_or(range.end, |last| last + 1);
        halted
    }

    #[cold]
    fn link(&mut self) {
        self.parallel.links = Links::of(&self.steps);
        // Until it is known better, every checkpoint is expected to halt.
        let mut end = self.steps.len();
        let forecast = |(position, step): (usize, &Step)| {
            end = if step.is_checkpoint { position + 1 } else { end };
            Forecast { end, ..Forecast::default() }
        };
        self.parallel.forecasts = self.steps.iter().enumerate().rev().map(forecast).collect();
        self.parallel.forecasts.reverse();
    }

    #[inline]
    fn is_cheap(&mut self, range: Range<usize>) -> bool {
        let cheap_until = &mut self.parallel.forecasts[range.start].cheap_until;
        if *cheap_until < range.end {
            let costs = self.steps[range.clone()].iter().map(|step| step.cost.nanos());
            if costs.sum::<u64>() >= WORTH_TICKETS {
                return false;
            }
            *cheap_until = range.end;
        }
        true
    }

    /// How many steps may run at once. `None` if asking would start a pool that may not be needed.
    fn width(&self, range: Range<usize>) -> Option<usize> {
        let pool = self.parallel.pool.as_deref();
        let known = self.steps[range].iter().map(|step| &step.cost).filter(|cost| cost.is_known());
        let is_worth_asking =
            !might_start_pool(pool) || known.map(|cost| cost.nanos()).sum::<u64>() >= WORTH_TICKETS;
        is_worth_asking.then(|| pool_size(pool))
    }

    fn try_turn<'q>(
        &mut self,
        range: Range<usize>,
        queues: &'q Mutex<Queues>,
    ) -> Option<Place<'q>> {
        let (end, access) =
            &mut **self.parallel.forecasts[range.start].ticket.get_or_insert_default();
        if std::mem::replace(end, range.end) != range.end {
            access.cover_only(self.steps[range].iter().map(Step::access));
        }
        Place::try_in_frame(queues, access)
    }

    #[inline]
    fn run_cheaply(&mut self, range: Range<usize>, world: FrameWorld<'_>) -> Option<usize> {
        let forecast = &mut self.parallel.forecasts[range.start];
        let is_sample = HAS_CLOCK && forecast.untimed_runs == 0;
        let timed = is_sample || self.profiling;
        forecast.untimed_runs = forecast.untimed_runs.saturating_sub(1);
        if timed {
            forecast.cheap_until = 0;
        }
        let halted = match self.parallel.pool.clone() {
            Some(pool) => pool.install(|| self.run_in_order(range.clone(), world, timed)),
            None => self.run_in_order(range.clone(), world, timed),
        };
        let ran = range.start..halted.map_or(range.end, |last| last + 1);
        if is_sample && !self.steps[ran].iter().any(|step| step.cost.is_in_doubt()) {
            self.parallel.forecasts[range.start].untimed_runs = SAMPLE_EVERY - 1;
        }
        halted
    }

    #[inline(never)]
    fn run_by_tickets(
        &mut self,
        range: Range<usize>,
        width: Option<usize>,
        FrameWorld { world, shared, .. }: FrameWorld<'_>,
    ) -> Option<usize> {
        let own = shared.is_none().then(|| world.try_fetch::<WorldQueues>()).flatten();
        let flight = own.as_deref().and_then(WorldQueues::begin_frame);
        let queues = shared.or(flight.as_ref().map(|flight| flight.queues()));
        let began = self.time_in_frame();
        let Parallel { pool, links, forecasts, private_queues, state, wiring, runs_by_tickets } =
            &mut self.parallel;
        let (calls, pulse, listener) = wiring.get_or_insert_with(|| {
            let (pulse, listener) = pulse();
            (Arc::default(), pulse, listener)
        });
        forecasts[range.start].cheap_until = 0;
        *runs_by_tickets += 1;
        let run = TicketRun {
            plan: Layout { steps: &self.steps, links },
            works: &self.works,
            world,
            queues: queues.unwrap_or(private_queues),
            state,
            pool: pool.as_deref(),
            caller: Caller::new(calls, *runs_by_tickets),
            pulse,
            planner_takes_turns: pool
                .as_ref()
                .is_none_or(|pool| pool.current_thread_index().is_some()),
            start: Instant::now(),
        };
        run.run(range, width, listener);

        let mut state = state.lock();
        for TurnTimes { position, flow, mut turn } in state.turns.drain(..) {
            self.steps[position].record(flow, turn.start, turn.running);
            if let Some(began) = began {
                turn.start += began;
                self.steps[position].note_turn(flow, turn);
            }
        }
        let (failure, halted) = (state.failure.take(), state.halted);
        drop(state);
        failure.map_or(halted, |(_, failure)| failure.raise())
    }
}
