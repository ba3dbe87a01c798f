//! A thousand ships shoot their way through 94,000 rocks. Start reading at `schedule.rs`.
//!
//! ```sh
//! cargo run --release --example asteroids
//! ```
//!
//! The last line is a checksum that is the same on any number of threads.

mod collisions;
#[path = "../common/command_line.rs"]
mod command_line;
mod components;
#[path = "../common/continuity.rs"]
mod continuity;
mod grid;
mod motion;
mod old_saves;
mod options;
mod piloting;
mod report;
mod rocks;
mod schedule;
mod score;
mod ships;
mod vector;

use std::{error::Error, process::ExitCode, time::Instant};

use turnstile_ecs::prelude::*;

use crate::options::{Options, USAGE};

fn main() -> ExitCode {
    let usage = format!("{USAGE}\n\n{}", continuity::USAGE);
    command_line::main(&usage, Options::from_arguments, run)
}

fn run(options: &Options) -> Result<(), Box<dyn Error>> {
    let mut schedule = schedule::build()?;
    if options.dot {
        print!("{}", schedule.graph().to_dot());
        return Ok(());
    }
    schedule.set_profiling(options.profile);

    let mut world = World::new();
    world.insert(Random::new(options.seed));
    old_saves::declare_migrations(&mut world);
    options.continuity.load(&mut world, &mut schedule)?;
    let mut times = Vec::new();
    options.continuity.play(
        options.frames,
        &mut world,
        &mut schedule,
        |world, schedule, is_replay| {
            let start = Instant::now();
            schedule.run(world)?;
            times.extend((!is_replay).then(|| start.elapsed()));
            Ok(())
        },
    )?;
    options.continuity.save(&mut world, &mut schedule)?;
    Ok(report::print(&mut world, &schedule, times)?)
}
