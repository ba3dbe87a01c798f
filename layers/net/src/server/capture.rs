//! Brings the shadow up to date. Journals say where to look, and comparing bytes says what changed.

use std::collections::BTreeSet;

use turnstile_ecs::{JournalReader, prelude::*, save::ValueError};

use super::{
    family::Family,
    shadow::{Part, Shadow},
};
use crate::{
    components::{Owner, SpawnKey},
    error::SendError,
    limits::{MAX_MESSAGE_BYTES, SMALL_VALUE_BYTES},
    rows::{END, FIRST_ENTITY, Mask, RESOURCES, Row, row_of, row_of_index, rows_in, split},
    types::{Collector, Schema, Type},
    wire::{
        self,
        record::{Presence, part_of_child},
    },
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
    refusals: Refusals,
}

/// The values that cannot be sent. Clients keep what they last had in their place.
#[derive(Default)]
struct Refusals {
    /// Their rows and types. Each is reported once, until it has been sent again.
    known: BTreeSet<(Row, usize)>,
    errors: Vec<SendError>,
}

impl Capture {
    pub fn register(world: &mut World) {
        world.register::<Shadowed>();
    }

    /// Returns the values that have become impossible to send.
    pub fn run(
        &mut self,
        world: &World,
        (schema, shadow): (&mut Schema, &mut Shadow),
        family: &Family,
        now: u64,
    ) -> Vec<SendError> {
        // Another value of the row may have made room.
        let retried = self.refusals.known.iter().filter(|it| shadow.changed.contains(it.0));
        retried.for_each(|&(row, number)| self.suspects[number].add(row));
        shadow.begin_tick();
        self.suspects.resize_with(schema.types.len(), Mask::default);
        let mut doubtful = self.survey(world, schema, shadow);
        if let Some(number) = schema.rank {
            family.changed.iter().for_each(|word| _ = shadow.page_mut(word as usize, number));
            doubtful.add_all(&family.changed);
        }
        // Handles travel as their entities' incarnations, so those are settled before any value.
        doubtful.iter().for_each(|word| {
            // A parent is replicated even if it has nothing of its own.
            let parents = schema.rank.map_or(0, |_| family.members.word(word as usize));
            self.settle(world, (schema, shadow), (word as usize, parents), now);
        });
        note_parts(world, shadow);
        for (number, suspects) in self.suspects.iter_mut().enumerate() {
            let (declared, refusals) = (&schema.types[number], &mut self.refusals);
            if let Some(column) = declared.column().filter(|_| !suspects.is_empty()) {
                let (rows, named) = (suspects.iter(), Vec::new());
                column.encode(
                    world,
                    &mut Comparison {
                        shadow,
                        refusals,
                        number,
                        declared,
                        now,
                        rows,
                        row: 0,
                        named,
                    },
                );
                suspects.clear();
            }
        }
        std::mem::take(&mut self.refusals.errors)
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

    fn settle(
        &mut self,
        world: &World,
        (schema, shadow): (&Schema, &mut Shadow),
        (word, parents): (usize, u64),
        now: u64,
    ) {
        let filled = shadow.pages_of(word).iter().fold(parents, |rows, page| rows | page.filled);
        let was_live = shadow.live.word(word);
        if word == split(RESOURCES).0 {
            return rows_in(word, split(RESOURCES).1 & !was_live)
                .for_each(|row| self.begin(shadow, row));
        }
        let (entities, mut marks) = (world.entities(), world.write_storage::<Shadowed>());
        for row in rows_in(word, filled | was_live) {
            let (entity, bit) = (entities.entity(row - FIRST_ENTITY), split(row).1);
            let is_live = filled & bit != 0
                && entities.is_alive(entity)
                && !entities.is_dormant(entity)
                && !entity.is_view();
            let old = shadow.occupants[row as usize];
            if was_live & bit != 0 {
                if is_live && old.handle == entity && marks.contains(entity) {
                    continue;
                }
                if !entities.is_alive(old.handle) {
                    shadow.deleted.insert(old.handle, wire::handle(row, old.incarnation));
                }
                self.end((schema, shadow), row, now);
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

    fn end(&mut self, (schema, shadow): (&Schema, &mut Shadow), row: Row, now: u64) {
        let (word, bit) = split(row);
        for at in 0..shadow.pages_of(word).len() {
            let number = shadow.pages[word][at].number;
            shadow.store((row, number, &schema.types[number]), (Presence::Absent, &[]), &[], now);
            self.refusals.known.remove(&(row, number));
        }
        shadow.parts.remove(&row);
        shadow.live.remove_bits(word, bit);
        shadow.changed.remove_bits(word, bit);
        self.reshape(shadow, row);
    }

    fn reshape(&mut self, shadow: &mut Shadow, row: Row) {
        shadow.reshaped.add(row / 64);
        shadow.holders_of(row).for_each(|(holder, number)| self.suspects[number].add(holder));
    }
}

/// Notes where each descendant of a new entity with a `SpawnKey` lies, before the tree can change.
fn note_parts(world: &World, shadow: &mut Shadow) {
    let (keys, owners) = (world.read_storage::<SpawnKey>(), world.read_storage::<Owner>());
    if keys.is_empty() || shadow.born.is_empty() {
        return;
    }
    let (links, mut open) = (world.links::<ChildOf>(), Vec::new());
    for root in shadow.born.iter().map(|row| shadow.occupants[row as usize].handle) {
        let Some(&SpawnKey(key)) = keys.get(root) else { continue };
        let owner = owners.get(root).map(|it| it.0);
        open.push((root, 0));
        while let Some((parent, part)) = open.pop() {
            let children = links.sources(parent).enumerate().filter(|it| !keys.contains(it.1));
            for (position, child) in children {
                let part = part_of_child(part, position);
                if shadow.born.contains(row_of(child)) {
                    shadow.parts.insert(row_of(child), Part { key, owner, part });
                }
                open.push((child, part));
            }
        }
    }
}

struct Comparison<'a, I> {
    shadow: &'a mut Shadow,
    refusals: &'a mut Refusals,
    number: usize,
    declared: &'a Type,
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
        let (row, number) = (self.row, self.number);
        if bytes.len() > SMALL_VALUE_BYTES
            && bytes.len() + self.shadow.size_without(row, number) > MAX_MESSAGE_BYTES
        {
            return self.report(match row {
                RESOURCES => "with it, the resources take over 256 KiB. Spread it over entities",
                _ => "with it, the entity takes over 256 KiB. Spread it over several",
            });
        }
        if !self.refusals.known.is_empty() {
            self.refusals.known.remove(&(row, number));
        }
        // A hash map gives them in any order.
        self.named.sort_unstable();
        self.shadow.store((row, number, self.declared), (presence, bytes), &self.named, self.now);
    }

    fn refuse(&mut self, error: ValueError) {
        self.report(&error.to_string());
    }
}

impl<I> Comparison<'_, I> {
    #[cold]
    fn report(&mut self, cause: &str) {
        if self.refusals.known.insert((self.row, self.number)) {
            let entity = Some(self.shadow.occupants[self.row as usize].handle);
            let entity = entity.filter(|_| self.row != RESOURCES);
            self.refusals
                .errors
                .push(SendError { entity, ..SendError::new(self.declared.name, cause) });
        }
    }
}
