//! Saved games under names.

use std::fs;

use turnstile_ecs::prelude::*;
use turnstile_scene::*;

use crate::{
    rollback::{checksums, game},
    support::*,
};

#[test]
fn a_quickload_gives_back_what_was_looted_from_a_far_chest() {
    let folder = tempfile::tempdir().unwrap();
    let open = || Road::on(FolderStore::open(&folder).unwrap());
    let mut road = open();
    road.world.insert_bundle(road.eye, coin(0)).unwrap();
    road.world.spawn((Coin { number: 1, value: 100 }, at(505.0), Streamed));
    road.visit(5.0);
    road.save("before").unwrap();
    road.visit(505.0);
    [(0, 100), (1, 0)].into_iter().for_each(|(number, value)| road.set_value(number, value));
    road.visit(5.0);
    road.save("after").unwrap();

    for _ in 0..2 {
        for (slot, gold) in [("before", 0), ("after", 100), ("before", 0)] {
            road.load(slot).unwrap();
            assert_eq!(road.census(), [(0, gold), (1, 100 - gold)]);
        }
        drop(road);
        road = open();
    }
}

#[test]
fn a_loaded_game_goes_on_with_the_same_frames() {
    let store = MemoryStore::default();
    let mut scene = game(store.clone());
    checksums(&mut scene, 20);
    scene.save_slot("quick").unwrap();
    let go_on = |scene: &mut Scene| {
        let onward = checksums(scene, 10);
        scene.world.spawn_batch((0..9).map(|x| CellPin(cell(x), Zone::Inner)));
        (onward, checksums(scene, 5))
    };
    let first = go_on(&mut scene);
    scene.load_slot("quick").unwrap();
    assert_eq!(go_on(&mut scene), first);
    drop(scene);

    let mut later = game(store);
    later.load_slot("quick").unwrap();
    assert_eq!(go_on(&mut later), first);
    let mut unsaved = game(MemoryStore::default());
    checksums(&mut unsaved, 20);
    assert_eq!(go_on(&mut unsaved), first);
}

#[test]
fn slots_are_listed_replaced_and_deleted() {
    let mut road = Road::in_memory();
    assert_eq!(
        road.load("x").unwrap_err().to_string(),
        "there is no slot `x`, and the store has no slots"
    );
    road.drop_coin(1, 5.0);
    for (slot, value) in [("b", 1), ("../a é", 2), ("b", 3), ("", 4)] {
        road.set_value(1, value);
        road.streaming.save_slot(slot, &mut road.world, []).unwrap();
    }
    road.streaming.delete_slot("").unwrap();
    assert_eq!(road.slots(), ["../a é", "b"]);
    assert!(!road.streaming.is_saving());
    for refusal in [road.load(""), road.streaming.delete_slot("")] {
        assert_eq!(
            refusal.unwrap_err().to_string(),
            "there is no slot ``. The slots are `../a é`, `b`"
        );
    }
    assert_eq!(road.census(), [(1, 4)]);
    road.load("b").unwrap();
    assert_eq!(road.census(), [(1, 3)]);
}

#[test]
fn a_game_that_cannot_be_saved_is_refused_at_once() {
    #[derive(Component)]
    struct Secret;

    let mut road = Road::in_memory();
    road.world.spawn(Secret);
    let refusal = road.streaming.save_slot("quick", &mut road.world, []).unwrap_err().to_string();
    assert!(refusal.contains("slot `quick`") && refusal.contains("Secret"), "{refusal}");
    assert!(road.slots().is_empty());

    let mut bare = Scene::new(World::new(), Driver::builder().build().unwrap());
    assert!(matches!(bare.save_slot("quick"), Err(StreamError::NotRegistered)));
}

#[test]
fn frames_go_on_while_a_slot_waits_for_the_disk() {
    let disk = Disk::default();
    let mut road = Road::new(disk.clone(), |it| it);
    road.drop_coin(1, 5.0);
    road.visit(5.0);
    let brake = disk.brake.lock().unwrap();
    road.streaming.save_slot("quick", &mut road.world, []).unwrap();
    road.set_value(1, 7);
    road.put(road.eye, 505.0);
    (0..5).for_each(|_| road.update().unwrap());
    assert!(road.streaming.is_saving());
    drop(brake);
    road.load("quick").unwrap();
    assert_eq!(road.census(), [(1, 0)]);
}

#[test]
fn a_slot_costs_the_cells_that_differ() {
    let disk = Disk::default();
    let mut road = Road::on(disk.clone());
    road.world.spawn_batch((0..10_000).map(|it| (coin(it), at(it as f32 * 10.0), Streamed)));
    road.visit(-505.0);
    road.save("first").unwrap();
    let first = disk.take_bytes_written();

    let pins = road.world.spawn_batch((0..100).map(|it| CellPin(cell(it * 100), Zone::Inner)));
    road.visit(-505.0);
    (&mut road.world.write_storage::<Coin>()).join().for_each(|coin| coin.value += 1);
    road.world.delete_entities(&pins).unwrap();
    road.visit(-505.0);
    road.save("second").unwrap();
    let second = disk.take_bytes_written();
    assert!(second * 20 <= first, "{second} bytes after {first}");

    let mut later = Road::on(Disk::with(disk.contents()));
    for (slot, value) in [("second", 1), ("first", 0)] {
        later.load(slot).unwrap();
        later.visit(1005.0);
        let values = coins(&later.world).into_iter().map(|it| (it.0, it.1.1));
        assert!(values.eq([(99, 0), (100, value), (101, 0)]));
    }
}

#[test]
fn the_file_shrinks_when_slots_are_deleted() {
    let folder = tempfile::tempdir().unwrap();
    let size = || fs::metadata(folder.path().join("cells.redb")).unwrap().len();
    let (mut road, mut rng) =
        (Road::on(FolderStore::open(&folder).unwrap()), fastrand::Rng::with_seed(1));
    road.world.spawn_batch((0..1500).map(|it| (coin(it), at((it % 3 * 10) as f32), Streamed)));
    for slot in 0..30 {
        road.census();
        (&mut road.world.write_storage::<Coin>()).join().for_each(|it| it.value = rng.u32(..));
        road.visit(505.0);
        road.save(&slot.to_string()).unwrap();
    }
    drop(road);
    let full = size();

    let mut road = Road::on(FolderStore::open(&folder).unwrap());
    (0..29).for_each(|slot| road.streaming.delete_slot(&slot.to_string()).unwrap());
    road.load("29").unwrap();
    assert_eq!(road.census().len(), 1500);
    drop(road);
    assert!(size() * 3 < full, "{} bytes of {full}", size());
}

#[test]
fn a_long_game_takes_no_more_space_than_a_short_one() {
    let disk = Disk::default();
    let mut road = Road::on(disk.clone());
    (0..5).for_each(|number| _ = road.drop_coin(number, number as f32 * 50.0));
    let records = Vec::from_iter((1..20).map(|lap| {
        for number in 0..5 {
            road.visit(number as f32 * 50.0);
            road.set_value(number, lap);
        }
        road.save("auto").unwrap();
        disk.contents().len()
    }));
    assert!(records[1..].iter().all(|&it| it == records[1]), "{records:?}");
}
