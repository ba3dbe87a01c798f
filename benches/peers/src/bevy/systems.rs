//! Schedules and the task pool.

use std::hint::black_box;

use bench_kit::{
    Routine,
    kernels::{LINKS, Payload, advance, escape_time, link, mandelbrot_points, tally},
    population::Population,
    random::shuffled,
    small_systems,
    work::{CHANGES, EVENTS, SMALL_MATCHES, SYSTEMS, Sending},
};
use bevy_ecs::{
    batching::BatchingStrategy,
    prelude::*,
    schedule::{MultiThreadedExecutor, SingleThreadedExecutor},
};
use bevy_tasks::{ComputeTaskPool, TaskPoolBuilder};

use super::entities::{EDITS, populated};
use crate::column::{Col, col};

/// Gives bevy as many workers as the harness gave rayon.
pub fn start_pool() {
    ComputeTaskPool::get_or_init(|| {
        TaskPoolBuilder::new().num_threads(rayon::current_num_threads()).build()
    });
}

pub fn schedule(parallel: bool) -> Schedule {
    let mut schedule = Schedule::default();
    if parallel {
        start_pool();
        schedule.set_executor(MultiThreadedExecutor::new());
    } else {
        schedule.set_executor(SingleThreadedExecutor::new());
    }
    schedule
}

pub fn mandelbrot() -> Routine {
    start_pool();
    let mut world = World::new();
    world.spawn_batch(mandelbrot_points().map(|point| (Col::<0>(point), col::<1, 1>())));
    let mut query = world.query::<(&Col<0>, &mut Col<1, 1>)>();
    Routine::repeat(move || {
        // The default of one batch for each thread would suffer from the uneven costs.
        query
            .par_iter_mut(&mut world)
            .batching_strategy(BatchingStrategy::fixed(1024))
            .for_each(|(point, mut shade)| shade.0 = [escape_time(point.0)]);
    })
}

pub fn parallel_join(population: Population) -> Routine {
    start_pool();
    let (mut world, _) = populated(population);
    let mut query = world.query::<(&mut Col<0>, &Col<1>)>();
    Routine::repeat(move || {
        query
            .par_iter_mut(&mut world)
            .for_each(|(mut a, b)| advance(&mut a.bypass_change_detection().0, [&b.0]));
    })
}

pub fn independent(parallel: bool) -> Routine {
    let (mut schedule, mut world) = (schedule(parallel), World::new());
    for _ in 0..SYSTEMS {
        schedule.add_systems(|mut state: Local<u64>| link(0, 1, &mut state));
    }
    Routine::repeat(move || schedule.run(&mut world))
}

pub fn empty(parallel: bool) -> Routine {
    let (mut schedule, mut world) = (schedule(parallel), World::new());
    for _ in 0..SYSTEMS {
        schedule.add_systems(|| {});
    }
    Routine::repeat(move || schedule.run(&mut world))
}

pub fn small(parallel: bool) -> Routine {
    fn join<const WRITTEN: usize, const READ: usize>(
        mut query: Query<(&mut Col<WRITTEN>, &Col<READ>, &Col<0>)>,
    ) {
        for (mut a, b, c) in &mut query {
            advance(&mut a.bypass_change_detection().0, [&b.0, &c.0]);
        }
    }
    let (mut schedule, mut world) = (schedule(parallel), World::new());
    EDITS.spawn_each_bundle(&mut world, SMALL_MATCHES);
    schedule.add_systems(small_systems!(join));
    Routine::repeat(move || schedule.run(&mut world))
}

pub fn messages(sending: Sending) -> Routine {
    #[derive(Message)]
    struct Hit(Payload);
    let send = move |mut writer: MessageWriter<Hit>| {
        let hits = (0..EVENTS).map(|number| Hit(Payload::new(number)));
        match sending {
            Sending::OneByOne => hits.for_each(|hit| _ = writer.write(hit)),
            Sending::Batch => _ = writer.write_batch(hits),
        }
    };
    let read = |mut reader: MessageReader<Hit>| tally(reader.read().map(|hit| &hit.0));
    let (mut schedule, mut world) = (schedule(false), World::new());
    world.init_resource::<Messages<Hit>>();
    schedule.add_systems((send, read).chain());
    Routine::repeat(move || {
        schedule.run(&mut world);
        world.resource_mut::<Messages<Hit>>().update();
    })
}

pub fn chains() -> Routine {
    #[derive(Resource)]
    struct Chain<const ID: usize>(u64);
    fn add<const ID: usize>(schedule: &mut Schedule, world: &mut World) {
        world.insert_resource(Chain::<ID>(0));
        let links = (0..LINKS).map(|position| {
            (move |mut chain: ResMut<Chain<ID>>| link(ID, position, &mut chain.0)).into_configs()
        });
        schedule.add_systems(links.reduce(|earlier, next| (earlier, next).chain()).unwrap());
    }
    let (mut schedule, mut world) = (schedule(true), World::new());
    add::<0>(&mut schedule, &mut world);
    add::<1>(&mut schedule, &mut world);
    Routine::repeat(move || schedule.run(&mut world))
}

pub fn read_changes(population: Population) -> Routine {
    let (mut world, entities) = populated(population);
    let chosen = shuffled(entities)[..CHANGES].to_vec();
    let write = move |mut tracked: Query<&mut Col<0>>| {
        chosen.iter().for_each(|&e| tracked.get_mut(e).unwrap().0[0] += 1.0);
    };
    let read = move |changed: Query<&Col<0>, Changed<Col<0>>>| {
        let seen = changed.iter().map(|value| black_box(value.0)).fold(0, |n, _| n + 1);
        // The first run sees everything.
        assert!(seen == CHANGES || seen == population.count);
    };
    let mut schedule = schedule(false);
    schedule.add_systems((write, read).chain());
    schedule.run(&mut world);
    Routine::repeat(move || schedule.run(&mut world))
}
