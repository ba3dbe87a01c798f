//! A process that ends between flushes, or in the middle of one.

use std::{
    env, fs,
    io::{BufRead, BufReader},
    process::{Command, Stdio},
    thread,
    time::Duration,
};

use fastrand::Rng;
use turnstile_ecs::prelude::*;
use turnstile_scene::*;

use crate::support::*;

const FOLDER: &str = "TURNSTILE_TEST_CELLS";
const COINS_IN_A_CELL: u32 = 300;

fn open(folder: impl AsRef<std::path::Path>) -> Road {
    let mut road = Road::new(FolderStore::open(folder).unwrap(), Streaming::waiting);
    road.world.insert_bundle(road.eye, Observer::new(30.0, 30.0, 0.0)).unwrap();
    road.visit(15.0);
    road
}

#[test]
#[ignore = "the next test runs it as a process of its own"]
fn raise_and_flush_until_killed() {
    let Some(folder) = env::var_os(FOLDER) else { return };
    let mut road = open(folder);
    // It also ends with its parent, as printing then fails.
    loop {
        for (coin, place) in
            (&mut road.world.write_storage::<Coin>(), &mut road.world.write_storage::<Bounds>())
                .join()
        {
            coin.value += 1;
            *place = at(((coin.number + coin.value) % 3 * 10) as f32);
        }
        road.flush().unwrap();
        println!("flushed");
    }
}

#[test]
fn all_cells_are_of_one_flush_after_a_kill() {
    let (folder, mut rng) = (tempfile::tempdir().unwrap(), Rng::with_seed(3));
    let mut road = open(&folder);
    for number in 0..3 * COINS_IN_A_CELL {
        road.drop_coin(number, (number / COINS_IN_A_CELL * 10) as f32);
    }
    road.flush().unwrap();
    drop(road);

    for round in 1..=10 {
        let mut child = Command::new(env::current_exe().unwrap())
            .args(["--ignored", "--nocapture", "raise_and_flush_until_killed"])
            .env(FOLDER, folder.path())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
        assert!(lines.any(|line| line.unwrap().ends_with("flushed")));
        thread::sleep(Duration::from_micros(rng.u64(..20_000)));
        child.kill().unwrap();
        child.wait().unwrap();

        let values = Vec::from_iter(coins(&open(&folder).world).into_values().map(|it| it.1));
        assert_eq!(values.len(), 3 * COINS_IN_A_CELL as usize);
        assert!(values.iter().all(|&value| value == values[0] && value >= round));
    }
}

#[test]
fn what_moves_after_a_flush_is_neither_lost_nor_doubled() {
    let folder = tempfile::tempdir().unwrap();
    let mut road = open(&folder);
    let [leaver, joiner] = [(1, 5.0), (2, 25.0)].map(|(number, x)| road.drop_coin(number, x));
    road.flush().unwrap();
    road.put(leaver, 25.0);
    road.put(joiner, 5.0);
    // The first cell is written, and the other stays in memory.
    road.visit(55.0);
    assert_eq!(road.present(), [1]);
    drop(road);

    // Nor does the next flush take up what the earlier process has left.
    let mut road = Road::new(FolderStore::open(&folder).unwrap(), Streaming::waiting);
    road.drop_coin(3, 35.0);
    road.flush().unwrap();
    assert_eq!(open(&folder).present(), [1, 2, 3]);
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

#[test]
fn a_commit_that_was_cut_short_counts_whole() {
    let folder = tempfile::tempdir().unwrap();
    let (mut road, first) = (open(&folder), folder.path().join("0_0_0.cell"));
    let mover = road.drop_coin(1, 5.0);
    road.flush().unwrap();
    let earlier = fs::read(&first).unwrap();
    road.put(mover, 25.0);
    road.flush().unwrap();
    drop(road);

    // Only the coin's new cell has reached its place.
    let waiting = folder.path().join("flushed");
    fs::create_dir(&waiting).unwrap();
    fs::rename(&first, waiting.join("0_0_0.cell")).unwrap();
    fs::write(&first, earlier).unwrap();
    let mut road = open(&folder);
    assert_eq!(road.present(), [1]);

    road.put(road.holder(1), 5.0);
    road.flush().unwrap();
    assert!(!waiting.exists());
    assert_eq!(open(&folder).present(), [1]);
}
