//! What each step of a schedule does when its turn comes.

use std::{
    error::Error,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use parking_lot::Mutex;
use shred::{RunNow, System, World};
use turnstile_dispatcher::{
    MaybeSend,
    internal::{Access, Flow, FrameWorld, Work},
};

use crate::system::{
    Callback, Desk, Function, Memo, Outcome, Request, Scope, SystemFn, TwoStageSystem,
};

/// One step's message to a later one. The planner's lock orders the two, so relaxed access will do.
#[derive(Clone, Default)]
pub(super) struct Flag(Arc<AtomicBool>);

impl Flag {
    #[inline]
    fn is_set(&self) -> bool {
        self.0.load(Relaxed)
    }

    #[inline]
    fn set(&self, value: bool) {
        self.0.store(value, Relaxed);
    }
}

type Failures = Vec<(usize, Box<dyn Error + Send + Sync>)>;

/// The errors that systems have returned, each with its system's position.
#[derive(Clone, Default)]
pub(super) struct Errors(Arc<(AtomicBool, Mutex<Failures>)>);

impl Errors {
    #[inline]
    pub(super) fn take(&self) -> Failures {
        let (has_any, failures) = &*self.0;
        if !has_any.load(Relaxed) {
            return Vec::new();
        }
        has_any.store(false, Relaxed);
        std::mem::take(&mut failures.lock())
    }

    #[inline]
    pub(super) fn append(&self, mut failures: Failures) {
        if !failures.is_empty() {
            self.0.0.store(true, Relaxed);
            self.0.1.lock().append(&mut failures);
        }
    }
}

/// Where one system's errors go.
#[derive(Default)]
pub(super) struct Reporter {
    pub(super) errors: Errors,
    pub(super) position: usize,
}

impl Reporter {
    #[inline]
    fn report(&self, outcome: impl Outcome) {
        if let Err(error) = outcome.into_result() {
            self.errors.append(vec![(self.position, error)]);
        }
    }
}

/// What a schedule needs of the planner's [`Work`] besides.
pub(super) trait Scheduled: Work + MaybeSend + 'static {
    fn notify(&mut self, _callback: &mut Callback<'_, '_>) {}

    fn report_to(&mut self, _reporter: Reporter) {}

    /// The part of a checkpoint that comes after it has halted the planner.
    fn run_exclusively(&mut self, _world: &mut World) {}

    /// The same, for a checkpoint that halts only to be on the calling thread.
    fn run_on_calling_thread(&mut self, _world: &World) {}

    /// What a probe's wrapper holds.
    #[cfg(feature = "save")]
    fn take_probed_work(&mut self) -> Option<Box<dyn Scheduled>> {
        None
    }
}

/// A function, and what takes its result.
pub(super) struct Call<F: SystemFn<Marker>, Marker, Sink>(
    pub(super) Function<F, Marker>,
    pub(super) Sink,
);

pub(super) trait Sink<Output>: MaybeSend + 'static {
    fn take(&self, output: Output);
    fn report_to(&mut self, _reporter: Reporter) {}
}

impl<O: Outcome> Sink<O> for Reporter {
    #[inline]
    fn take(&self, output: O) {
        self.report(output);
    }

    fn report_to(&mut self, reporter: Reporter) {
        *self = reporter;
    }
}

/// A condition's verdict.
impl Sink<bool> for Flag {
    #[inline]
    fn take(&self, verdict: bool) {
        self.set(verdict);
    }
}

impl<F: SystemFn<Marker>, Marker, S: Sink<F::Output>> Work for Call<F, Marker, S> {
    fn setup(&mut self, world: &mut World) {
        self.0.notify(&mut Callback::Setup(world));
    }

    fn run(&mut self, world: FrameWorld<'_>) -> Flow {
        self.1.take(self.0.call(Scope::new(world.get(), world.lent())));
        Flow::Continue
    }
}

impl<F: SystemFn<Marker> + MaybeSend + 'static, Marker: 'static, S: Sink<F::Output>> Scheduled
    for Call<F, Marker, S>
{
    fn notify(&mut self, callback: &mut Callback<'_, '_>) {
        self.0.notify(callback);
    }

    fn report_to(&mut self, reporter: Reporter) {
        self.1.report_to(reporter);
    }
}

/// A specs-style system.
pub(super) struct Declared<S>(pub(super) S);

impl<S: for<'w> System<'w>> Work for Declared<S> {
    fn setup(&mut self, world: &mut World) {
        System::setup(&mut self.0, world);
    }

    fn run(&mut self, world: FrameWorld<'_>) -> Flow {
        self.0.run_now(world.get());
        Flow::Continue
    }
}

impl<S: for<'w> System<'w> + MaybeSend + 'static> Scheduled for Declared<S> {
    fn notify(&mut self, callback: &mut Callback<'_, '_>) {
        // Its data cannot say whether it takes `Entities` or only storages.
        if let Callback::ListUses(uses) = callback {
            uses.takes_entities = true;
        }
    }
}

impl<R, A, P> Scheduled for TwoStageSystem<R, A, P>
where
    R: Request + MaybeSend + 'static,
    A: FnMut(&Desk) -> R + MaybeSend + 'static,
    P: FnMut(R::Data<'_>) + MaybeSend + 'static,
{
    fn notify(&mut self, callback: &mut Callback<'_, '_>) {
        R::notify(callback);
    }
}

/// A system that takes `&mut World`.
pub(super) struct Exclusive<F>(pub(super) F, pub(super) Reporter);

impl<F> Work for Exclusive<F> {
    fn run(&mut self, _: FrameWorld<'_>) -> Flow {
        Flow::Halt
    }
}

impl<F: FnMut(&mut World) -> O + MaybeSend + 'static, O: Outcome> Scheduled for Exclusive<F> {
    fn report_to(&mut self, reporter: Reporter) {
        self.1 = reporter;
    }

    fn run_exclusively(&mut self, world: &mut World) {
        self.1.report((self.0)(world));
    }
}

/// The end of a workload, which halts the planner if its flag says that there are commands to apply.
/// With a flag that nobody sets, it is a step that only holds a place.
#[derive(Default)]
pub(super) struct WorkloadEnd(pub(super) Flag);

impl Work for WorkloadEnd {
    fn run(&mut self, _: FrameWorld<'_>) -> Flow {
        if self.0.is_set() { Flow::Halt } else { Flow::Continue }
    }
}

impl Scheduled for WorkloadEnd {
    fn run_exclusively(&mut self, _: &mut World) {
        self.0.set(false);
    }
}

/// Some work, and the rules of the schedule around it.
pub(super) struct Task {
    pub(super) work: Box<dyn Scheduled>,
    /// The verdicts of the conditions that it runs under.
    pub(super) conditions: Vec<Flag>,
    /// The flag of the workload at whose end its commands apply.
    pub(super) workload: Option<Flag>,
    /// For a Startup system, whether it has had its turn. A panic may bring the stage round again.
    pub(super) had_its_turn: Option<bool>,
}

impl Task {
    pub(super) fn new(work: Box<dyn Scheduled>, conditions: Vec<Flag>) -> Self {
        Self { work, conditions, workload: None, had_its_turn: None }
    }

    pub(super) fn notify(&mut self, callback: &mut Callback<'_, '_>) {
        match (&mut *callback, &mut self.had_its_turn) {
            (_, None) => {}
            (Callback::SwapWorld(stash), Some(had)) => stash.swap(had),
            (Callback::Record(recording), Some(true)) => recording.memos.push(Memo::HadItsTurn),
            (Callback::Replay(replay), Some(had)) => {
                *had = replay.take(|memo| matches!(memo, Memo::HadItsTurn).then_some(())).is_some();
            }
            _ => {}
        }
        self.work.notify(callback);
    }

    pub(super) fn has_commands_pending(&mut self) -> bool {
        let mut is_pending = false;
        self.work.notify(&mut Callback::Pending(&mut is_pending));
        is_pending
    }

    pub(super) fn run_exclusively(&mut self, world: &mut World) {
        self.note_turn();
        self.work.run_exclusively(world);
    }

    pub(super) fn run_on_calling_thread(&mut self, world: &World) {
        self.note_turn();
        self.work.run_on_calling_thread(world);
        self.tell_workload();
    }

    #[inline]
    fn tell_workload(&mut self) {
        if self.workload.is_some() && self.has_commands_pending() {
            self.workload.iter().for_each(|workload| workload.set(true));
        }
    }

    #[inline]
    fn note_turn(&mut self) {
        self.had_its_turn = self.had_its_turn.and(Some(true));
    }

    fn run_by_the_rules(&mut self, world: FrameWorld<'_>) -> Flow {
        let is_due = self.had_its_turn != Some(true);
        self.note_turn();
        let flow = if is_due && self.conditions.iter().all(Flag::is_set) {
            self.work.run(world)
        } else {
            self.work.notify(&mut Callback::Skipped(world.get()));
            Flow::Skipped
        };
        if flow == Flow::Halt {
            // Its turn proper comes after the halt, and an earlier system's panic may yet prevent it.
            self.had_its_turn = self.had_its_turn.and(Some(false));
        }
        self.tell_workload();
        flow
    }
}

impl Work for Task {
    fn setup(&mut self, world: &mut World) {
        self.work.setup(world);
    }

    fn ask(&mut self, access: &mut Access) {
        self.work.ask(access);
    }

    #[inline]
    fn run(&mut self, world: FrameWorld<'_>) -> Flow {
        if self.conditions.is_empty() && self.workload.is_none() && self.had_its_turn.is_none() {
            return self.work.run(world);
        }
        self.run_by_the_rules(world)
    }
}
