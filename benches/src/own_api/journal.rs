//! A join that writes, with and without a reader of its storage's journal.

use std::hint::black_box;

use bench_kit::{Routine, population::Population, work::Style};
use turnstile_ecs::{JournalReader, prelude::*};

use super::{
    columns::{PLAIN_EDITS, Plain},
    frame::{after_history, scheduled},
    joins::{advance_by_for, advance_each},
};

pub fn off(population: Population, style: Style) -> Routine {
    let frame = match style {
        Style::ForEach => scheduled(advance_each),
        Style::For => scheduled(advance_by_for),
    };
    after_history(population, PLAIN_EDITS, frame)
}

pub fn drained(population: Population, style: Style) -> Routine {
    let mut reader = JournalReader::default();
    let drain = move |written: ReadStorage<Plain<0>>| {
        let touched = reader.read(&written);
        touched.words().for_each(|word| _ = black_box(word));
    };
    let frame = match style {
        Style::ForEach => scheduled((advance_each, drain).chain()),
        Style::For => scheduled((advance_by_for, drain).chain()),
    };
    after_history(population, PLAIN_EDITS, frame)
}
