//! Which of the client's entities stands for each of the server's rows.
//!
//! A value may name an entity whose own record is still on its way. That mention is evidence that the
//! entity was in view at the value's tick, so it gets an empty replica at once. The server then owes the
//! row a whole record or its end, and either settles it.

use turnstile_ecs::prelude::*;

use crate::{
    components::{NOBODY, Replica},
    reason::Reason,
    rows::{FIRST_ENTITY, Row},
    wire::incarnation_of,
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
    /// Whether the client owns it or has a grant for it.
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

pub(super) struct Replicas {
    pages: Vec<Option<Box<[Entry; 64]>>>,
    end: Row,
    /// The replicas that have ended since the world was last brought up to date, with their rows.
    pub doomed: Vec<(Row, Entity)>,
}

impl Replicas {
    pub fn new(max_index: u32) -> Self {
        let end = FIRST_ENTITY + max_index.min(1 << 24);
        Self { pages: Vec::new(), end, doomed: Vec::new() }
    }

    #[inline]
    pub fn entry(&mut self, row: Row) -> Result<&mut Entry, Reason> {
        if row >= self.end {
            return Err(Reason::malformed("an entity's index is over the client's `max_index`"));
        }
        let word = row as usize / 64;
        if word >= self.pages.len() {
            self.pages.resize(word + 1, None);
        }
        Ok(&mut self.pages[word].get_or_insert_with(|| Box::new([VACANT; 64]))[row as usize % 64])
    }

    pub fn get(&self, row: Row) -> &Entry {
        let page = self.pages.get(row as usize / 64).and_then(Option::as_ref);
        page.map_or(&VACANT, |page| &page[row as usize % 64])
    }

    /// The replica that a handle stands or last stood for.
    pub fn find(&self, handle: Entity) -> Entity {
        let entry = self.get(handle.id());
        if entry.incarnation == incarnation_of(handle) { entry.local } else { NOBODY }
    }

    /// The replica for a handle in a value of `tick`.
    pub fn mention(&mut self, world: &mut World, handle: Entity, tick: u64) -> Entity {
        let (row, incarnation) = (handle.id(), incarnation_of(handle));
        let Some(entry) = self.entry(row).ok().filter(|_| row >= FIRST_ENTITY) else {
            return NOBODY;
        };
        if entry.life != Life::Gone && entry.incarnation == incarnation {
            entry.evidence = entry.evidence.max(tick);
            return entry.local;
        }
        if tick <= entry.evidence {
            return NOBODY;
        }
        let local = world.spawn(Replica { row, incarnation });
        self.replace(
            row,
            Entry { local, incarnation, life: Life::Mentioned, evidence: tick, ..VACANT },
        );
        local
    }

    /// Ends the row's present replica. The row has an entry.
    pub fn replace(&mut self, row: Row, new: Entry) {
        let Ok(entry) = self.entry(row) else { return };
        let old = std::mem::replace(entry, Entry { tick: entry.tick.max(new.tick), ..new });
        if old.life != Life::Gone && row >= FIRST_ENTITY {
            self.doomed.push((row, old.local));
        }
    }
}
