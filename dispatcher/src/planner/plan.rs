//! Systems in their one order. Running them in that order defines what every frame computes.

#[cfg(not(feature = "parallel"))]
use std::time::Instant;
use std::{
    ops::Range,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::OnceLock,
    time::Duration,
};

use parking_lot::Mutex;
use shred::World;

use super::{blame::Failure, watcher, with_watcher, without_systems};
use crate::{
    frame_world::FrameWorld,
    insight::{Graph, Profile},
    steps::{Cause, Flow, Step, SystemRun, Work},
    tickets::Access,
};
#[cfg(feature = "parallel")]
use crate::{shared::Place, sync::Instant};

/// The browser has no clock that `std` can read.
pub(super) const HAS_CLOCK: bool = !cfg!(target_family = "wasm");

/// An ordered list of systems, and all that is kept between their frames.
pub struct Plan<W: ?Sized> {
    pub(super) steps: Vec<Step>,
    /// Never contended: the lock only lets a worker borrow its one system.
    pub(super) works: Vec<Mutex<Box<W>>>,
    two_stage: Vec<usize>,
    /// Covers every step.
    access: OnceLock<Access>,
    has_junctions: bool,
    barrier_is_next: bool,
    latest_checkpoint: Option<usize>,
    pub(super) profiling: bool,
    /// Of the latest frame, while profiling is on.
    frame_start: Option<Instant>,
    #[cfg(feature = "parallel")]
    pub(super) parallel: super::parallel::Parallel,
}

impl<W: ?Sized> Default for Plan<W> {
    fn default() -> Self {
        Self {
            steps: Vec::new(),
            works: Vec::new(),
            two_stage: Vec::new(),
            access: OnceLock::new(),
            has_junctions: false,
            barrier_is_next: false,
            latest_checkpoint: None,
            profiling: false,
            frame_start: None,
            #[cfg(feature = "parallel")]
            parallel: Default::default(),
        }
    }
}

impl<W: Work + ?Sized> Plan<W> {
    /// Appends a step, and returns its position.
    pub fn push(&mut self, mut step: Step, work: Box<W>) -> usize {
        let position = self.steps.len();
        step.behind_barrier = std::mem::take(&mut self.barrier_is_next) && position > 0;
        assert!(
            step.after.iter().all(|(earlier, _)| *earlier < position),
            "step `{}` waits for one that is not before it. Push that one first",
            step.name
        );
        if let Some(checkpoint) = self.latest_checkpoint.filter(|_| !step.is_junction()) {
            let is_exclusive = !self.steps[checkpoint].is_on_calling_thread;
            let cause = if is_exclusive { Cause::Commands } else { Cause::CallingThread };
            step.wait_for(checkpoint, cause);
        }
        if step.is_checkpoint {
            self.latest_checkpoint = Some(position);
        }
        if step.asked.is_some() {
            self.two_stage.push(position);
        }
        self.has_junctions |= step.is_junction();
        self.access.take();
        self.steps.push(step);
        self.works.push(Mutex::new(work));
        position
    }

    /// Keeps later steps from starting until all the earlier ones have ended.
    pub fn push_barrier(&mut self) {
        self.barrier_is_next = true;
        self.latest_checkpoint = None;
    }

    /// The positions of all the steps.
    pub fn all(&self) -> Range<usize> {
        0..self.steps.len()
    }

    /// The body of one step.
    pub fn work_mut(&mut self, position: usize) -> &mut W {
        self.works[position].get_mut()
    }

    /// The steps, in order.
    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    pub(crate) fn access(&self) -> &Access {
        self.access.get_or_init(|| {
            let mut access = Access::default();
            access.cover_only(self.steps.iter().map(Step::access));
            access
        })
    }

    pub(crate) fn is_profiling(&self) -> bool {
        self.profiling
    }

    pub(crate) fn has_two_stage(&self) -> bool {
        !self.two_stage.is_empty()
    }

    pub(crate) fn into_works(self) -> impl Iterator<Item = Box<W>> {
        self.works.into_iter().map(Mutex::into_inner)
    }

    /// Switches the timing of every frame on or off.
    pub fn set_profiling(&mut self, on: bool) {
        self.profiling = on && HAS_CLOCK;
        self.forget_timings();
    }

    /// Starts a new frame's profile.
    #[inline]
    pub fn begin_frame(&mut self) {
        if self.profiling {
            self.forget_timings();
        }
    }

    /// The latest frame's times, if profiling is on.
    pub fn profile(&self) -> Option<Profile> {
        self.profiling.then(|| Profile::of(&[&self.steps]))
    }

    /// Does what a checkpoint halted the plan for, and counts that as its running time.
    #[inline]
    pub fn work_at_checkpoint<R>(
        &mut self,
        position: usize,
        work: impl FnOnce(&mut Self) -> R,
    ) -> R {
        let start = self.time_in_frame();
        let result = work(self);
        if let Some(start) = start {
            let running = self.time_in_frame().unwrap_or(start).saturating_sub(start);
            self.steps[position].timing.running += running;
            self.steps[position].turns.push(SystemRun::here(start, running));
        }
        result
    }

    /// Does the work of a step that has halted the plan, on this thread and under its own ticket.
    pub fn finish_here(
        &mut self,
        position: usize,
        world: FrameWorld<'_>,
        work: impl FnOnce(&mut W, &World),
    ) {
        self.work_at_checkpoint(position, |plan| {
            let (step, body) = (&plan.steps[position], plan.works[position].get_mut());
            #[cfg(feature = "parallel")]
            let _turn =
                world.shared.map(|queues| Place::wait_in_frame(queues, step.current_access()));
            #[cfg(feature = "tracing")]
            let _span = step.enter_span();
            with_watcher(None, || Self::blaming(step, world, || work(body, world.world)));
            if let Some(watcher) = watcher().filter(|_| step.is_system) {
                watcher(world.world, step.title());
            }
        });
    }

    /// Does one step's work on this thread, when every earlier step has ended.
    pub(super) fn blaming<R>(step: &Step, world: FrameWorld<'_>, work: impl FnOnce() -> R) -> R {
        let run = AssertUnwindSafe(work);
        let outcome = without_systems(|| catch_unwind(run));
        outcome.unwrap_or_else(|payload| Failure::of_step(step, world.world, payload).raise())
    }

    /// What waits for what.
    pub fn graph(&self) -> Graph {
        Graph::of(&[&self.steps])
    }

    /// Runs stage one of the two-stage systems in `range`. It comes before any of them processes,
    /// so it cannot see a frame half done.
    #[inline]
    pub fn ask(&mut self, range: Range<usize>) {
        let first = self.two_stage.partition_point(|&position| position < range.start);
        for &position in self.two_stage[first..].iter().take_while(|&&next| next < range.end) {
            let step = &mut self.steps[position];
            let asked = step.asked.get_or_insert_default();
            asked.reset();
            self.works[position].get_mut().ask(asked);
            if let Some(clash) = asked.clash(&step.name) {
                panic!("{clash}");
            }
        }
    }

    /// Runs `range` on this thread under one ticket. Returns the checkpoint that halted it, if any.
    #[inline]
    pub fn run_here(&mut self, range: Range<usize>, world: FrameWorld<'_>) -> Option<usize> {
        if range.is_empty() {
            return None;
        }
        #[cfg(feature = "parallel")]
        let _turn = world.shared.map(|queues| Place::wait_in_frame(queues, self.access()));
        match watcher() {
            Some(watcher) => self.run_watched(range, world, watcher),
            None => self.run_in_order(range, world, self.profiling),
        }
    }

    pub(super) fn run_in_order(
        &mut self,
        range: Range<usize>,
        world: FrameWorld<'_>,
        timed: bool,
    ) -> Option<usize> {
        let (mut position, has_junctions) = (range.start, self.has_junctions);
        let began = if timed { self.time_in_frame() } else { None };
        let mut systems = self.steps[range.clone()].iter_mut().zip(&mut self.works[range]);
        let run = AssertUnwindSafe(|| {
            let mut run_step = |step: &Step, work: &mut Mutex<Box<W>>| {
                // Most plans have none, and then an untimed run never reads its steps.
                let is_junction = has_junctions && step.is_junction();
                let flow = if is_junction {
                    Flow::Skipped
                } else {
                    step.run(&mut **work.get_mut(), world)
                };
                position += 1;
                flow
            };
            if !timed {
                return systems.any(|(step, work)| run_step(step, work) == Flow::Halt);
            }
            let (start, mut waiting) = (Instant::now(), Duration::ZERO);
            systems.any(|(step, work)| {
                let flow = run_step(step, work);
                let end = start.elapsed();
                let running = end.saturating_sub(waiting);
                step.record(flow, waiting, running);
                if let Some(began) = began {
                    step.note_turn(flow, SystemRun::here(began + waiting, running));
                }
                waiting = end;
                flow == Flow::Halt
            })
        });
        let outcome = without_systems(|| catch_unwind(run));
        match outcome {
            Ok(halted) => halted.then(|| position - 1),
            Err(payload) => Failure::of_step(&self.steps[position], world.world, payload).raise(),
        }
    }

    fn forget_timings(&mut self) {
        for step in &mut self.steps {
            step.timing = Default::default();
            step.turns.clear();
        }
        self.frame_start = self.profiling.then(Instant::now);
    }

    /// It is `None` unless profiling is on.
    #[inline]
    pub(super) fn time_in_frame(&self) -> Option<Duration> {
        self.frame_start.map(|start| start.elapsed())
    }
}
