//! A buffer with a source on the CPU.

use std::ops::Range;

use super::{Uploader, push_span};
use crate::{error::GpuError, key::Key};

/// Rows of words, and which of them the GPU has yet to get. Past its end, a table reads as zeros.
pub(crate) struct Table {
    pub(crate) key: Key,
    row_words: usize,
    /// What a shader takes as one element. wgpu binds no buffer that is smaller, and hides a part of one.
    pub(crate) item_words: usize,
    words: Vec<u32>,
    /// In any order, until a send sorts them.
    dirty: Vec<Range<u32>>,
}

impl Table {
    pub(crate) fn new(key: Key, row_words: usize) -> Self {
        Self { key, row_words, item_words: row_words, words: Vec::new(), dirty: Vec::new() }
    }

    pub(crate) fn len(&self) -> u32 {
        (self.words.len() / self.row_words) as u32
    }

    pub(crate) fn words(&self) -> &[u32] {
        &self.words
    }

    /// Changes one row, unless it is so already.
    #[inline]
    pub(crate) fn set(&mut self, row: u32, words: &[u32]) {
        let start = row as usize * self.row_words;
        let is_same = match self.words.get(start..start + words.len()) {
            Some(old) => old == words,
            None => words.iter().all(|&word| word == 0),
        };
        if !is_same {
            self.write(row, bytemuck::cast_slice(words));
        }
    }

    /// Overwrites whole rows from `first` on. The bytes need no alignment.
    pub(crate) fn write(&mut self, first: u32, bytes: &[u8]) {
        let start = first as usize * self.row_words;
        let end = start + bytes.len() / 4;
        if self.words.len() < end {
            self.words.resize(end, 0);
        }
        bytemuck::cast_slice_mut(&mut self.words[start..end]).copy_from_slice(bytes);
        if start < end {
            push_span(&mut self.dirty, first..(end / self.row_words) as u32);
        }
    }

    pub(crate) fn zero(&mut self) {
        self.words.fill(0);
        self.mark_all();
    }

    /// Forgets the rows from `len` on, which the GPU then needs no room for.
    pub(crate) fn truncate(&mut self, len: u32) {
        if len < self.len() {
            self.words.truncate(len as usize * self.row_words);
            self.words.shrink_to(2 * self.words.len());
            self.dirty = within(&self.dirty, 0..len);
        }
    }

    /// Whether any of these rows is still due after a send.
    pub(crate) fn lacks(&self, rows: &Range<u32>) -> bool {
        let next = self.dirty.partition_point(|span| span.end <= rows.start);
        !rows.is_empty() && self.dirty.get(next).is_some_and(|span| span.start < rows.end)
    }

    fn mark_all(&mut self) {
        self.dirty = Vec::from_iter((self.len() > 0).then(|| 0..self.len()));
    }

    /// After an error, the rows stay due.
    pub(crate) fn send(&mut self, uploader: &mut Uploader) -> Result<(), GpuError> {
        let Uploader { link, registry, .. } = uploader;
        if !registry.has(self.key) {
            self.mark_all();
        } else if self.dirty.is_empty() {
            return Ok(());
        }
        self.dirty.sort_unstable_by_key(|span| span.start);
        for span in std::mem::take(&mut self.dirty) {
            push_span(&mut self.dirty, span);
        }
        let items = self.words.len().div_ceil(self.item_words) as u64;
        registry.reserve(link, self.key, items, 4 * self.item_words as u64)?;
        self.send_spans(uploader, &self.dirty).map(|()| self.dirty.clear())
    }

    /// After a [`send`](Self::send) that could not grow the buffer, sends the first `len` rows.
    pub(crate) fn send_first(&mut self, len: u32, uploader: &mut Uploader) -> Result<(), GpuError> {
        self.send_spans(uploader, &within(&self.dirty, 0..len))?;
        self.dirty = within(&self.dirty, len..u32::MAX);
        Ok(())
    }

    fn send_spans(&self, uploader: &mut Uploader, spans: &[Range<u32>]) -> Result<(), GpuError> {
        uploader.send(self.key, 4 * self.row_words, spans, &mut |rows, mut out| {
            let words = rows.start as usize * self.row_words..rows.end as usize * self.row_words;
            out.copy_from_slice(bytemuck::cast_slice(&self.words[words]));
        })
    }

    pub(crate) fn verify(&self, uploader: &mut Uploader) -> Result<(), GpuError> {
        let found = uploader.read_back(self.key)?;
        let source = bytemuck::cast_slice(&self.words).iter().chain(std::iter::repeat(&0));
        match found.iter().zip(source).position(|(found, source): (_, &u8)| found != source) {
            Some(offset) => Err(GpuError::Differs { key: self.key, offset: offset as u64 }),
            None => Ok(()),
        }
    }
}

fn within(spans: &[Range<u32>], rows: Range<u32>) -> Vec<Range<u32>> {
    let cut = spans.iter().map(|span| span.start.max(rows.start)..span.end.min(rows.end));
    cut.filter(|span| !span.is_empty()).collect()
}
