//! rayon's global pool. It is one test in a binary of its own, since a process has one such pool.

#![cfg(feature = "parallel")]

#[path = "planner/support.rs"]
mod support;

use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

use shred::World;
use support::{Calling, Latch};
use turnstile_dispatcher::{DispatcherBuilder, SharedWorld};

static RAN: AtomicU32 = AtomicU32::new(0);

fn four_of<'a>(work: impl Fn() + Copy + Send + 'a) -> DispatcherBuilder<'a, 'a> {
    (0..4).fold(DispatcherBuilder::new(), |builder, _| builder.with(Calling(work), "", &[]))
}

#[test]
fn the_global_pool_is_started_only_for_heavy_systems_and_never_waited_for() {
    let (world, count) = (World::empty(), || _ = RAN.fetch_add(1, SeqCst));
    let mut cheap = four_of(count).build();
    (0..3).for_each(|_| cheap.dispatch(&world));
    four_of(count).build().dispatch_shared(&SharedWorld::new(World::empty())).unwrap();
    rayon::ThreadPoolBuilder::new()
        .num_threads(4)
        .build_global()
        .expect("cheap frames start no pool");

    let all = Latch::of(4);
    four_of(|| all.meet()).build().dispatch(&world);

    let (blocked, release) = (Latch::of(4), Latch::of(1));
    rayon::in_place_scope(|scope| {
        scope.spawn_broadcast(|_, _| {
            blocked.arrive();
            release.wait();
        });
        blocked.wait();
        four_of(count).build().dispatch(&world);
        let mut background = four_of(count).build_async(World::empty());
        background.dispatch();
        background.wait();
        release.arrive();
    });
    assert_eq!(RAN.load(SeqCst), 4 * 6);
}
