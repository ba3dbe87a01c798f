//! Snapshots and saves of a scene that streams.

use std::collections::BTreeMap;

use fastrand::Rng;
use turnstile_ecs::prelude::*;
use turnstile_scene::*;

use crate::support::*;

fn walk(observers: ReadStorage<Observer>, mut bounds: WriteStorage<Bounds>) {
    (&observers, &mut bounds).join().for_each(|(_, it)| *it = it.translated([4.0, 0.0, 0.0]));
}

fn earn(mut coins: WriteStorage<Coin>) {
    (&mut coins).join().for_each(|coin| coin.value += 1);
}

pub fn game(store: impl CellStore) -> Scene {
    let driver = Driver::builder().simulate_a(|it| it.add(Stage::Fixed, (walk, earn)));
    let mut scene = Scene::new(World::new(), driver.build().unwrap());
    let mint = |world: &mut World, Cell([x, ..]): Cell| {
        world.spawn((coin((x + 100) as u32), at(x as f32 * 10.0), Streamed));
    };
    let streaming = Streaming::new(&mut scene.world, grid(), store).unwrap().with_generator(mint);
    scene.subsystems.register(streaming.waiting()).unwrap();
    scene.world.spawn((at(5.0), observer()));
    scene
}

pub fn checksums(scene: &mut Scene, frames: usize) -> Vec<u64> {
    (0..frames).map(|_| scene.step().map(|()| scene.world.checksum()).unwrap()).collect()
}

fn snapshot(scene: &mut Scene) -> Snapshot {
    let (world, schedules) = scene.simulation();
    Snapshot::take(world, schedules).unwrap()
}

#[test]
fn a_restore_replays_loads_and_unloads() {
    let mut scene = game(MemoryStore::default());
    checksums(&mut scene, 3);
    let (start, first) = (snapshot(&mut scene), checksums(&mut scene, 30));
    assert_eq!(scene.world.fetch::<Cells>().zone(cell(1)), Zone::Outer);
    let (world, schedules) = scene.simulation();
    start.restore(world, schedules).unwrap();
    assert_eq!(checksums(&mut scene, 30), first);
}

#[test]
fn a_snapshot_keeps_its_cells_in_the_store_and_not_in_memory() {
    let disk = Disk::default();
    let mut road = Road::on(disk.clone());
    road.drop_coin(1, 505.0);
    road.visit(5.0);
    let before = Snapshot::take(&mut road.world, []).unwrap();
    road.visit(505.0);
    road.set_value(1, 7);
    road.visit(905.0);
    assert_eq!(road.zone(50), Zone::Outer);
    road.flush().unwrap();

    let after = Snapshot::take(&mut road.world, []).unwrap();
    for (snapshot, value) in [(&before, 0), (&after, 7), (&before, 0), (&after, 7)] {
        snapshot.restore(&mut road.world, []).unwrap();
        assert_eq!(road.census(), [(1, value)]);
    }
    road.flush().unwrap();
    let records = disk.contents().len();
    drop(before);
    road.flush().unwrap();
    assert_eq!(disk.contents().len(), records - 1);
}

#[test]
fn a_snapshot_from_before_the_first_update_has_the_last_game() {
    let store = MemoryStore::default();
    let mut road = Road::on(store.clone());
    road.world.spawn((coin(1), at(505.0), Streamed, PersistentId(1)));
    road.flush().unwrap();
    drop(road);

    let mut road = Road::on(store);
    let start = Snapshot::take(&mut road.world, []).unwrap();
    road.visit(505.0);
    road.set_value(1, 7);
    road.flush().unwrap();
    start.restore(&mut road.world, []).unwrap();
    assert_eq!(road.census(), [(1, 0)]);
}

#[test]
fn a_ring_of_snapshots_keeps_memory_flat() {
    let (mut scene, mut history) = (game(MemoryStore::default()), History::new(10));
    for _ in 0..60 {
        scene.step().unwrap();
        let (world, schedules) = scene.simulation();
        history.record(world, schedules).unwrap();
        assert!(scene.world.fetch::<Cells>().iter().count() <= 4);
        scene.subsystems.get_mut::<Streaming>().unwrap().flush(&mut scene.world).unwrap();
    }
}

#[test]
fn snapshots_change_no_frame() {
    let plain = checksums(&mut game(MemoryStore::default()), 20);
    let mut scene = game(MemoryStore::default());
    for expected in plain {
        scene.check_replay().unwrap();
        assert_eq!(scene.world.checksum(), expected);
    }
}

#[test]
fn random_restores_see_nothing_of_their_future() {
    for seed in 0..8 {
        let mut road = Road::new(MemoryStore::default(), |it| it.with_budget(2, 2));
        let (mut rng, mut expected) = (Rng::with_seed(seed), BTreeMap::new());
        for number in 0..12 {
            road.drop_coin(number, number as f32 * 7.0);
            expected.insert(number, 0);
        }
        let mut kept: Vec<(Snapshot, BTreeMap<u32, u32>)> = Vec::new();
        for step in 0..200 {
            match (rng.u32(..12), rng.choice(coins(&road.world))) {
                (0, _) => {
                    kept.push((Snapshot::take(&mut road.world, []).unwrap(), expected.clone()))
                }
                (1 | 2, _) if !kept.is_empty() => _ = kept.remove(rng.usize(..kept.len())),
                (3, _) if !kept.is_empty() => {
                    let (snapshot, then) = rng.choice(&kept).unwrap();
                    snapshot.restore(&mut road.world, []).unwrap();
                    expected.clone_from(then);
                }
                (4..8, Some((number, (entity, value)))) => {
                    assert_eq!(value, expected[&number], "seed {seed}");
                    let edit = (Coin { number, value: step }, at(rng.f32() * 80.0));
                    road.world.insert_bundle(entity, edit).unwrap();
                    expected.insert(number, step);
                }
                (8, _) => road.visit(rng.f32() * 80.0),
                _ => road.put(road.eye, rng.f32() * 80.0),
            }
            road.update().unwrap();
        }
        road.world.insert_bundle(road.eye, Observer::new(99.0, 99.0, 0.0)).unwrap();
        road.visit(5.0);
        assert!(
            coins(&road.world).into_iter().map(|it| (it.0, it.1.1)).eq(expected),
            "seed {seed}"
        );
        assert_eq!(road.awake().len(), 12);
    }
}

#[test]
fn a_save_and_the_store_of_its_flush_go_on_as_the_game_would() {
    let disk = Disk::default();
    let mut scene = game(disk.clone());
    checksums(&mut scene, 20);
    scene.subsystems.get_mut::<Streaming>().unwrap().flush(&mut scene.world).unwrap();
    let (world, schedules) = scene.simulation();
    let bytes = Save::of(world, schedules).unwrap().to_bytes().unwrap();
    let go_on = |mut scene: Scene| {
        let onward = checksums(&mut scene, 10);
        scene.world.spawn(CellPin(cell(1), Zone::Inner));
        (onward, checksums(&mut scene, 5), awake(&scene.world))
    };
    let first = go_on(scene);
    assert!(first.2.contains(&101));

    // The exit has replaced the cells that a new world gets, and those of the flush are still there.
    let mut later = game(disk);
    let (world, schedules) = later.simulation();
    Load::in_place(world, schedules).from_bytes(&bytes).unwrap();
    assert_eq!(go_on(later), first);
}

#[test]
fn a_save_whose_cells_have_gone_is_refused_whole() {
    let mut road = Road::in_memory();
    road.drop_coin(1, 505.0);
    road.visit(5.0);
    let kept = Save::of(&mut road.world, []).unwrap();
    let bytes = kept.to_bytes().unwrap();
    let loot = |road: &mut Road| {
        road.visit(505.0);
        road.set_value(1, 7);
        road.visit(5.0);
    };
    loot(&mut road);
    Load::in_place(&mut road.world, []).from_bytes(&bytes).unwrap();
    drop(kept);
    assert_eq!(road.census(), [(1, 0)]);

    loot(&mut road);
    let before = road.world.checksum();
    let refusal = Load::in_place(&mut road.world, []).from_bytes(&bytes).unwrap_err().to_string();
    assert!(refusal.contains("cell (50, 0, 0)") && refusal.contains("slot"), "{refusal}");
    assert_eq!(road.world.checksum(), before);
    assert_eq!(road.census(), [(1, 7)]);

    // So it is if it was loaded before there was a store to ask.
    let mut early = Road::in_memory();
    drop(early.streaming);
    Load::in_place(&mut early.world, []).from_bytes(&bytes).unwrap();
    let refusal = Streaming::new(&mut early.world, grid(), MemoryStore::default());
    assert!(matches!(refusal, Err(StreamError::CellsGone(Some(it))) if it == cell(50)));
}

#[test]
fn a_save_made_without_streaming_does_not_end_stored_entities() {
    let level = Save::of(&mut World::new(), []).unwrap().to_bytes().unwrap();
    let mut road = Road::in_memory();
    road.world.spawn((coin(1), at(505.0), Streamed, PersistentId(1)));
    road.visit(5.0);
    let refusal = Load::in_place(&mut road.world, []).from_bytes(&level).unwrap_err().to_string();
    assert!(refusal.contains("without streaming"), "{refusal}");
    assert_eq!(road.census(), [(1, 0)]);
    Load::in_place(&mut road.world, []).from_bytes(&level).unwrap();
}

#[test]
fn streaming_must_begin_before_the_first_snapshot() {
    let mut world = World::new();
    let early = Snapshot::take(&mut world, []).unwrap();
    let mut begin = || Streaming::new(&mut world, grid(), MemoryStore::default());
    assert!(matches!(begin(), Err(StreamError::EarlierSnapshot)));
    drop(early);
    assert!(begin().is_ok());
}
