//! A case's figures, and how they compare.

use super::quartiles::Quartiles;
use crate::{
    Entry, Library,
    case::{Case, Goal, Metric, Target},
};

/// One contestant's samples. Those at one position come from the same round for all contestants.
pub struct Score<'a> {
    pub entry: &'a Entry,
    pub metric: Metric,
    samples: Vec<f64>,
}

pub struct Outcome<'a> {
    pub case: &'a Case,
    pub scores: Vec<Score<'a>>,
}

/// A goal's line in the table. A figure is missing where one of its contestants did not run.
pub struct Row<'a> {
    pub title: String,
    pub ours: &'a Score<'a>,
    pub rival: Option<&'a Score<'a>>,
    pub target: Option<Target>,
    pub ratio: Option<Quartiles>,
}

impl Score<'_> {
    pub fn median(&self) -> f64 {
        Quartiles::of(self.samples.iter().copied()).median
    }

    pub fn mean(&self) -> f64 {
        self.samples.iter().sum::<f64>() / self.samples.len() as f64
    }

    fn over(&self, other: &Self) -> Quartiles {
        Quartiles::of(self.samples.iter().zip(&other.samples).map(|(ours, theirs)| ours / theirs))
    }
}

impl<'a> Outcome<'a> {
    pub fn new(case: &'a Case) -> Self {
        Self { case, scores: Vec::new() }
    }

    pub fn record(&mut self, entry: &'a Entry, metric: Metric, samples: Vec<f64>) {
        let is_same = |score: &&mut Score| score.entry.name == entry.name && score.metric == metric;
        match self.scores.iter_mut().find(is_same) {
            Some(score) => score.samples.extend(samples),
            None if samples.is_empty() => {}
            None => self.scores.push(Score { entry, metric, samples }),
        }
    }

    pub fn rows(&self) -> impl Iterator<Item = Row<'_>> {
        self.case.goals.iter().filter_map(|goal| self.row(goal))
    }

    fn row(&self, goal: &Goal) -> Option<Row<'_>> {
        let ours = self.best(&[goal.ours], goal.metric)?;
        let rival = self.best(goal.rivals, goal.metric);
        let note = match (goal.metric, goal.ours) {
            (Metric::PeakMemory, _) => "peak memory",
            (Metric::Bytes, _) => "bytes",
            (Metric::Time, Library::Compat) => "specs API",
            (Metric::Time, _) => "own API",
        };
        Some(Row {
            title: format!("{} ({note})", self.case.name),
            ours,
            rival,
            target: goal.target,
            ratio: rival.map(|rival| ours.over(rival)),
        })
    }

    /// One contestant for all rounds. The fastest of each round would profit from the noise.
    fn best(&self, libraries: &[Library], metric: Metric) -> Option<&Score<'_>> {
        self.scores
            .iter()
            .filter(|score| score.metric == metric && libraries.contains(&score.entry.library))
            .min_by(|a, b| a.median().total_cmp(&b.median()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ratio_pairs_each_round_with_the_fastest_rivals() {
        let case = crate::cases::all().into_iter().find(|case| case.name == "join/for_each");
        let case = case.unwrap();
        let field = [
            (Library::Compat, "compat", [5.0, 40.0, 30.0]),
            (Library::Specs, "specs", [1.0, 90.0, 90.0]),
            (Library::Hecs, "hecs", [10.0, 80.0, 20.0]),
            (Library::Reference, "slices", [1.0, 1.0, 1.0]),
        ]
        .map(|(library, name, samples)| (library.entry(name, || unreachable!()), samples));
        let mut outcome = Outcome::new(&case);
        assert_eq!(outcome.rows().count(), 0);
        for (entry, samples) in &field {
            outcome.record(entry, Metric::Time, samples.to_vec());
        }
        let row = outcome.rows().next().unwrap();
        assert_eq!(row.rival.unwrap().entry.name, "hecs");
        assert_eq!(row.ratio, Some(Quartiles { low: 0.5, median: 0.5, high: 1.0 }));
    }
}
