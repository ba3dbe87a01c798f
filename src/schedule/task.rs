//! The kinds of step in a schedule, as the planner runs them.

use std::{
    error::Error,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use shred::{RunNow, System, World};
use turnstile_dispatcher::internal::{Access, Flow, Work};

use crate::{
    Desk, MaybeSend, Outcome, Request, SystemFn, TwoStageSystem,
    system::{Function, Moment},
};

pub(super) type BoxedError = Box<dyn Error + Send + Sync>;

/// One step's message to a later one. The planner's lock orders the two, so relaxed access will do.
#[derive(Clone, Default)]
pub(super) struct Flag(Arc<AtomicBool>);

impl Flag {
    #[inline]
    pub(super) fn is_set(&self) -> bool {
        self.0.load(Relaxed)
    }

    #[inline]
    pub(super) fn set(&self, value: bool) {
        self.0.store(value, Relaxed);
    }
}

/// The user's code in a step.
pub(super) trait Body: MaybeSend + 'static {
    fn ask(&mut self, _access: &mut Access) {}
    fn run(&mut self, world: &World) -> Result<(), BoxedError>;
    fn notify(&mut self, moment: &mut Moment<'_>);
}

impl<F: SystemFn<Marker, Output: Outcome> + MaybeSend + 'static, Marker: 'static> Body
    for Function<F, Marker>
{
    fn run(&mut self, world: &World) -> Result<(), BoxedError> {
        self.call(world).into_result()
    }

    fn notify(&mut self, moment: &mut Moment<'_>) {
        Function::notify(self, moment);
    }
}

pub(super) struct Condition<F: SystemFn<Marker>, Marker>(
    pub(super) Function<F, Marker>,
    pub(super) Flag,
);

impl<F: SystemFn<Marker, Output = bool> + MaybeSend + 'static, Marker: 'static> Body
    for Condition<F, Marker>
{
    fn run(&mut self, world: &World) -> Result<(), BoxedError> {
        self.1.set(self.0.call(world));
        Ok(())
    }

    fn notify(&mut self, moment: &mut Moment<'_>) {
        self.0.notify(moment);
    }
}

/// A specs-style system.
pub(super) struct Declared<S>(pub(super) S);

impl<S: for<'w> System<'w> + MaybeSend + 'static> Body for Declared<S> {
    fn run(&mut self, world: &World) -> Result<(), BoxedError> {
        self.0.run_now(world);
        Ok(())
    }

    fn notify(&mut self, moment: &mut Moment<'_>) {
        match moment {
            // Its data cannot say whether it takes `Entities` or only storages.
            Moment::Survey(survey) => survey.takes_entities = true,
            Moment::Setup(world) => System::setup(&mut self.0, world),
            _ => {}
        }
    }
}

impl<R, A, P> Body for TwoStageSystem<R, A, P>
where
    R: Request + MaybeSend + 'static,
    A: FnMut(&Desk) -> R + MaybeSend + 'static,
    P: FnMut(R::Data<'_>) + MaybeSend + 'static,
{
    fn ask(&mut self, access: &mut Access) {
        Work::ask(self, access);
    }

    fn run(&mut self, world: &World) -> Result<(), BoxedError> {
        Work::run(self, world);
        Ok(())
    }

    fn notify(&mut self, moment: &mut Moment<'_>) {
        match moment {
            Moment::Setup(world) => self.setup(world),
            _ => R::notify(moment),
        }
    }
}

pub(super) enum Task {
    System(SystemTask),
    /// Halts the run if its flag says that there are commands to apply.
    Point(Flag),
}

pub(super) struct SystemTask {
    pub(super) body: Box<dyn Body>,
    /// The verdicts of the conditions that it runs under.
    pub(super) conditions: Vec<Flag>,
    /// The flag of the point at which its commands apply.
    pub(super) point: Option<Flag>,
    pub(super) error: Option<BoxedError>,
    /// Saves the schedule from looking at every `error` in every frame.
    pub(super) any_error: Flag,
}

impl Task {
    pub(super) fn notify(&mut self, moment: &mut Moment<'_>) {
        if let Self::System(system) = self {
            system.body.notify(moment);
        }
    }
}

impl Work for Task {
    fn ask(&mut self, access: &mut Access) {
        if let Self::System(system) = self {
            system.body.ask(access);
        }
    }

    #[inline]
    fn run(&mut self, world: &World) -> Flow {
        match self {
            Self::Point(pending) if pending.is_set() => return Flow::Halt,
            Self::System(system) if system.conditions.iter().all(Flag::is_set) => system.run(world),
            _ => {}
        }
        Flow::Continue
    }
}

impl SystemTask {
    #[inline]
    fn run(&mut self, world: &World) {
        if let Err(error) = self.body.run(world) {
            self.error.get_or_insert(error);
            self.any_error.set(true);
        }
        if let Some(point) = &self.point {
            let mut pending = false;
            self.body.notify(&mut Moment::Pending(&mut pending));
            if pending {
                point.set(true);
            }
        }
    }
}
