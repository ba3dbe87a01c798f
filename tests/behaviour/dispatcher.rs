//! The specs-style dispatcher, in what holds with and without threads.

use std::{
    rc::Rc,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, AtomicU32, Ordering::Relaxed},
    },
    thread,
};

use fastrand::Rng;
use turnstile_ecs::{
    RunningTime,
    prelude::*,
    specs::{MultiDispatchController, MultiDispatcher},
};

use crate::{
    probe::{CELLS, Cell, Probe, probe, read_cell, stir, stir_cell, world_with_cells},
    support::{assert_mentions, panic_of},
};

/// Runs its batch 0, 1 or 2 times, as the first cell says.
pub struct ByCell;

impl<'a> MultiDispatchController<'a> for ByCell {
    type SystemData = Read<'a, Cell<0>>;

    fn plan(&mut self, cell: Self::SystemData) -> usize {
        (cell.0 % 3) as usize
    }
}

/// Adds random systems. Each checks that what it was declared to follow has run in this frame.
fn random_graph(rng: &mut Rng, depth: u32) -> DispatcherBuilder<'static, 'static> {
    let (mut builder, mut behind_barrier) = (DispatcherBuilder::new(), 0);
    let (mut runs, mut names) = (Vec::<Arc<AtomicU32>>::new(), Vec::<String>::new());
    let has_two_stage = rng.u8(..3) == 0;
    for number in 0..rng.u64(1..16) {
        if rng.u8(..10) == 0 {
            builder.add_barrier();
            behind_barrier = runs.len();
        }
        let picked: Vec<_> = (0..names.len()).filter(|_| rng.u8(..6) == 0).collect();
        let dependencies: Vec<_> = picked.iter().map(|&earlier| names[earlier].as_str()).collect();
        let ahead: Vec<_> =
            picked.iter().copied().chain(0..behind_barrier).map(|n| runs[n].clone()).collect();
        let (own, name) = (Arc::new(AtomicU32::new(0)), format!("system {number}"));
        let counter = own.clone();
        let count_run = move || {
            let before = counter.fetch_add(1, Relaxed);
            assert!(ahead.iter().all(|earlier| earlier.load(Relaxed) == before + 1));
        };
        match rng.u8(..10) {
            0 if depth < 2 => {
                let inner = random_graph(rng, depth + 1);
                builder.add_batch(MultiDispatcher::new(ByCell), inner, &name, &dependencies);
                continue;
            }
            1..4 if has_two_stage => {
                let mut whims = rng.fork();
                let system = two_stage(
                    move |w| {
                        let source = whims.bool().then(|| w.read_resource::<Cell<1>>());
                        (source, whims.bool().then(|| w.write_resource::<Cell<2>>()))
                    },
                    move |(source, target)| {
                        count_run();
                        if let Some(mut target) = target {
                            target.0 = stir(target.0, source.map_or(number, |source| source.0));
                        }
                    },
                );
                builder.add_two_stage(system, &name, &dependencies);
            }
            _ => {
                let (writes, reads): (Vec<_>, Vec<_>) =
                    rng.choose_multiple(0..CELLS, 2).into_iter().partition(|_| rng.u8(..3) == 0);
                let system = probe(&reads.clone(), &writes.clone(), move |world| {
                    let seen = reads.iter().map(|&cell| read_cell(world, cell)).fold(number, stir);
                    writes.iter().for_each(|&cell| stir_cell(world, cell, seen));
                    count_run();
                });
                let time = if rng.bool() { RunningTime::Long } else { RunningTime::Short };
                builder.add(Probe { time, ..system }, &name, &dependencies);
            }
        }
        runs.push(own);
        names.push(name);
    }
    builder
}

/// The same builder once for each way of running its systems.
pub fn on_every_pool<'a, 'b>(
    builder: impl Fn() -> DispatcherBuilder<'a, 'b>,
) -> Vec<Dispatcher<'a, 'b>> {
    let builders = std::iter::once(builder());
    #[cfg(feature = "parallel")]
    let builders =
        builders.chain([1, 2, 8].map(|threads| builder().with_pool(crate::support::pool(threads))));
    builders.map(DispatcherBuilder::build).collect()
}

#[test]
fn random_graphs_compute_in_parallel_what_they_do_in_sequence() {
    let cells_after = |dispatch: &mut dyn FnMut(&World)| {
        let world = world_with_cells();
        (0..5).for_each(|_| dispatch(&world));
        (0..CELLS).map(|cell| read_cell(&world, cell)).collect::<Vec<_>>()
    };
    for seed in 0..40 {
        let builder = || random_graph(&mut Rng::with_seed(seed), 0);
        let mut sequential = builder().build();
        let expected = cells_after(&mut |world| sequential.dispatch_seq(world));
        for mut dispatcher in on_every_pool(builder) {
            assert_eq!(
                cells_after(&mut |world| dispatcher.dispatch(world)),
                expected,
                "seed {seed}"
            );
        }
    }
}

#[test]
fn thread_local_systems_run_last_on_the_dispatching_thread() {
    struct NotSend(Rc<Mutex<Vec<(thread::ThreadId, u64)>>>);

    impl<'a> System<'a> for NotSend {
        type SystemData = Write<'a, Cell<0>>;

        fn run(&mut self, mut cell: Self::SystemData) {
            self.0.lock().unwrap().push((thread::current().id(), std::mem::take(&mut cell.0)));
        }
    }

    let seen = Rc::new(Mutex::new(Vec::new()));
    let set = || probe(&[], &[0], |world| world.fetch_mut::<Cell<0>>().0 = 7);
    let builder =
        || DispatcherBuilder::new().with_thread_local(NotSend(seen.clone())).with(set(), "", &[]);
    for mut dispatcher in on_every_pool(builder) {
        let world = world_with_cells();
        dispatcher.dispatch(&world);
        dispatcher.dispatch_seq(&world);
        assert_eq!(std::mem::take(&mut *seen.lock().unwrap()), [(thread::current().id(), 7)]);
        assert!(dispatcher.try_into_sendable().is_err());
    }
}

#[test]
fn a_panic_stops_the_frame_and_the_next_frame_works() {
    let (fails, later_runs) = (AtomicBool::new(false), AtomicU32::new(0));
    let faulty = || {
        probe(&[], &[0], |world| {
            let _held = world.fetch_mut::<Cell<0>>();
            assert!(!fails.load(Relaxed), "out of cheese");
        })
    };
    let later = |reads| probe(reads, &[], |_| _ = later_runs.fetch_add(1, Relaxed));
    for time in [RunningTime::Long, RunningTime::Short] {
        let builder = || {
            DispatcherBuilder::new()
                .in_written_order()
                .with(Probe { time, ..faulty() }, "faulty", &[])
                .with(Probe { time, ..later(&[0]) }, "", &[])
                .with(Probe { time, ..later(&[]) }, "", &["faulty"])
                .with_barrier()
                .with(Probe { time, ..later(&[]) }, "", &[])
                .with_thread_local(later(&[]))
        };
        let world = world_with_cells();
        for mut dispatcher in on_every_pool(builder) {
            for _ in 0..3 {
                fails.store(true, Relaxed);
                assert_eq!(panic_of(|| dispatcher.dispatch(&world)), "out of cheese");
                assert_eq!(later_runs.load(Relaxed), 0);
                fails.store(false, Relaxed);
                dispatcher.dispatch(&world);
                assert_eq!(later_runs.swap(0, Relaxed), 4);
            }
        }
    }
}

#[test]
fn a_batch_keeps_its_systems_after_one_of_them_panics() {
    let builder = || {
        let mut is_first_run = true;
        let faulty = probe(&[], &[1], move |world| {
            assert!(!std::mem::take(&mut is_first_run), "out of cheese");
            world.fetch_mut::<Cell<1>>().0 += 1;
        });
        let inner = DispatcherBuilder::new().with(faulty, "", &[]);
        DispatcherBuilder::new().with_batch(MultiDispatcher::new(ByCell), inner, "", &[])
    };
    for mut dispatcher in on_every_pool(builder) {
        let mut world = world_with_cells();
        world.insert(Cell::<0>(2));
        assert_eq!(panic_of(|| dispatcher.dispatch(&world)), "out of cheese");
        dispatcher.dispatch(&world);
        assert_eq!(read_cell(&world, 1), 2);
    }
}

#[test]
fn an_unknown_dependency_and_a_repeated_name_are_refused() {
    let idle = || probe(&[], &[], |_| ());
    let builder = || DispatcherBuilder::new().with(idle(), "walk", &[]);
    assert_mentions(&panic_of(|| builder().with(idle(), "run", &["wlak"])), &["wlak", "run"]);
    assert_mentions(&panic_of(|| builder().with(idle(), "walk", &[])), &["same name", "walk"]);
}
