//! The report, as Markdown.

use super::{
    outcome::{Outcome, Row, Score},
    quartiles::Quartiles,
};
use crate::case::{Metric, Target};

/// Each column's heading and alignment.
const COLUMNS: [(&str, &str); 7] = [
    ("Case", "---"),
    ("Turnstile", "--:"),
    ("Best peer", "---"),
    ("Its figure", "--:"),
    ("Ratio", "--:"),
    ("Quartiles", "--:"),
    ("Target", "--:"),
];

/// A mean this far above the median is shown, since a median hides costs that come seldom.
const NOTABLE_MEAN: f64 = 1.1;

pub fn render(outcomes: &[Outcome]) -> String {
    let rows: Vec<_> = outcomes.iter().flat_map(Outcome::rows).collect();
    let fields = outcomes.iter().flat_map(|outcome| {
        [Metric::Time, Metric::PeakMemory, Metric::Bytes]
            .into_iter()
            .filter_map(|metric| field(outcome, metric))
    });
    [
        table(&COLUMNS, rows.iter().map(cells)),
        table(&[("Case", "---"), ("Every contestant's median, best first", "---")], fields),
    ]
    .join("\n")
}

fn table(columns: &[(&str, &str)], rows: impl Iterator<Item = Vec<String>>) -> String {
    let (headings, alignments): (Vec<_>, Vec<_>) = columns.iter().copied().unzip();
    let body: String = rows.map(|cells| format!("| {} |\n", cells.join(" | "))).collect();
    format!("| {} |\n|{}|\n{body}", headings.join(" | "), alignments.join("|"))
}

fn cells(row: &Row) -> Vec<String> {
    let median = |score: &Score| figure(score.median(), score.metric);
    let spread = |ratio: Quartiles| {
        let text = format!("{}–{}", rounded(ratio.low), rounded(ratio.high));
        (row.ours.metric == Metric::Time).then_some(text)
    };
    [
        Some(row.title.clone()),
        Some(median(row.ours)),
        row.rival.map(|rival| rival.entry.name.clone()),
        row.rival.map(median),
        row.ratio.map(|ratio| match row.target {
            Some(target) if !target.is_met_by(ratio.median) => {
                format!("**{}**", rounded(ratio.median))
            }
            _ => rounded(ratio.median),
        }),
        row.ratio.and_then(spread),
        row.target.map(|target| match target {
            Target::AtMost(limit) => limit.to_string(),
            Target::Within(margin) => format!("1 ± {margin}"),
        }),
    ]
    .map(|cell| cell.unwrap_or_else(|| "–".to_owned()))
    .into()
}

fn field(outcome: &Outcome, metric: Metric) -> Option<Vec<String>> {
    let mut scores: Vec<_> = outcome.scores.iter().filter(|score| score.metric == metric).collect();
    scores.sort_by(|a, b| a.median().total_cmp(&b.median()));
    let describe = |score: &Score| {
        let text = format!("{} {}", score.entry.name, figure(score.median(), metric));
        if score.mean() > NOTABLE_MEAN * score.median() {
            format!("{text} (mean {})", figure(score.mean(), metric))
        } else {
            text
        }
    };
    let texts: Vec<_> = scores.into_iter().map(describe).collect();
    let note = match metric {
        Metric::Time => "",
        Metric::PeakMemory => " (peak memory)",
        Metric::Bytes => " (bytes)",
    };
    (!texts.is_empty()).then(|| vec![format!("{}{note}", outcome.case.name), texts.join(", ")])
}

fn figure(value: f64, metric: Metric) -> String {
    match metric {
        Metric::Time => time(value),
        Metric::PeakMemory => format!("{} MB", rounded(value / 1e6)),
        Metric::Bytes => format!("{} kB", rounded(value / 1e3)),
    }
}

fn time(nanos: f64) -> String {
    let units = [(1e9, "s"), (1e6, "ms"), (1e3, "µs")];
    let (size, unit) = units.into_iter().find(|&(size, _)| nanos >= size).unwrap_or((1.0, "ns"));
    format!("{} {unit}", rounded(nanos / size))
}

/// Three significant digits.
pub fn rounded(value: f64) -> String {
    // The factor counts a value that rounds up to a power of ten as that power.
    let decimals = (2.0 - (value * 1.0005).log10().floor()).clamp(0.0, 6.0) as usize;
    format!("{value:.decimals$}")
}
