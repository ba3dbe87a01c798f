//! What a program with no index would keep: a list of values, and a map from those to handles.

use std::{
    collections::HashMap,
    hash::{BuildHasher, RandomState},
};

use bench_kit::{
    Entry,
    Library::Reference,
    Work,
    gameplay::indexes::{Directory, keep_up, look_up},
    work::Hasher,
};
use rustc_hash::FxBuildHasher;

pub fn enter(work: Work) -> Vec<Entry> {
    vec![match work {
        Work::FindByValue(Hasher::Std) => Reference.entry("std-map", look_up::<Map<RandomState>>),
        Work::FindByValue(Hasher::Fx) => Reference.entry("fx-map", look_up::<Map<FxBuildHasher>>),
        Work::KeepIndexUp => Reference.entry("fx-map-rebuilt", keep_up::<Map<FxBuildHasher>>),
        _ => return Vec::new(),
    }]
}

struct Map<S> {
    values: Vec<u64>,
    handles: HashMap<u64, u64, S>,
}

impl<S: BuildHasher> Map<S> {
    /// It keeps the map's memory.
    fn rebuild(&mut self) {
        self.handles.clear();
        self.handles.extend(self.values.iter().copied().zip(0..));
    }
}

impl<S: BuildHasher + Default + 'static> Directory for Map<S> {
    fn new(values: impl Iterator<Item = u64>) -> Self {
        let mut map = Self { values: values.collect(), handles: HashMap::default() };
        map.rebuild();
        map
    }

    fn change(&mut self, entities: &[usize], values: &[u64]) {
        entities.iter().zip(values).for_each(|(&entity, &value)| self.values[entity] = value);
        self.rebuild();
    }

    fn find(&self, values: &[u64]) -> u64 {
        values.iter().map(|value| self.handles[value]).sum()
    }
}
