//! One contestant's process, seen from outside and from inside.

use std::{
    env, fs,
    path::Path,
    process::Command,
    time::{Duration, Instant},
};

use criterion::{Criterion, SamplingMode};

use super::{Options, Result, outcome::Figures};
use crate::{Entry, Routine, cases::Case};

const WARM_UP: Duration = Duration::from_millis(100);
const MEASUREMENT: Duration = Duration::from_millis(400);
/// Starts the line on which the child hands over its figures, among criterion's own output.
const FIGURES: &str = "nanoseconds, peak bytes:";

/// Runs `entry` in a child process.
pub fn launch(case: &Case, entry: &Entry, options: &Options, output: &Path) -> Result<Figures> {
    let mut command = Command::new(env::current_exe()?);
    command.args([&case.name, "--contestant", entry.name]);
    // Without a home, criterion would run `cargo metadata` in every child to find one.
    command.env("CRITERION_HOME", output);
    if let Some(iterations) = options.iterations {
        command.args(["--iterations", &iterations.to_string()]);
    }
    let child = command.output()?;
    if !child.status.success() {
        return Err(format!("{}\n{}", child.status, String::from_utf8_lossy(&child.stderr)).into());
    }
    let stdout = String::from_utf8_lossy(&child.stdout);
    let line = stdout.lines().find_map(|line| line.strip_prefix(FIGURES));
    let (nanos, peak) = serde_json::from_str(line.ok_or("it printed no figures")?)?;
    Ok(Figures { nanos, peak })
}

/// Runs `entry` in this process, and prints its figures.
pub fn perform(case: &Case, entry: Entry, options: &Options, output: &Path) -> Result<()> {
    match case.threads {
        // The caller is the pool's only thread, so that one thread really means one.
        Some(1) => {
            rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global()?
        }
        Some(threads) => rayon::ThreadPoolBuilder::new().num_threads(threads).build_global()?,
        None => {}
    }
    let mut routine = (entry.build)();
    let nanos = match options.iterations {
        Some(iterations) => {
            (0..iterations).for_each(|_| routine.once());
            None
        }
        None => {
            let directory = output.join("criterion").join(&case.name).join(entry.name);
            Some(measure(&mut routine, &directory)?)
        }
    };
    println!("{FIGURES} {}", serde_json::to_string(&(nanos, peak_memory()))?);
    Ok(())
}

/// The lowest decile of criterion's samples: other load only ever adds time, and the minimum
/// would reward one lucky sample. The samples are short, so that some fall between disturbances.
fn measure(routine: &mut Routine, directory: &Path) -> Result<f64> {
    // The first run pays for lazy set-up, and would mislead criterion's estimate.
    routine.once();
    let start = Instant::now();
    routine.once();
    let samples = (MEASUREMENT.div_duration_f64(start.elapsed()) as usize).clamp(10, 100);

    if directory.exists() {
        fs::remove_dir_all(directory)?;
    }
    let mut criterion = Criterion::default()
        .output_directory(directory)
        .without_plots()
        .warm_up_time(WARM_UP)
        .measurement_time(MEASUREMENT)
        .sample_size(samples)
        .nresamples(1001);
    let mut group = criterion.benchmark_group("case");
    group.sampling_mode(SamplingMode::Flat).bench_function("run", |bencher| routine.time(bencher));
    group.finish();

    let mut sample: serde_json::Value =
        serde_json::from_slice(&fs::read(directory.join("case/run/new/sample.json"))?)?;
    let times: Vec<f64> = serde_json::from_value(sample["times"].take())?;
    let iterations: Vec<f64> = serde_json::from_value(sample["iters"].take())?;
    let mut each: Vec<f64> = times.iter().zip(iterations).map(|(time, n)| time / n).collect();
    each.sort_by(f64::total_cmp);
    Ok(each[each.len() / 10])
}

/// The peak resident set in bytes, on Linux.
fn peak_memory() -> Option<f64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    Some(line.split_whitespace().next()?.parse::<f64>().ok()? * 1024.0)
}
