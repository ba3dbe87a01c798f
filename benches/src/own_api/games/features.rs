//! What an optional feature adds to a frame of the battle.

use bench_kit::{
    Entry, Game,
    Library::{Reference, Turnstile},
    Routine,
    work::Feature,
};
use turnstile_ecs::prelude::*;

use super::{Port, battle};

pub fn enter(feature: Feature, count: usize) -> Vec<Entry> {
    let frame = match feature {
        #[cfg(feature = "specs-game")]
        Feature::SharedDispatcher => shared_dispatcher,
        #[cfg(not(feature = "specs-game"))]
        Feature::SharedDispatcher => return Vec::new(),
        Feature::SharedSchedule => shared_schedule,
        Feature::Profiling => profiling,
        Feature::ViewObserver => view_observer,
    };
    vec![
        Turnstile.entry("turnstile", move || frame(count, true)),
        Reference.entry("turnstile-plain", move || frame(count, false)),
    ]
}

#[cfg(feature = "specs-game")]
fn shared_dispatcher(count: usize, on: bool) -> Routine {
    use crate::specs_api::game::Battle;

    let battle = Battle::new(count, true);
    if !on {
        return battle.routine();
    }
    let Battle { world, mut dispatcher, .. } = battle.settled();
    let shared = SharedWorld::new(world);
    Routine::repeat(move || {
        dispatcher.dispatch_shared(&shared).unwrap();
        shared.exclusive().wait().unwrap().maintain();
    })
}

fn shared_schedule(count: usize, on: bool) -> Routine {
    let battle = battle::new(count);
    if !on {
        return battle.routine();
    }
    let Port { world, mut schedule, .. } = battle.settled();
    let shared = SharedWorld::new(world);
    Routine::repeat(move || schedule.run_shared(&shared).unwrap())
}

fn profiling(count: usize, on: bool) -> Routine {
    let mut battle = battle::new(count);
    battle.schedule.set_profiling(on);
    battle.routine()
}

/// It observes a few landmarks that every frame writes, and that never come or go.
fn view_observer(count: usize, on: bool) -> Routine {
    #[derive(Component)]
    struct Landmark(u32);

    let Port { mut world, mut schedule, .. } = battle::new(count).settled();
    world.spawn_batch((0..count / 10).map(|_| Landmark(0)));
    if on {
        world.observe(|it: OnAppear<Landmark>| _ = std::hint::black_box(it.entity()));
        world.update_view().unwrap();
    }
    Routine::repeat(move || {
        (&mut world.write_storage::<Landmark>()).join().for_each(|it| it.0 = it.0.wrapping_add(1));
        schedule.run(&mut world).unwrap();
        if on {
            world.update_view().unwrap();
        }
    })
}
