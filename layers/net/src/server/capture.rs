//! Brings the shadow up to date. Journals say where to look, and comparing bytes says what changed.

use turnstile_ecs::{JournalReader, prelude::*};

use super::shadow::Shadow;
use crate::{
    rows::{END, FIRST_ENTITY, Mask, RESOURCES, Row, row_of, row_of_index, rows_in, split},
    types::{Collector, Schema},
    wire::{self, record::Presence},
};

/// On each entity of the shadow. A restore drops it with the entity, which shows that a handle that
/// has come again names another.
#[derive(Component, Default)]
#[turnstile(outside_simulation, left_out_of_clones)]
struct Shadowed;

#[derive(Default)]
pub(super) struct Capture {
    entities: JournalReader,
    /// For each type, the rows to encode and compare.
    suspects: Vec<Mask>,
}

impl Capture {
    pub fn register(world: &mut World) {
        world.register::<Shadowed>();
    }

    pub fn run(&mut self, world: &World, schema: &mut Schema, shadow: &mut Shadow, now: u64) {
        shadow.begin_tick();
        self.suspects.resize_with(schema.types.len(), Mask::default);
        let doubtful = self.survey(world, schema, shadow);
        // Handles travel as their entities' incarnations, so those are settled before any value.
        doubtful.iter().for_each(|word| self.settle(world, shadow, word as usize, now));
        for (number, suspects) in self.suspects.iter_mut().enumerate() {
            if let Some(column) = schema.types[number].column().filter(|_| !suspects.is_empty()) {
                let (rows, named) = (suspects.iter(), Vec::new());
                column.encode(world, &mut Comparison { shadow, number, now, rows, row: 0, named });
                suspects.clear();
            }
        }
        shadow.share_deltas(now, |number| schema.types[number].is_owner_only);
    }

    /// Returns the words whose rows may have other occupants.
    fn survey(&mut self, world: &World, schema: &mut Schema, shadow: &mut Shadow) -> Mask {
        let (mut doubtful, mut findings) = (Mask::default(), Vec::new());
        let touched = self.entities.read(&world.entities());
        if touched.is_restart() {
            (0..shadow.pages.len()).for_each(|word| doubtful.add(word as Row));
        }
        touched.words().for_each(|indices| doubtful.add(row_of_index(indices.start) / 64));
        for (number, suspects) in self.suspects.iter_mut().enumerate() {
            let Some(column) = schema.types[number].column_mut() else { continue };
            if !column.survey(world, &mut findings) {
                for (word, pages) in shadow.pages.iter_mut().enumerate() {
                    for page in pages.iter_mut().filter(|page| page.number == number) {
                        suspects.add_bits(word, std::mem::take(&mut page.filled));
                        doubtful.add(word as Row);
                    }
                }
            }
            for finding in findings.drain(..) {
                let old = shadow.page(finding.word, number).map_or(0, |page| page.filled);
                let filled = old & !finding.surveyed | finding.filled;
                // The resources are sent even while there are none, for a client that had some.
                let is_unsent =
                    finding.word == split(RESOURCES).0 && !shadow.live.contains(RESOURCES);
                if filled != old || is_unsent {
                    shadow.page_mut(finding.word, number).filled = filled;
                    doubtful.add(finding.word as Row);
                }
                suspects.add_bits(finding.word, finding.suspects & filled | old ^ filled);
            }
        }
        doubtful
    }

    fn settle(&mut self, world: &World, shadow: &mut Shadow, word: usize, now: u64) {
        let filled = shadow.pages_of(word).iter().fold(0, |rows, page| rows | page.filled);
        let was_live = shadow.live.word(word);
        if word == split(RESOURCES).0 {
            return rows_in(word, split(RESOURCES).1 & !was_live)
                .for_each(|row| self.begin(shadow, row));
        }
        let (entities, mut marks) = (world.entities(), world.write_storage::<Shadowed>());
        for row in rows_in(word, filled | was_live) {
            let (entity, bit) = (entities.entity(row - FIRST_ENTITY), split(row).1);
            let is_live =
                filled & bit != 0 && entities.is_alive(entity) && !entities.is_dormant(entity);
            let old = shadow.occupants[row as usize];
            if was_live & bit != 0 {
                if is_live && old.handle == entity && marks.contains(entity) {
                    continue;
                }
                if !entities.is_alive(old.handle) {
                    shadow.deleted.insert(old.handle, wire::handle(row, old.incarnation));
                }
                self.end(shadow, row, now);
            }
            if is_live {
                _ = marks.insert(entity, Shadowed);
                shadow.occupants[row as usize].handle = entity;
                self.begin(shadow, row);
            }
        }
    }

    fn begin(&mut self, shadow: &mut Shadow, row: Row) {
        let ((word, bit), occupant) = (split(row), &mut shadow.occupants[row as usize]);
        occupant.incarnation = occupant.incarnation.wrapping_add(1).max(1);
        shadow.live.add(row);
        shadow.born.add(row);
        for page in shadow.pages_of(word) {
            self.suspects[page.number].add_bits(word, page.filled & bit);
        }
        self.reshape(shadow, row);
    }

    fn end(&mut self, shadow: &mut Shadow, row: Row, now: u64) {
        let (word, bit) = split(row);
        for at in 0..shadow.pages_of(word).len() {
            let number = shadow.pages[word][at].number;
            shadow.store((row, number), (Presence::Absent, &[]), &[], now);
        }
        shadow.live.remove_bits(word, bit);
        shadow.changed.remove_bits(word, bit);
        self.reshape(shadow, row);
    }

    fn reshape(&mut self, shadow: &mut Shadow, row: Row) {
        shadow.reshaped.add(row / 64);
        shadow.holders_of(row).for_each(|(holder, number)| self.suspects[number].add(holder));
    }
}

struct Comparison<'a, I> {
    shadow: &'a mut Shadow,
    number: usize,
    now: u64,
    rows: I,
    row: Row,
    named: Vec<Row>,
}

impl<I: Iterator<Item = Row>> Collector for Comparison<'_, I> {
    fn next_entity(&mut self) -> Option<Entity> {
        self.row = self.rows.find(|&row| self.shadow.live.contains(row))?;
        self.named.clear();
        Some(self.shadow.occupants[self.row as usize].handle)
    }

    fn map(&mut self, handle: Entity) -> Entity {
        self.named.extend(Some(row_of(handle)).filter(|&row| row < END));
        self.shadow.wire_handle(handle)
    }

    fn put(&mut self, presence: Presence, bytes: &[u8]) {
        self.shadow.store((self.row, self.number), (presence, bytes), &self.named, self.now);
    }
}
