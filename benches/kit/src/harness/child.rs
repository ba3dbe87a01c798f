//! A case's process, seen from outside and from inside.

use std::{
    env, fs,
    hint::black_box,
    num::NonZero,
    process::{Child, Command, Stdio},
    thread,
};

use super::{
    Result,
    options::{TIME_CHILD, Task, WEIGH_CHILD},
    rounds,
};
use crate::{Entry, case::Case};

/// Enough for buffers that grow on first use, and for a fresh world beside the previous one.
const WEIGHED_ITERATIONS: usize = 2;
/// Each holds a whole world, so more at once could exhaust the memory.
const MOST_WEIGHED_AT_ONCE: usize = 4;

pub fn names(entries: &[Entry]) -> String {
    entries.iter().map(|entry| entry.name.as_str()).collect::<Vec<_>>().join(",")
}

/// For each contestant, the nanoseconds of one iteration in each round.
pub fn time(case: &Case, entries: &[Entry], process: usize, seconds: f64) -> Result<Vec<Vec<f64>>> {
    let first = (process % entries.len()).to_string();
    let options = [TIME_CHILD, &first, "--seconds", &seconds.to_string()];
    figures(start(case, &names(entries), &options)?)
}

/// For each contestant, the peak bytes of a process of its own, or nothing where that is unknown.
/// For one that sends bytes, it is those.
pub fn weigh(case: &Case, entries: &[&Entry]) -> Result<Vec<Vec<f64>>> {
    let cores = thread::available_parallelism().map_or(1, NonZero::get);
    let mut peaks = Vec::new();
    for batch in entries.chunks(cores.min(MOST_WEIGHED_AT_ONCE)) {
        let children: Vec<_> =
            batch.iter().map(|entry| start(case, &entry.name, &[WEIGH_CHILD])).collect();
        // All must end before an error is returned, or they would disturb the next case.
        let results: Vec<_> = children.into_iter().map(|child| figures(child?)).collect();
        for result in results {
            peaks.push(result?.concat());
        }
    }
    Ok(peaks)
}

pub fn iterate(case: &Case, entries: &[Entry], iterations: usize) -> Result<()> {
    figures(start(case, &names(entries), &["--iterations", &iterations.to_string()])?).map(drop)
}

fn start(case: &Case, contestants: &str, options: &[&str]) -> Result<Child> {
    let mut command = Command::new(env::current_exe()?);
    command.args([&case.name, "--only", contestants]).args(options);
    Ok(command.stdout(Stdio::piped()).spawn()?)
}

fn figures(child: Child) -> Result<Vec<Vec<f64>>> {
    let output = child.wait_with_output()?;
    if !output.status.success() {
        return Err(output.status.to_string().into());
    }
    let numbers = |line: &str| line.split(' ').map(|word| Ok(word.parse()?)).collect();
    String::from_utf8(output.stdout)?.lines().map(numbers).collect()
}

/// Does `task` in this process.
pub fn perform(task: Task, case: &Case, mut entries: Vec<Entry>, seconds: f64) -> Result<()> {
    start_pool(case.threads)?;
    match task {
        Task::Time(first) => {
            level_allocator();
            let first = first % entries.len();
            entries.rotate_left(first);
            let mut routines: Vec<_> = entries.into_iter().map(|entry| (entry.build)()).collect();
            routines.rotate_right(first);
            for samples in rounds::play(&mut routines, case.slice, seconds) {
                println!("{}", samples.iter().map(f64::to_string).collect::<Vec<_>>().join(" "));
            }
            // Dropping worlds of millions would take seconds.
            std::mem::forget(routines);
        }
        Task::Iterate(iterations) => {
            level_allocator();
            run_each(entries, iterations);
        }
        Task::Weigh => {
            let sent = run_each(entries, WEIGHED_ITERATIONS);
            sent.or_else(peak_memory).inspect(|bytes| println!("{bytes}"));
        }
        Task::Report | Task::List => unreachable!("the parent does these"),
    }
    Ok(())
}

/// Returns the bytes that the last one sends, if it sends any.
fn run_each(entries: Vec<Entry>, iterations: usize) -> Option<f64> {
    entries.into_iter().fold(None, |_, entry| {
        let mut routine = (entry.build)();
        routine.run(iterations);
        routine.bytes_sent
    })
}

fn start_pool(threads: Option<usize>) -> Result<()> {
    let builder = rayon::ThreadPoolBuilder::new();
    match threads {
        // The caller is the pool's only thread, so that one thread really means one.
        Some(1) => builder.num_threads(1).use_current_thread().build_global()?,
        Some(threads) => builder.num_threads(threads).build_global()?,
        None => {}
    }
    Ok(())
}

/// Until glibc has freed a large block, it maps each such block afresh and soon returns it. So the
/// first contestant would get other addresses than the rest, and more page faults.
pub fn level_allocator() {
    drop(black_box(Vec::<u8>::with_capacity(31 << 20)));
}

/// The peak resident set in bytes, on Linux, without the pages of the program's own code.
fn peak_memory() -> Option<f64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let kilobytes = |field| {
        let line = status.lines().find_map(|line| line.strip_prefix(field))?;
        line.split_whitespace().next()?.parse::<f64>().ok()
    };
    Some((kilobytes("VmHWM:")? - kilobytes("RssFile:")?) * 1024.0)
}
