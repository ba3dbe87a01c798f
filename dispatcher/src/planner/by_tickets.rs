//! One run by tickets: the planner draws them, and threads take turns as they come due.
//!
//! A step starts only when its ticket is due, and a worker that finds no such step leaves. The
//! planner's own thread stays to the end, so the run needs no worker that has not come.

use std::{
    ops::Range,
    panic::{AssertUnwindSafe, catch_unwind},
    time::Duration,
};

use rayon::ThreadPool;
use shred::World;

use super::{
    blame::Failure,
    progress::{Layout, Progress},
};
use crate::{
    pool::{Call, Caller, is_occupied, without_systems},
    steps::{Flow, SystemRun, Work},
    sync::{Alarm, Instant, Listener, Mutex, Pulse, pool_size},
    tickets::{PATIENCE, Queues},
};

/// Steps of unknown cost run on one thread for this long before rayon's global pool is started for
/// them. It is longer than cold caches or a time slice make a cheap frame.
const WORTH_STARTING_A_POOL: Duration = Duration::from_millis(5);

pub(super) struct TicketRun<'a, W: ?Sized> {
    pub(super) plan: Layout<'a>,
    pub(super) works: &'a [parking_lot::Mutex<Box<W>>],
    pub(super) world: &'a World,
    /// Locked after `state` wherever both are.
    pub(super) queues: &'a Mutex<Queues>,
    pub(super) state: &'a Mutex<RunState>,
    pub(super) pool: Option<&'a ThreadPool>,
    pub(super) caller: Caller,
    /// Wakes the planner's thread.
    pub(super) pulse: &'a Pulse,
    /// Not so if the user gave a pool, and the planner's thread is outside it.
    pub(super) planner_takes_turns: bool,
    pub(super) start: Instant,
}

/// What the threads of a run share.
#[derive(Default)]
pub(super) struct RunState {
    progress: Progress,
    /// How many steps may run at once. `None` until the pool is worth starting.
    width: Option<usize>,
    alarm: Option<Alarm>,
    /// Threads that are running a step.
    busy: usize,
    /// Workers that have been called and have not arrived.
    called: usize,
    planner_is_idle: bool,
    pub(super) halted: Option<usize>,
    /// The panic of the earliest step that had one.
    pub(super) failure: Option<(usize, Failure)>,
    pub(super) turns: Vec<TurnTimes>,
}

pub(super) struct TurnTimes {
    pub(super) position: usize,
    pub(super) flow: Flow,
    /// It counts from the start of the run.
    pub(super) turn: SystemRun,
}

/// Who looks for a step.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Seeker {
    Planner,
    Called(Call),
}

/// What that thread is to do, once it has let go of the lock.
#[derive(Default)]
struct Orders {
    step: Option<usize>,
    workers_to_call: usize,
    pass_on: Option<Call>,
}

impl<W: Work + Send + ?Sized> TicketRun<'_, W> {
    pub(super) fn run(&self, range: Range<usize>, width: Option<usize>, listener: &Listener) {
        let answer = |call| self.take_turns(Seeker::Called(call));
        self.caller.during(answer, || {
            {
                let (mut state, mut queues) = (self.state.lock(), self.queues.lock());
                (state.width, state.called, state.halted) = (width, 0, None);
                queues.planner = Some(self.pulse.clone());
                state.progress.begin(range, self.plan, &mut queues);
            }
            self.take_turns(Seeker::Planner);
            while self.await_pulse(listener) {
                self.take_turns(Seeker::Planner);
            }
        });
        let alarm = self.state.lock().alarm.take();
        drop(alarm);
    }

    /// Runs steps for as long as one is ready.
    fn take_turns(&self, seeker: Seeker) {
        if seeker == Seeker::Called(Call::Alarm) {
            let width = pool_size(self.pool);
            self.state.lock().width = Some(width);
        }
        let mut ended = None;
        loop {
            let orders = self.next_turn(seeker, ended);
            (0..orders.workers_to_call).for_each(|_| self.caller.call_worker(self.pool));
            if let Some(call) = orders.pass_on {
                self.caller.pass_on(call);
            }
            let Some(position) = orders.step else { return };
            ended = Some(self.take_turn(position));
        }
    }

    fn take_turn(&self, position: usize) -> (TurnTimes, Option<Failure>) {
        let (step, waiting) = (&self.plan.steps[position], self.start.elapsed());
        let run =
            AssertUnwindSafe(|| step.run(&mut **self.works[position].lock(), self.world.into()));
        let (flow, failure) = match without_systems(|| catch_unwind(run)) {
            Ok(flow) => (flow, None),
            Err(payload) => (Flow::Continue, Some(Failure::of_step(step, self.world, payload))),
        };
        let running = self.start.elapsed().saturating_sub(waiting);
        (TurnTimes { position, flow, turn: SystemRun::here(waiting, running) }, failure)
    }

    fn next_turn(&self, seeker: Seeker, ended: Option<(TurnTimes, Option<Failure>)>) -> Orders {
        // Declared before the locks, since dropping a panic's payload runs the user's code.
        let mut _surplus_failure = None;
        let (mut state, mut queues) = (self.state.lock(), self.queues.lock());
        let is_arriving = ended.is_none();
        if let Some((times, failure)) = ended {
            _surplus_failure = self.end_turn(times, failure, &mut state, &mut queues);
        } else if seeker == Seeker::Called(Call::First) {
            state.called -= 1;
        }
        let progress = &mut state.progress;
        progress.catch_up(self.plan, &mut queues);
        if progress.is_over() {
            queues.planner = None;
        }
        drop(queues);
        self.give_orders(seeker, is_arriving, &mut state)
    }

    fn give_orders(&self, seeker: Seeker, is_arriving: bool, state: &mut RunState) -> Orders {
        let (mut orders, width) = (Orders::default(), state.width.unwrap_or(1));
        let has_work = state.busy < width && !state.progress.ready.is_empty();
        let takes_turns = match seeker {
            Seeker::Planner => self.planner_takes_turns,
            Seeker::Called(Call::Alarm) => false,
            // If no other thread is bound to come, what occupies this one may be waiting for the run.
            Seeker::Called(call) => {
                let another_will_come = self.planner_takes_turns || state.busy > 0;
                let declines = is_arriving && has_work && another_will_come && is_occupied();
                orders.pass_on = declines.then_some(call);
                !declines
            }
        };
        if takes_turns && has_work {
            orders.step = state.progress.start_next(self.plan.steps);
            state.busy += 1;
        }

        let started = orders.step.map(|position| &self.plan.steps[position]);
        let wanted = state.progress.ready.workers_wanted(started);
        if state.width.is_none() && wanted > 0 && state.alarm.is_none() {
            state.alarm = Some(self.caller.set_alarm(WORTH_STARTING_A_POOL));
        }
        let wanted = wanted.min(width - state.busy);
        let calls_are_in_vain = || self.planner_takes_turns && Caller::has_backlog(self.pool);
        if wanted > state.called && orders.pass_on.is_none() && !calls_are_in_vain() {
            orders.workers_to_call = wanted - state.called;
            state.called += orders.workers_to_call;
        }

        if seeker == Seeker::Planner {
            state.planner_is_idle = orders.step.is_none();
        } else if state.planner_is_idle
            && (state.progress.is_over() || wanted > 0 && self.planner_takes_turns)
        {
            state.planner_is_idle = false;
            self.pulse.send();
        }
        orders
    }

    /// Returns a panic that an earlier step's has displaced.
    fn end_turn(
        &self,
        times: TurnTimes,
        failure: Option<Failure>,
        state: &mut RunState,
        queues: &mut Queues,
    ) -> Option<(usize, Failure)> {
        let position = times.position;
        if failure.is_some() {
            state.progress.call_off(0, self.plan.steps, queues);
        } else if times.flow == Flow::Halt {
            state.halted = Some(position);
            state.progress.call_off(position + 1, self.plan.steps, queues);
        }
        state.progress.finish(position, self.plan, queues);
        state.busy -= 1;
        state.turns.push(times);
        match (&state.failure, failure?) {
            (Some((earlier, _)), failure) if *earlier < position => Some((position, failure)),
            (_, failure) => state.failure.replace((position, failure)),
        }
    }

    /// Sleeps until there may be something for the planner to do. Returns `false` once the run is over.
    fn await_pulse(&self, listener: &Listener) -> bool {
        if self.state.lock().progress.is_over() {
            return false;
        }
        if !listener.wait(PATIENCE) {
            let state = self.state.lock();
            let stalled = state.progress.first_blocked().filter(|_| state.busy == 0);
            let stalled =
                stalled.map(|(position, ticket)| (position, self.queues.lock().obstacles(ticket)));
            drop(state);
            if let Some((position, obstacles)) = stalled {
                let name = &self.plan.steps[position].name;
                // Unwinding here would leave the run's tickets in their queues.
                let _ =
                    catch_unwind(|| log::warn!("system `{name}` is still waiting: {obstacles}"));
            }
        }
        true
    }
}
