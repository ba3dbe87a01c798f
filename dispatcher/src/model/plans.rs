//! Random plans with junctions and checkpoints.

use std::{
    sync::{
        Arc, LazyLock,
        atomic::{AtomicBool, AtomicU32, Ordering::SeqCst},
    },
    time::Duration,
};

use rayon::{ThreadPool, ThreadPoolBuilder};
use shred::RunningTime;
use shuttle::thread::{self, scope};

use super::{
    check, inject_panic,
    ledger::Ledger,
    panics, pause, pick,
    visitors::{ANY_MANNER, Left, Right, Sum, assert_all_tickets_are_back, new_world, visit},
};
use crate::{
    frame_world::FrameWorld,
    planner::Plan,
    pool::is_occupied,
    shared::SharedWorld,
    steps::{Cause, Flow, Step, Work},
    sync::{CLOCK, PATIENCE_RUNS_OUT, POOL, POOL_HAS_STARTED, POOL_SIZE, Pool},
    tickets::{Access, Slot},
};

const STEPS: usize = 6;

/// How often each step has begun and ended.
#[derive(Default)]
struct Tally {
    begun: [AtomicU32; STEPS],
    ended: [AtomicU32; STEPS],
}

struct Script<F>(F);

impl<F: FnMut() -> Flow> Work for Script<F> {
    fn run(&mut self, _: FrameWorld<'_>) -> Flow {
        self.0()
    }
}

type AnyPlan<'a> = Plan<dyn Work + Send + 'a>;

fn any_access() -> Access {
    let mut access = Access::default();
    let slot = [Slot::of::<Left>(), Slot::of::<Right>(), Slot::of::<Sum>()][pick(3)];
    match pick(4) {
        0 => access.read(slot),
        1 => access.write(slot),
        _ => {}
    }
    access
}

/// Each step checks that its leaders have ended.
fn any_plan(tally: &Tally, faulty: Option<usize>, all_long: bool) -> AnyPlan<'_> {
    let mut plan = AnyPlan::default();
    let (mut checkpoints, mut positions) = (Vec::new(), Vec::new());
    for number in 0..STEPS {
        let (mut step, mut flow) = (Step::new("step", any_access()), Flow::Continue);
        let mut leaders: Vec<usize> = (0..number).filter(|_| pick(8) == 0).collect();
        if !leaders.is_empty() {
            let mut junction = Step::junction();
            leaders
                .iter()
                .for_each(|&leader| junction.wait_for(positions[leader], Cause::Declared));
            let junction = plan.push(junction, Box::new(Script(|| unreachable!())));
            step.wait_for(junction, Cause::Declared);
        }
        leaders.extend(&checkpoints);
        if pick(8) == 0 {
            (step, flow) = (step.checkpoint(), [Flow::Halt, Flow::Skipped][pick(2)]);
            checkpoints.push(number);
        }
        if all_long {
            (step, flow) = (step.expecting(RunningTime::Long), Flow::Continue);
        }
        let cost = Duration::from_micros([0, 30, 100][pick(3)]);
        let script = move || {
            let frame = tally.begun[number].fetch_add(1, SeqCst) + 1;
            let has_ended = |&earlier: &usize| tally.ended[earlier].load(SeqCst) == frame;
            assert!(leaders.iter().all(has_ended), "order: a step began before its leader ended");
            assert!(is_occupied());
            CLOCK.set(CLOCK.get() + cost);
            pause();
            tally.ended[number].fetch_add(1, SeqCst);
            if faulty == Some(number) {
                inject_panic();
            }
            flow
        };
        positions.push(plan.push(step, Box::new(Script(script))));
    }
    plan
}

fn frame(plan: &mut AnyPlan<'_>, world: FrameWorld<'_>) {
    let mut rest = plan.all();
    while let Some(checkpoint) = plan.run(rest.clone(), world) {
        rest.start = checkpoint + 1;
    }
}

fn assert_each_ran(tally: &Tally, frames: u32) {
    assert!(tally.ended.iter().all(|ended| ended.load(SeqCst) == frames));
}

/// PCT refuses a run in which there is never a choice of threads.
fn beside_an_idler(scenario: impl FnOnce()) {
    let idler = thread::spawn(pause);
    scenario();
    idler.join().unwrap();
}

fn owned_frames() {
    let (world, tally) = (new_world(), Tally::default());
    let mut plan = any_plan(&tally, None, false);
    beside_an_idler(|| (0..3).for_each(|_| frame(&mut plan, (&world).into())));
    assert_each_ran(&tally, 3);
}

fn shared_frames(pool: Option<Arc<ThreadPool>>) {
    let (shared, ledger, tally) =
        (SharedWorld::new(new_world()), Ledger::default(), Tally::default());
    // A frame that is cheap as a whole would move to the pool's real threads.
    let mut plan = any_plan(&tally, None, pool.is_some());
    plan.set_pool(pool);
    let is_done = AtomicBool::new(false);
    scope(|scope| {
        for _ in 0..2 {
            scope.spawn(|| {
                let visits = (0..6).take_while(|_| !is_done.load(SeqCst));
                visits.for_each(|_| visit(&shared, &ledger, ANY_MANNER));
            });
        }
        (0..2).for_each(|_| frame(&mut plan, shared.frame().unwrap().world()));
        is_done.store(true, SeqCst);
    });
    assert_all_tickets_are_back(&shared);
    assert_each_ran(&tally, 2);
}

#[test]
fn each_step_runs_once_and_after_its_leaders() {
    check(owned_frames);
}

#[test]
fn steps_run_among_visitors() {
    check(|| shared_frames(None));
}

#[test]
fn steps_run_among_visitors_while_the_planner_is_outside_the_pool() {
    static POOL: LazyLock<Arc<ThreadPool>> =
        LazyLock::new(|| Arc::new(ThreadPoolBuilder::new().num_threads(2).build().unwrap()));
    check(|| shared_frames(Some(POOL.clone())));
}

#[test]
fn a_panic_returns_the_tickets_of_the_steps_behind_it() {
    check(|| {
        let (shared, tally) = (SharedWorld::new(new_world()), Tally::default());
        let mut plan = any_plan(&tally, Some(pick(STEPS)), false);
        beside_an_idler(|| assert!(panics(|| frame(&mut plan, shared.frame().unwrap().world()))));
        assert_all_tickets_are_back(&shared);
    });
}

#[test]
fn a_wait_may_run_out_at_any_moment() {
    check(|| {
        PATIENCE_RUNS_OUT.set(true);
        owned_frames();
    });
}

/// The first step needs the second beside it, so a call that is lost is a deadlock.
#[test]
fn a_call_reaches_a_free_worker_past_occupied_ones_and_past_the_alarm() {
    check(|| {
        POOL.set(Pool::Occupied);
        POOL_SIZE.set(2);
        POOL_HAS_STARTED.set(pick(2) == 0);
        let both = shuttle::sync::Barrier::new(2);
        let (world, mut plan) = (new_world(), AnyPlan::default());
        for _ in 0..2 {
            let script = || {
                both.wait();
                Flow::Continue
            };
            plan.push(Step::new("step", Access::default()), Box::new(Script(script)));
        }
        frame(&mut plan, (&world).into());
    });
}
