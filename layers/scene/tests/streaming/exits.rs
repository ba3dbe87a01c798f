//! Ending in order, and starting twice.

use std::{
    io::ErrorKind,
    panic::{AssertUnwindSafe, catch_unwind},
};

use turnstile_ecs::prelude::*;
use turnstile_scene::*;

use crate::{
    rollback::{checksums, game},
    support::*,
};

#[derive(Component)]
struct Secret;

#[test]
fn a_dropped_scene_keeps_every_cell_as_it_was_at_the_end() {
    let folder = tempfile::tempdir().unwrap();
    let mut scene = game(FolderStore::open(&folder).unwrap());
    scene.world.spawn(Secret);
    checksums(&mut scene, 20);
    scene.world.spawn_batch([(coin(1), at(85.0), Streamed), (coin(2), at(5.0), Streamed)]);
    let last = Vec::from_iter(coins(&scene.world).into_iter().map(|it| (it.0, it.1.1)));
    drop(scene);

    let found = Road::on(FolderStore::open(&folder).unwrap()).census();
    assert!(found.iter().map(|it| it.0).eq([1, 2].into_iter().chain(99..=109)), "{found:?}");
    assert!(last.iter().all(|it| found.contains(it)));

    // What was not streamed could not be saved, and going on from there says so.
    let refusal = game(FolderStore::open(&folder).unwrap()).resume().unwrap_err().to_string();
    assert!(refusal.contains("Secret"), "{refusal}");
}

#[test]
fn a_resumed_game_goes_on_with_the_same_frames() {
    let (store, mut resumed) = (MemoryStore::default(), Vec::new());
    for run in 0..4 {
        let mut scene = game(store.clone());
        assert_eq!(scene.resume().unwrap(), run > 0);
        resumed.extend(checksums(&mut scene, 7));
        if run % 2 == 0 {
            scene.close().unwrap();
        }
    }
    assert_eq!(resumed, checksums(&mut game(MemoryStore::default()), 28));
}

#[test]
fn a_run_that_cannot_resume_leaves_the_game_for_one_that_can() {
    let store = MemoryStore::default();
    let knowing = || {
        let mut scene = game(store.clone());
        scene.world.declare::<Foreign<u8>>(|it| it.saved("token"));
        scene
    };
    let mut scene = knowing();
    let token = scene.world.spawn(Foreign(7_u8));
    checksums(&mut scene, 5);
    drop(scene);

    assert!(matches!(game(store.clone()).resume(), Err(StreamError::NotResumed(_))));
    let mut scene = knowing();
    assert!(scene.resume().unwrap());
    assert_eq!(get::<Foreign<u8>>(&scene.world, token).unwrap().0, 7);
}

#[test]
fn closing_returns_what_a_drop_could_not() {
    let disk = Disk::default();
    let mut scene = game(disk.clone());
    checksums(&mut scene, 2);
    disk.is_full.store(true, std::sync::atomic::Ordering::SeqCst);
    assert!(matches!(scene.close(), Err(StreamError::Write(..))));
}

#[test]
fn a_panic_commits_no_half_of_a_frame() {
    let store = MemoryStore::default();
    let play = || {
        let mut scene = game(store.clone());
        checksums(&mut scene, 20);
        panic!("as planned");
    };
    assert!(catch_unwind(AssertUnwindSafe(play)).is_err());
    assert_eq!(Road::on(store).census(), []);
}

#[test]
fn a_dropped_streaming_keeps_the_cells_of_its_last_update() {
    for is_world_first in [true, false] {
        let folder = tempfile::tempdir().unwrap();
        let mut road = Road::new(FolderStore::open(&folder).unwrap(), |it| it);
        for number in 0..30 {
            road.put(road.eye, number as f32 * 10.0);
            road.drop_coin(number, number as f32 * 10.0);
            road.update().unwrap();
        }
        let Road { world, streaming, .. } = road;
        let _world = (!is_world_first).then_some(world);
        drop(streaming);
        assert_eq!(Road::on(FolderStore::open(&folder).unwrap()).census().len(), 30);
    }
}

#[test]
fn a_dropped_streaming_of_many_entities_keeps_its_last_update() {
    let store = MemoryStore::default();
    let mut road = Road::on(store.clone());
    road.world.spawn_batch((0..2000).map(|number| (coin(number), at(5.0), Streamed)));
    road.visit(5.0);
    for frame in 1..=22 {
        (&mut road.world.write_storage::<Coin>()).join().for_each(|coin| coin.value = frame);
        road.put(road.holder(frame), 505.0);
        road.update().unwrap();
    }
    drop(road);
    let coins = Road::on(store).census();
    assert_eq!(coins.len(), 2000);
    assert!(coins[22..].iter().all(|it| it.1 == 22));
}

#[derive(Component, Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[turnstile(saved, outside_simulation, name = "exits.tint")]
struct Tint(u8);

#[test]
fn a_dropped_streaming_keeps_whatever_a_flush_would() {
    let store = MemoryStore::default();
    let mut road = Road::on(store.clone());
    road.world.spawn(Secret);
    let [near, margin, far, hidden] = [(1, 5.0), (2, 15.0), (3, 505.0), (4, 5.0)]
        .map(|(id, x)| road.world.spawn((coin(id), at(x), Streamed, PersistentId(id.into()))));
    road.visit(5.0);
    let start = Snapshot::take(&mut road.world, []).unwrap();
    road.set_value(1, 99);
    road.update().unwrap();
    start.restore(&mut road.world, []).unwrap();

    road.world.link(near, Trades(7), far).unwrap();
    road.world.insert_bundle(margin, (Tint(3), Aim(far))).unwrap();
    road.world.write_storage::<Bounds>().disable(hidden);
    road.update().unwrap();
    drop((start, road));

    let mut road = Road::on(store);
    assert_eq!(road.census(), [(1, 0), (2, 0), (3, 0), (4, 0)]);
    let [near, margin, far, hidden] = [1, 2, 3, 4].map(|number| road.holder(number));
    assert_eq!(road.world.links::<Trades>().get(near, far), Some(&Trades(7)));
    assert_eq!(
        (get(&road.world, margin), get(&road.world, margin)),
        (Some(Tint(3)), Some(Aim(far)))
    );
    assert!(road.world.read_storage::<Bounds>().get_disabled(hidden).is_some());
}

#[test]
fn without_a_backup_only_closing_keeps_the_cells() {
    for closes in [false, true] {
        let store = MemoryStore::default();
        let mut road = Road::new(store.clone(), Streaming::without_backup);
        road.drop_coin(1, 5.0);
        road.visit(5.0);
        match closes {
            true => road.streaming.close(&mut road.world, []).unwrap(),
            false => drop(road),
        }
        assert_eq!(Road::on(store).census().len(), usize::from(closes));
    }
}

#[test]
fn a_component_that_is_not_saved_costs_an_exit_nothing_else() {
    let store = MemoryStore::default();
    let mut road = Road::new(store.clone(), Streaming::without_backup);
    let [spy, _, _] = [(1, 5.0), (2, 5.0), (3, 505.0)].map(|(number, x)| road.drop_coin(number, x));
    road.visit(5.0);
    road.world.insert_bundle(spy, Secret).unwrap();
    let refusal = road.streaming.close(&mut road.world, []).unwrap_err().to_string();
    assert!(refusal.contains("Secret"), "{refusal}");
    assert_eq!(Road::on(store).census(), [(1, 0), (2, 0), (3, 0)]);
}

#[test]
fn quitting_from_a_menu_leaves_the_game_of_the_last_exit() {
    let store = MemoryStore::default();
    let mut road = Road::on(store.clone());
    road.world.insert_bundle(road.eye, coin(1)).unwrap();
    road.visit(5.0);
    road.streaming.close(&mut road.world, []).unwrap();

    let mut menu = Road::on(store.clone());
    menu.world.delete_entity(menu.eye).unwrap();
    menu.update().unwrap();
    menu.streaming.close(&mut menu.world, []).unwrap();

    let mut road = Road::on(store);
    assert!(road.streaming.resume(&mut road.world, []).unwrap());
    assert_eq!(road.awake(), [1]);
}

#[test]
fn a_second_opener_is_refused_and_harms_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let mut road = Road::on(FolderStore::open(&folder).unwrap());
    road.drop_coin(1, 505.0);
    road.visit(5.0);
    let refusal = FolderStore::open(&folder).unwrap_err();
    assert_eq!(refusal.kind(), ErrorKind::ResourceBusy);
    assert!(refusal.to_string().contains("cells.redb: the store is locked"), "{refusal}");
    drop(road);
    assert_eq!(Road::on(FolderStore::open(&folder).unwrap()).census(), [(1, 0)]);
}

#[test]
fn of_two_on_a_store_without_a_lock_the_first_to_write_keeps_it() {
    let store = MemoryStore::default();
    let [mut first, mut second] = [(); 2].map(|()| Road::on(store.clone()));
    first.drop_coin(1, 5.0);
    first.flush().unwrap();
    second.drop_coin(2, 5.0);
    let refusal = second.flush().unwrap_err().to_string();
    assert!(refusal.contains("in use by another"), "{refusal}");
    drop((first, second));
    assert_eq!(Road::on(store).census(), [(1, 0)]);
}
