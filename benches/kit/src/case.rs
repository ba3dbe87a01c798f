//! What a case is: a piece of work, how it is sliced, and the rows that it adds to the table.

use crate::{Library, Work};

pub struct Case {
    pub name: String,
    pub work: Work,
    pub goals: Vec<Goal>,
    /// The size of the global pool. `None` takes every core.
    pub threads: Option<usize>,
    pub slice: Slice,
}

/// One row of the table: our figure as a multiple of the best rival's.
pub struct Goal {
    pub ours: Library,
    pub rivals: &'static [Library],
    pub metric: Metric,
    pub target: Option<Target>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Metric {
    Time,
    PeakMemory,
    /// What one iteration sends.
    Bytes,
}

#[derive(Clone, Copy)]
pub enum Target {
    AtMost(f64),
    /// No further from 1 than this, in either direction.
    Within(f64),
}

/// What a contestant does in one turn.
#[derive(Clone, Copy)]
pub enum Slice {
    /// As many iterations as fill a few milliseconds.
    Calibrated,
    /// The same iterations for all, so that worlds which keep changing share one history.
    Counted { warm_up: usize, timed: usize },
    /// One iteration, after the caches have been filled with something else.
    Cold,
}

impl Case {
    pub fn new(name: impl Into<String>, work: Work) -> Self {
        Self { name: name.into(), work, goals: Vec::new(), threads: None, slice: Slice::Calibrated }
    }

    pub fn goal(
        self,
        ours: Library,
        rivals: &'static [Library],
        target: impl Into<Option<f64>>,
    ) -> Self {
        let target = target.into().map(Target::AtMost);
        self.with(Goal { ours, rivals, metric: Metric::Time, target })
    }

    pub fn memory_goal(
        self,
        ours: Library,
        rivals: &'static [Library],
        target: impl Into<Option<f64>>,
    ) -> Self {
        let target = target.into().map(Target::AtMost);
        self.with(Goal { ours, rivals, metric: Metric::PeakMemory, target })
    }

    pub fn with(mut self, goal: Goal) -> Self {
        self.goals.push(goal);
        self
    }

    pub fn on_threads(self, threads: usize) -> Self {
        Self { threads: Some(threads), ..self }
    }

    pub fn sliced(self, slice: Slice) -> Self {
        Self { slice, ..self }
    }

    /// Whether `library` is Turnstile's side of some row.
    pub fn judges(&self, library: Library) -> bool {
        self.goals.iter().any(|goal| goal.ours == library)
    }

    /// Whether some row needs that figure from `library`.
    pub fn needs(&self, library: Library, metric: Metric) -> bool {
        self.goals
            .iter()
            .filter(|goal| goal.metric == metric)
            .any(|goal| goal.ours == library || goal.rivals.contains(&library))
    }
}

impl Target {
    pub fn is_met_by(self, ratio: f64) -> bool {
        match self {
            Self::AtMost(limit) => ratio <= limit,
            Self::Within(margin) => (ratio - 1.0).abs() <= margin,
        }
    }
}
