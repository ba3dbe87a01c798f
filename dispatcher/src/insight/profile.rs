//! Where one frame's time went.

use std::{fmt, time::Duration};

use super::waits::steps_and_waits;
use crate::steps::{Step, SystemRun};

/// The times of the latest frame. Printing it gives a table.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Profile {
    /// One entry for each node of the [`Graph`](super::Graph), in the same order.
    pub systems: Vec<SystemProfile>,
    /// The positions in `systems` of the longest chain of systems that wait for each other. No number
    /// of threads makes the frame shorter than this chain.
    pub critical_path: Vec<usize>,
}

/// One system's times in one frame, summed over its turns.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SystemProfile {
    /// The system's name.
    pub name: String,
    /// How many times it ran. In the fixed-timestep stage that may be none, or several.
    pub runs: u32,
    /// How many times a run condition kept it from running.
    pub skipped: u32,
    /// The time from the drawing of its ticket to its start.
    pub waiting: Duration,
    /// The time from its start to its end.
    pub running: Duration,
    /// When and where it ran, for a timeline.
    pub turns: Vec<SystemRun>,
}

/// For each step, when its plan began. Each begins as the one before it ends.
fn starts_of(plans: &[&[Step]]) -> Vec<Duration> {
    let (mut starts, mut start) = (Vec::new(), Duration::ZERO);
    for steps in plans {
        starts.extend(steps.iter().map(|_| start));
        let turns = steps.iter().flat_map(|step| &step.turns);
        start += turns.map(|turn| turn.start + turn.running).max().unwrap_or_default();
    }
    starts
}

impl Profile {
    pub(crate) fn of(plans: &[&[Step]]) -> Self {
        // A chain is its length and its last system. Each step gets the longest that ends with it.
        let mut chains: Vec<(Duration, Option<usize>)> = Vec::new();
        let [mut longest, mut before_barrier] = [(Duration::ZERO, None); 2];
        let (mut systems, mut links_before) = (Vec::new(), Vec::new());
        for ((step, waits), start) in steps_and_waits(plans).into_iter().zip(starts_of(plans)) {
            if step.behind_barrier {
                before_barrier = longest;
            }
            let mut chain =
                waits.iter().map(|(from, _)| chains[*from]).fold(before_barrier, Ord::max);
            if !step.is_junction() {
                links_before.push(chain.1);
                chain = (chain.0 + step.timing.running, Some(systems.len()));
                systems.push(SystemProfile {
                    name: step.title().to_owned(),
                    runs: step.timing.runs,
                    skipped: step.timing.skipped,
                    waiting: step.timing.waiting,
                    running: step.timing.running,
                    turns: Vec::from_iter(
                        step.turns
                            .iter()
                            .map(|&turn| SystemRun { start: start + turn.start, ..turn }),
                    ),
                });
            }
            longest = chain.max(longest);
            chains.push(chain);
        }
        let backwards = std::iter::successors(longest.1, |&position| links_before[position]);
        let mut critical_path: Vec<_> = backwards.filter(|&link| systems[link].runs > 0).collect();
        critical_path.reverse();
        Self { systems, critical_path }
    }

    /// The running time along the critical path.
    pub fn critical_time(&self) -> Duration {
        self.critical_path
            .iter()
            .filter_map(|&link| self.systems.get(link))
            .map(|system| system.running)
            .sum()
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let micros = |time: Duration| time.as_secs_f64() * 1e6;
        writeln!(f, "{:>12} {:>12} {:>5}   system", "running µs", "waiting µs", "runs")?;
        for (position, system) in self.systems.iter().enumerate() {
            let mark = if self.critical_path.binary_search(&position).is_ok() { '*' } else { ' ' };
            let (running, waiting) = (micros(system.running), micros(system.waiting));
            let (runs, name) = (system.runs, printable(&system.name));
            write!(f, "{running:>12.1} {waiting:>12.1} {runs:>5} {mark} {name}")?;
            match system.skipped {
                0 => writeln!(f)?,
                1 => writeln!(f, " (skipped)")?,
                times => writeln!(f, " (skipped {times} times)")?,
            }
        }
        let total = micros(self.systems.iter().map(|system| system.running).sum());
        write!(
            f,
            "{total:>12.1} in all, {:.1} on the critical path (*)",
            micros(self.critical_time())
        )
    }
}

/// Spells out control characters, so that a name cannot break a line or steer a terminal.
pub(super) fn printable(name: &str) -> String {
    let spell =
        |next: char| if next.is_control() { next.escape_debug().to_string() } else { next.into() };
    name.chars().map(spell).collect()
}
