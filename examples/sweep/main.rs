//! Sweeps the contagiousness of a disease over seeded runs, and writes a table and a plot.
//!
//! ```sh
//! cargo run --release --example sweep
//! ```
//!
//! Each run has a world of its own, and the runs share the threads.

#[path = "../common/command_line.rs"]
mod command_line;
mod epidemic;
mod report;

use std::{
    error::Error,
    hash::{DefaultHasher, Hash, Hasher},
    path::PathBuf,
    process::ExitCode,
};

use indicatif::ProgressBar;
use pico_args::Arguments;
use turnstile_ecs::{prelude::*, rayon::prelude::*};

const USAGE: &str = "\
Usage: sweep [OPTIONS]

  --points N     How many values of the contagiousness to try, evenly up to 1 (default 20)
  --runs N       How many runs each value gets (default 16)
  --seed N       The seed from which each run gets its own (default 0)
  --out FOLDER   Where sweep.csv and sweep.svg go (default: here)

RAYON_NUM_THREADS sets the number of threads, and changes no result.";

struct Options {
    points: u32,
    runs: u32,
    seed: u64,
    out: PathBuf,
}

fn parse(arguments: &mut Arguments) -> Result<Options, String> {
    let seed = arguments.opt_value_from_str("--seed");
    Ok(Options {
        seed: seed
            .map_err(|error| format!("`--seed` takes a number from 0 up: {error}"))?
            .unwrap_or(0),
        points: command_line::count(arguments, "--points")?.unwrap_or(20),
        runs: command_line::count(arguments, "--runs")?.unwrap_or(16),
        out: command_line::path(arguments, "--out")?.unwrap_or_else(|| ".".into()),
    })
}

fn sweep(options: &Options) -> Result<(), Box<dyn Error>> {
    let Options { points, runs, seed, out } = options;
    // Before the runs, so that a bad path wastes none.
    std::fs::create_dir_all(out)
        .map_err(|error| format!("cannot create the folder {}: {error}", out.display()))?;

    let (points, runs) = (*points as usize, *runs as usize);
    let streams = Random::new(*seed).streams();
    let progress = ProgressBar::new(points as u64 * runs as u64);
    let run = |number: usize| {
        let contagiousness = (number / runs + 1) as f64 / points as f64;
        let outcome = epidemic::run(contagiousness, streams.of_key(number as u64));
        progress.inc(1);
        outcome
    };
    // Rayon collects in the order of the numbers, whichever run ends first.
    let outcomes: Result<Vec<_>, _> = (0..points * runs).into_par_iter().map(run).collect();
    progress.finish_and_clear();
    let outcomes = outcomes.map_err(|error| error as Box<dyn Error>)?;

    for (name, text) in
        [("sweep.csv", report::csv(&outcomes, runs)), ("sweep.svg", report::plot(&outcomes, runs)?)]
    {
        let path = out.join(name);
        std::fs::write(&path, text)
            .map_err(|error| format!("cannot write {}: {error}", path.display()))?;
        println!("wrote {}", path.display());
    }
    let mut hasher = DefaultHasher::new();
    outcomes.iter().for_each(|it| (it.infected, it.days).hash(&mut hasher));
    println!("checksum: {:016x}", hasher.finish());
    Ok(())
}

fn main() -> ExitCode {
    command_line::main(USAGE, parse, sweep)
}
