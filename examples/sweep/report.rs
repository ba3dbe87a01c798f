//! The table and the plot. The outcomes come in groups of `runs`, one for each contagiousness.

use std::error::Error;

use plotters::prelude::*;

use crate::epidemic::{Outcome, PEOPLE};

pub fn csv(outcomes: &[Outcome], runs: usize) -> String {
    let row = |(number, it): (usize, &Outcome)| {
        format!("{},{},{},{}\n", it.contagiousness, number % runs, it.infected, it.days)
    };
    let rows: String = outcomes.iter().enumerate().map(row).collect();
    format!("contagiousness,run,infected,days\n{rows}")
}

pub fn plot(outcomes: &[Outcome], runs: usize) -> Result<String, Box<dyn Error>> {
    let percent = |outcome: &Outcome| 100.0 * outcome.infected as f64 / PEOPLE as f64;
    let dot =
        |it: &Outcome| Circle::new((it.contagiousness, percent(it)), 3, BLUE.mix(0.3).filled());
    let mean = |group: &[Outcome]| {
        (group[0].contagiousness, group.iter().map(percent).sum::<f64>() / runs as f64)
    };

    let mut svg = String::new();
    {
        let area = SVGBackend::with_string(&mut svg, (800, 500)).into_drawing_area();
        area.fill(&WHITE)?;
        let mut chart = ChartBuilder::on(&area)
            .caption("The size of an outbreak: each run, and the mean", ("sans-serif", 22))
            .margin(20)
            .x_label_area_size(40)
            .y_label_area_size(50)
            .build_cartesian_2d(0.0..1.0, 0.0..100.0)?;
        chart
            .configure_mesh()
            .max_light_lines(0)
            .x_desc("Chance of infection at a meeting")
            .y_desc("People infected (%)")
            .draw()?;
        chart.draw_series(outcomes.iter().map(dot))?;
        chart.draw_series(LineSeries::new(outcomes.chunks(runs).map(mean), RED.stroke_width(2)))?;
        area.present()?;
    }
    Ok(svg)
}
