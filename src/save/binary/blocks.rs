//! The parts of a save, compressed and checked.
//!
//! ```text
//! block ...   its length, and its bytes as lz4 or, if that is no shorter, as they are
//! 0
//! padding     zeros
//! CRC-32      of all that
//! ```
//!
//! A block holds whole parts, each after its length. It is small enough to stay in the cache.

use serde::{Serialize, Serializer};

use crate::{
    save::codec::{Budget, append_packed},
    world::registry::saved::RUN_BYTES,
};

/// lz4 makes no more of one byte.
const BEST_RATIO: usize = 255;

pub(in crate::save) struct Bytes<'a>(pub(in crate::save) &'a [u8]);

impl Serialize for Bytes<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(self.0)
    }
}

/// For the format's own types.
pub(in crate::save) fn append(value: &impl Serialize, out: &mut Vec<u8>) {
    append_packed(value, out).expect("the format's own types suit postcard");
}

#[derive(Default)]
pub(super) struct Writer {
    out: Vec<u8>,
    block: Vec<u8>,
    compressed: Vec<u8>,
    /// The length of all the blocks before compression, and of the longest.
    pub(super) total: usize,
    pub(super) longest: usize,
}

impl Writer {
    /// Adds one part, which is these end to end.
    pub(super) fn add(&mut self, pieces: &[&[u8]]) {
        let len: usize = pieces.iter().map(|it| it.len()).sum();
        // So that the small parts before it are compressed, even if it cannot be.
        if len >= RUN_BYTES {
            self.flush();
        }
        append(&len, &mut self.block);
        pieces.iter().for_each(|piece| self.block.extend_from_slice(piece));
        if self.block.len() >= RUN_BYTES {
            self.flush();
        }
    }

    pub(super) fn flush(&mut self) {
        let len = self.block.len();
        if len == 0 {
            return;
        }
        let room = lz4_flex::block::get_maximum_output_size(len);
        self.compressed.resize(room.max(self.compressed.len()), 0);
        let stored = match lz4_flex::block::compress_into(&self.block, &mut self.compressed) {
            Ok(shorter) if shorter < len => &self.compressed[..shorter],
            _ => &self.block,
        };
        append(&(len, Bytes(stored)), &mut self.out);
        (self.total, self.longest) = (self.total + len, self.longest.max(len));
        self.block.clear();
    }

    /// The blocks are flushed.
    pub(super) fn finish(mut self, least_len: usize) -> Vec<u8> {
        self.out.resize(least_len.max(self.out.len() + 1), 0);
        self.out.extend(crc32fast::hash(&self.out).to_le_bytes());
        self.out
    }
}

pub(super) struct Reader<'a> {
    rest: &'a [u8],
    /// It only grows, and the block is the start of it.
    buffer: Vec<u8>,
    unread: std::ops::Range<usize>,
}

impl<'a> Reader<'a> {
    /// `None` if the checksum is wrong.
    pub(super) fn new(bytes: &'a [u8]) -> Option<Self> {
        let (rest, &sum) = bytes.split_last_chunk()?;
        let reader = Self { rest, buffer: Vec::new(), unread: 0..0 };
        (crc32fast::hash(rest).to_le_bytes() == sum).then_some(reader)
    }

    pub(super) fn next(&mut self, budget: &Budget) -> Result<Option<&[u8]>, String> {
        const BROKEN: &str = "a block is broken";
        if self.unread.is_empty() {
            if self.rest.first() == Some(&0) {
                return Ok(None);
            }
            self.unread = 0..self.decompress(budget).ok_or(BROKEN)?;
        }
        let (part, rest) =
            postcard::take_from_bytes(&self.buffer[self.unread.clone()]).map_err(|_| BROKEN)?;
        self.unread.start = self.unread.end - rest.len();
        Ok(Some(part))
    }

    /// Gives the length of the next block.
    fn decompress(&mut self, budget: &Budget) -> Option<usize> {
        let (len, stored): (usize, &[u8]);
        ((len, stored), self.rest) = postcard::take_from_bytes(self.rest).ok()?;
        let growth = len.saturating_sub(self.buffer.len());
        if len / BEST_RATIO > stored.len() || !budget.spend(growth, 1) {
            return None;
        }
        if growth > 0 {
            self.buffer = Vec::new();
            self.buffer = vec![0; len];
        }
        let block = &mut self.buffer[..len];
        if stored.len() == len {
            block.copy_from_slice(stored);
            return Some(len);
        }
        lz4_flex::block::decompress_into(stored, block).ok().filter(|&found| found == len)
    }
}
