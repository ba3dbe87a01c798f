//! A case's figures, and how they compare.

use crate::{
    Entry, Library,
    cases::{Case, Goal, Metric},
};

#[derive(Clone, Copy)]
pub struct Figures {
    pub nanos: Option<f64>,
    pub peak: Option<f64>,
}

pub struct Score {
    pub library: Library,
    pub name: &'static str,
    pub figures: Figures,
}

pub struct Outcome {
    pub case: Case,
    pub scores: Vec<Score>,
}

impl Outcome {
    pub fn new(case: Case) -> Self {
        Self { case, scores: Vec::new() }
    }

    /// Keeps the fastest round of each contestant.
    pub fn record(&mut self, entry: &Entry, figures: Figures) {
        match self.scores.iter_mut().find(|score| score.name == entry.name) {
            Some(score) if figures.nanos < score.figures.nanos => score.figures = figures,
            Some(_) => {}
            None => self.scores.push(Score { library: entry.library, name: entry.name, figures }),
        }
    }

    /// The contestant with the lowest figure among those of `libraries`, and that figure.
    pub fn best(&self, libraries: &[Library], metric: Metric) -> Option<(&'static str, f64)> {
        self.scores
            .iter()
            .filter(|score| libraries.contains(&score.library))
            .filter_map(|score| match metric {
                Metric::Time => Some((score.name, score.figures.nanos?)),
                Metric::PeakMemory => Some((score.name, score.figures.peak?)),
            })
            .min_by(|a, b| a.1.total_cmp(&b.1))
    }

    pub fn ratio(&self, goal: &Goal) -> Option<f64> {
        Some(self.best(&[goal.ours], goal.metric)?.1 / self.best(goal.rivals, goal.metric)?.1)
    }

    /// `None` without a target, or without both figures.
    pub fn held(&self, goal: &Goal) -> Option<bool> {
        Some(self.ratio(goal)? <= goal.target?)
    }

    pub fn title(&self, goal: &Goal) -> String {
        let note = match (goal.metric, goal.ours) {
            (Metric::PeakMemory, _) => "peak memory",
            (Metric::Time, Library::Compat) => "specs API",
            (Metric::Time, _) => "own API",
        };
        format!("{} ({note})", self.case.name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_best_round_meets_the_fastest_rival() {
        let case = crate::cases::all().into_iter().find(|case| case.name == "join/for_each");
        let mut outcome = Outcome::new(case.unwrap());
        assert_eq!(outcome.held(&outcome.case.goals[0]), None);
        for (library, name, nanos) in [
            (Library::Compat, "compat", 12.0),
            (Library::Compat, "compat", 9.0),
            (Library::Compat, "compat", 11.0),
            (Library::Specs, "specs", 80.0),
            (Library::Hecs, "hecs", 10.0),
            (Library::Baseline, "slices", 5.0),
        ] {
            let entry = library.entry(name, || unreachable!());
            outcome.record(&entry, Figures { nanos: Some(nanos), peak: None });
        }
        assert_eq!(outcome.ratio(&outcome.case.goals[0]), Some(0.9));
        assert_eq!(outcome.held(&outcome.case.goals[0]), Some(true));
    }
}
