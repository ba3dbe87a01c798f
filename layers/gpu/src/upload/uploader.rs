//! Carries a plan out.

use std::{collections::BTreeMap, ops::Range};

use wgpu::{Buffer, BufferUsages, WriteOnly};

use super::plan::{self, Plan};
use crate::{
    device::{Kernels, Link, buffer_limit},
    error::GpuError,
    key::Key,
    registry::Registry,
};

/// Writes a range of rows into staging memory.
type Fill<'a> = dyn FnMut(Range<u32>, WriteOnly<'_, [u8]>) + 'a;

/// All that belongs to one device. What lacks an entry in the registry is sent whole, so a new one of
/// these rebuilds everything.
pub(crate) struct Uploader {
    pub(crate) link: Link,
    pub(crate) registry: Registry,
    scatter: Option<Kernels>,
    /// One for each key, since all of a flush's writes land before its first pass.
    patches: BTreeMap<Key, Buffer>,
}

impl Uploader {
    pub(crate) fn new(link: Link) -> Self {
        Self { link, registry: Registry::default(), scatter: None, patches: BTreeMap::new() }
    }

    pub(crate) fn remove(&mut self, key: Key) {
        self.registry.remove(key);
        self.patches.remove(&key);
    }

    /// Sends `spans`, which ascend and do not touch, at most once for a key between submissions.
    /// `fill` writes any rows, which may include those between the spans.
    pub(crate) fn send(
        &mut self,
        key: Key,
        row_bytes: usize,
        spans: &[Range<u32>],
        fill: &mut Fill<'_>,
    ) -> Result<(), GpuError> {
        let (row_bytes, end) = (row_bytes as u64, spans.last().map_or(0, |last| last.end));
        let buffer = self.registry.reserve(&mut self.link, key, end.into(), row_bytes)?;
        let bytes = |rows: &Range<u32>| u64::from(rows.end - rows.start) * row_bytes;
        let rows = match plan::choose(spans, row_bytes, buffer_limit(&self.link.limits).1) {
            Plan::Scatter { rows } => rows,
            Plan::Writes(writes) => {
                return writes.into_iter().try_for_each(|rows| {
                    let (offset, size) = (bytes(&(0..rows.start)), bytes(&rows));
                    self.link.write(&key, &buffer, offset, size, |out| fill(rows, out))
                });
            }
        };
        let (size, row_words) = (plan::patch_bytes(rows, row_bytes), row_bytes / 4);
        let patch = self.patch(key, size)?;
        self.link.write(&key, &patch, 0, size, |out| {
            let (head, mut contents) = out.split_at(8 + 4 * rows as usize);
            let words = [rows, row_words as u32].into_iter().chain(spans.iter().cloned().flatten());
            head.into_chunks().0.write_iter(words.map(u32::to_ne_bytes));
            for span in spans {
                let (part, rest) = contents.split_at(bytes(span) as usize);
                fill(span.clone(), part);
                contents = rest;
            }
        })?;
        let scatter = match &mut self.scatter {
            Some(scatter) => scatter,
            unmade => {
                let (name, source) = ("the scatter pass", include_str!("scatter.wgsl"));
                unmade.insert(Kernels::new(&mut self.link, name, source, &["scatter"], [1, 1])?)
            }
        };
        scatter.run(&mut self.link, &[&patch, &buffer], &[u64::from(rows) * row_words])
    }

    fn patch(&mut self, key: Key, size: u64) -> Result<Buffer, GpuError> {
        if let Some(patch) = self.patches.get(&key).filter(|patch| patch.size() >= size) {
            return Ok(patch.clone());
        }
        let size = size.next_power_of_two().min(buffer_limit(&self.link.limits).1 / 4 * 4);
        let usage = BufferUsages::STORAGE | BufferUsages::COPY_DST;
        let patch = self.link.create_buffer(&format_args!("a patch for {key}"), size, usage)?;
        self.patches.insert(key, patch.clone());
        Ok(patch)
    }

    pub(crate) fn read_back(&mut self, key: Key) -> Result<Vec<u8>, GpuError> {
        let buffer = self.registry.buffer(key)?;
        self.link.read_back(&key, buffer.size(), |encoder, landing| {
            encoder.copy_buffer_to_buffer(buffer, 0, landing, 0, buffer.size());
        })
    }
}
