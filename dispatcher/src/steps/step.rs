//! What the planner knows about one system.

use std::{sync::Arc, time::Duration};

use shred::RunningTime;

use super::{Cause, Flow, Work};
use crate::frame_world::FrameWorld;
use crate::tickets::Access;

/// One system's place in a plan.
pub struct Step {
    pub(crate) name: Arc<str>,
    /// What graphs, profiles and spans call it, if not its name.
    title: Option<Box<str>>,
    /// The most that the system may touch.
    pub(crate) access: Access,
    /// What a two-stage system asked for in this frame.
    pub(crate) asked: Option<Access>,
    /// The earlier steps that it waits for, whatever its tickets say.
    pub(crate) after: Vec<(usize, Cause)>,
    pub(crate) behind_barrier: bool,
    pub(crate) is_checkpoint: bool,
    pub(crate) is_on_calling_thread: bool,
    is_junction: bool,
    pub(crate) is_system: bool,
    /// Its stage and group in shred's order. Groups of one stage have no order among them.
    pub(crate) stage_and_group: Option<(usize, usize)>,
    #[cfg(feature = "parallel")]
    pub(crate) cost: super::cost::Cost,
    pub(crate) timing: Timing,
    /// Those of the latest profiled frame.
    pub(crate) turns: Vec<SystemRun>,
}

/// One stretch of time in which a system ran.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SystemRun {
    /// The index of the pool's worker that ran it, or `None` for a thread outside the pool.
    pub worker: Option<usize>,
    /// The time from the start of the frame to its own.
    pub start: Duration,
    /// How long it ran.
    pub running: Duration,
}

impl SystemRun {
    /// One on this thread.
    pub(crate) fn here(start: Duration, running: Duration) -> Self {
        #[cfg(feature = "parallel")]
        let worker = rayon::current_thread_index();
        #[cfg(not(feature = "parallel"))]
        let worker = None;
        Self { worker, start, running }
    }
}

/// How a step fared in the latest profiled frame.
#[derive(Clone, Copy, Default)]
pub(crate) struct Timing {
    pub(crate) runs: u32,
    pub(crate) skipped: u32,
    pub(crate) waiting: Duration,
    pub(crate) running: Duration,
}

impl Step {
    /// A system that always needs `access`.
    pub fn new(name: &str, access: Access) -> Self {
        Self {
            name: name.into(),
            title: None,
            access,
            asked: None,
            after: Vec::new(),
            behind_barrier: false,
            is_checkpoint: false,
            is_on_calling_thread: false,
            is_junction: false,
            is_system: true,
            stage_and_group: None,
            #[cfg(feature = "parallel")]
            cost: Default::default(),
            timing: Timing::default(),
            turns: Vec::new(),
        }
    }

    /// A step that does nothing, so that many steps can wait for many others through it. Its work is
    /// never run, and no graph, profile or span shows it.
    pub fn junction() -> Self {
        #[cfg_attr(not(feature = "parallel"), expect(unused_mut))]
        let mut step = Self { is_junction: true, ..Self::new("junction", Access::default()) };
        #[cfg(feature = "parallel")]
        step.cost.skip();
        step
    }

    /// Whether it is a [`junction`](Self::junction).
    pub fn is_junction(&self) -> bool {
        self.is_junction
    }

    /// Makes it a step that only serves others, such as a condition. No watcher hears of it.
    pub fn auxiliary(self) -> Self {
        Self { is_system: false, ..self }
    }

    /// Whether it asks for some of its access in each frame.
    pub fn is_two_stage(&self) -> bool {
        self.asked.is_some()
    }

    /// Makes it a system that asks for some of its access in each frame.
    pub fn two_stage(self) -> Self {
        Self { asked: Some(Access::default()), ..self }
    }

    /// Makes it a step that every later one waits for, and that may halt the run.
    pub fn checkpoint(self) -> Self {
        Self { is_checkpoint: true, ..self }
    }

    /// Makes it a checkpoint that halts so that the planner's own thread can do its work, through
    /// `Plan::finish_here`.
    pub fn on_calling_thread(self) -> Self {
        Self { is_on_calling_thread: true, ..self.checkpoint() }
    }

    /// Takes the system's word for it that it is never cheap.
    #[cfg_attr(not(feature = "parallel"), expect(unused_mut, unused_variables))]
    pub fn expecting(mut self, time: RunningTime) -> Self {
        #[cfg(feature = "parallel")]
        self.cost.expect(time);
        self
    }

    /// Makes it wait for an earlier step.
    pub fn wait_for(&mut self, step: usize, cause: Cause) {
        self.after.push((step, cause));
    }

    /// The steps that it has been made to wait for.
    pub fn leaders(&self) -> impl Iterator<Item = usize> {
        self.after.iter().map(|(step, _)| *step)
    }

    /// What messages call it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Changes what messages call it.
    pub fn rename(&mut self, name: &str) {
        self.name = name.into();
    }

    /// What graphs, profiles and spans call it.
    pub fn title(&self) -> &str {
        self.title.as_deref().unwrap_or(&self.name)
    }

    /// Changes what graphs, profiles and spans call it, and leaves messages its name.
    pub fn set_title(&mut self, title: &str) {
        self.title = Some(title.into());
    }

    /// The most that it may touch.
    pub fn access(&self) -> &Access {
        &self.access
    }

    /// What its ticket covers in this frame.
    pub(crate) fn current_access(&self) -> &Access {
        self.asked.as_ref().unwrap_or(&self.access)
    }

    #[inline]
    pub(crate) fn run<W: Work + ?Sized>(&self, work: &mut W, world: FrameWorld<'_>) -> Flow {
        #[cfg(feature = "tracing")]
        let _span = (!self.is_on_calling_thread).then(|| self.enter_span());
        work.run(world)
    }

    #[cfg(feature = "tracing")]
    #[inline]
    pub(crate) fn enter_span(&self) -> tracing::span::EnteredSpan {
        tracing::info_span!("system", name = self.title()).entered()
    }

    pub(crate) fn note_turn(&mut self, flow: Flow, turn: SystemRun) {
        if flow != Flow::Skipped {
            self.turns.push(turn);
        }
    }

    pub(crate) fn record(&mut self, flow: Flow, waiting: Duration, running: Duration) {
        if flow == Flow::Skipped {
            #[cfg(feature = "parallel")]
            self.cost.skip();
            self.timing.skipped = self.timing.skipped.saturating_add(1);
            return;
        }
        #[cfg(feature = "parallel")]
        self.cost.sample(running);
        self.timing.runs = self.timing.runs.saturating_add(1);
        self.timing.waiting += waiting;
        self.timing.running += running;
    }
}
