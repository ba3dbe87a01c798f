//! A second thread audits a running simulation, and always finds that the books balance.
//!
//! Each system moves coins between two storages. The auditor's one ticket covers both, so its turn
//! never falls in the middle of a move.

use std::{error::Error, thread, time::Duration};

use turnstile_ecs::prelude::*;

const CITIZENS: u64 = 10_000;
const COINS_EACH: u64 = 100;
const AUDITS: u32 = 10;

#[derive(Component)]
struct Purse(u64);

#[derive(Component)]
struct Savings(u64);

fn deposit(mut purses: WriteStorage<Purse>, mut savings: WriteStorage<Savings>) {
    for (purse, savings) in (&mut purses, &mut savings).join() {
        let coins = purse.0 / 2;
        (purse.0, savings.0) = (purse.0 - coins, savings.0 + coins);
    }
}

fn withdraw(mut purses: WriteStorage<Purse>, mut savings: WriteStorage<Savings>) {
    for (purse, savings) in (&mut purses, &mut savings).join() {
        let coins = fastrand::u64(..=savings.0);
        (purse.0, savings.0) = (purse.0 + coins, savings.0 - coins);
    }
}

fn audit(shared: &SharedWorld) -> Result<(), turnstile_ecs::TicketError> {
    for _ in 0..AUDITS {
        thread::sleep(Duration::from_millis(20));
        let turn = shared.ticket::<(ReadStorage<Purse>, ReadStorage<Savings>)>().wait()?;
        let (purses, savings) = turn.data();
        let carried: u64 = purses.join().map(|purse| purse.0).sum();
        let saved: u64 = savings.join().map(|savings| savings.0).sum();
        println!("{carried:>7} carried + {saved:>7} saved = {}", carried + saved);
        assert_eq!(carried + saved, CITIZENS * COINS_EACH);
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut world = World::new();
    world.spawn_batch((0..CITIZENS).map(|_| (Purse(COINS_EACH), Savings(0))));
    let mut schedule =
        Schedule::builder().add(Stage::Update, (deposit, withdraw).in_order()).build()?;

    let shared = SharedWorld::new(world);
    let handle = shared.clone();
    let auditor = thread::spawn(move || audit(&handle));

    let mut frames = 0;
    while !auditor.is_finished() {
        schedule.run_shared(&shared)?;
        frames += 1;
    }
    auditor.join().map_err(|_| "the books did not balance")??;
    println!("{frames} frames ran meanwhile");
    Ok(())
}
