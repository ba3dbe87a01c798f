//! A scripted player builds towers against waves of creeps. Start reading at `schedule.rs`.
//!
//! ```sh
//! cargo run --release --example towers -- --frames 250 --steps-per-frame 4
//! ```
//!
//! The last line is a checksum that depends only on the total of fixed steps: not on the number of
//! threads, nor on how the steps fall into frames.

mod checksum;
mod creeps;
mod damage;
mod dice;
mod guns;
mod map;
mod options;
mod pause;
mod report;
mod schedule;
mod shop;

use std::{error::Error, process::ExitCode};

use turnstile_ecs::prelude::*;

use crate::options::{Options, USAGE};

fn main() -> ExitCode {
    match Options::from_env().map(|options| run(&options)) {
        Ok(Ok(())) => ExitCode::SUCCESS,
        Ok(Err(error)) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
        Err(misuse) => {
            eprintln!("error: {misuse}\n\n{USAGE}");
            ExitCode::from(2)
        }
    }
}

fn run(options: &Options) -> Result<(), Box<dyn Error>> {
    if options.help {
        println!("{USAGE}");
        return Ok(());
    }
    let mut schedule = schedule::build(options.steps_per_frame)?;
    let mut world = World::new();
    for _ in 0..options.frames {
        schedule.run_for(&mut world, schedule::STEP * options.steps_per_frame)?;
    }
    Ok(report::print(&world)?)
}
