//! A process that is killed while it writes.

use std::{
    env,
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
        (&mut road.world.write_storage::<Coin>()).join().for_each(|coin| coin.value += 1);
        road.flush().unwrap();
        println!("flushed");
    }
}

#[test]
fn each_cell_is_old_or_new_after_a_kill() {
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
        for cell in values.chunks(COINS_IN_A_CELL as usize) {
            assert!(cell.iter().all(|&value| value == cell[0] && value >= round));
        }
    }
}
