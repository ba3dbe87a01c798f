//! Follows one component type.

use std::ops::Range;

use bytemuck::Pod;
use turnstile_ecs::{
    Component, JournalReader, MaskedStorage, World,
    hibitset::BitSetLike,
    join::{BitSet, LendJoin},
    storage::ReadStorage,
    world::WorldExt,
};
use wgpu::WriteOnly;

use super::insertions::Inbox;
use crate::{
    device::buffer_limit,
    error::GpuError,
    key::Key,
    upload::{Table, Uploader, push_span},
};

pub(super) trait Follow: Send {
    fn keys(&self) -> [Key; 3];

    fn flush(&mut self, world: &World, uploader: &mut Uploader) -> Result<(), GpuError>;
}

/// The storage is the rows' source, so they have no copy on the CPU. Once rows need one, or a write in
/// place would show when a neighbour is inserted.
pub(super) struct Column<T, ToRow, OnceRow> {
    to_row: ToRow,
    to_once_row: fn(&T) -> OnceRow,
    reader: JournalReader,
    inserted: Inbox,
    presence: Table,
    once_rows: Option<Table>,
    /// The rows to send in this flush.
    spans: Vec<Range<u32>>,
    /// No row beyond it has been present since the last restart.
    len: u32,
    /// The last flush ended in an error or a panic.
    is_behind: bool,
}

impl<T: Component, Row: Pod, ToRow: Fn(&T) -> Row, OnceRow: Pod> Column<T, ToRow, OnceRow> {
    pub(super) fn new(to_row: ToRow, to_once_row: fn(&T) -> OnceRow, inserted: Inbox) -> Self {
        let once_words = size_of::<OnceRow>() / 4;
        Self {
            to_row,
            to_once_row,
            reader: JournalReader::with_rows(),
            inserted,
            presence: Table::new(Key::presence::<T>(), 1),
            once_rows: (once_words > 0).then(|| Table::new(Key::once_rows::<T>(), once_words)),
            spans: Vec::new(),
            len: 0,
            is_behind: false,
        }
    }

    /// Lists the rows to send, and brings the tables up to date.
    fn read_journal(&mut self, storage: &ReadStorage<T>, limit: Limit) -> Result<(), GpuError> {
        let (touched, mask) = (self.reader.read(storage), storage.mask());
        let word = |indices: &Range<u32>| (indices.start / usize::BITS) as usize;
        if touched.is_restart() {
            self.presence.zero();
            self.len = 0;
        }
        for indices in touched.words() {
            let written = touched.written_rows().map_or(!0, |rows| rows.layer0(word(&indices)));
            for span in spans_of(indices.start, written & mask.layer0(word(&indices))) {
                push_span(&mut self.spans, span);
            }
        }
        if touched.words().next().is_none() {
            return Ok(());
        }
        self.len = self.len.max(self.spans.last().map_or(0, |last| last.end));
        let sizes = [size_of::<Row>(), size_of::<OnceRow>()];
        for (key, row_bytes) in [Key::rows::<T>(), Key::once_rows::<T>()].into_iter().zip(sizes) {
            GpuError::check_limit(&key, u64::from(self.len) * row_bytes as u64, limit)?;
        }

        if let Some(once_rows) = &mut self.once_rows {
            let (mut inserted, mut values) = (self.inserted.open(), storage.lend_join());
            for indices in touched.words() {
                let was_present = halves(&indices).fold(0, |bits, (row, shift)| {
                    let half = self.presence.words().get(row as usize).copied().unwrap_or(0);
                    bits | (half as usize) << shift
                });
                let new = !was_present | inserted.layer0(word(&indices));
                for index in spans_of(indices.start, new & mask.layer0(word(&indices))).flatten() {
                    if let Some(value) = values.get_unchecked(index) {
                        once_rows.write(index, bytemuck::bytes_of(&(self.to_once_row)(value)));
                    }
                }
            }
            *inserted &= &BitSet::new();
        }
        for indices in touched.reshaped_words() {
            for (row, shift) in halves(&indices) {
                self.presence.set(row, &[(mask.layer0(word(&indices)) >> shift) as u32]);
            }
        }
        Ok(())
    }

    fn send(&mut self, world: &World, uploader: &mut Uploader) -> Result<(), GpuError> {
        let storage = world.has_value::<MaskedStorage<T>>().then(|| world.read_storage::<T>());
        self.spans.clear();
        match &storage {
            Some(storage) => self.read_journal(storage, buffer_limit(&uploader.link.limits))?,
            None if self.len > 0 => {
                self.presence.zero();
                (self.len, self.reader) = (0, JournalReader::with_rows());
            }
            None => {}
        }
        let key = Key::rows::<T>();
        let is_new = !uploader.registry.has(key);
        if is_new {
            self.spans = Vec::from_iter((self.len > 0).then_some(0..self.len));
        }
        if size_of::<Row>() > 0 && (is_new || !self.spans.is_empty()) {
            let mut values = storage.as_ref().map(LendJoin::lend_join);
            uploader.send(key, size_of::<Row>(), &self.spans, &mut |rows, out| {
                let Some(values) = &mut values else { return };
                write_rows(rows, out, |index| values.get_unchecked(index).map(&self.to_row));
            })?;
        }
        self.once_rows.iter_mut().try_for_each(|table| table.send(uploader))?;
        // Last, so that after an error no row is present that the GPU lacks.
        self.presence.send(uploader)
    }
}

/// A limit's name, and its value.
type Limit = (&'static str, u64);

impl<T: Component, Row: Pod, ToRow: Fn(&T) -> Row + Send, OnceRow: Pod> Follow
    for Column<T, ToRow, OnceRow>
{
    fn keys(&self) -> [Key; 3] {
        [Key::rows::<T>(), Key::once_rows::<T>(), Key::presence::<T>()]
    }

    fn flush(&mut self, world: &World, uploader: &mut Uploader) -> Result<(), GpuError> {
        // The journal does not repeat its news, so this starts from the whole storage.
        if std::mem::replace(&mut self.is_behind, true) {
            self.reader = JournalReader::with_rows();
        }
        self.send(world, uploader).inspect(|()| self.is_behind = false)
    }
}

#[inline]
fn write_rows<Row: Pod>(
    indices: Range<u32>,
    mut out: WriteOnly<'_, [u8]>,
    mut row_at: impl FnMut(u32) -> Option<Row>,
) {
    for index in indices {
        let (mut place, rest) = out.split_at(size_of::<Row>());
        match row_at(index) {
            Some(row) => place.copy_from_slice(bytemuck::bytes_of(&row)),
            None => place.fill(0),
        }
        out = rest;
    }
}

/// The rows of the presence mask that hold a word, each with the position of its first bit there.
fn halves(indices: &Range<u32>) -> impl Iterator<Item = (u32, u32)> {
    (indices.start / 32..indices.end / 32).zip((0..).step_by(32))
}

/// The stretches of set bits in the word that starts at the index `first`.
#[inline]
fn spans_of(first: u32, mut bits: usize) -> impl Iterator<Item = Range<u32>> {
    std::iter::from_fn(move || {
        let start = (bits != 0).then(|| bits.trailing_zeros())?;
        let end = start + (bits >> start).trailing_ones();
        bits &= usize::MAX.unbounded_shl(end);
        Some(first + start..first + end)
    })
}
