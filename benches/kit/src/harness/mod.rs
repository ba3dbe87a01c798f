//! Runs the cases, and reports on them.
//!
//! Each contestant gets a process of its own. So none inherits another's heap or idle threads,
//! the global pools can have any size, and peak memory belongs to one contestant.

mod chart;
mod contestant;
mod options;
mod outcome;
mod tables;

use std::{error::Error, fs, path::Path, process::ExitCode};

use crate::{Entry, Work, cases};
use options::Options;
use outcome::Outcome;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// The whole benchmark program. `enter` lists the contestants, and files go under `output`.
pub fn main(enter: fn(Work) -> Vec<Entry>, output: &Path) -> ExitCode {
    match run(enter, output) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run(enter: fn(Work) -> Vec<Entry>, output: &Path) -> Result<()> {
    let options = Options::parse(std::env::args().skip(1))?;
    let mut cases = cases::all();
    if let Some(name) = &options.contestant {
        let case = cases.iter().find(|case| options.filters == [case.name.as_str()]);
        let case = case.ok_or("--contestant needs the full name of one case")?;
        let entry = enter(case.work).into_iter().find(|entry| entry.name == name);
        let entry = entry.ok_or_else(|| format!("{} has no contestant `{name}`", case.name))?;
        return contestant::perform(case, entry, &options, output);
    }

    cases.retain(|case| options.selects(&case.name));
    if cases.is_empty() {
        return Err("no case matches; --list shows their names".into());
    }
    let mut outcomes = Vec::new();
    let mut failures = 0;
    for case in cases {
        let mut entries = enter(case.work);
        entries.retain(|entry| case.admits(entry.library));
        if options.list {
            let names: Vec<_> = entries.iter().map(|entry| entry.name).collect();
            println!("{}: {}", case.name, names.join(", "));
            continue;
        }
        eprintln!("{}", case.name);
        let mut outcome = Outcome::new(case);
        for entry in (0..options.rounds).flat_map(|_| &entries) {
            match contestant::launch(&outcome.case, entry, &options, output) {
                Ok(figures) => outcome.record(entry, figures),
                Err(error) => {
                    eprintln!("  {} failed: {error}", entry.name);
                    failures += 1;
                }
            }
        }
        outcomes.push(outcome);
    }

    if options.measures() {
        report(&outcomes, output)?;
    }
    match failures {
        0 => Ok(()),
        _ => Err(format!("{failures} runs failed").into()),
    }
}

fn report(outcomes: &[Outcome], output: &Path) -> Result<()> {
    let tables = tables::render(outcomes);
    println!("\n{tables}");
    fs::create_dir_all(output)?;
    fs::write(output.join("ratios.md"), tables)?;
    fs::write(output.join("ratios.svg"), chart::render(outcomes))?;
    eprintln!("Wrote ratios.md and ratios.svg in {}", output.display());
    Ok(())
}
