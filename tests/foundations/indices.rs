//! Indices are compact, and the same on any number of threads.

use turnstile_ecs::{prelude::*, schedule::Systems};

use crate::{schedule, support::*};

/// The system that is to spawn in this frame.
#[derive(Default)]
struct Turn(usize);

fn spawners(systems: usize, count: u32) -> Schedule {
    let spawner = |me| {
        move |turn: Read<Turn>, mut commands: Commands| {
            for n in (0..count).take_while(|_| turn.0 == me) {
                _ = if me % 2 != 1 { commands.spawn(A(n)).id() } else { commands.spawn(B(n)).id() };
            }
        }
    };
    schedule(
        Stage::Update,
        Vec::<Systems>::from_iter((0..systems).map(|n| spawner(n).into_systems())),
    )
}

fn highest(world: &World) -> u32 {
    world.entities().join().last().unwrap().id()
}

#[test]
fn a_burst_among_idle_spawners_is_compact_and_leaves_no_trace() {
    for (turn, count) in [(0, 20_000), (57, 100_000), (99, 20_000)] {
        let (mut world, mut game) = (World::new(), spawners(100, count));
        world.insert(Turn(turn));
        game.run(&mut world).unwrap();
        assert_eq!(world.entities().join().count(), count as usize);
        assert!(highest(&world) < count + count / 8 + 101 * WORD);

        world.delete_all();
        assert!(
            world
                .entities()
                .create_iter()
                .take(2 * count as usize)
                .map(|e| e.id())
                .eq(0..2 * count)
        );
    }
}

#[test]
fn waves_from_different_systems_use_the_same_indices() {
    let (mut world, mut game) = (World::new(), spawners(8, 2000));
    for turn in (0..8).chain([3, 3, 3, 3, 4, 4, 4, 0]) {
        world.insert(Turn(turn));
        game.run(&mut world).unwrap();
        assert!(highest(&world) < 2 * 2000 + 16 * WORD, "{} in turn {turn}", highest(&world));
        world.delete_all();
    }
}

#[test]
fn the_order_of_a_bundle_makes_no_new_kind() {
    #[derive(Bundle)]
    struct Pair {
        b: B,
        a: A,
    }
    let mut world = World::new();
    let spawned = [
        world.spawn((A(0), B(0))),
        world.spawn((B(0), A(0))),
        world.spawn(Pair { a: A(0), b: B(0) }),
        world.spawn_batch([((B(0),), A(0))])[0],
        world.spawner().spawn((B(0), A(0))),
        world.run(|mut commands: Commands| commands.spawn((B(0), A(0))).id()),
    ];
    assert_eq!(spawned.map(|entity| entity.id()), [0, 1, 2, 3, 4, 5]);
    assert_eq!(world.spawn(A(0)).id(), WORD);
}

#[test]
fn a_spawner_does_what_the_world_does() {
    let [mut plain, mut quick] = [World::new(), World::new()];
    let (mut spawner, mut rng) = (quick.spawner(), fastrand::Rng::with_seed(1));
    let mut known = vec![plain.spawn(())];
    spawner.spawn(());
    for n in 0..2000 {
        let (old, choice) = (known[rng.usize(..known.len())], rng.u8(..3));
        let (expected, found) = match choice {
            0 => (plain.spawn((A(n), B(n))), spawner.spawn((A(n), B(n)))),
            _ => (plain.spawn((B(n), Hp(n))), spawner.spawn((B(n), Hp(n)))),
        };
        assert_eq!(found, expected);
        assert_eq!(spawner.delete(old).is_ok(), plain.delete_entity(old).is_ok());
        known.push(found);
    }
    let rows = |all: Entities, a: ReadStorage<A>, b: ReadStorage<B>| {
        let rows = (&all, a.maybe(), &b).join().map(|(e, a, b)| (e, a.copied(), *b));
        (rows.collect::<Vec<_>>(), a.count(), b.count())
    };
    assert_eq!(quick.run(rows), plain.run(rows));
}

#[cfg(feature = "parallel")]
#[test]
fn bursts_from_unordered_systems_give_the_same_handles_on_any_threads() {
    use std::sync::{Arc, Mutex};

    fn play(seed: u64, threads: usize) -> Vec<Vec<Entity>> {
        let logs = [(); 8].map(|()| Arc::new(Mutex::new(Vec::new())));
        let system = |(me, log): (usize, &Arc<Mutex<Vec<Entity>>>)| {
            let (log, mut rng) = (log.clone(), fastrand::Rng::with_seed(8 * seed + me as u64));
            let mut burst = move || 0..[0, 1, 5, 70, 400][rng.usize(..5)];
            match me % 3 {
                0 => (move |entities: Entities| {
                    log.lock().unwrap().extend(burst().map(|_| entities.create()));
                })
                .into_systems(),
                _ => (move |mut commands: Commands| {
                    let mut log = log.lock().unwrap();
                    log.extend(burst().map(|n| commands.spawn(A(n)).id()));
                    log.extend(burst().map(|n| commands.spawn((A(n), B(n))).id()));
                    burst().for_each(|n| _ = commands.spawn(A(n)));
                })
                .into_systems(),
            }
        };
        let systems = Vec::from_iter(logs.iter().enumerate().map(system));
        let game = crate::builder().with_pool(pool(threads)).add(Stage::Update, systems);
        let (mut game, mut world, mut most) = (game.build().unwrap(), World::new(), 0);
        for frame in 0..10 {
            game.run(&mut world).unwrap();
            let all: Vec<_> = world.entities().join().collect();
            most = most.max(all.len() as u32);
            assert!(highest(&world) < 2 * most + 16 * WORD);
            let doomed = all.into_iter().filter(|entity| (entity.id() / 50 + frame) % 3 < 2);
            world.delete_entities(&Vec::from_iter(doomed)).unwrap();
        }
        let logs = logs.iter().map(|log| log.lock().unwrap().clone());
        logs.chain([world.entities().join().collect()]).collect()
    }
    for seed in 0..3 {
        let expected = play(seed, 1);
        assert!(play(seed, 2) == expected && play(seed, 8) == expected, "seed {seed}");
    }
}
