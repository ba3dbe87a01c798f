//! The report, as Markdown.

use super::outcome::Outcome;
use crate::{
    Library,
    cases::{Goal, Metric},
};

pub fn render(outcomes: &[Outcome]) -> String {
    let ratios = outcomes
        .iter()
        .flat_map(|outcome| outcome.case.goals.iter().map(|goal| ratio_row(outcome, goal)));
    let tables = [
        table(
            "| Case | Turnstile | Best peer | Its figure | Ratio | Target | Verdict | specs |\n|---|--:|---|--:|--:|--:|---|--:|",
            ratios,
        ),
        table(
            "| Case | Every contestant, fastest first |\n|---|---|",
            outcomes.iter().map(field_row),
        ),
        table(
            "| Case | Time and peak memory for each entity |\n|---|---|",
            outcomes.iter().filter_map(per_entity_row),
        ),
    ];
    tables.into_iter().flatten().collect::<Vec<_>>().join("\n")
}

fn table(head: &str, rows: impl Iterator<Item = Vec<String>>) -> Option<String> {
    let body: String = rows.map(|cells| format!("| {} |\n", cells.join(" | "))).collect();
    (!body.is_empty()).then(|| format!("{head}\n{body}"))
}

fn ratio_row(outcome: &Outcome, goal: &Goal) -> Vec<String> {
    let figure = |libraries: &[Library]| {
        let (_, value) = outcome.best(libraries, goal.metric)?;
        Some(match goal.metric {
            Metric::Time => time(value),
            Metric::PeakMemory => format!("{} MB", rounded(value / 1e6)),
        })
    };
    [
        Some(outcome.title(goal)),
        figure(&[goal.ours]),
        outcome.best(goal.rivals, goal.metric).map(|(name, _)| name.to_owned()),
        figure(goal.rivals),
        outcome.ratio(goal).map(rounded),
        goal.target.map(|target| target.to_string()),
        outcome.held(goal).map(|held| if held { "held" } else { "**missed**" }.to_owned()),
        figure(&[Library::Specs]),
    ]
    .map(|cell| cell.unwrap_or_else(|| "–".to_owned()))
    .into()
}

fn field_row(outcome: &Outcome) -> Vec<String> {
    let mut field: Vec<_> = outcome
        .scores
        .iter()
        .filter_map(|score| Some((score.name, score.figures.nanos?)))
        .collect();
    field.sort_by(|a, b| a.1.total_cmp(&b.1));
    let field: Vec<_> =
        field.iter().map(|(name, nanos)| format!("{name} {}", time(*nanos))).collect();
    vec![outcome.case.name.clone(), field.join(", ")]
}

fn per_entity_row(outcome: &Outcome) -> Option<Vec<String>> {
    let entities = outcome.case.entities? as f64;
    let field = outcome.scores.iter().filter_map(|score| {
        let bytes = score.figures.peak.map(|peak| format!(" and {:.0} B", peak / entities));
        Some(format!(
            "{} {}{}",
            score.name,
            time(score.figures.nanos? / entities),
            bytes.unwrap_or_default()
        ))
    });
    Some(vec![outcome.case.name.clone(), field.collect::<Vec<_>>().join(", ")])
}

fn time(nanos: f64) -> String {
    let units = [(1e9, "s"), (1e6, "ms"), (1e3, "µs")];
    let (size, unit) = units.into_iter().find(|&(size, _)| nanos >= size).unwrap_or((1.0, "ns"));
    format!("{} {unit}", rounded(nanos / size))
}

/// Three significant digits.
pub fn rounded(value: f64) -> String {
    let decimals = (2.0 - value.log10().floor()).clamp(0.0, 6.0) as usize;
    format!("{value:.decimals$}")
}
