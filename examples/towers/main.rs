//! A scripted player builds towers against waves of creeps. Start reading at `schedule.rs`.
//!
//! ```sh
//! cargo run --release --example towers -- --frames 250 --steps-per-frame 4
//! ```
//!
//! The last line is a checksum that depends only on the total of fixed steps: not on the number of
//! threads, nor on how the steps fall into frames.

#[path = "../common/command_line.rs"]
mod command_line;
#[path = "../common/continuity.rs"]
mod continuity;
mod creeps;
mod damage;
mod guns;
mod map;
mod old_saves;
mod options;
mod pause;
mod report;
mod schedule;
mod shop;

use std::{error::Error, process::ExitCode};

use turnstile_ecs::prelude::*;

use crate::options::{Options, USAGE};

fn main() -> ExitCode {
    let usage = format!("{USAGE}\n\n{}", continuity::USAGE);
    command_line::main(&usage, Options::from_arguments, run)
}

fn run(options: &Options) -> Result<(), Box<dyn Error>> {
    let mut schedule = schedule::build(options.steps_per_frame)?;
    let mut world = World::new();
    old_saves::declare_migrations(&mut world);
    options.continuity.load(&mut world, &mut schedule)?;
    options.continuity.play(options.frames, &mut world, &mut schedule, |world, schedule, _| {
        schedule.run_for(world, schedule::STEP * options.steps_per_frame)
    })?;
    options.continuity.save(&mut world, &mut schedule)?;
    Ok(report::print(&mut world)?)
}
