//! The command line.

use super::Result;

const USAGE: &str = "\
usage: cargo bench -p turnstile-benches -- [FILTER]... [OPTION]...
  FILTER             run the cases whose names contain it
  --list             name the cases and their contestants
  --rounds N         go round each case's contestants N times, and keep each one's best
  --iterations N     run each contestant N times, and time nothing
  --contestant NAME  run one contestant of one case in this process, as for a profiler";

pub struct Options {
    pub filters: Vec<String>,
    pub list: bool,
    pub rounds: usize,
    pub iterations: Option<usize>,
    pub contestant: Option<String>,
}

impl Options {
    pub fn parse(mut args: impl Iterator<Item = String>) -> Result<Self> {
        let mut options = Self {
            filters: Vec::new(),
            list: false,
            rounds: 1,
            iterations: None,
            contestant: None,
        };
        let mut benchmarking = false;
        while let Some(arg) = args.next() {
            let mut value = || args.next().ok_or_else(|| format!("{arg} needs a value\n{USAGE}"));
            let number = |text: String| {
                text.parse::<usize>().map_err(|_| format!("{arg} needs a number, not `{text}`"))
            };
            match arg.as_str() {
                "--bench" => benchmarking = true,
                "--list" => options.list = true,
                "--rounds" => options.rounds = number(value()?)?.max(1),
                "--iterations" => options.iterations = Some(number(value()?)?),
                "--contestant" => options.contestant = Some(value()?),
                _ if arg.starts_with('-') => {
                    return Err(format!("unknown option {arg}\n{USAGE}").into());
                }
                _ => options.filters.push(arg),
            }
        }
        // `cargo test --all-targets` starts us unoptimised and without `--bench`. Worlds of
        // millions would take it many minutes.
        options.list |= !benchmarking && options.iterations.is_none();
        Ok(options)
    }

    pub fn selects(&self, case: &str) -> bool {
        self.filters.is_empty() || self.filters.iter().any(|filter| case.contains(filter))
    }

    pub fn measures(&self) -> bool {
        !self.list && self.iterations.is_none()
    }
}
