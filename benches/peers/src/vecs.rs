//! Four plain `Vec`s, as the reference for snapshots and saves.

use std::hint::black_box;

use bench_kit::{
    Entry,
    Library::Reference,
    Work,
    rollback::{Bodies, Body, RARE, Rewinds, Saves, rewind, save_and_load},
    work::Written,
};
use serde::{Deserialize, Serialize};

#[derive(Clone, Default, Serialize, Deserialize)]
struct Columns(Vec<[f32; 3]>, Vec<[f32; 3]>, Vec<f32>, Vec<u32>);

impl Columns {
    fn copy_from(&mut self, other: &Self) {
        self.0.clone_from(&other.0);
        self.1.clone_from(&other.1);
        self.2.clone_from(&other.2);
        self.3.clone_from(&other.3);
    }
}

/// With `REUSES`, no copy allocates.
#[derive(Default)]
struct Vecs<const REUSES: bool> {
    now: Columns,
    kept: Columns,
    latest: Columns,
}

impl<const REUSES: bool> Bodies for Vecs<REUSES> {
    fn new(count: usize) -> Self {
        let all = Body::all(count).map(|it| (it.position, it.velocity, it.heading, it.health));
        let (positions, velocities, headings, health) = all.collect();
        Self { now: Columns(positions, velocities, headings, health), ..Self::default() }
    }

    fn list(&mut self) -> Vec<Body> {
        let Columns(a, b, c, d) = &self.now;
        let body = |n: usize| Body { position: a[n], velocity: b[n], heading: c[n], health: d[n] };
        (0..a.len()).map(body).collect()
    }
}

impl<const REUSES: bool> Rewinds for Vecs<REUSES> {
    fn write(&mut self, written: Written) {
        let Columns(a, b, c, d) = &mut self.now;
        let first = if written == Written::All { 0 } else { a.len() - RARE };
        (first..a.len()).for_each(|n| Body::advance(&mut a[n], &mut b[n], &mut c[n], &mut d[n]));
    }

    fn keep(&mut self) {
        self.kept = self.now.clone();
    }

    fn snapshot_and_restore(&mut self) {
        if REUSES {
            self.latest.copy_from(&self.now);
            self.now.copy_from(&self.kept);
        } else {
            self.latest = self.now.clone();
            self.now = self.kept.clone();
        }
        black_box(&self.latest);
    }
}

impl Saves for Vecs<false> {
    fn save(&mut self) -> Vec<u8> {
        let packed = postcard::to_allocvec(&self.now).unwrap();
        let mut bytes = lz4_flex::block::compress_prepend_size(&packed);
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        bytes
    }

    fn load(&mut self, bytes: &[u8]) {
        let (compressed, &sum) = bytes.split_last_chunk().unwrap();
        assert_eq!(crc32fast::hash(compressed).to_le_bytes(), sum);
        let packed = lz4_flex::block::decompress_size_prepended(compressed).unwrap();
        self.now = postcard::from_bytes(&packed).unwrap();
    }
}

pub fn enter(work: Work) -> Vec<Entry> {
    match work {
        Work::Rewind(written) => vec![
            Reference.entry("vecs-clone", move || rewind::<Vecs<false>>(written)),
            Reference.entry("vecs-clone-from", move || rewind::<Vecs<true>>(written)),
        ],
        Work::SaveAndLoad(count) => {
            vec![Reference.entry("vecs", move || save_and_load::<Vecs<false>>(count))]
        }
        _ => Vec::new(),
    }
}
