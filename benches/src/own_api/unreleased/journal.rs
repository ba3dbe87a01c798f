//! A join that writes, with and without a reader of its storage's journal.

use std::hint::black_box;

use bench_kit::{Routine, kernels::advance, population::Population, work::Style};
use turnstile_ecs::{JournalReader, prelude::*};

use crate::own_api::{
    columns::{PLAIN_EDITS, Plain},
    frame::{after_history, scheduled},
    joins::advance_plain,
};

fn advance_by_for(mut a: WriteStorage<Plain<0>>, b: ReadStorage<Plain<1>>) {
    for (a, b) in (&mut a, &b).join() {
        advance(&mut a.0, [&b.0]);
    }
}

pub fn off(population: Population, style: Style) -> Routine {
    let frame = match style {
        Style::ForEach => scheduled(advance_plain::<0, 1>),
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
        Style::ForEach => scheduled((advance_plain::<0, 1>, drain).chain()),
        Style::For => scheduled((advance_by_for, drain).chain()),
    };
    after_history(population, PLAIN_EDITS, frame)
}
