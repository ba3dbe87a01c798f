//! Every case, with its target.

use crate::{
    Library::{self, Baseline, Bevy, Compat, Hecs, Legion, Shipyard, Specs, Turnstile},
    population::{Kind, Mix, Population},
    work::{Executor, Feature, Join, Shape, SpecsOnly, Storage, Style, Work},
};

const PEERS: &[Library] = &[Specs, Bevy, Hecs, Legion, Shipyard];
const MILLION: usize = 1_000_000;

pub struct Case {
    pub name: String,
    pub work: Work,
    pub goals: Vec<Goal>,
    /// `None` takes every core.
    pub threads: Option<usize>,
    /// Set where the report should also divide the figures by the number of entities.
    pub entities: Option<usize>,
}

/// One row of the table: our figure as a multiple of the best rival's.
pub struct Goal {
    pub ours: Library,
    pub rivals: &'static [Library],
    pub metric: Metric,
    pub target: Option<f64>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Metric {
    Time,
    PeakMemory,
}

impl Case {
    fn new(name: impl Into<String>, work: Work) -> Self {
        Self { name: name.into(), work, goals: Vec::new(), threads: None, entities: None }
    }

    fn goal(
        mut self,
        ours: Library,
        rivals: &'static [Library],
        target: impl Into<Option<f64>>,
    ) -> Self {
        self.goals.push(Goal { ours, rivals, metric: Metric::Time, target: target.into() });
        self
    }

    fn specs_api(self, target: impl Into<Option<f64>>) -> Self {
        self.goal(Compat, PEERS, target)
    }

    fn own_api(self, target: f64) -> Self {
        self.goal(Turnstile, PEERS, target)
    }

    /// specs and the baseline run even where no goal names them, for scale.
    pub fn admits(&self, library: Library) -> bool {
        matches!(library, Specs | Baseline)
            || self.goals.iter().any(|goal| goal.ours == library || goal.rivals.contains(&library))
    }
}

pub fn all() -> Vec<Case> {
    [joins(), placement(), changes(), systems(), specs_only(), tickets(), game(), sizes()]
        .into_iter()
        .flatten()
        .collect()
}

fn join(name: &str, join: Join) -> Case {
    Case::new(format!("join/{name}"), Work::Join(join))
}

fn joins() -> Vec<Case> {
    let pairs = Population::pairs(20_000);
    let stored = |storage, population| Join { storage, ..Join::two_terms(population) };
    let share = |percent| Join::two_terms(Population::new(100_000, Mix::Pairs(percent)));
    vec![
        join("for_each", Join::two_terms(pairs)).specs_api(0.95),
        join("plain-for", Join { style: Style::For, ..Join::two_terms(pairs) }).specs_api(1.0),
        join("dense-in-order", stored(Storage::Dense, pairs)).specs_api(1.1),
        join("dense-churned", stored(Storage::Dense, pairs.churned(1, pairs.count / 3)))
            .specs_api(5.0),
        join("paged", stored(Storage::Paged, pairs)).own_api(1.1),
        join("1000-mixes", Join::two_terms(Population::new(20_000, Mix::Tagged))).specs_api(0.25),
        join("random-50%", share(50)).specs_api(3.2),
        join("random-2%", share(2)).specs_api(7.5),
        Case::new("lookup/random-order", Work::Lookup(Population::pairs(100_000))).specs_api(1.1),
    ]
}

fn placement() -> Vec<Case> {
    let bundles = |name: &str, percent, rounds| {
        let population = Population::new(100_000, Mix::Bundles(percent)).churned(rounds, 5_000);
        Case::new(format!("bundles/{name}"), Work::Join(Join::two_terms(population)))
    };
    vec![
        bundles("fresh-50%", 50, 0).own_api(1.0),
        bundles("fresh-2%", 2, 0).own_api(1.2),
        bundles("churned-50%", 50, 100).own_api(1.3),
        bundles("churned-2%", 2, 100).own_api(1.3),
    ]
}

fn changes() -> Vec<Case> {
    vec![
        Case::new("component/add-remove", Work::AddRemove).specs_api(0.8),
        Case::new("component/lazy", Work::AddRemoveDeferred).specs_api(0.5),
        Case::new("component/toggle", Work::Toggle).own_api(0.5),
        Case::new("spawn/single", Work::SpawnDelete).specs_api(3.0).own_api(1.0),
        Case::new("spawn/batch", Work::SpawnBatch).own_api(1.0),
        Case::new("spawn/commands", Work::SpawnDeleteDeferred).own_api(0.8),
        Case::new("tracked/read-10-of-1m", Work::ReadChanges(Population::pairs(MILLION))).goal(
            Turnstile,
            &[Bevy, Shipyard],
            0.01,
        ),
        Case::new("tracked/write-all", Work::WriteTracked(Population::pairs(100_000))).goal(
            Turnstile,
            &[Bevy],
            1.0,
        ),
    ]
}

fn systems() -> Vec<Case> {
    vec![
        Case::new("parallel/mandelbrot", Work::Mandelbrot).specs_api(1.03),
        Case::new("parallel/chains", Work::Chains).specs_api(1.03),
        Case::new("empty-systems/parallel", Work::EmptySystems(Executor::Parallel)).specs_api(0.35),
        Case::new("empty-systems/sequential", Work::EmptySystems(Executor::Sequential))
            .specs_api(1.25),
        Case::new("empty-systems/functions", Work::EmptySystems(Executor::Either)).goal(
            Turnstile,
            &[Bevy],
            0.5,
        ),
    ]
}

fn specs_only() -> Vec<Case> {
    [
        ("flagged-join", SpecsOnly::Flagged, 20_000),
        ("deref-flagged-join", SpecsOnly::DerefFlagged, 20_000),
        ("restricted-join", SpecsOnly::Restricted, 20_000),
        ("lend-join-get", SpecsOnly::LendGet, 20_000),
        ("entries", SpecsOnly::Entries, 20_000),
        ("save", SpecsOnly::Save, 20_000),
        ("load-20k", SpecsOnly::Load, 20_000),
        ("load-1m", SpecsOnly::Load, MILLION),
    ]
    .into_iter()
    .map(|(name, part, count)| Case {
        entities: matches!(part, SpecsOnly::Load).then_some(count),
        ..Case::new(format!("specs/{name}"), Work::Specs(part, count)).goal(Compat, &[Specs], 1.0)
    })
    .collect()
}

fn tickets() -> Vec<Case> {
    let with = |feature| Work::GameWith(feature, 100_000);
    [
        ("ticket/uncontended", Work::Ticket, 10.0),
        ("ticket/shared-dispatcher", with(Feature::SharedDispatcher), 1.05),
        ("ticket/shared-schedule", with(Feature::SharedSchedule), 1.05),
        ("profiling/on", with(Feature::Profiling), 1.02),
    ]
    .into_iter()
    .map(|(name, work, target)| Case::new(name, work).goal(Turnstile, &[Baseline], target))
    .collect()
}

fn game() -> Vec<Case> {
    let mut cases = Vec::new();
    for (size, count) in [("1k", 1_000), ("100k", 100_000), ("1m", MILLION)] {
        for (suffix, threads, executor) in
            [("1-thread", 1, Executor::Sequential), ("2-threads", 2, Executor::Either)]
        {
            let mut case = Case::new(format!("game/{size}-{suffix}"), Work::Game(count, executor))
                .goal(Compat, &[Specs], 0.5)
                .goal(Turnstile, &[Bevy], 0.9);
            case.threads = Some(threads);
            if count == MILLION {
                let metric = Metric::PeakMemory;
                case.goals.push(Goal {
                    ours: Turnstile,
                    rivals: &[Bevy],
                    metric,
                    target: Some(1.0),
                });
            }
            cases.push(case);
        }
    }
    cases
}

/// No targets: these show whether the figures above hold for other shapes and counts.
fn sizes() -> Vec<Case> {
    let shaped =
        |shape, kind| Join { shape, ..Join::two_terms(Population::new(20_000, Mix::Only(kind))) };
    let terms = (1..=6).map(|n| join(&format!("terms-{n}"), shaped(Shape::Terms(n), Kind::Six)));
    let widths = [
        join("width-3", shaped(Shape::Wide3, Kind::Wide3)),
        join("width-16", shaped(Shape::Wide16, Kind::Wide16)),
    ];
    let counts = [("100", 100), ("1m", MILLION), ("10m", 10 * MILLION)].map(|(name, count)| Case {
        entities: (count >= MILLION).then_some(count),
        ..join(&format!("count-{name}"), Join::two_terms(Population::pairs(count)))
    });
    terms.chain(widths).chain(counts).map(|case| case.specs_api(None)).collect()
}
