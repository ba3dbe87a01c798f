//! Waiting in plan order, on real threads.

use std::{
    sync::{
        Mutex,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
    thread,
};

use shred::{World, Write};
use turnstile_dispatcher::{
    Cause, SharedWorld,
    internal::{Access, Precedence, Slot, Step},
};

use crate::support::{AnyPlan, Latch, assert_mentions, long, panic_of, pool, push, run};

fn marked(name: &str) -> Step {
    long(name).keeps_precedence()
}

#[test]
fn more_waiters_than_threads_go_on_in_plan_order() {
    for threads in [1, 2, 3, 8] {
        let order = Mutex::new(Vec::new());
        let mut plan = AnyPlan::default();
        for number in 0..40 {
            // Some are ready late, when later ones have taken the threads.
            let mut step = marked("spawner");
            if number % 3 == 0 {
                step.wait_for(push(&mut plan, long("leader"), thread::yield_now), Cause::Declared);
            }
            let order = &order;
            push(&mut plan, step, move || {
                let precedence = Precedence::current();
                assert!(match number % 5 {
                    0 => thread::spawn(move || precedence.wait()).join().unwrap(),
                    _ => precedence.wait(),
                });
                order.lock().unwrap().push(number);
            });
        }
        let pool = pool(threads);
        for is_given in [None, Some(pool.clone())] {
            plan.set_pool(is_given);
            (0..10).for_each(|_| _ = run(&mut plan));
            (0..10).for_each(|_| _ = pool.install(|| run(&mut plan)));
        }
        assert!(order.lock().unwrap().iter().copied().eq((0..40).flat_map(|_| 0..40)));
    }
}

#[test]
fn a_place_is_only_that_of_its_own_step_and_run() {
    let (both, kept) = (Latch::of(2), Mutex::new(Precedence::default()));
    let mut plan = AnyPlan::default();
    plan.set_pool(Some(pool(2)));
    push(&mut plan, marked("first"), || both.meet());
    push(&mut plan, marked("second"), || {
        let mut inner = AnyPlan::default();
        push(&mut inner, marked("inner"), || assert!(Precedence::current().wait()));
        inner.run_here(inner.all(), (&World::empty()).into());
        run(&mut inner);
        *kept.lock().unwrap() = Precedence::current();
        both.meet();
    });
    run(&mut plan);
    assert!(kept.lock().unwrap().wait() && Precedence::current().wait());
}

#[test]
fn a_panic_releases_a_waiter() {
    let (both, went_on) = (Latch::of(2), AtomicBool::new(false));
    let mut plan = AnyPlan::default();
    plan.set_pool(Some(pool(2)));
    let faulty = push(&mut plan, long("faulty"), || {
        both.meet();
        panic!("out of cheese");
    });
    let mut follower = marked("called off");
    follower.wait_for(faulty, Cause::Declared);
    push(&mut plan, follower, || unreachable!());
    push(&mut plan, marked("waiter"), || {
        both.meet();
        went_on.store(Precedence::current().wait(), SeqCst);
    });
    assert_eq!(panic_of(|| run(&mut plan)), "out of cheese");
    assert!(went_on.load(SeqCst));
}

#[test]
fn a_step_behind_another_threads_turn_keeps_its_precedence() {
    let shared = SharedWorld::new(World::empty());
    let (holding, underway, order) = (Latch::of(1), Latch::of(1), Mutex::new(Vec::new()));
    let mut access = Access::default();
    access.write(Slot::of::<u32>());
    let mut plan = AnyPlan::default();
    push(&mut plan, Step::new("first", access).keeps_precedence(), || {
        order.lock().unwrap().push(1)
    });
    push(&mut plan, marked("second"), || {
        assert!(Precedence::current().wait());
        order.lock().unwrap().push(2);
    });
    push(&mut plan, long("unmarked"), || underway.arrive());
    thread::scope(|scope| {
        scope.spawn(|| {
            let _turn = shared.ticket::<Write<u32>>().wait().unwrap();
            holding.arrive();
            underway.wait();
        });
        holding.wait();
        plan.run(plan.all(), shared.frame().unwrap().world());
    });
    assert_eq!(*order.lock().unwrap(), [1, 2]);
}

#[test]
fn a_wait_that_cannot_end_is_given_up_once_with_a_warning() {
    struct Warnings(Mutex<Vec<String>>);

    impl log::Log for Warnings {
        fn enabled(&self, _: &log::Metadata<'_>) -> bool {
            true
        }

        fn log(&self, record: &log::Record<'_>) {
            self.0.lock().unwrap().push(record.args().to_string());
        }

        fn flush(&self) {}
    }

    static WARNINGS: Warnings = Warnings(Mutex::new(Vec::new()));
    log::set_logger(&WARNINGS).unwrap();
    log::set_max_level(log::LevelFilter::Warn);

    let both = std::sync::Barrier::new(2);
    let mut plan = AnyPlan::default();
    plan.set_pool(Some(pool(2)));
    push(&mut plan, marked("elder"), || _ = both.wait());
    push(&mut plan, marked("younger"), || {
        let in_order = [(); 2].map(|()| Precedence::current().wait());
        both.wait();
        assert_eq!(in_order, [false; 2]);
    });
    (0..3).for_each(|_| _ = run(&mut plan));

    let mut warnings = WARNINGS.0.lock().unwrap();
    // Other tests may log too.
    warnings.retain(|warning| warning.contains("younger"));
    assert_eq!(warnings.len(), 1);
    assert_mentions(&warnings[0], &["`elder`", "may now differ between runs", "Order the two"]);
}
