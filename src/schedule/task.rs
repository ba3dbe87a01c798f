//! What each step of a schedule does when its turn comes.

use std::{
    error::Error,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use parking_lot::Mutex;
use shred::{System, World};
use turnstile_dispatcher::{
    MaybeSend,
    internal::{Access, Flow, FrameWorld, Work, run_declared},
};

use crate::entity::Share;
use crate::system::{
    Desk, Function, HasParts, Memo, Outcome, Recording, Replay, Request, SystemFn, TwoStageSystem,
    custom::{Part, PerWorld, Rewound, Stash, Uses, each_part},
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
pub(super) trait Scheduled: Work + HasParts + MaybeSend + 'static {
    fn uses(&mut self) -> Uses {
        Uses::default()
    }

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
        self.0.init(world);
    }

    fn run(&mut self, world: FrameWorld<'_>) -> Flow {
        self.1.take(self.0.call_in_frame(world));
        Flow::Continue
    }
}

impl<F: SystemFn<Marker> + MaybeSend + 'static, Marker: 'static, S: Sink<F::Output>> Scheduled
    for Call<F, Marker, S>
{
    fn uses(&mut self) -> Uses {
        self.0.uses()
    }

    fn report_to(&mut self, reporter: Reporter) {
        self.1.report_to(reporter);
    }
}

impl<F: SystemFn<Marker>, Marker, S> HasParts for Call<F, Marker, S> {
    #[inline]
    fn parts(&mut self, visit: &mut dyn FnMut(Part<'_>)) {
        self.0.parts(visit);
    }
}

/// A specs-style system.
pub(super) struct Declared<S>(pub(super) S);

impl<S: for<'w> System<'w>> Work for Declared<S> {
    fn setup(&mut self, world: &mut World) {
        System::setup(&mut self.0, world);
    }

    fn run(&mut self, world: FrameWorld<'_>) -> Flow {
        run_declared(&mut self.0, world.get());
        Flow::Continue
    }
}

impl<S: for<'w> System<'w> + MaybeSend + 'static> Scheduled for Declared<S> {
    fn uses(&mut self) -> Uses {
        // Its data cannot say whether it takes `Entities` or only storages.
        Uses { takes_entities: true, ..Uses::default() }
    }
}

impl<S> HasParts for Declared<S> {}
impl<R, A, P> HasParts for TwoStageSystem<R, A, P> {}
impl<F> HasParts for Exclusive<F> {}
impl HasParts for WorkloadEnd {}

impl<R, A, P> Scheduled for TwoStageSystem<R, A, P>
where
    R: Request + MaybeSend + 'static,
    A: FnMut(&Desk) -> R + MaybeSend + 'static,
    P: FnMut(R::Data<'_>) + MaybeSend + 'static,
{
    fn uses(&mut self) -> Uses {
        let mut uses = Uses::default();
        R::declare(&mut uses);
        uses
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
    /// Where its `entities.create()` takes indices, if other creators may run beside it.
    pub(super) share: Option<Share>,
}

impl Task {
    pub(super) fn new(work: Box<dyn Scheduled>, conditions: Vec<Flag>) -> Self {
        Self { work, conditions, workload: None, had_its_turn: None, share: None }
    }

    pub(super) fn state(&mut self) -> &mut dyn HasParts {
        self
    }

    pub(super) fn run_exclusively(&mut self, world: &mut World) {
        self.note_turn();
        self.work.run_exclusively(world);
    }

    pub(super) fn run_on_calling_thread(&mut self, world: &World) {
        self.note_turn();
        Share::during(self.share, || self.work.run_on_calling_thread(world));
        self.tell_workload();
    }

    #[inline]
    fn tell_workload(&mut self) {
        if self.workload.is_some() && self.work.has_pending() {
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
            Share::during(self.share, || self.work.run(world))
        } else {
            each_part!(self.work, Turn(part) => part.skipped(world.get()));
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

impl HasParts for Task {
    fn parts(&mut self, visit: &mut dyn FnMut(Part<'_>)) {
        if let Some(had_its_turn) = &mut self.had_its_turn {
            visit(Part::PerWorld(&mut StartupTurn(had_its_turn)));
            visit(Part::Rewound(&mut StartupTurn(had_its_turn)));
        }
        self.work.parts(visit);
    }
}

/// Whether a Startup system has had its turn.
struct StartupTurn<'a>(&'a mut bool);

impl PerWorld for StartupTurn<'_> {
    fn swap_world(&mut self, stash: &mut Stash) {
        stash.swap(self.0);
    }
}

impl Rewound for StartupTurn<'_> {
    fn record(&self, recording: &mut Recording<'_>) {
        recording.memos.extend(self.0.then_some(Memo::HadItsTurn));
    }

    fn replay(&mut self, replay: &mut Replay<'_>) {
        *self.0 = replay.take(|memo| matches!(memo, Memo::HadItsTurn).then_some(())).is_some();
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
            return Share::during(self.share, || self.work.run(world));
        }
        self.run_by_the_rules(world)
    }
}
