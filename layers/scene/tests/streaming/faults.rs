//! Stores that fail, and records that are damaged.

use std::{
    fs, io,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::atomic::Ordering::SeqCst,
};

use turnstile_ecs::prelude::*;
use turnstile_scene::*;

use crate::support::*;

#[test]
fn a_full_disk_names_the_cell_keeps_its_entities_and_is_tried_again() {
    let disk = Disk::default();
    let mut road = Road::new(disk.clone(), Streaming::waiting);
    road.drop_coin(1, 5.0);
    road.visit(5.0);
    disk.is_full.store(true, SeqCst);
    let error = road.try_visit(505.0).unwrap_err();
    assert!(error.to_string().starts_with("cell (0, 0, 0) could not be written"), "{error}");
    assert_eq!(road.flush().unwrap_err().cell(), Some(cell(0)));
    assert_eq!((road.present(), road.zone(50)), (vec![1], Zone::Inner));

    disk.is_full.store(false, SeqCst);
    (0..60).for_each(|_| road.update().unwrap());
    assert!(road.present().is_empty());
    road.visit(5.0);
    assert_eq!(road.awake(), [1]);
}

#[test]
fn no_damaged_record_is_loaded_or_overwritten() {
    let disk = Disk::default();
    let mut road = Road::on(disk.clone());
    road.drop_coin(2, 95.0);
    road.visit(505.0);
    let others = disk.contents();
    road.drop_coin(1, 5.0);
    road.visit(505.0);
    let (key, sound) = disk.contents().into_iter().find(|it| !others.contains_key(&it.0)).unwrap();
    road.drop_coin(3, 5.0);

    let cut = (0..sound.len()).step_by(5).map(|length| sound[..length].to_vec());
    let flipped = (0..sound.len()).map(|position| {
        let mut bytes = sound.clone();
        bytes[position] ^= 1 << (position % 8);
        bytes
    });
    for damaged in cut.chain(flipped).chain(others.into_values()) {
        disk.records.lock().unwrap().insert(key, damaged.clone());
        for outcome in [road.try_visit(5.0), road.try_visit(505.0)] {
            assert!(matches!(outcome, Err(StreamError::Unloadable(it, _)) if it == cell(0)));
        }
        assert_eq!(disk.contents()[&key], damaged);
    }
    assert_eq!(road.present(), [3]);

    // A flush keeps both what has strayed there and what cannot be read.
    road.flush().unwrap();
    disk.records.lock().unwrap().insert(key, sound);
    for mut road in [Road::on(Disk::with(disk.contents())), road] {
        road.visit(5.0);
        assert_eq!(road.awake(), [1, 3]);
    }
}

/// Two slots with no cell in common, and what each holds.
fn two_games(road: &mut Road) -> [(&'static str, Vec<(u32, u32)>); 2] {
    [("first", 1), ("second", 2)].map(|(slot, value)| {
        road.census();
        for number in 0..4 {
            if value == 1 {
                road.drop_coin(number, number as f32 * 200.0);
            }
            road.set_value(number, value);
        }
        road.visit(5.0);
        road.save(slot).unwrap();
        (slot, (0..4).map(|number| (number, value)).collect())
    })
}

#[test]
fn damage_to_any_record_is_named_and_harms_no_other_slot() {
    let disk = Disk::default();
    let mut road = Road::on(disk.clone());
    let games = two_games(&mut road);
    road.set_value(0, 3);
    road.flush().unwrap();
    let (sound, mut failures) = (disk.contents(), 0);
    for (&key, is_missing) in sound.keys().flat_map(|key| [(key, false), (key, true)]) {
        let mut records = sound.clone();
        match is_missing {
            true => _ = records.remove(&key),
            false => *records.get_mut(&key).unwrap().last_mut().unwrap() ^= 1,
        }
        let mut road = Road::on(Disk::with(records));
        let mut errors = Vec::from_iter(road.try_census().err());
        let before = errors.len();
        for (slot, coins) in &games {
            match road.load(slot).and_then(|()| road.try_census()) {
                Ok(found) => assert_eq!(found, *coins),
                Err(error) => errors.push(error),
            }
        }
        assert!(errors.len() - before <= 1, "{errors:?}");
        assert!(errors.iter().all(|it| it.to_string().contains("damaged")), "{errors:?}");
        failures += usize::from(!errors.is_empty());
    }
    // Only the catalog has a second copy.
    assert_eq!(failures, 2 * (sound.len() - 2));
}

#[test]
fn a_store_without_its_catalog_is_not_taken_for_an_empty_one() {
    let disk = Disk::default();
    two_games(&mut Road::on(disk.clone()));
    disk.records.lock().unwrap().retain(|key, _| key.0[1] != 0);
    let before = disk.contents();
    let refusal = Streaming::new(&mut World::new(), grid(), disk.clone()).unwrap_err().to_string();
    assert!(refusal.contains("damaged"), "{refusal}");
    assert_eq!(disk.contents(), before);
}

#[test]
fn a_damaged_database_gives_an_error_or_the_right_game() {
    let folder = tempfile::tempdir().unwrap();
    let games = two_games(&mut Road::on(FolderStore::open(&folder).unwrap()));
    let (path, mut rng) = (folder.path().join("cells.redb"), fastrand::Rng::with_seed(1));
    let sound = fs::read(&path).unwrap();
    let in_use = Vec::from_iter((0..sound.len()).filter(|&at| sound[at] != 0));
    for round in 0..36 {
        let (mut bytes, at) = (sound.clone(), in_use[rng.usize(..in_use.len())]);
        match round % 6 {
            0 => bytes.truncate(at.max(1)),
            1 => bytes[at / 512 * 512..][..512].fill(0),
            _ => bytes[at] ^= 1 << rng.u32(..8),
        }
        fs::write(&path, bytes).unwrap();
        let mut world = World::new();
        let store = FolderStore::open(&folder).ok();
        let Some(Ok(streaming)) = store.map(|it| Streaming::new(&mut world, grid(), it)) else {
            continue;
        };
        let mut road = Road { eye: world.spawn(()), world, streaming };
        assert_eq!(road.slots(), ["first", "second"], "round {round}");
        for (slot, coins) in &games {
            let found = road.load(slot).and_then(|()| road.try_census());
            assert!(found.ok().is_none_or(|it| it == *coins), "round {round}");
        }
    }
}

#[test]
fn a_page_with_a_wrong_count_does_not_make_the_store_look_new() {
    let folder = tempfile::tempdir().unwrap();
    Road::on(FolderStore::open(&folder).unwrap()).save("only").unwrap();
    let path = folder.path().join("cells.redb");
    let sound = fs::read(&path).unwrap();
    // In redb, a leaf starts with a 1, and its third byte counts its entries.
    for leaf in (0..sound.len()).step_by(4096).filter(|&at| sound[at] == 1) {
        for count in [0, 1, sound[leaf + 2] ^ 0x55] {
            let mut bytes = sound.clone();
            bytes[leaf + 2] = count;
            fs::write(&path, bytes).unwrap();
            let store = FolderStore::open(&folder).ok();
            if let Some(Ok(mut it)) = store.map(|it| Streaming::new(&mut World::new(), grid(), it))
            {
                assert_eq!(it.slots().len(), 1, "{count} entries at {leaf}");
            }
        }
    }
}

#[test]
fn a_database_is_made_whole_or_not_at_all() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("cells.redb.new"), [0; 5000]).unwrap();
    drop(FolderStore::open(&folder).unwrap());
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);

    // So an empty file is one that has lost its contents.
    fs::write(folder.path().join("cells.redb"), []).unwrap();
    let refusal = FolderStore::open(&folder).unwrap_err().to_string();
    assert!(refusal.contains("cells.redb: the database is damaged"), "{refusal}");
}

#[test]
fn a_slot_that_finds_the_disk_full_stays_as_it_was() {
    let disk = Disk::default();
    let mut road = Road::on(disk.clone());
    let games = two_games(&mut road);
    road.set_value(0, 3);
    disk.is_full.store(true, SeqCst);
    road.streaming.save_slot("first", &mut road.world, []).unwrap();
    assert_eq!(road.slots(), ["first", "second"]);
    let error = road.update().unwrap_err().to_string();
    let cause = io::Error::from(io::ErrorKind::StorageFull).to_string();
    assert!(error.contains("slot `first`") && error.contains(&cause), "{error}");
    road.update().unwrap();

    disk.is_full.store(false, SeqCst);
    for mut road in [Road::on(Disk::with(disk.contents())), road] {
        for (slot, coins) in &games {
            road.load(slot).unwrap();
            assert_eq!(road.census(), *coins);
        }
    }
}

#[test]
fn every_error_of_an_update_is_kept() {
    let disk = Disk::default();
    let mut road = Road::on(disk.clone());
    disk.is_unreadable.store(true, SeqCst);
    let first = road.update().unwrap_err();
    let errors = [&first].into_iter().chain(road.streaming.other_errors());
    assert!(errors.map(StreamError::cell).eq([0, -1, 1].map(|x| Some(cell(x)))));
}

#[test]
fn a_store_of_another_grid_or_a_cell_with_an_unknown_type_is_refused() {
    let store = MemoryStore::default();
    let mut road = Road::on(store.clone());
    road.world.declare::<Foreign<u8>>(|it| it.saved("token"));
    road.world.spawn((coin(1), Foreign(1_u8), at(5.0), Streamed));
    road.flush().unwrap();
    drop(road);

    let refusal = Streaming::new(&mut World::new(), Grid::new([7.0; 3]), store.clone());
    assert!(refusal.unwrap_err().to_string().contains("a grid with cells of [10.0, inf, inf]"));
    let error = Road::on(store.clone()).try_visit(5.0).unwrap_err().to_string();
    assert!(error.contains("cell (0, 0, 0)") && error.contains("`token`"), "{error}");

    let mut road = Road::on(store);
    road.world.declare::<Foreign<u8>>(|it| it.saved("token"));
    assert_eq!(road.census(), [(1, 0)]);
}

#[test]
fn a_component_that_saves_would_lose_holds_its_cell_in() {
    #[derive(Component)]
    struct Secret;

    let mut road = Road::in_memory();
    road.world.spawn((coin(1), at(505.0), Streamed, Secret));
    let error = road.try_visit(5.0).unwrap_err().to_string();
    assert!(error.contains("cell (50, 0, 0)") && error.contains("Secret"), "{error}");
    assert_eq!(road.present(), [1]);
}

#[test]
fn a_store_that_panics_is_an_error() {
    struct Broken;

    impl CellStore for Broken {
        fn read(&mut self, _: Cell) -> io::Result<Option<Vec<u8>>> {
            Ok(None)
        }

        fn write(&mut self, _: Cell, _: &[u8]) -> io::Result<()> {
            panic!("as planned")
        }

        fn commit(&mut self) -> io::Result<()> {
            panic!("as planned")
        }
    }

    let mut road = Road::new(Broken, |it| it);
    assert!(matches!(road.flush(), Err(StreamError::Commit(_))));
    road.drop_coin(1, 505.0);
    assert!(matches!(road.try_visit(5.0), Err(StreamError::Write(it, _)) if it == cell(50)));
    assert_eq!(road.present(), [1]);
}

#[test]
fn a_hook_that_panics_loses_and_doubles_nothing() {
    let mut road = Road::in_memory();
    road.drop_coin(1, 5.0);
    road.world.spawn((coin(2), at(5.0), Streamed, PersistentId(2)));
    road.visit(5.0);
    let fail = |_: Entity, _: &Coin| panic!("as planned");
    road.world.declare::<Coin>(|it| it.on_insert(fail).on_remove(fail));
    for (x, awake) in [(505.0, vec![]), (5.0, vec![1, 2])] {
        assert!(catch_unwind(AssertUnwindSafe(|| road.visit(x))).is_err());
        road.visit(x);
        assert_eq!((road.awake(), road.present()), (awake.clone(), awake));
    }
}
