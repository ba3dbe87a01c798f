//! rayon's global pool. It is one test in a binary of its own, since a process has one such pool.

#![cfg(feature = "parallel")]

#[path = "planner/support.rs"]
mod support;

use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

use rayon::prelude::*;
use shred::World;
use support::{AnyPlan, Calling, Latch, push, run, step};
use turnstile_dispatcher::{DispatcherBuilder, SharedWorld, internal::in_pool_for_joins};

static RAN: AtomicU32 = AtomicU32::new(0);

fn four_of<'a>(work: impl Fn() + Copy + Send + 'a) -> DispatcherBuilder<'a, 'a> {
    (0..4).fold(DispatcherBuilder::new(), |builder, _| builder.with(Calling(work), "", &[]))
}

fn plan_of_four<'a>(work: impl Fn() + Copy + Send + 'a) -> AnyPlan<'a> {
    let mut plan = AnyPlan::default();
    (0..4).for_each(|_| _ = push(&mut plan, step("system"), work));
    plan
}

fn sum() {
    assert_eq!((0..4_u32).into_par_iter().sum::<u32>(), 6);
}

#[test]
fn the_global_pool_is_started_only_for_heavy_systems_and_never_waited_for() {
    let (world, count) = (World::empty(), || _ = RAN.fetch_add(1, SeqCst));
    let (mut cheap, mut warm) = (plan_of_four(count), four_of(sum).build());
    (0..3).for_each(|_| _ = run(&mut cheap));
    (0..100).for_each(|_| warm.dispatch(&world));
    four_of(count).build().dispatch_shared(&SharedWorld::new(World::empty())).unwrap();
    rayon::ThreadPoolBuilder::new()
        .num_threads(4)
        .build_global()
        .expect("neither cheap frames nor dispatchers start it");

    let all = Latch::of(4);
    run(&mut plan_of_four(|| all.meet()));

    let (blocked, release) = (Latch::of(4), Latch::of(1));
    rayon::in_place_scope(|scope| {
        scope.spawn_broadcast(|_, _| {
            blocked.arrive();
            release.wait();
        });
        blocked.wait();
        run(&mut plan_of_four(count));

        // Its `par_join` comes only once it has settled on the calling thread.
        static FRAMES: AtomicU32 = AtomicU32::new(0);
        let late =
            || _ = (FRAMES.fetch_add(1, SeqCst) / 4 == 40).then(|| in_pool_for_joins(&mut sum));
        for mut dispatcher in [warm, four_of(sum).build(), four_of(late).build()] {
            (0..100).for_each(|_| dispatcher.dispatch(&world));
        }
        let mut background = four_of(sum).with(Calling(count), "", &[]).build_async(World::empty());
        background.dispatch();
        while background.running() {
            std::thread::yield_now();
        }
        release.arrive();
    });
    assert_eq!(RAN.load(SeqCst), 4 * 5 + 1);
}
