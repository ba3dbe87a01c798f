//! Which of the client's entities stands for each of the server's rows, and what the server last said of it.
//!
//! A value may name an entity whose own record is still on its way. That mention is evidence that the
//! entity was in view at the value's tick, so it gets an empty replica at once. The server then owes the
//! row a whole record or its end, and either settles it.

use std::collections::BTreeSet;

use smallvec::SmallVec;
use turnstile_ecs::prelude::*;

use crate::{
    components::{NOBODY, Replica},
    reason::Reason,
    rows::{FIRST_ENTITY, Row},
    wire::{incarnation_of, record::Presence},
};

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Life {
    #[default]
    Gone,
    Mentioned,
    Whole,
}

#[derive(Clone, Copy)]
pub(super) struct Entry {
    /// It stays after the entity's end, for the events that name it.
    pub local: Entity,
    pub incarnation: u32,
    pub life: Life,
    /// Whether the client owns it, may predict it or has a grant for it.
    pub is_special: bool,
    /// The tick of the last record that was applied.
    pub tick: u64,
    /// The newest tick for which `incarnation` and being in view or not are known to hold.
    pub evidence: u64,
}

const VACANT: Entry = Entry {
    local: NOBODY,
    incarnation: 0,
    life: Life::Gone,
    is_special: false,
    tick: 0,
    evidence: 0,
};

/// One value, as it has travelled.
#[derive(Default)]
struct Cell {
    presence: Presence,
    bytes: SmallVec<[u8; 16]>,
}

/// One word of rows.
struct Page {
    entries: [Entry; 64],
    /// By the number of the type.
    cells: Vec<Option<Box<[Cell; 64]>>>,
}

impl Page {
    #[cold]
    fn add_cells(&mut self, number: usize) -> &mut Box<[Cell; 64]> {
        self.cells.resize_with(self.cells.len().max(number + 1), || None);
        self.cells[number].insert(Box::new(std::array::from_fn(|_| Cell::default())))
    }
}

pub(super) struct Replicas {
    pages: Vec<Option<Box<Page>>>,
    /// Each row that a value has named since it came into view, with the row of that value.
    holders: BTreeSet<(Row, Row)>,
    end: Row,
    /// The replicas that have ended since the world was last brought up to date, with their rows.
    pub doomed: Vec<(Row, Entity)>,
}

impl Replicas {
    pub fn new(max_index: u32) -> Self {
        let end = FIRST_ENTITY + max_index.min(1 << 24);
        Self { pages: Vec::new(), holders: BTreeSet::new(), end, doomed: Vec::new() }
    }

    #[inline]
    pub fn entry(&mut self, row: Row) -> Result<&mut Entry, Reason> {
        if row >= self.end {
            return Err(Reason::malformed("an entity's index is over the client's `max_index`"));
        }
        let word = row as usize / 64;
        if word >= self.pages.len() {
            self.pages.resize_with(word + 1, || None);
        }
        let new = || Box::new(Page { entries: [VACANT; 64], cells: Vec::new() });
        Ok(&mut self.pages[word].get_or_insert_with(new).entries[row as usize % 64])
    }

    #[inline]
    fn page(&self, row: Row) -> Option<&Page> {
        self.pages.get(row as usize / 64)?.as_deref()
    }

    #[inline]
    pub fn get(&self, row: Row) -> &Entry {
        self.page(row).map_or(&VACANT, |page| &page.entries[row as usize % 64])
    }

    /// What the server last said of a type, unless the row lacks it.
    #[inline]
    pub fn value(&self, row: Row, number: usize) -> Option<(Presence, &[u8])> {
        let cell = &self.page(row)?.cells.get(number)?.as_ref()?[row as usize % 64];
        (cell.presence != Presence::Absent).then_some((cell.presence, &cell.bytes))
    }

    /// The row has an entry.
    #[inline(always)]
    pub fn store(&mut self, row: Row, number: usize, presence: Presence, bytes: &[u8]) {
        let Some(page) = &mut self.pages[row as usize / 64] else { return };
        let cells = match page.cells.get_mut(number) {
            Some(Some(cells)) => cells,
            _ => page.add_cells(number),
        };
        let cell = &mut cells[row as usize % 64];
        cell.presence = presence;
        match cell.bytes.len() == bytes.len() {
            true => cell.bytes.copy_from_slice(bytes),
            false => cell.bytes = bytes.into(),
        }
    }

    pub fn holders_of(&self, row: Row) -> impl Iterator<Item = Row> {
        self.holders.range((row, 0)..(row + 1, 0)).map(|it| it.1)
    }

    /// Has another entity stand for a row.
    pub fn relocate(&mut self, row: Row, local: Entity) {
        self.entry(row).into_iter().for_each(|entry| entry.local = local);
    }

    /// The replica that a handle stands or last stood for.
    pub fn find(&self, handle: Entity) -> Entity {
        let entry = self.get(handle.id());
        if entry.incarnation == incarnation_of(handle) { entry.local } else { NOBODY }
    }

    /// The replica for a handle in a value that `holder` had at `tick`.
    pub fn mention(
        &mut self,
        world: &mut World,
        handle: Entity,
        (holder, tick): (Row, u64),
    ) -> Entity {
        let (row, incarnation) = (handle.id(), incarnation_of(handle));
        let Some(entry) = self.entry(row).ok().filter(|_| row >= FIRST_ENTITY) else {
            return NOBODY;
        };
        if entry.life != Life::Gone && entry.incarnation == incarnation {
            entry.evidence = entry.evidence.max(tick);
            let local = entry.local;
            self.holders.insert((row, holder));
            return local;
        }
        if tick <= entry.evidence {
            return NOBODY;
        }
        let local = world.spawn(Replica { row, incarnation });
        self.replace(
            row,
            Entry { local, incarnation, life: Life::Mentioned, evidence: tick, ..VACANT },
        );
        self.holders.insert((row, holder));
        local
    }

    /// Ends the row's present replica. The row has an entry.
    pub fn replace(&mut self, row: Row, new: Entry) {
        let Ok(entry) = self.entry(row) else { return };
        let old = std::mem::replace(entry, Entry { tick: entry.tick.max(new.tick), ..new });
        if old.life != Life::Gone && row >= FIRST_ENTITY {
            self.doomed.push((row, old.local));
            let cells = self.pages[row as usize / 64]
                .iter_mut()
                .flat_map(|it| it.cells.iter_mut().flatten());
            cells.for_each(|cells| cells[row as usize % 64] = Cell::default());
            for holder in Vec::from_iter(self.holders_of(row)) {
                self.holders.remove(&(row, holder));
            }
        }
    }
}
