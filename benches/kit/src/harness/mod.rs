//! Runs the cases, and reports on them.
//!
//! Each case gets a child process, so that it inherits no heap and the global pools can have any
//! size. Its contestants take turns there, and so meet the same load from the rest of the machine.

mod cache;
mod chart;
mod child;
mod entrants;
mod options;
mod outcome;
mod quartiles;
mod rounds;
mod solo;
mod tables;

use std::{env, error::Error, fs, process::ExitCode};

use crate::{
    Entry,
    case::{Case, Metric},
    cases,
};
pub use entrants::Entrants;
use options::{Options, Task};
use outcome::Outcome;
pub use solo::Solo;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// The whole benchmark program.
pub fn main(entrants: Entrants) -> ExitCode {
    match run(&entrants) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run(entrants: &Entrants) -> Result<()> {
    let options = Options::parse(env::args().skip(1))?;
    let mut field = select(entrants, &options)?;
    match options.task {
        Task::List => {
            for (case, entries) in &field {
                println!("{}: {}", case.name, child::names(entries));
            }
            Ok(())
        }
        Task::Report => report(&field, &options),
        Task::Iterate(iterations) if field.len() > 1 => {
            for_each_case(&field, |case, entries| child::iterate(case, entries, iterations))
        }
        task => {
            let (case, entries) = field.swap_remove(0);
            child::perform(task, &case, entries, options.seconds)
        }
    }
}

/// The cases that the options ask for and this build can run, each with its contestants.
fn select(entrants: &Entrants, options: &Options) -> Result<Vec<(Case, Vec<Entry>)>> {
    let mut field = Vec::new();
    let mut left_out = Vec::new();
    for case in options.select(cases::all())? {
        let entries = entrants.of(&case);
        if entries.iter().any(|entry| case.judges(entry.library)) {
            field.push((case, entries));
        } else {
            left_out.push(case.name);
        }
    }
    if !left_out.is_empty() {
        eprintln!("This build's features leave out: {}", left_out.join(", "));
    }
    for name in &options.only {
        if !field.iter().flat_map(|(_, entries)| entries).any(|entry| entry.name == *name) {
            return Err(
                format!("these cases have no contestant `{name}`; --list names them").into()
            );
        }
    }
    field.retain_mut(|(_, entries)| {
        entries.retain(|entry| options.only.is_empty() || options.only.contains(&entry.name));
        !entries.is_empty()
    });
    if field.is_empty() { Err("no case is left to run".into()) } else { Ok(field) }
}

/// Goes on after a case that fails, so that it does not cost the others' figures.
fn for_each_case<'a>(
    field: &'a [(Case, Vec<Entry>)],
    mut run: impl FnMut(&'a Case, &'a [Entry]) -> Result<()>,
) -> Result<()> {
    let mut failed = Vec::new();
    for (case, entries) in field {
        let start = std::time::Instant::now();
        match run(case, entries) {
            Ok(()) => eprintln!("{} took {:.1} s", case.name, start.elapsed().as_secs_f64()),
            Err(error) => {
                eprintln!("{} failed: {error}", case.name);
                failed.push(case.name.as_str());
            }
        }
    }
    if failed.is_empty() { Ok(()) } else { Err(format!("failed: {}", failed.join(", ")).into()) }
}

fn report(field: &[(Case, Vec<Entry>)], options: &Options) -> Result<()> {
    let folder = match &options.output {
        Some(folder) => folder.clone(),
        None => env::current_exe()?.with_file_name("bench-report"),
    };
    // Before the long part, so that a bad folder wastes no run.
    fs::create_dir_all(&folder).map_err(|error| format!("{}: {error}", folder.display()))?;

    let mut outcomes = Vec::new();
    let verdict = for_each_case(field, |case, entries| {
        outcomes.push(measure(case, entries, options)?);
        Ok(())
    });
    let tables = tables::render(&outcomes);
    println!("\n{tables}");
    fs::write(folder.join("ratios.md"), tables)?;
    fs::write(folder.join("ratios.svg"), chart::render(&outcomes))?;
    eprintln!("Wrote ratios.md and ratios.svg in {}", folder.display());
    verdict
}

fn measure<'a>(case: &'a Case, entries: &'a [Entry], options: &Options) -> Result<Outcome<'a>> {
    let mut outcome = Outcome::new(case);
    for process in 0..options.processes {
        let samples = child::time(case, entries, process, options.seconds)?;
        for (entry, samples) in entries.iter().zip(samples) {
            outcome.record(entry, Metric::Time, samples);
        }
    }
    for metric in [Metric::PeakMemory, Metric::Bytes] {
        let weighed: Vec<_> = entries.iter().filter(|it| case.needs(it.library, metric)).collect();
        for (entry, bytes) in weighed.iter().zip(child::weigh(case, &weighed)?) {
            outcome.record(entry, metric, bytes);
        }
    }
    Ok(outcome)
}
