//! Where one frame's time went.

use std::{fmt, time::Duration};

use super::Graph;
use crate::planner::Step;

/// The times of the latest frame. Printing it gives a table.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Profile {
    /// One entry for each node of the [`Graph`], in the same order.
    pub systems: Vec<SystemProfile>,
    /// The positions in `systems` of the longest chain of systems that wait for each other. No number
    /// of threads makes the frame shorter than this chain.
    pub critical_path: Vec<usize>,
}

/// One system's times in one frame, summed over its runs.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SystemProfile {
    /// The system's name.
    pub name: String,
    /// How many turns it had. In the fixed-timestep stage that may be none, or several.
    pub runs: u32,
    /// The time from the drawing of its ticket to its start.
    pub waiting: Duration,
    /// The time from its start to its end.
    pub running: Duration,
}

impl Profile {
    pub(crate) fn of(plans: &[&[Step]]) -> Self {
        let system = |step: &Step| SystemProfile {
            name: step.name.to_string(),
            runs: step.timing.runs,
            waiting: step.timing.waiting,
            running: step.timing.running,
        };
        let systems: Vec<_> = plans.iter().copied().flatten().map(system).collect();

        // For each system: the length of the longest chain that ends in it, and the link before.
        let mut chains: Vec<_> = systems.iter().map(|system| (system.running, None)).collect();
        for edge in Graph::of(plans).edges {
            let through = (chains[edge.from].0 + systems[edge.to].running, Some(edge.from));
            chains[edge.to] = chains[edge.to].max(through);
        }
        let last = (0..chains.len()).max_by_key(|&position| chains[position].0);
        let backwards = std::iter::successors(last, |&position| chains[position].1);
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
            let mark = if self.critical_path.contains(&position) { '*' } else { ' ' };
            let (running, waiting) = (micros(system.running), micros(system.waiting));
            let (runs, name) = (system.runs, printable(&system.name));
            writeln!(f, "{running:>12.1} {waiting:>12.1} {runs:>5} {mark} {name}")?;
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
