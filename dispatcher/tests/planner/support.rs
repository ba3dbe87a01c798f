//! What several topics share.

#![allow(dead_code, reason = "each binary uses a part")]

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{Condvar, Mutex},
    time::Duration,
};

use shred::{RunningTime, System, World};
use turnstile_dispatcher::internal::{Access, Flow, FrameWorld, Plan, Step, Work};

pub type AnyPlan<'a> = Plan<dyn Work + Send + 'a>;

struct Script<F>(F);

impl<F: FnMut() -> Flow> Work for Script<F> {
    fn run(&mut self, _: FrameWorld<'_>) -> Flow {
        self.0()
    }
}

pub fn step(name: &str) -> Step {
    Step::new(name, Access::default())
}

/// A step that makes its plan run by tickets.
pub fn long(name: &str) -> Step {
    step(name).expecting(RunningTime::Long)
}

pub fn push_flow<'a>(
    plan: &mut AnyPlan<'a>,
    step: Step,
    work: impl FnMut() -> Flow + Send + 'a,
) -> usize {
    plan.push(step, Box::new(Script(work)))
}

pub fn push<'a>(plan: &mut AnyPlan<'a>, step: Step, mut work: impl FnMut() + Send + 'a) -> usize {
    push_flow(plan, step, move || {
        work();
        Flow::Continue
    })
}

pub fn run(plan: &mut AnyPlan<'_>) -> Option<usize> {
    plan.begin_frame();
    plan.run(plan.all(), (&World::empty()).into())
}

/// A system with no data.
pub struct Calling<F>(pub F);

impl<F: FnMut()> System<'_> for Calling<F> {
    type SystemData = ();

    fn run(&mut self, (): ()) {
        self.0();
    }
}

#[track_caller]
pub fn panic_of<R>(work: impl FnOnce() -> R) -> String {
    let payload = catch_unwind(AssertUnwindSafe(work)).err().expect("it should have panicked");
    let text = payload.downcast_ref::<String>().map(String::as_str);
    text.or_else(|| payload.downcast_ref::<&str>().copied()).unwrap_or_default().to_owned()
}

#[track_caller]
pub fn assert_mentions(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is missing from: {text}");
    }
}

#[cfg(feature = "parallel")]
pub fn pool(threads: usize) -> std::sync::Arc<rayon::ThreadPool> {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().into()
}

/// Opens for good once enough threads have arrived.
pub struct Latch(Mutex<usize>, Condvar);

impl Latch {
    pub const fn of(arrivals: usize) -> Self {
        Self(Mutex::new(arrivals), Condvar::new())
    }

    pub fn arrive(&self) {
        let mut missing = self.0.lock().unwrap();
        *missing = missing.saturating_sub(1);
        self.1.notify_all();
    }

    pub fn wait(&self) {
        // Only turns a hang into a failure.
        const LIMIT: Duration = Duration::from_secs(60);
        let waited =
            self.1.wait_timeout_while(self.0.lock().unwrap(), LIMIT, |missing| *missing > 0);
        assert!(!waited.unwrap().1.timed_out(), "the others never came");
    }

    pub fn meet(&self) {
        self.arrive();
        self.wait();
    }

    pub fn is_open(&self) -> bool {
        *self.0.lock().unwrap() == 0
    }
}
