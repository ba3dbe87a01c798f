//! The ratios that have targets, as an SVG bar chart on a log scale.

use super::{outcome::Outcome, tables::rounded};
use crate::case::Target;

const WIDTH: f64 = 920.0;
const PLOT_LEFT: f64 = 290.0;
const PLOT_RIGHT: f64 = 840.0;
const TOP: f64 = 56.0;
const ROW: f64 = 18.0;
/// The axis runs from 2^-7 to 2^4. A bar beyond that is cut short, and its label tells the truth.
const OCTAVES: (i32, i32) = (-7, 4);

fn x(ratio: f64) -> f64 {
    let (low, high) = (f64::from(OCTAVES.0), f64::from(OCTAVES.1));
    let share = (ratio.log2().clamp(low, high) - low) / (high - low);
    (PLOT_LEFT + share * (PLOT_RIGHT - PLOT_LEFT)).round()
}

pub fn render(outcomes: &[Outcome]) -> String {
    let bars: Vec<_> = outcomes
        .iter()
        .flat_map(Outcome::rows)
        .filter_map(|row| match row.target? {
            Target::AtMost(target) => Some((row.title, row.ratio?, target)),
            Target::Within(_) => None,
        })
        .collect();
    let bottom = TOP + ROW * bars.len() as f64;
    let height = bottom + 10.0;
    let mut lines = vec![
        format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" font-family="sans-serif" font-size="12">"#
        ),
        r#"<rect width="100%" height="100%" fill="white"/>"#.to_owned(),
        text(
            WIDTH / 2.0,
            20.0,
            "middle",
            "Turnstile as a multiple of the best peer. Left is better. A thin line joins the quartiles, a black mark is the target, and orange missed it.",
        ),
    ];
    for octave in OCTAVES.0..=OCTAVES.1 {
        let at = x(2f64.powi(octave));
        let colour = if octave == 0 { "gray" } else { "gainsboro" };
        let label = format!("{}{}", if octave < 0 { "1/" } else { "" }, 1 << octave.abs());
        lines.push(rect(at, TOP - 4.0, 1.0, bottom - TOP + 4.0, colour));
        lines.push(text(at, TOP - 9.0, "middle", &label));
    }
    for (row, (title, spread, target)) in bars.into_iter().enumerate() {
        let ratio = spread.median;
        let y = TOP + ROW * row as f64;
        let colour = if ratio <= target { "steelblue" } else { "darkorange" };
        let (one, end) = (x(1.0), x(ratio));
        lines.push(text(PLOT_LEFT - 10.0, y + 13.0, "end", &title));
        lines.push(rect(one.min(end), y + 3.0, (end - one).abs().max(1.0), 12.0, colour));
        lines.push(rect(x(spread.low), y + 8.5, x(spread.high) - x(spread.low), 1.0, "black"));
        lines.push(rect(x(target) - 1.0, y + 1.0, 2.0, 16.0, "black"));
        lines.push(text(PLOT_RIGHT + 12.0, y + 13.0, "start", &rounded(ratio)));
    }
    lines.join("\n") + "\n</svg>\n"
}

fn rect(x: f64, y: f64, width: f64, height: f64, fill: &str) -> String {
    format!(r#"<rect x="{x}" y="{y}" width="{width}" height="{height}" fill="{fill}"/>"#)
}

fn text(x: f64, y: f64, anchor: &str, words: &str) -> String {
    format!(r#"<text x="{x}" y="{y}" text-anchor="{anchor}">{words}</text>"#)
}
