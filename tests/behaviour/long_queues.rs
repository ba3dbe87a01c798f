//! A long queue of commands applies on several threads, with exactly the result of one.

use std::sync::{Arc, Mutex};

use fastrand::Rng;
use turnstile_ecs::{CommandError, prelude::*};

use crate::support::{A, B, C, panic_of, pool};

#[derive(Component, Debug)]
#[storage(FlaggedStorage)]
struct Flagged(#[expect(dead_code, reason = "it is compared as text")] u32);

/// Its `Drop` is the user's code, so it has to run in order and on the caller's thread.
#[derive(Component)]
struct Noisy(u32, Arc<Mutex<Vec<(u32, std::thread::ThreadId)>>>);

impl Drop for Noisy {
    fn drop(&mut self) {
        self.1.lock().unwrap().push((self.0, std::thread::current().id()));
    }
}

fn history(seed: u64, threads: usize) -> Vec<String> {
    let (drops, mut rng) = (Arc::<Mutex<Vec<_>>>::default(), Rng::with_seed(seed));
    let noise = drops.clone();
    let system = move |entities: Entities, _: Read<Vec<usize>>, mut commands: Commands| {
        let mut all: Vec<_> = entities.join().collect();
        for _ in 0..2500 {
            let (entity, value) = (all[rng.usize(..all.len())], rng.u32(..));
            match rng.u16(..3000) {
                0 => commands
                    .run(|w| w.fetch_mut::<Vec<usize>>().push(w.read_storage::<B>().count())),
                1..10 => (0..20).for_each(|_| _ = commands.spawn((A(value), B(value)))),
                10..600 => all.push(commands.spawn((B(value), C(value), Flagged(value))).id()),
                600..700 => commands.insert(entity, (Noisy(value, noise.clone()), B(value))),
                700..1200 => commands.remove::<(B, Noisy, Flagged)>(entity),
                1200..1700 => commands.delete(entity),
                _ => commands.insert(entity, (Flagged(value), A(value), B(value), C(value))),
            }
            commands.insert(entity, C(value));
        }
    };
    let note =
        |errors: EventReader<CommandError>, mut count: Write<usize>| *count += errors.iter().len();
    let builder = Schedule::builder().with_pool(pool(threads)).add(Stage::Update, (system, note));
    let (mut schedule, mut world) = (builder.build().unwrap(), World::new());
    world.spawn_batch((0..3000).map(|n| (A(n), B(n), C(n), Flagged(n))));
    let mut reader = world.write_storage::<Flagged>().register_reader();
    let states = (0..3).map(|_| {
        schedule.run(&mut world).unwrap();
        let (a, b, c, flagged) = world.system_data::<(
            ReadStorage<A>,
            ReadStorage<B>,
            ReadStorage<C>,
            ReadStorage<Flagged>,
        )>();
        let entities = world.entities();
        let rows =
            Vec::from_iter((&entities, a.maybe(), b.maybe(), c.maybe(), flagged.maybe()).join());
        let events = Vec::from_iter(flagged.channel().read(&mut reader));
        let seen = (world.fetch::<Vec<usize>>().to_vec(), *world.fetch::<usize>());
        format!("{rows:?} {:?} {events:?} {seen:?} {:?}", b.as_slice(), drops.lock().unwrap())
    });
    states.collect()
}

#[test]
fn random_commands_give_the_same_storages_events_and_drops_on_any_number_of_threads() {
    for seed in 0..3 {
        let expected = history(seed, 1);
        assert!(
            [2, 8].into_iter().all(|threads| history(seed, threads) == expected),
            "seed {seed}"
        );
    }
}

#[test]
fn the_commands_before_one_that_panics_have_all_applied() {
    fn flood(mut commands: Commands) {
        (0..5000).for_each(|n| _ = commands.spawn((B(n), C(n))));
        commands.spawn((A(0), A(0)));
    }

    let mut schedule =
        Schedule::builder().with_pool(pool(2)).add(Stage::Startup, flood).build().unwrap();
    let mut world = World::new();
    assert!(panic_of(|| schedule.run(&mut world)).contains("twice"));
    let (b, c) = world.system_data::<(ReadStorage<B>, ReadStorage<C>)>();
    assert!((&b, &c).join().map(|(b, c)| (b.0, c.0)).eq((0..5000).zip(0..5000)));
}

#[test]
fn drops_of_several_types_come_in_one_order_on_any_number_of_threads() {
    #[derive(Component)]
    struct Loud(#[expect(dead_code, reason = "it is there to be dropped")] Noisy);

    let drops_on = |threads| {
        let (mut world, drops) = (World::new(), Arc::<Mutex<Vec<_>>>::default());
        let all: Vec<_> = world.create_iter().take(65).collect();
        for n in [0, 64] {
            let pair = (Noisy(n, drops.clone()), Loud(Noisy(n + 1, drops.clone())));
            world.insert_bundle(all[n as usize], pair).unwrap();
        }
        // On one thread, the second deletion finds these storages empty in the word, and they leave it.
        world.insert_bundle(all[1], (A(0), B(0), C(0))).unwrap();
        let system = move |mut commands: Commands| {
            [1, 2].into_iter().for_each(|n| commands.delete(all[n]));
            (0..5000).for_each(|_| commands.remove::<A>(all[3]));
            [0, 64].into_iter().for_each(|n| commands.delete(all[n]));
        };
        let builder = Schedule::builder().with_pool(pool(threads)).add(Stage::Update, system);
        builder.build().unwrap().run(&mut world).unwrap();
        Vec::from_iter(drops.lock().unwrap().iter().map(|&(value, _)| value))
    };
    assert_eq!([drops_on(1), drops_on(2)], [[0, 64, 1, 65]; 2]);
}
