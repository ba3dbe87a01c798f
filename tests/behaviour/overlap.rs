//! Which systems run side by side, and where. A rendezvous proves each overlap.

use std::{
    sync::{
        Mutex,
        atomic::{AtomicBool, AtomicU32, Ordering::Relaxed},
    },
    thread,
};

use turnstile_ecs::{RunningTime, prelude::*, rayon, specs::MultiDispatcher};

use crate::{
    dispatcher::ByCell,
    probe::{Cell, Probe, probe, read_cell, world_with_cells},
    support::{A, B, C, Rendezvous, panic_of, pool},
};

#[test]
fn a_system_runs_while_an_earlier_one_waits_for_its_ticket() {
    let (a, b, c) = (0, 1, 2);
    let (first_and_third, ended) = (Rendezvous::of(2), Mutex::new(Vec::new()));
    let first = probe(&[a], &[b], |_| {
        first_and_third.meet();
        ended.lock().unwrap().push(1);
    });
    let second = probe(&[b], &[], |_| ended.lock().unwrap().push(2));
    let third = probe(&[a], &[c], |_| first_and_third.meet());
    // Two threads are enough only if the second system does not sit on one.
    let builder = DispatcherBuilder::new().in_written_order().with_pool(pool(2));
    let mut dispatcher =
        builder.with(first, "", &[]).with(second, "", &[]).with(third, "", &[]).build();
    dispatcher.dispatch(&world_with_cells());
    assert_eq!(*ended.lock().unwrap(), [1, 2]);
}

#[test]
fn one_chain_runs_ahead_of_another_that_is_stuck() {
    let both = Rendezvous::of(2);
    DispatcherBuilder::new()
        .with_pool(pool(2))
        .with(probe(&[], &[0], |_| both.meet()), "stuck", &[])
        .with(probe(&[], &[1], |_| ()), "one", &[])
        .with(probe(&[], &[1], |_| ()), "two", &["one"])
        .with(probe(&[], &[1], |_| both.meet()), "three", &["two"])
        .build()
        .dispatch(&world_with_cells());
    assert!(both.is_over());
}

#[test]
fn nobody_waits_for_data_that_a_two_stage_system_did_not_ask_for() {
    let both = Rendezvous::of(2);
    let modest = two_stage(|w| false.then(|| w.write_resource::<Cell<0>>()), |_| both.meet());
    DispatcherBuilder::new()
        .with_pool(pool(2))
        .with_two_stage(modest, "", &[])
        .with(probe(&[], &[0], |_| both.meet()), "", &[])
        .build()
        .dispatch(&world_with_cells());
    assert!(both.is_over());
}

#[test]
fn every_system_runs_inside_the_users_pool_even_when_it_is_cheap() {
    let (pool, runs_inside) = (pool(3), AtomicU32::new(0));
    let system = || {
        let count = |_: &World| {
            runs_inside.fetch_add(pool.current_thread_index().is_some().into(), Relaxed);
        };
        Probe { time: RunningTime::Short, ..probe(&[], &[], count) }
    };
    let batch = DispatcherBuilder::new().with(system(), "", &[]).with(system(), "", &[]);
    let mut dispatcher = DispatcherBuilder::new()
        .with_pool(pool.clone())
        .with(system(), "", &[])
        .with(system(), "", &[])
        .with_batch(MultiDispatcher::new(ByCell), batch, "", &[])
        .build();
    let mut world = world_with_cells();
    world.insert(Cell::<0>(1));
    (0..40).for_each(|_| dispatcher.dispatch(&world));
    assert_eq!(runs_inside.load(Relaxed), 4 * 40);
}

#[test]
fn a_running_system_finishes_before_anothers_panic_reaches_the_caller() {
    let (both, finished) = (Rendezvous::of(2), AtomicBool::new(false));
    let faulty = probe(&[], &[0], |_| {
        both.meet();
        panic!("out of cheese");
    });
    let sound = probe(&[], &[1], |_| {
        both.meet();
        (0..100).for_each(|_| thread::yield_now());
        finished.store(true, Relaxed);
    });
    let builder = DispatcherBuilder::new().with_pool(pool(2));
    let mut dispatcher = builder.with(faulty, "", &[]).with(sound, "", &[]).build();
    assert_eq!(panic_of(|| dispatcher.dispatch(&world_with_cells())), "out of cheese");
    assert!(finished.load(Relaxed));
}

#[test]
fn an_async_frame_runs_while_its_owner_goes_on() {
    let owner = Rendezvous::of(2);
    let system = owner.clone();
    let count = probe(&[], &[0], move |world| {
        system.meet();
        let mut cell = world.fetch_mut::<Cell<0>>();
        cell.0 += 1;
        assert!(cell.0 != 2, "out of cheese");
    });
    let copy = probe(&[], &[], |world| world.fetch_mut::<Cell<1>>().0 = read_cell(world, 0));
    let builder = DispatcherBuilder::new().with_pool(pool(1)).with(count, "", &[]);
    let mut dispatcher = builder.with_thread_local(copy).build_async(world_with_cells());
    dispatcher.dispatch();
    assert!(dispatcher.running());
    owner.meet();
    dispatcher.wait();
    assert!(!dispatcher.running());
    assert_eq!(read_cell(dispatcher.world(), 1), 1);

    dispatcher.dispatch();
    assert_eq!(panic_of(|| dispatcher.wait()), "out of cheese");
    dispatcher.dispatch();
    assert_eq!([0, 1].map(|cell| read_cell(dispatcher.world(), cell)), [3, 1]);
}

#[test]
fn a_point_with_nothing_to_apply_does_not_wait_for_the_rest_of_its_workload() {
    let both = Rendezvous::of(2);
    let (early, late) = (both.clone(), both.clone());
    let first = workload("first", (move |_: WriteStorage<A>| early.meet(), |_: Commands| ()));
    let second = workload("second", move |_: WriteStorage<B>| late.meet()).after("first");
    let builder = Schedule::builder().with_pool(pool(2)).add(Stage::Update, (first, second));
    builder.build().unwrap().run(&mut World::new()).unwrap();
    assert!(both.is_over());
}

#[test]
fn systems_do_not_wait_for_each_other_over_commands_or_events() {
    let all = Rendezvous::of(3);
    let system = |all: Rendezvous| {
        move |mut commands: Commands, mut sent: EventWriter<Entity>, _: EventReader<Entity>| {
            sent.send(commands.spawn(C(0)).id());
            all.meet();
        }
    };
    let (mut world, systems) = (World::new(), [(); 3].map(|()| system(all.clone()).into_systems()));
    let builder = Schedule::builder().with_pool(pool(3)).add(Stage::Update, Vec::from(systems));
    builder.build().unwrap().run(&mut world).unwrap();
    assert_eq!(world.read_storage::<C>().count(), 3);
}

/// Sums `A` in parallel, or adds 1 to each.
struct Sum<'a>(&'a AtomicU32);
struct Raise;

impl<'a> System<'a> for Sum<'_> {
    type SystemData = ReadStorage<'a, A>;

    fn run(&mut self, a: Self::SystemData) {
        self.0.fetch_add(a.par_join().map(|a| a.0).sum(), Relaxed);
    }

    fn running_time(&self) -> RunningTime {
        RunningTime::Long
    }
}

impl<'a> System<'a> for Raise {
    type SystemData = WriteStorage<'a, A>;

    fn run(&mut self, mut a: Self::SystemData) {
        (&mut a).par_join().for_each(|a| a.0 += 1);
    }

    fn running_time(&self) -> RunningTime {
        RunningTime::Long
    }
}

#[test]
fn writers_behind_more_parallel_joins_than_threads_finish_wherever_the_frame_starts() {
    for threads in [1, 2, 3] {
        let (pool, other_pool, total) = (pool(threads), pool(1), AtomicU32::new(0));
        let mut world = World::new();
        world.spawn_batch([A(0); 1000]);
        let dispatcher = |has_pool: bool| {
            let mut builder = DispatcherBuilder::new().in_written_order();
            for _ in 0..2 {
                (0..6).for_each(|_| builder.add(Sum(&total), "", &[]));
                builder.add(Raise, "", &[]);
            }
            if has_pool {
                builder.add_pool(pool.clone());
            }
            builder.build()
        };
        dispatcher(true).dispatch(&world);
        pool.install(|| dispatcher(true).dispatch(&world));
        pool.install(|| dispatcher(false).dispatch(&world));
        other_pool.install(|| dispatcher(true).dispatch(&world));
        rayon::scope(|scope| scope.spawn(|_| dispatcher(false).dispatch(&world)));
        assert_eq!(total.load(Relaxed), 6 * 1000 * (0..10).sum::<u32>());
    }
}

#[test]
fn a_frame_inside_a_system_does_not_queue_behind_its_parent() {
    let add = || probe(&[], &[0], |world| world.fetch_mut::<Cell<0>>().0 += 1);
    let inner = || DispatcherBuilder::new().with(add(), "", &[]).with(add(), "", &[]).build();
    for threads in [1, 2, 8] {
        let parent = probe(&[], &[0], |world| {
            inner().dispatch(world);
            // From other threads too, which cannot know that they work for the parent.
            thread::scope(|scope| _ = scope.spawn(|| inner().dispatch(world)));
            rayon::scope(|scope| scope.spawn(|_| inner().dispatch(world)));
        });
        let world = world_with_cells();
        let builder = DispatcherBuilder::new().with_pool(pool(threads));
        builder.with(parent, "", &[]).with(add(), "", &[]).build().dispatch(&world);
        assert_eq!(read_cell(&world, 0), 7);
    }
}

#[test]
fn an_async_dispatcher_can_be_awaited_on_the_only_thread_of_its_pool() {
    let pool = pool(1);
    let count = pool.install(|| {
        let add = probe(&[], &[0], |world| world.fetch_mut::<Cell<0>>().0 += 1);
        let builder = DispatcherBuilder::new().with_pool(pool.clone()).with(add, "", &[]);
        let mut dispatcher = builder.build_async(world_with_cells());
        (0..3).for_each(|_| dispatcher.dispatch());
        read_cell(dispatcher.world(), 0)
    });
    assert_eq!(count, 3);
}
