//! Finding one of a million entities by a value that only it has.

use std::hint::black_box;

use crate::{
    Routine,
    random::{Random, hash, shuffled},
};

const ENTITIES: usize = 1_000_000;
const LOOKUPS: usize = 10_000;
const CHANGED_VALUES: usize = 100;

/// One contestant's entities, which are numbered from 0, with their values.
pub trait Directory: 'static {
    fn new(values: impl Iterator<Item = u64>) -> Self;

    /// Gives each of these entities a new value. The next search must know of it.
    fn change(&mut self, entities: &[usize], values: &[u64]);

    /// The sum of the numbers of the entities that have these values.
    fn find(&self, values: &[u64]) -> u64;
}

/// Distinct for distinct numbers.
fn value(number: usize) -> u64 {
    hash(number as u64, 1)
}

fn sum(entities: &[usize]) -> u64 {
    entities.iter().map(|&entity| entity as u64).sum()
}

/// Each iteration asks for other values, so that the table is as cold as its size makes it.
pub fn look_up<D: Directory>() -> Routine {
    let directory = D::new((0..ENTITIES).map(value));
    let order = shuffled((0..ENTITIES).collect());
    let wanted: Vec<_> = order.iter().copied().map(value).collect();
    assert_eq!(directory.find(&wanted[..LOOKUPS]), sum(&order[..LOOKUPS]));
    let mut start = 0;
    Routine::repeat(move || {
        start = (start + LOOKUPS) % ENTITIES;
        black_box(directory.find(&wanted[start..][..LOOKUPS]));
    })
}

/// Times changing some values, and then finding their entities by the new ones.
pub fn keep_up<D: Directory>() -> Routine {
    let directory = D::new((0..ENTITIES).map(value));
    assert_eq!(directory.find(&[value(7)]), 7);
    let (mut entities, mut random) = (Vec::from_iter(0..ENTITIES), Random::default());
    let mut unused_values = (ENTITIES..).map(value);
    Routine::prepared(
        (directory, Vec::new(), Vec::new()),
        move |(_, chosen, values)| {
            *chosen = random.choose(&mut entities, CHANGED_VALUES).to_vec();
            *values = unused_values.by_ref().take(CHANGED_VALUES).collect();
        },
        |(directory, chosen, values)| {
            directory.change(chosen, values);
            assert_eq!(directory.find(values), sum(chosen));
        },
    )
}
