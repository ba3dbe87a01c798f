//! The server's one encoded copy of all that is replicated, which every client's records are cut from.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use turnstile_ecs::Entity;

use super::{
    draft::{Draft, Place, Record},
    edits::{self, Edits},
};
use crate::{
    components::{ClientId, NOBODY},
    rows::{Mask, Row, row_of, split},
    types::{Schema, Type},
    wire::{
        self, HIDDEN,
        record::{DELTA, Presence},
    },
};

const INLINE: usize = 22;
const SPILLED: u8 = u8::MAX;

/// One value of one row.
#[derive(Clone, Copy, Default)]
pub(super) struct Cell {
    /// The tick at which its bytes or its presence last changed.
    pub changed: u64,
    pub presence: Presence,
    len: u8,
    inline: [u8; INLINE],
}

/// One type's cells in one word of rows.
pub(super) struct Page {
    pub number: usize,
    /// The rows that have the type in the world.
    pub filled: u64,
    /// The rows whose value holds a handle.
    pub naming: u64,
    pub cells: Box<[Cell; 64]>,
}

/// Who has a row, or had it last.
#[derive(Clone, Copy)]
pub(super) struct Occupant {
    pub handle: Entity,
    pub incarnation: u32,
    /// Where its shared delta is, if the row has changed in this tick.
    shared: u32,
}

/// What one tick did to one row, for every client that has the rest.
struct SharedDelta {
    /// When anything that it leaves out last changed.
    rest: u64,
    start: Place,
    end: Place,
}

/// Where a descendant lay in a tree that was spawned with a `SpawnKey`.
#[derive(Clone, Copy)]
pub(super) struct Part {
    pub key: u32,
    pub owner: Option<ClientId>,
    pub part: u32,
}

#[derive(Default)]
pub(super) struct Shadow {
    /// For each word, by the numbers of their types.
    pub pages: Vec<Vec<Page>>,
    pub occupants: Vec<Occupant>,
    pub live: Mask,
    spilled: FxHashMap<(Row, usize), Vec<u8>>,
    /// Of the large values that have changed since they came.
    edits: FxHashMap<(Row, usize), Edits>,
    pub parts: FxHashMap<Row, Part>,
    /// The rows that each value names, and the same as (named row, holder, type).
    names: FxHashMap<(Row, usize), Vec<Row>>,
    holders: BTreeSet<(Row, Row, usize)>,

    // The rest is of this tick alone.
    pub changed: Mask,
    pub born: Mask,
    /// The *words* in which a row was born or has ended.
    pub reshaped: Mask,
    /// How the handles of the entities that were deleted used to travel.
    pub deleted: FxHashMap<Entity, Entity>,
    shared: Vec<SharedDelta>,
    shared_bytes: Draft,
}

impl Shadow {
    pub fn begin_tick(&mut self) {
        [&mut self.changed, &mut self.born, &mut self.reshaped].into_iter().for_each(Mask::clear);
        self.deleted.clear();
        self.shared.clear();
        self.shared_bytes.truncate(Place::default());
    }

    #[inline]
    pub fn pages_of(&self, word: usize) -> &[Page] {
        self.pages.get(word).map_or(&[], |pages| pages)
    }

    #[inline]
    pub fn page(&self, word: usize, number: usize) -> Option<&Page> {
        self.pages_of(word).iter().find(|page| page.number == number)
    }

    /// It is made if need be.
    pub fn page_mut(&mut self, word: usize, number: usize) -> &mut Page {
        if word >= self.pages.len() {
            self.pages.resize_with(word + 1, Vec::new);
            let vacant = Occupant { handle: NOBODY, incarnation: 0, shared: u32::MAX };
            self.occupants.resize(64 * (word + 1), vacant);
        }
        let pages = &mut self.pages[word];
        let at = pages.partition_point(|page| page.number < number);
        if pages.get(at).is_none_or(|page| page.number != number) {
            let cells = Box::new([Cell::default(); 64]);
            pages.insert(at, Page { number, filled: 0, naming: 0, cells });
        }
        &mut pages[at]
    }

    #[inline]
    pub fn bytes<'a>(&'a self, row: Row, number: usize, cell: &'a Cell) -> &'a [u8] {
        cell.inline.get(..cell.len.into()).unwrap_or_else(|| &self.spilled[&(row, number)])
    }

    /// The bytes of a row's values, but for one type's.
    pub fn size_without(&self, row: Row, number: usize) -> usize {
        let others = self.pages_of(split(row).0).iter().filter(|page| page.number != number);
        others.map(|page| self.bytes(row, page.number, &page.cells[row as usize % 64]).len()).sum()
    }

    /// Keeps a value, which holds handles to the rows in `named`, and notes it if it has changed.
    #[inline]
    pub fn store(
        &mut self,
        (row, number, declared): (Row, usize, &Type),
        (presence, bytes): (Presence, &[u8]),
        named: &[Row],
        now: u64,
    ) {
        let (word, bit) = split(row);
        let Some(page) = self.pages[word].iter_mut().find(|page| page.number == number) else {
            return;
        };
        let is_renamed = (page.naming & bit != 0 || !named.is_empty())
            && self.names.get(&(row, number)).map_or(&[][..], |it| it) != named;
        page.naming = page.naming & !bit | if named.is_empty() { 0 } else { bit };
        let cell = &mut page.cells[row as usize % 64];
        let old =
            cell.inline.get(..cell.len.into()).unwrap_or_else(|| &self.spilled[&(row, number)]);
        if cell.presence != presence || !declared.is_same(old, bytes) {
            if old.len() >= edits::LEAST_BYTES {
                // A client to which an old handle was hidden has other bytes than these.
                if bytes.len() >= edits::LEAST_BYTES && !is_renamed {
                    let new = || Edits::new(old, cell.changed);
                    self.edits.entry((row, number)).or_insert_with(new).note(old, bytes, now);
                } else {
                    self.edits.remove(&(row, number));
                }
            }
            if cell.len == SPILLED && bytes.len() <= INLINE {
                self.spilled.remove(&(row, number));
            }
            (cell.changed, cell.presence, cell.len) = (now, presence, bytes.len() as u8);
            match cell.inline.get_mut(..bytes.len()) {
                Some(inline) => inline.copy_from_slice(bytes),
                None => {
                    cell.len = SPILLED;
                    bytes.clone_into(self.spilled.entry((row, number)).or_default());
                }
            }
            self.changed.add_bits(word, bit);
        }
        if is_renamed {
            self.rename(row, number, named);
        }
    }

    /// Adds a value to a delta, as a patch if that is shorter. Returns the oldest baseline that it suits.
    #[inline]
    pub fn put_news(&self, draft: &mut Draft, (row, page): (Row, &Page), baseline: u64) -> u64 {
        let (cell, start) = (&page.cells[row as usize % 64], draft.body.len());
        let bytes = self.bytes(row, page.number, cell);
        if bytes.len() >= edits::LEAST_BYTES
            && cell.presence == Presence::Enabled
            && let Some(edits) = self.edits.get(&(row, page.number))
            && let Some(oldest) = edits.write(bytes, baseline, &mut draft.body)
        {
            draft.close_value(page.number, None, start);
            return oldest;
        }
        draft.body.extend_from_slice(bytes);
        draft.close_value(page.number, Some(cell.presence), start);
        0
    }

    fn rename(&mut self, row: Row, number: usize, named: &[Row]) {
        for old in self.names.remove(&(row, number)).unwrap_or_default() {
            self.holders.remove(&(old, row, number));
        }
        if !named.is_empty() {
            self.holders.extend(named.iter().map(|&named| (named, row, number)));
            self.names.insert((row, number), named.to_vec());
        }
    }

    pub fn named_by(&self, row: Row, number: usize) -> &[Row] {
        self.names.get(&(row, number)).map_or(&[], |named| named)
    }

    /// The row and the type of each value that holds a handle to this row.
    pub fn holders_of(&self, row: Row) -> impl Iterator<Item = (Row, usize)> {
        self.holders.range((row, 0, 0)..(row + 1, 0, 0)).map(|&(_, row, number)| (row, number))
    }

    /// How a handle travels to a client that sees its entity.
    #[inline]
    pub fn wire_handle(&self, entity: Entity) -> Entity {
        let row = row_of(entity);
        match self.occupants.get(row as usize) {
            Some(it) if it.handle == entity && self.live.contains(row) => {
                wire::handle(row, it.incarnation)
            }
            _ => HIDDEN,
        }
    }

    /// Undoes [`wire_handle`](Self::wire_handle), for a client that sees these rows.
    pub fn entity(&self, handle: Entity, visible: &Mask) -> Entity {
        let occupant = self.occupants.get(handle.id() as usize);
        let is_meant = |it: &&Occupant| it.incarnation == wire::incarnation_of(handle);
        let occupant = occupant.filter(is_meant).filter(|_| visible.contains(handle.id()));
        occupant.map_or(NOBODY, |it| it.handle)
    }

    /// Encodes each changed row's delta once, unless it has a value that differs between clients.
    /// Its patches reach back to `horizon`, which is as old as the clients' baselines usually are.
    pub fn share_deltas(&mut self, schema: &Schema, now: u64, horizon: u64) {
        let (changed, mut draft) =
            (std::mem::take(&mut self.changed), std::mem::take(&mut self.shared_bytes));
        for row in changed.iter() {
            let ((word, bit), start) = (split(row), draft.end());
            let (mut rest, mut is_shared) = (0, self.born.word(word) & bit == 0);
            draft.shape.push(DELTA);
            for page in &self.pages[word] {
                let cell = &page.cells[row as usize % 64];
                if cell.changed != now {
                    rest = rest.max(cell.changed);
                    continue;
                }
                is_shared &= page.naming & bit == 0 && !schema.types[page.number].is_owner_only;
                if is_shared {
                    rest = rest.max(self.put_news(&mut draft, (row, page), horizon));
                }
            }
            draft.shape.push(0);
            self.occupants[row as usize].shared = if is_shared {
                self.shared.push(SharedDelta { rest, start, end: draft.end() });
                self.shared.len() as u32 - 1
            } else {
                draft.truncate(start);
                u32::MAX
            };
        }
        (self.changed, self.shared_bytes) = (changed, draft);
    }

    /// The shared delta of a row that has changed in this tick, if it is all that `baseline` lacks.
    #[inline]
    pub fn shared_delta(&self, row: Row, baseline: u64) -> Option<Record<'_>> {
        let delta = self.shared.get(self.occupants[row as usize].shared as usize)?;
        (delta.rest <= baseline).then(|| self.shared_bytes.between(delta.start, delta.end))
    }
}
