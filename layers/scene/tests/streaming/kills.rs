//! A process that ends between commits, or in the middle of one.

use std::{
    env,
    io::{BufRead, BufReader, ErrorKind},
    process::{Command, Stdio},
    thread,
    time::Duration,
};

use fastrand::Rng;
use turnstile_ecs::prelude::*;
use turnstile_scene::*;

use crate::support::*;

const FOLDER: &str = "TURNSTILE_TEST_CELLS";
const COINS_IN_A_CELL: u32 = 100;
const SLOTS: [&str; 2] = ["even", "odd"];

fn open(folder: impl AsRef<std::path::Path>) -> Road {
    let mut road = Road::new(FolderStore::open(folder).unwrap(), Streaming::waiting);
    road.world.insert_bundle(road.eye, Observer::new(30.0, 30.0, 0.0)).unwrap();
    road.visit(15.0);
    road
}

#[test]
#[ignore = "the next test runs it as a process of its own"]
fn raise_and_save_until_killed() {
    let Some(folder) = env::var_os(FOLDER) else { return };
    let mut road = open(folder);
    // It also ends with its parent, as printing then fails.
    for round in 0.. {
        for (coin, place) in
            (&mut road.world.write_storage::<Coin>(), &mut road.world.write_storage::<Bounds>())
                .join()
        {
            coin.value += 1;
            *place = at(((coin.number + coin.value) % 3 * 10) as f32);
        }
        road.visit(505.0);
        road.streaming.save_slot(SLOTS[round % 2], &mut road.world, []).unwrap();
        road.visit(15.0);
        road.flush().unwrap();
        println!("flushed");
    }
}

#[test]
fn the_cells_and_each_slot_are_of_one_moment_after_a_kill() {
    let (folder, mut rng) = (tempfile::tempdir().unwrap(), Rng::with_seed(3));
    let mut road = open(&folder);
    for number in 0..3 * COINS_IN_A_CELL {
        road.drop_coin(number, (number / COINS_IN_A_CELL * 10) as f32);
    }
    SLOTS.into_iter().for_each(|slot| road.save(slot).unwrap());
    road.flush().unwrap();
    drop(road);

    for round in 1..=10 {
        let mut child = Command::new(env::current_exe().unwrap())
            .args(["--ignored", "--nocapture", "raise_and_save_until_killed"])
            .env(FOLDER, folder.path())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
        assert!(lines.any(|line| line.unwrap().ends_with("flushed")));
        assert_eq!(FolderStore::open(&folder).unwrap_err().kind(), ErrorKind::ResourceBusy);
        thread::sleep(Duration::from_micros(rng.u64(..40_000)));
        child.kill().unwrap();
        child.wait().unwrap();

        let mut road = open(&folder);
        let start = Snapshot::take(&mut road.world, []).unwrap();
        assert!(common_value(&mut road) >= round);
        for slot in SLOTS {
            road.load(slot).unwrap();
            common_value(&mut road);
        }
        start.restore(&mut road.world, []).unwrap();
        road.flush().unwrap();
    }
}

#[track_caller]
fn common_value(road: &mut Road) -> u32 {
    let coins = road.census();
    assert_eq!(coins.len(), 3 * COINS_IN_A_CELL as usize);
    assert!(coins.iter().all(|it| it.1 == coins[0].1));
    coins[0].1
}

#[test]
fn a_kill_between_any_two_writes_leaves_each_game_old_or_new() {
    let disk = Disk::default();
    let mut road = Road::on(disk.clone());
    let [mover, _] = [(1, 5.0), (2, 505.0)].map(|(number, x)| road.drop_coin(number, x));
    road.visit(5.0);
    road.save("slot").unwrap();
    road.flush().unwrap();

    *disk.moments.lock().unwrap() = Some(Vec::new());
    road.world.insert_bundle(mover, (at(505.0), Coin { number: 1, value: 1 })).unwrap();
    road.visit(505.0);
    road.set_value(2, 1);
    road.visit(5.0);
    road.save("slot").unwrap();
    road.flush().unwrap();

    let mut seen = Vec::new();
    for records in disk.moments.lock().unwrap().take().unwrap() {
        let (left, mut values) = (Disk::with(records), Vec::new());
        let mut road = Road::on(left.clone());
        for loads in [false, true] {
            loads.then(|| road.load("slot").unwrap());
            let coins = road.census();
            assert_eq!(coins, [1, 2].map(|number| (number, coins[0].1)));
            values.push(coins[0].1);
        }
        seen.push(values);

        // Whatever the kill has left behind is removed.
        road.world.delete_entities(&[1, 2].map(|it| road.holder(it))).unwrap();
        road.streaming.delete_slot("slot").unwrap();
        road.flush().unwrap();
        drop(road);
        assert_eq!(left.contents().len(), 4, "two catalogs, a body and a list");
    }
    seen.dedup();
    assert_eq!(seen, [[0, 0], [0, 1], [1, 1]]);
}

#[test]
fn a_flush_that_fails_for_one_cell_commits_none() {
    #[derive(Component)]
    struct Secret;

    let folder = tempfile::tempdir().unwrap();
    let mut road = open(&folder);
    let mover = road.drop_coin(1, 5.0);
    road.flush().unwrap();
    road.world.insert_bundle(mover, (at(25.0), Secret)).unwrap();
    assert_eq!(road.flush().unwrap_err().cell(), Some(cell(2)));
    drop(road);
    assert_eq!(open(&folder).present(), [1]);
}
