//! The command line.

use std::{path::PathBuf, str::FromStr};

use super::Result;
use crate::case::Case;

const USAGE: &str = "\
usage: ratios [CASE]... [OPTION]...
  CASE            the case of that name, or else those whose names contain it
  --list          name the cases and their contestants
  --only A,B      let only these contestants take part
  --seconds S     time each case for S seconds, or a slow one for up to 3 S (default 2)
  --processes N   time each case in N processes, and pool their rounds (default 1)
  --iterations N  run each contestant N times and time nothing, as for a profiler
  --output DIR    where the report goes (default: bench-report, beside this program)";

/// The options with which the program starts its own children.
pub const TIME_CHILD: &str = "--time-child";
pub const WEIGH_CHILD: &str = "--weigh-child";

#[derive(Clone, Copy)]
pub enum Task {
    Report,
    List,
    Iterate(usize),
    /// Print a line of samples for each contestant. The one at this position is built first.
    Time(usize),
    /// Print the peak memory of a process that runs the contestant.
    Weigh,
}

pub struct Options {
    pub task: Task,
    filters: Vec<String>,
    pub only: Vec<String>,
    pub seconds: f64,
    pub processes: usize,
    pub output: Option<PathBuf>,
}

impl Options {
    pub fn parse(mut args: impl Iterator<Item = String>) -> Result<Self> {
        let mut options = Self {
            task: Task::Report,
            filters: Vec::new(),
            only: Vec::new(),
            seconds: 2.0,
            processes: 1,
            output: None,
        };
        while let Some(arg) = args.next() {
            let mut value = || {
                let value = args.next().filter(|value| !value.starts_with("--"));
                value.ok_or_else(|| format!("{arg} needs a value\n{USAGE}"))
            };
            match arg.as_str() {
                "--list" => options.task = Task::List,
                "--only" => options.only.extend(value()?.split(',').map(str::to_owned)),
                "--seconds" => options.seconds = number(&arg, &value()?)?,
                "--processes" => options.processes = number(&arg, &value()?)?,
                "--iterations" => options.task = Task::Iterate(number(&arg, &value()?)?),
                "--output" => options.output = Some(value()?.into()),
                TIME_CHILD => options.task = Task::Time(number(&arg, &value()?)?),
                WEIGH_CHILD => options.task = Task::Weigh,
                _ if arg.starts_with('-') => {
                    return Err(format!("unknown option {arg}\n{USAGE}").into());
                }
                _ => options.filters.push(arg),
            }
        }
        if !(options.seconds.is_finite() && options.seconds > 0.0) || options.processes == 0 {
            return Err("--seconds and --processes must be above 0".into());
        }
        if cfg!(debug_assertions) && matches!(options.task, Task::Report) {
            return Err(
                "times of an unoptimised build mean nothing; pass --release to cargo".into()
            );
        }
        Ok(options)
    }

    pub fn select(&self, cases: Vec<Case>) -> Result<Vec<Case>> {
        let mut chosen = vec![self.filters.is_empty(); cases.len()];
        for filter in &self.filters {
            let is_full_name = cases.iter().any(|case| case.name == *filter);
            let matches = |case: &Case| {
                if is_full_name { case.name == *filter } else { case.name.contains(filter) }
            };
            if !cases.iter().any(matches) {
                return Err(format!("no case matches `{filter}`; --list names them").into());
            }
            chosen.iter_mut().zip(&cases).for_each(|(chosen, case)| *chosen |= matches(case));
        }
        Ok(cases.into_iter().zip(chosen).filter_map(|(case, is)| is.then_some(case)).collect())
    }
}

fn number<T: FromStr>(option: &str, text: &str) -> Result<T> {
    text.parse().map_err(|_| format!("{option} needs a number, not `{text}`").into())
}
