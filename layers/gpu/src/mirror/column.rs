//! Follows one component type.

use std::ops::Range;

use bytemuck::Pod;
use turnstile_ecs::{
    Component, JournalReader, MaskedStorage, World,
    join::{Join, LendJoin},
    storage::ReadStorage,
    world::WorldExt,
};
use wgpu::WriteOnly;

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
    pub(super) fn new(to_row: ToRow, to_once_row: fn(&T) -> OnceRow) -> Self {
        let once_words = size_of::<OnceRow>() / 4;
        Self {
            to_row,
            to_once_row,
            reader: Self::new_reader(),
            presence: Table::new(Key::presence::<T>(), 1),
            once_rows: (once_words > 0).then(|| Table::new(Key::once_rows::<T>(), once_words)),
            spans: Vec::new(),
            len: 0,
            is_behind: false,
        }
    }

    fn new_reader() -> JournalReader {
        let reader = JournalReader::with_rows();
        if size_of::<OnceRow>() > 0 { reader.and_arrivals() } else { reader }
    }

    /// Lists the rows to send, and brings the tables up to date.
    fn read_journal(&mut self, storage: &ReadStorage<T>, limit: Limit) -> Result<(), GpuError> {
        let touched = self.reader.read(storage);
        if touched.is_restart() {
            self.presence.zero();
            self.once_rows.iter_mut().for_each(|table| table.truncate(0));
            self.len = 0;
        }
        for span in touched.details(storage).flat_map(|word| word.written().ranges()) {
            push_span(&mut self.spans, span);
        }
        if touched.words().next().is_none() {
            return Ok(());
        }
        self.len = self.len.max(self.spans.last().map_or(0, |last| last.end));
        let sizes = [size_of::<Row>(), size_of::<OnceRow>()];
        for (key, row_bytes) in [Key::rows::<T>(), Key::once_rows::<T>()].into_iter().zip(sizes) {
            GpuError::check_limit(&key, u64::from(self.len) * row_bytes as u64, limit)?;
        }

        for word in touched.details(storage) {
            if let Some(once_rows) = &mut self.once_rows {
                for (index, value) in (word.arrived(), storage).join() {
                    once_rows.write(index, bytemuck::bytes_of(&(self.to_once_row)(value)));
                }
            }
            for (row, shift) in halves(&word.indices()) {
                self.presence.set(row, &[(word.enabled().bits() >> shift) as u32]);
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
                (self.len, self.reader) = (0, Self::new_reader());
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
            self.reader = Self::new_reader();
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
