//! Frames, alone and among visitors.

use std::{
    sync::{Arc, LazyLock},
    time::Duration,
};

use rayon::{ThreadPool, ThreadPoolBuilder};
use shred::{Read, RunningTime, System, World, Write};
use shuttle::thread::scope;

use super::{
    check, inject_panic,
    ledger::{LEFT, Ledger, Needs, RIGHT, SUM},
    panics, pause, pick,
    visitors::{
        ANY_MANNER, Left, Manner, Right, Sum, assert_all_tickets_are_back, new_world, visit,
    },
};
use crate::{
    declared::{Dispatcher, DispatcherBuilder},
    shared::SharedWorld,
    sync::{CLOCK, on_worker},
    tickets::WorldQueues,
};

/// What every system here does besides its work.
#[derive(Clone, Copy)]
struct Habits<'a> {
    ledger: &'a Ledger,
    cost: Duration,
    time: RunningTime,
    panics_once: bool,
}

impl<'a> Habits<'a> {
    /// Cheap or dear, so that the planner takes each of its paths.
    fn any(ledger: &'a Ledger) -> Self {
        let cost = Duration::from_micros([0, 30, 100][pick(3)]);
        Self { ledger, cost, time: RunningTime::Average, panics_once: false }
    }

    fn turn(&mut self, needs: Needs, work: impl FnOnce()) {
        let _record = self.ledger.turn(needs);
        CLOCK.set(CLOCK.get() + self.cost);
        if std::mem::take(&mut self.panics_once) {
            inject_panic();
        }
        work();
    }
}

macro_rules! system {
    ($name:ident, $needs:expr, |$data:tt: $type:ty| $work:expr) => {
        struct $name<'a>(Habits<'a>);

        impl<'w> System<'w> for $name<'_> {
            type SystemData = $type;

            fn run(&mut self, $data: $type) {
                self.0.turn($needs, || $work);
            }

            fn running_time(&self) -> RunningTime {
                self.0.time
            }
        }
    };
}

system!(Raise, Needs::new(0, LEFT | RIGHT), |(mut left, mut right): (
    Write<'w, Left>,
    Write<'w, Right>
)| {
    left.0 += 1;
    pause();
    right.0 += 1;
});
system!(Add, Needs::new(LEFT, SUM), |(left, mut sum): (Read<'w, Left>, Write<'w, Sum>)| {
    sum.0 += left.0;
});
system!(Compare, Needs::new(LEFT | RIGHT, 0), |(left, right): (
    Read<'w, Left>,
    Read<'w, Right>
)| {
    assert_eq!(left.0, right.0);
});
system!(Double, Needs::new(0, SUM), |(mut sum,): (Write<'w, Sum>,)| sum.0 *= 2);
system!(Local, Needs::EVERYTHING, |(): ()| assert!(!on_worker()));

/// The sum tells whether they ran in order. `Compare` can run beside `Add` and `Double`.
fn systems(habits: [Habits<'_>; 4]) -> DispatcherBuilder<'_, '_> {
    DispatcherBuilder::new()
        .in_written_order()
        .with(Raise(habits[0]), "raise", &[])
        .with(Add(habits[1]), "add", &["raise"])
        .with(Compare(habits[2]), "compare", &[])
        .with(Double(habits[3]), "double", &[])
}

fn any_systems(ledger: &Ledger) -> Dispatcher<'_, '_> {
    let builder = systems([(); 4].map(|()| Habits::any(ledger)));
    match pick(3) {
        0 => builder.with_thread_local(Local(Habits::any(ledger))).build(),
        1 => builder.with_barrier().with(Compare(Habits::any(ledger)), "again", &[]).build(),
        _ => builder.build(),
    }
}

fn assert_sequential_result(world: &World, frames: u32) {
    let sum = (1..=frames).fold(0, |sum, left| (sum + left) * 2);
    let found = (world.fetch::<Left>().0, world.fetch::<Right>().0, world.fetch::<Sum>().0);
    assert_eq!(found, (frames, frames, sum), "order: the frames differ from sequential ones");
}

fn finish(shared: &SharedWorld, frames: u32) {
    assert_all_tickets_are_back(shared);
    assert_sequential_result(&shared.exclusive().wait().unwrap(), frames);
}

#[test]
fn plain_frames_compute_what_sequential_ones_do() {
    check(|| {
        let (mut world, ledger) = (new_world(), Ledger::default());
        world.insert(WorldQueues::default());
        // PCT refuses a run in which there is never a choice of threads.
        scope(|scope| {
            scope.spawn(|| {
                let mut dispatcher = any_systems(&ledger);
                (0..3).for_each(|_| dispatcher.dispatch(&world));
            });
            pause();
        });
        assert_sequential_result(&world, 3);
    });
}

#[test]
fn frames_run_among_visitors() {
    check(|| {
        let (shared, ledger) = (SharedWorld::new(new_world()), Ledger::default());
        let mut dispatcher = any_systems(&ledger);
        scope(|scope| {
            for _ in 0..2 {
                scope.spawn(|| (0..3).for_each(|_| visit(&shared, &ledger, ANY_MANNER)));
            }
            (0..3).for_each(|_| dispatcher.dispatch_shared(&shared).unwrap());
        });
        finish(&shared, 3);
    });
}

#[test]
fn a_waiting_exclusive_ticket_falls_between_whole_frames() {
    check(|| {
        let (shared, ledger) = (SharedWorld::new(new_world()), Ledger::default());
        scope(|scope| {
            for _ in 0..2 {
                scope.spawn(|| any_systems(&ledger).dispatch_shared(&shared).unwrap());
            }
            scope.spawn(|| visit(&shared, &ledger, &[Manner::Wait]));
            for _ in 0..2 {
                let world = shared.exclusive().wait().unwrap();
                let _record = ledger.turn(Needs::EVERYTHING);
                assert_sequential_result(&world, world.fetch::<Left>().0);
            }
        });
        finish(&shared, 2);
    });
}

#[test]
fn a_system_that_panics_returns_every_ticket() {
    check(|| {
        let (shared, ledger) = (SharedWorld::new(new_world()), Ledger::default());
        let mut habits = [(); 4].map(|()| Habits::any(&ledger));
        habits[pick(4)].panics_once = true;
        let mut dispatcher = systems(habits).build();
        scope(|scope| {
            for _ in 0..2 {
                scope.spawn(|| (0..2).for_each(|_| visit(&shared, &ledger, ANY_MANNER)));
            }
            assert!(panics(|| dispatcher.dispatch_shared(&shared).unwrap()));
            *shared.exclusive().wait().unwrap() = new_world();
            dispatcher.dispatch_shared(&shared).unwrap();
        });
        finish(&shared, 1);
    });
}

#[test]
fn a_planner_outside_its_pool_only_calls_workers() {
    // The planner only asks the pool's size, and whether it is in it.
    static POOL: LazyLock<Arc<ThreadPool>> =
        LazyLock::new(|| Arc::new(ThreadPoolBuilder::new().num_threads(2).build().unwrap()));
    check(|| {
        let (shared, ledger) = (SharedWorld::new(new_world()), Ledger::default());
        let mut habits = [(); 4].map(|()| Habits::any(&ledger));
        // A frame that is cheap as a whole would move to the pool's real threads.
        habits[pick(4)].time = RunningTime::Long;
        let mut dispatcher = systems(habits).with_pool(POOL.clone()).build();
        scope(|scope| {
            scope.spawn(|| (0..4).for_each(|_| visit(&shared, &ledger, ANY_MANNER)));
            (0..2).for_each(|_| dispatcher.dispatch_shared(&shared).unwrap());
        });
        finish(&shared, 2);
    });
}
