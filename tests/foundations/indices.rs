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
fn a_burst_is_compact_where_no_creator_runs_beside_it() {
    let idle = |_: Entities, _: Commands, _: Write<Turn>| ();
    let burst = |mut commands: Commands, _: Read<Turn>| {
        (0..20_000).for_each(|n| _ = commands.spawn(A(n)).id());
    };
    let alone = |_: &mut World| ();
    let ordered = (idle, idle, burst, alone, (|_: Commands| (), |_: Commands| ())).chain();
    let mut world = World::new();
    schedule(Stage::Update, ordered).run(&mut world).unwrap();
    assert!(highest(&world) < 20_000 + 20_000 / 5);
}

#[test]
fn a_burst_among_idle_spawners_is_spread_no_more_than_eightfold_and_leaves_no_trace() {
    for (turn, count) in [(0, 20_000), (57, 50_000), (99, 20_000)] {
        let (mut world, mut game) = (World::new(), spawners(100, count));
        world.insert(Turn(turn));
        game.run(&mut world).unwrap();
        let top = highest(&world);
        assert_eq!(world.entities().join().count(), count as usize);
        assert!(top < 8 * (count + count / 15) + 16 * WORD);

        let between = world.spawn_batch((0..5 * count).map(C));
        assert!(between.iter().all(|entity| entity.id() < top));
        world.delete_all();
        assert!(world.entities().create_iter().take(top as usize).map(Entity::id).eq(0..top));
    }
}

#[test]
fn waves_from_different_systems_use_the_same_indices() {
    let (mut world, mut game) = (World::new(), spawners(8, 2000));
    for turn in (0..8).chain([3, 3, 3, 3, 4, 4, 4, 0]).cycle().take(48) {
        world.insert(Turn(turn));
        game.run(&mut world).unwrap();
        assert!(highest(&world) < 11 * 2000, "{} in turn {turn}", highest(&world));
        world.delete_all();
    }
}

#[test]
fn steady_spawning_among_many_systems_is_compact() {
    let creator = |entities: Entities| entities.create_iter().take(20).for_each(drop);
    let idle = Vec::from_iter((0..10).map(|_| (|_: Entities| ()).into_systems()));
    let mut games = [spawners(100, 20), schedule(Stage::Update, (idle, creator))];
    for game in &mut games {
        let mut world = World::new();
        world.insert(Turn(57));
        (0..500).for_each(|_| game.run(&mut world).unwrap());
        assert!(highest(&world) < 12_000, "{}", highest(&world));
    }
}

/// Spawns waves of ever new kinds, of which one entity in 50 stays.
#[test]
fn words_that_a_kind_no_longer_fills_are_used_again() {
    #[derive(Component)]
    struct Tag<const N: u32>;

    fn tag<const N: u32>(wave: u32) -> Option<Tag<N>> {
        (wave >> N & 1 == 1).then_some(Tag)
    }
    fn of(wave: u32) -> impl Bundle {
        let low = (tag::<0>(wave), tag::<1>(wave), tag::<2>(wave));
        (low, tag::<3>(wave), tag::<4>(wave), tag::<5>(wave), tag::<6>(wave))
    }

    let by_commands = |turn: Read<Turn>, mut commands: Commands, mut new: Write<Vec<Entity>>| {
        new.extend((0..1000).map(|_| commands.spawn(of(turn.0 as u32)).id()));
    };
    let mut game = schedule(Stage::Update, (by_commands, |_: Commands| ()));
    for has_schedule in [false, true] {
        let mut world = World::new();
        for wave in 0..128 {
            world.insert(Turn(wave as usize));
            let new: Vec<_> = if has_schedule {
                game.run(&mut world).unwrap();
                std::mem::take(&mut world.fetch_mut())
            } else {
                (0..1000).map(|_| world.spawn(of(wave))).collect()
            };
            let doomed = new.chunks(50).flat_map(|some| &some[1..]).copied();
            world.delete_entities(&Vec::from_iter(doomed)).unwrap();
        }
        assert!(highest(&world) < 25_000, "{}", highest(&world));
    }
}

/// The first system cannot end before the second has, and the second holds what the first needs.
#[cfg(feature = "parallel")]
#[test]
fn a_system_takes_its_handles_without_waiting_for_an_earlier_one() {
    use std::sync::{Arc, Mutex};

    fn play(overlap: Option<Rendezvous>) -> Vec<Entity> {
        let (taken, threads) = (Arc::new(Mutex::new(Vec::new())), 1 + overlap.iter().len());
        let system = |is_first: bool| {
            let (taken, overlap) = (taken.clone(), overlap.clone());
            move |entities: Entities, mut commands: Commands| {
                overlap.iter().filter(|_| is_first).for_each(Rendezvous::meet);
                let mut taken = taken.lock().unwrap();
                let mut own = Vec::from_iter((0..5000).map(|n| commands.spawn(A(n)).id()));
                own.extend(entities.create_iter().take(500));
                let place = if is_first { 0 } else { taken.len() };
                taken.splice(place..place, own);
                overlap.iter().filter(|_| !is_first).for_each(Rendezvous::meet);
            }
        };
        let game = crate::builder().with_pool(pool(threads));
        let mut game = game.add(Stage::Update, (system(true), system(false))).build().unwrap();
        game.run(&mut World::new()).unwrap();
        std::mem::take(&mut taken.lock().unwrap())
    }
    assert!(play(Some(Rendezvous::of(2))) == play(None));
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
            assert!(highest(&world) < 10 * most + 16 * WORD);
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

#[test]
fn two_systems_that_outgrow_their_shares_get_their_entities_and_an_error() {
    const BURST: usize = 20_000;
    let burst = |entities: Entities| (0..BURST).for_each(|_| _ = entities.create());
    let idle = (0..1000).map(|_| (|_: Entities| ()).into_systems());
    let systems = Vec::from_iter(idle.chain([burst.into_systems(), burst.into_systems()]));
    let mut world = World::new();
    let error = schedule(Stage::Update, systems).run(&mut world).unwrap_err();
    assert!(matches!(error, turnstile_ecs::RunError::UnrepeatableHandles { .. }), "{error}");
    assert!(error.to_string().contains("stage Update"), "{error}");
    assert_eq!(world.entities().join().count(), 2 * BURST);
}
