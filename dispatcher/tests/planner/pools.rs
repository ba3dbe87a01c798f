//! Pools that are busy, occupied, or made of the calling thread.

use std::{
    cell::Cell,
    sync::{
        Arc,
        atomic::{AtomicU32, Ordering::SeqCst},
    },
    thread,
};

use rayon::{ThreadPoolBuilder, Yield};
use shred::{World, Write};
use turnstile_dispatcher::{
    Cause, DispatcherBuilder, SharedWorld, TicketError, internal::without_systems,
};

use crate::support::{AnyPlan, Calling, Latch, long, pool, push, run};

/// Does what a worker does while it waits in `rayon::join`.
fn run_pool_jobs() {
    while rayon::yield_now() == Some(Yield::Executed) {}
}

#[test]
fn a_worker_finishes_its_frames_while_the_others_are_blocked() {
    let (pool, blocked, release, ran) = (pool(3), Latch::of(2), Latch::of(1), AtomicU32::new(0));
    let mut plan = AnyPlan::default();
    (0..4).for_each(|_| _ = push(&mut plan, long("system"), || _ = ran.fetch_add(1, SeqCst)));
    pool.in_place_scope(|scope| {
        for _ in 0..2 {
            scope.spawn(|_| {
                blocked.arrive();
                release.wait();
            });
        }
        blocked.wait();
        pool.install(|| (0..2000).for_each(|_| _ = run(&mut plan)));
        plan.set_pool(Some(pool.clone()));
        (0..10).for_each(|_| _ = run(&mut plan));
        release.arrive();
    });
    assert_eq!(ran.load(SeqCst), 4 * 2010);
}

#[test]
fn a_system_that_waits_in_rayon_starts_no_other_and_strands_none() {
    thread_local!(static IS_INSIDE: Cell<bool> = const { Cell::new(false) });
    let (pool, blocked, release, both) = (pool(2), Latch::of(1), Latch::of(1), Latch::of(2));
    let mut plan = AnyPlan::default();
    push(&mut plan, long("joiner"), || {
        IS_INSIDE.set(true);
        // The other worker is blocked, so the call for the second system comes here.
        run_pool_jobs();
        release.arrive();
        both.meet();
        IS_INSIDE.set(false);
    });
    push(&mut plan, long("other"), || {
        assert!(!IS_INSIDE.get());
        both.meet();
    });
    plan.set_pool(Some(pool.clone()));
    pool.in_place_scope(|scope| {
        scope.spawn(|_| {
            blocked.arrive();
            release.wait();
        });
        blocked.wait();
        run(&mut plan);
    });
}

#[test]
fn a_worker_in_a_leaf_starts_a_system_only_once_it_has_left() {
    let (pool, in_leaf, called, both) = (pool(2), Latch::of(1), Latch::of(1), Latch::of(2));
    let left_leaf = Latch::of(1);
    let mut plan = AnyPlan::default();
    push(&mut plan, long("joiner"), || {
        called.arrive();
        both.meet();
    });
    push(&mut plan, long("other"), || {
        assert!(left_leaf.is_open());
        both.meet();
    });
    pool.in_place_scope(|scope| {
        scope.spawn(|_| {
            without_systems(|| {
                in_leaf.arrive();
                called.wait();
                run_pool_jobs();
                left_leaf.arrive();
            })
        });
        in_leaf.wait();
        pool.install(|| run(&mut plan));
    });
}

#[test]
fn a_frame_runs_in_a_pool_whose_every_worker_waits_for_it() {
    let (outer, other, ran) = (pool(2), pool(2), AtomicU32::new(0));
    outer.broadcast(|_| {
        let mut plan = AnyPlan::default();
        (0..3).for_each(|_| _ = push(&mut plan, long("system"), || _ = ran.fetch_add(1, SeqCst)));
        plan.set_pool(Some(outer.clone()));
        without_systems(|| other.install(|| run(&mut plan)));
    });
    assert_eq!(ran.load(SeqCst), 6);
}

#[test]
fn a_worker_that_leads_a_frame_still_serves_its_pool() {
    let (pool, both) = (pool(2), Latch::of(2));
    let mut plan = AnyPlan::default();
    let first = push(&mut plan, long("first"), || both.meet());
    push(&mut plan, long("needs every worker"), || {
        both.meet();
        rayon::broadcast(|_| ());
    });
    let mut last = long("last");
    last.wait_for(first, Cause::Declared);
    push(&mut plan, last, || ());
    pool.install(|| run(&mut plan));
}

#[test]
fn exclusive_work_runs_in_the_users_pool() {
    let (pool, mut plan) = (pool(1), AnyPlan::default());
    assert_eq!(plan.in_pool(|_| thread::current().id()), thread::current().id());
    plan.set_pool(Some(pool.clone()));
    assert!(plan.in_pool(|_| pool.current_thread_index().is_some()));
}

#[test]
fn a_thread_that_its_pool_took_in_runs_shared_and_async_frames() {
    for (threads, is_given) in [(1, false), (1, true), (2, false), (2, true)] {
        let frames = move || {
            let pool = ThreadPoolBuilder::new().num_threads(threads).use_current_thread().build();
            let (pool, ran) = (Arc::new(pool.unwrap()), Arc::new(AtomicU32::new(0)));
            let builder = || {
                let mut builder = DispatcherBuilder::new();
                for ran in [ran.clone(), ran.clone()] {
                    builder.add(Calling(move || _ = ran.fetch_add(1, SeqCst)), "", &[]);
                }
                if is_given { builder.with_pool(pool.clone()) } else { builder }
            };
            let (shared, holding) = (SharedWorld::new(World::empty()), Latch::of(1));
            thread::scope(|scope| {
                // The holder needs the pool, and so perhaps the thread that waits for it.
                scope.spawn(|| {
                    let _turn = shared.exclusive().wait().unwrap();
                    holding.arrive();
                    pool.install(|| ());
                });
                holding.wait();
                builder().build().dispatch_shared(&shared).unwrap();
            });

            let mut background = builder().build_async(World::empty());
            background.dispatch();
            while background.running() {
                thread::yield_now();
            }
            background.dispatch();
            background.wait();
            assert_eq!(ran.load(SeqCst), 6);
        };
        thread::spawn(frames).join().unwrap();
    }
}

#[test]
fn workers_that_a_pool_started_are_still_refused_whatever_their_names() {
    let shared = SharedWorld::new(World::empty());
    let _turn = shared.ticket::<Write<u32>>().wait().unwrap();
    let named = ThreadPoolBuilder::new().num_threads(2).thread_name(|n| format!("worker {n}"));
    named.build().unwrap().broadcast(|_| {
        let refusal = DispatcherBuilder::new().build().dispatch_shared(&shared);
        assert!(matches!(refusal, Err(TicketError::OnWorker { .. })));
        assert!(matches!(shared.ticket::<Write<u32>>().wait(), Err(TicketError::OnWorker { .. })));
    });
}
