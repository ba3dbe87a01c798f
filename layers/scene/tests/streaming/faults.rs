//! Stores that fail, and files that are damaged.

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
fn no_damaged_file_is_loaded_or_overwritten() {
    let mut store = MemoryStore::default();
    let mut road = Road::new(store.clone(), Streaming::waiting);
    road.drop_coin(1, 5.0);
    road.drop_coin(2, 95.0);
    road.visit(505.0);
    let [sound, misplaced] = [0, 9].map(|x| store.read(cell(x)).unwrap().unwrap());
    road.drop_coin(3, 5.0);

    let cut = (0..sound.len()).map(|length| sound[..length].to_vec());
    let flipped = (0..sound.len()).map(|position| {
        let mut bytes = sound.clone();
        bytes[position] ^= 1 << (position % 8);
        bytes
    });
    for damaged in cut.chain(flipped).chain([misplaced]) {
        store.write(cell(0), &damaged).unwrap();
        for outcome in [road.try_visit(5.0), road.flush(), road.try_visit(505.0)] {
            assert!(matches!(outcome, Err(StreamError::Unloadable(it, _)) if it == cell(0)));
        }
        assert_eq!(store.read(cell(0)).unwrap(), Some(damaged));
    }
    assert_eq!(road.present(), [3]);
    store.write(cell(0), &sound).unwrap();
    road.visit(5.0);
    assert_eq!(road.awake(), [1, 3]);
}

#[test]
fn a_file_of_another_grid_or_with_an_unknown_type_is_refused() {
    let store = MemoryStore::default();
    let mut road = Road::new(store.clone(), Streaming::waiting);
    road.world.declare::<Foreign<u8>>(|it| it.saved("token"));
    road.world.spawn((coin(1), Foreign(1_u8), at(5.0), Streamed));
    road.flush().unwrap();
    for (grid, cause) in [(Grid::new([7.0; 3]), "a grid with cells of"), (grid(), "`token`")] {
        let mut world = World::new();
        let mut streaming = Streaming::new(&mut world, grid, store.clone()).unwrap();
        world.spawn(CellPin(cell(0), Zone::Inner));
        let error = streaming.catch_up(&mut world).unwrap_err().to_string();
        assert!(error.contains("cell (0, 0, 0)") && error.contains(cause), "{error}");
    }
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
fn a_folder_that_has_gone_is_not_taken_for_an_empty_one() {
    let parent = tempfile::tempdir().unwrap();
    let [here, away] = ["here", "away"].map(|it| parent.path().join(it));
    let mut road = Road::new(FolderStore::open(&here).unwrap(), Streaming::waiting);
    road.drop_coin(1, 505.0);
    road.drop_coin(2, 5.0);
    road.visit(5.0);

    fs::rename(&here, &away).unwrap();
    let error = road.try_visit(505.0).unwrap_err();
    assert!(error.to_string().contains("_0_0.cell"), "{error}");
    assert_eq!((road.zone(50), road.present()), (Zone::Outer, vec![2]));
    fs::rename(&away, &here).unwrap();
    road.visit(505.0);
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
    road.visit(5.0);
    let fail = |_: Entity, _: &Coin| panic!("as planned");
    road.world.declare::<Coin>(|it| it.on_insert(fail).on_remove(fail));
    for (x, awake) in [(505.0, vec![]), (5.0, vec![1])] {
        assert!(catch_unwind(AssertUnwindSafe(|| road.visit(x))).is_err());
        road.visit(x);
        assert_eq!((road.awake(), road.present()), (awake.clone(), awake));
    }
}
