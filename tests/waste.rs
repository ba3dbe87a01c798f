//! What the library must not spend: allocations, bytes and threads.
//!
//! It is a binary of its own, since it replaces the allocator.

#![cfg(feature = "derive")]

#[path = "common/allocations.rs"]
mod allocations;

use turnstile_ecs::prelude::*;

use crate::allocations::{allocations_in, bytes_kept_by};

/// The allocations in the quietest stretch of 40 frames, which is longer than the dispatcher goes
/// without sampling. A busy machine can make cheap systems look dear for a while.
fn steady_allocations(mut frame: impl FnMut()) -> usize {
    let mut fewest = usize::MAX;
    for _ in 0..50 {
        fewest = fewest.min(allocations_in(|| (0..40).for_each(|_| frame())));
        if fewest == 0 {
            break;
        }
    }
    fewest
}

#[derive(Component, Clone, Copy)]
#[storage(VecStorage)]
struct Position([f32; 2]);

#[derive(Component, Clone, Copy)]
struct Speed(f32);

#[derive(Component, Clone, Copy)]
#[storage(WatchedStorage)]
struct Hp(u32);

struct Advance;

impl<'a> System<'a> for Advance {
    type SystemData = (Entities<'a>, WriteStorage<'a, Position>, ReadStorage<'a, Speed>);

    fn run(&mut self, (entities, mut positions, speeds): Self::SystemData) {
        for (_, position, speed) in (&entities, &mut positions, speeds.maybe()).join() {
            position.0[0] += speed.map_or(0.0, |speed| speed.0);
        }
    }
}

fn small_world() -> World {
    let mut world = World::new();
    world.spawn_batch([(Position([0.0; 2]), Speed(1.0), Hp(0)); 3]);
    world
}

#[test]
fn a_steady_dispatch_allocates_nothing() {
    let staged = two_stage(|w| (w.entities(), Some(w.write::<Position>())), |_| ());
    let mut dispatcher = DispatcherBuilder::new()
        .with(Advance, "", &[])
        .with_two_stage(staged, "", &[])
        .with_thread_local(Advance)
        .build();
    let mut world = small_world();
    let frame = || {
        dispatcher.dispatch(&world);
        dispatcher.dispatch_seq(&world);
        world.maintain();
    };
    assert_eq!(steady_allocations(frame), 0);
}

#[test]
fn a_steady_schedule_allocates_nothing() {
    fn heal(mut hp: WriteStorage<Hp>, mut healed: EventWriter<u32>, _: Commands) {
        (&mut hp).join().for_each(|mut hp| hp.0 += 1);
        healed.send(1);
    }

    fn tally(
        changed: Changed<Hp>,
        _: Removed<Hp>,
        healed: EventReader<u32>,
        mut sum: Write<usize>,
    ) {
        *sum += changed.join().count() + healed.iter().count();
    }

    let mut schedule = Schedule::builder()
        .add(Stage::Fixed, Advance)
        .add(Stage::Update, (workload("care", heal.run_if(|| true)), tally).chain())
        .build()
        .unwrap();
    let mut world = small_world();
    assert_eq!(steady_allocations(|| schedule.run(&mut world).unwrap()), 0);
    schedule.set_profiling(true);
    assert_eq!(steady_allocations(|| schedule.run(&mut world).unwrap()), 0);
}

#[test]
fn lazy_updates_allocate_nothing_once_the_queue_has_grown() {
    let mut world = small_world();
    let all = world.spawn_batch([(); 2000]);
    let mut frame = || {
        let lazy = world.fetch::<LazyUpdate>();
        for &entity in &all {
            lazy.insert(entity, Speed(1.0));
            lazy.insert(entity, Hp(1));
            lazy.remove::<Speed>(entity);
            lazy.exec(move |world| assert!(world.is_alive(entity)));
        }
        drop(lazy);
        world.maintain();
    };
    assert!(allocations_in(&mut frame) < all.len() / 10);
    assert_eq!(allocations_in(frame), 0);
}

#[test]
fn commands_do_not_allocate_one_by_one() {
    fn churn(entities: Entities, speeds: ReadStorage<Speed>, mut commands: Commands) {
        for (entity, &speed) in (&entities, &speeds).join() {
            commands.insert(entity, Hp(1));
            commands.delete(entity);
            let spawned = commands.spawn(speed);
            if entity.id() % 2 == 0 {
                let child = spawned.id();
                commands.run(move |world| assert!(world.is_alive(child)));
            }
        }
    }

    let mut schedule = Schedule::builder().add(Stage::Update, churn).build().unwrap();
    let mut world = World::new();
    world.spawn_batch([Speed(0.0); 2000]);
    let frames = (0..10).map(|_| allocations_in(|| schedule.run(&mut world).unwrap()));
    let fewest = frames.min().unwrap();
    assert!(fewest < 10, "{fewest} allocations for 7,000 commands");
}

#[test]
fn an_entity_costs_at_most_twelve_bytes() {
    // Just past a power of two, where vectors have the most room to spare.
    const COUNT: usize = (1 << 17) + 1000;
    let ways: [fn(&mut World); 3] = [
        |world| world.create_iter().take(COUNT).for_each(drop),
        |world| drop(world.spawn_batch((0..COUNT).map(|_| ()))),
        |world| world.entities().create_iter().take(COUNT).for_each(drop),
    ];
    for create in ways {
        let mut world = World::new();
        let alive = bytes_kept_by(|| {
            create(&mut world);
            world.maintain();
        });
        assert!(alive <= 12 * COUNT, "{alive} bytes for {COUNT} entities");
    }
}

#[test]
fn a_vec_storage_costs_its_components_and_its_mask() {
    const COUNT: usize = 300_000;
    let (rows, mask) = (COUNT * size_of::<Position>(), COUNT / 8);
    let mut world = World::new();
    let all: Vec<_> = world.create_iter().take(COUNT).collect();
    world.register::<Position>();
    let mut positions = world.write_storage();
    let one_by_one =
        bytes_kept_by(|| all.iter().for_each(|&e| _ = positions.insert(e, Position([0.0; 2]))));
    // A growing vector keeps some room to spare.
    assert!(one_by_one <= rows + rows / 4 + 3 * mask, "{one_by_one} bytes");

    let [mut bare, mut placed] = [World::new(), World::new()];
    let without = bytes_kept_by(|| drop(bare.spawn_batch((0..COUNT).map(|_| ()))));
    let with = bytes_kept_by(|| drop(placed.spawn_batch((0..COUNT).map(|_| Position([0.0; 2])))));
    // `spawn` leaves every 16th word to the view.
    assert!(with - without <= rows + rows / 15 + 3 * mask, "{} bytes", with - without);
    let reported = placed.inspect().storages[0].bytes.unwrap();
    assert!(reported.abs_diff(with - without) <= 2 * mask, "{reported} bytes were reported");
}

#[cfg(feature = "parallel")]
mod threads {
    use std::{
        sync::atomic::{AtomicUsize, Ordering::Relaxed},
        time::Duration,
    };

    use turnstile_ecs::{RunningTime, rayon};

    use super::*;

    struct Trivial<'a>(&'a AtomicUsize);

    impl System<'_> for Trivial<'_> {
        type SystemData = ();

        fn run(&mut self, (): ()) {
            if rayon::current_thread_index().is_some() {
                self.0.fetch_add(1, Relaxed);
            }
        }
    }

    fn trivial_systems(count: usize, runs_on_workers: &AtomicUsize) -> Dispatcher<'_, 'static> {
        let mut builder = DispatcherBuilder::new();
        (0..count).for_each(|_| builder.add(Trivial(runs_on_workers), "", &[]));
        builder.build()
    }

    /// 100, unless a sanitizer or a slow machine makes so many worth a worker after all.
    fn how_many_are_trivial(world: &World) -> usize {
        let unused = AtomicUsize::new(0);
        let mut dispatcher = trivial_systems(100, &unused);
        dispatcher.set_profiling(true);
        let frames = (0..50).map(|_| {
            dispatcher.dispatch_seq(world);
            dispatcher.profile().unwrap().systems.iter().map(|system| system.running).sum()
        });
        let hundred: Duration = frames.min().unwrap();
        (100 * 30_000 / hundred.as_nanos().max(1)).clamp(2, 100) as usize
    }

    #[test]
    fn trivial_systems_wake_no_worker_after_warming_up() {
        let (world, runs_on_workers) = (World::new(), AtomicUsize::new(0));
        let mut dispatcher = trivial_systems(how_many_are_trivial(&world), &runs_on_workers);
        let mut is_quiet = || {
            runs_on_workers.store(0, Relaxed);
            // A worker that was woken for nothing would still have cost the box of its job.
            let jobs = allocations_in(|| (0..60).for_each(|_| dispatcher.dispatch(&world)));
            jobs + runs_on_workers.load(Relaxed) == 0
        };
        assert!((0..50).any(|_| is_quiet()));
    }

    #[test]
    fn a_frame_by_tickets_allocates_nothing_for_its_systems() {
        struct Long;

        impl<'a> System<'a> for Long {
            type SystemData = (WriteStorage<'a, Position>, Read<'a, LazyUpdate>);

            fn run(&mut self, _: Self::SystemData) {}

            fn running_time(&self) -> RunningTime {
                RunningTime::Long
            }
        }

        // They form one chain, so the thread that dispatches runs them all.
        let (pool, world) = (rayon::ThreadPoolBuilder::new().num_threads(2).build(), small_world());
        let allocations = pool.unwrap().install(|| {
            let mut builder = DispatcherBuilder::new();
            (0..20).for_each(|_| builder.add(Long, "", &[]));
            let mut dispatcher = builder.build();
            steady_allocations(|| dispatcher.dispatch(&world))
        });
        assert_eq!(allocations, 0);
    }

    #[test]
    fn frames_leave_nothing_behind_while_a_worker_has_a_long_job() {
        /// Takes the pool's jobs, as a thread does while it waits in a parallel loop.
        struct Waiting;

        impl System<'_> for Waiting {
            type SystemData = ();

            fn run(&mut self, (): ()) {
                while rayon::yield_now() == Some(rayon::Yield::Executed) {}
            }

            fn running_time(&self) -> RunningTime {
                RunningTime::Long
            }
        }

        let new = || DispatcherBuilder::new().with(Waiting, "", &[]).with(Waiting, "", &[]).build();
        let (pool, gate) =
            (rayon::ThreadPoolBuilder::new().num_threads(2), std::sync::Barrier::new(2));
        let kept = pool.build().unwrap().broadcast(|worker| {
            gate.wait();
            let kept = (worker.index() == 0).then(|| {
                let (world, mut lasting) = (World::new(), new());
                let mut frames = || (0..500).for_each(|_| lasting.dispatch(&world));
                frames();
                bytes_kept_by(|| {
                    frames();
                    (0..200).for_each(|_| new().dispatch(&world));
                })
            });
            gate.wait();
            kept
        });
        assert!(kept[0].unwrap().cast_signed() < 5000, "{kept:?} bytes");
    }

    #[cfg(target_os = "linux")]
    #[test]
    fn building_starts_no_threads() {
        use std::{fs, thread};

        // A thread takes over its parent's name, which tells ours from those of the other tests.
        let namesakes = || {
            let tasks = fs::read_dir("/proc/self/task").unwrap().flatten();
            let names = tasks.filter_map(|task| fs::read_to_string(task.path().join("comm")).ok());
            names.filter(|name| name.trim() == "builder").count()
        };
        let build = move || {
            let unused = AtomicUsize::new(0);
            let _dispatcher = trivial_systems(100, &unused);
            let _schedule = Schedule::builder().add(Stage::Update, Advance).build().unwrap();
            let _background = DispatcherBuilder::new().build_async(World::new());
            namesakes()
        };
        let builder = thread::Builder::new().name("builder".into()).spawn(build).unwrap();
        assert_eq!(builder.join().unwrap(), 1);
    }
}
