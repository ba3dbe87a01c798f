//! Undoes what the client has done to its replicas, by what the server last said of them.
//!
//! Journals say where to look. A change that a predicted step made is *held* until the server has had time to make
//! it too, so that a coin which was picked up does not flash back. Any other is undone in the next update.

use std::{
    collections::{BTreeMap, BTreeSet},
    mem::take,
    sync::{Arc, Mutex},
};

use turnstile_ecs::prelude::*;

use super::{
    mirror::Mirror,
    replicas::Life,
    values::{Handles, Value, Values, differences, encode_each, is_same, values_of},
};
use crate::{
    components::{NOBODY, Replica},
    rows::{FIRST_ENTITY, RESOURCES, Row, rows_in},
    types::Role,
    wire::{HIDDEN, Reader, record::Presence},
};

/// A resource has no journal. One of so many bytes is compared in every other tick, and so on.
const RESOURCE_BYTES_PER_TICK: usize = 1024;

/// A resource with the rows whose entities have lost their `Replica`, as in a deletion.
#[derive(Clone, Default)]
pub(super) struct Losses(Arc<Mutex<Vec<Row>>>);

impl Losses {
    pub fn of(world: &mut World) -> Self {
        if !world.has_value::<Self>() {
            let losses = Self::default();
            world.insert(losses.clone());
            world.declare::<Replica>(|it| {
                it.on_remove(move |_, it| losses.0.lock().unwrap().push(it.row))
            });
        }
        Self::clone(&world.fetch())
    }
}

#[derive(Default)]
pub(super) struct Doubts {
    /// The rows to make right in the next update.
    pub rows: BTreeSet<Row>,
    /// The rows that a step has changed, each with the first tick in which it did, or that of their deletion.
    pub held: BTreeMap<Row, u64>,
    inspections: usize,
}

/// Brings a deleted replica back under its old handle, if it can.
pub(super) type Revive<'a> = &'a mut dyn FnMut(&mut World, Entity) -> bool;

impl Mirror {
    /// What the server last said of a value, with the client's handles.
    fn confirmed_value(
        &self,
        row: Row,
        number: usize,
        named: &mut dyn FnMut(Row),
    ) -> Option<Value> {
        let (presence, bytes) = self.replicas.value(row, number)?;
        let column = self.schema.types[number].column()?;
        if !column.may_hold_handles() {
            return Some((presence, bytes.to_vec()));
        }
        let (mut local, map) = (Vec::new(), &mut |handle: Entity| {
            named(handle.id());
            Some(self.replicas.find(handle)).filter(|&it| it != NOBODY).unwrap_or(HIDDEN)
        });
        column.translate(bytes, map, &mut local).then_some((presence, local))
    }

    /// All of them. `named` gets the rows of their handles.
    pub fn confirmed_values(&self, row: Row, named: &mut dyn FnMut(Row)) -> Values {
        let value = |number| Some((number, self.confirmed_value(row, number, named)?));
        (0..self.schema.types.len()).filter_map(value).collect()
    }

    /// Whether the client's value counts, though the server's differs.
    fn is_own_say(
        &self,
        row: Row,
        number: usize,
        own: Option<&Value>,
        confirmed: Option<&Value>,
    ) -> bool {
        let is_enabled = |it: Option<&Value>| it.is_some_and(|it| it.0 == Presence::Enabled);
        self.is_granted(row, number) && is_enabled(own) && is_enabled(confirmed)
            // The client may have a resource that the server lacks.
            || row == RESOURCES && confirmed.is_none()
    }

    /// Finds the rows that have been changed since the last call: by the step of this tick, if there is one.
    pub fn inspect(&mut self, world: &World, step: Option<u64>) {
        let (replicas, mut findings) = (world.read_storage::<Replica>(), Vec::new());
        let entities = replicas.fetched_entities();
        let mut wrong = take(&mut *self.losses.0.lock().unwrap());
        wrong.retain(|&row| {
            let entry = self.replicas.get(row);
            entry.life != Life::Gone && replicas.get_even_if_dormant(entry.local).is_none()
        });
        if let Some(tick) = step {
            // A deletion needs its own time, whatever was done to the entity before.
            for row in &wrong {
                self.doubts.held.entry(*row).and_modify(|since| *since = tick);
            }
        }
        self.doubts.inspections += usize::from(step.is_none());
        for number in 0..self.schema.types.len() {
            let mut suspects = Vec::new();
            let is_resource = self.schema.types[number].role == Role::Resource;
            let Some(column) = self.schema.types[number].column_mut() else { continue };
            if is_resource {
                let size = self.replicas.value(RESOURCES, number).map(|it| it.1.len());
                let is_due = |size: &usize| {
                    self.doubts.inspections.is_multiple_of(size / RESOURCE_BYTES_PER_TICK + 1)
                };
                suspects.extend(size.filter(is_due).map(|_| RESOURCES));
            } else if !column.survey(world, &mut findings) {
                suspects.extend(replicas.join().map(|it| it.row));
            }
            for finding in findings.drain(..) {
                for place in rows_in(finding.word, finding.surveyed) {
                    let (entity, bit) = (entities.entity(place - FIRST_ENTITY), 1 << (place % 64));
                    let Some(&Replica { row, .. }) = replicas.get_even_if_dormant(entity) else {
                        continue;
                    };
                    let is_filled = finding.filled & bit != 0;
                    if finding.suspects & bit != 0
                        || is_filled != self.replicas.value(row, number).is_some()
                    {
                        suspects.push(row);
                    }
                }
            }
            suspects.retain(|&row| !self.is_predicted(row) && !self.doubts.held.contains_key(&row));
            self.compare(world, number, &suspects, &mut wrong);
        }
        for row in wrong {
            match step {
                _ if self.is_predicted(row) || self.doubts.rows.contains(&row) => {}
                Some(tick) => _ = self.doubts.held.entry(row).or_insert(tick),
                None => _ = self.doubts.rows.insert(row),
            }
        }
    }

    fn compare(&self, world: &World, number: usize, rows: &[Row], wrong: &mut Vec<Row>) {
        let Some(column) = self.schema.types[number].column().filter(|_| !rows.is_empty()) else {
            return;
        };
        let entities = Vec::from_iter(rows.iter().map(|&row| self.replicas.get(row).local));
        encode_each(
            world,
            (column, Handles::Local(&self.guesses)),
            &entities,
            &mut |at, encoded| {
                let (row, (presence, bytes)) =
                    (rows[at], encoded.unwrap_or((Presence::Enabled, &[])));
                if !column.may_hold_handles()
                    && self.replicas.value(row, number) == Some((presence, bytes))
                {
                    return;
                }
                let own = (presence != Presence::Absent).then(|| (presence, bytes.to_vec()));
                let confirmed = self.confirmed_value(row, number, &mut |_| ());
                let (own, confirmed) = (own.as_ref(), confirmed.as_ref());
                if !is_same(&self.schema, number, own, confirmed)
                    && !self.is_own_say(row, number, own, confirmed)
                {
                    wrong.push(row);
                }
            },
        );
    }

    /// Passes over the journals' news, when that is of the mirror's own writes.
    pub fn overlook_own_writes(&mut self, world: &World) {
        let mut findings = Vec::new();
        for column in self.schema.types.iter_mut().filter_map(|it| it.column_mut()) {
            column.survey(world, &mut findings);
            findings.clear();
        }
    }

    /// Makes the doubted rows what the server has said, with those that were held since `tick` or earlier.
    pub fn repair(&mut self, world: &mut World, tick: u64, revive: Revive<'_>) {
        self.repair_where(world, |_, since| since <= tick, revive);
    }

    /// The rows that were deleted by the step of `tick` or an earlier one, and whose records of that time may have
    /// been lost. What hangs on a predicted entity is left out, since it has to come back with that.
    pub fn awaited_rows(&self, world: &World, tick: u64) -> BTreeSet<Row> {
        let held = self.doubts.held.iter().filter(|it| *it.1 <= tick && self.gaps.covers(*it.1));
        let mut awaited = BTreeSet::from_iter(held.map(|it| *it.0));
        awaited.retain(|&row| row != RESOURCES && !world.is_alive(self.replicas.get(row).local));
        let mut open = Vec::from_iter(self.predicted.keys().copied());
        while !awaited.is_empty()
            && let Some(row) = open.pop()
        {
            awaited.remove(&row);
            open.extend(self.replicas.holders_of(row).filter(|it| awaited.remove(it)));
        }
        awaited
    }

    /// [`repair`](Self::repair), where `is_due` chooses among the held rows, by their ticks.
    pub fn repair_where(
        &mut self,
        world: &mut World,
        is_due: impl Fn(Row, u64) -> bool,
        revive: Revive<'_>,
    ) {
        let mut due = Vec::new();
        self.doubts.held.retain(|&row, &mut since| {
            let is_due = is_due(row, since);
            due.extend(is_due.then_some(row));
            !is_due
        });
        if due.is_empty() && self.doubts.rows.is_empty() {
            return;
        }
        // Observers have seen any other deletion, and should see the entity come again.
        due.retain(|&row| !self.is_predicted(row));
        due.iter().for_each(|&row| self.bring_back(world, row, revive));
        self.doubts.rows.extend(due);
        for row in Vec::from_iter(self.doubts.rows.iter().copied()) {
            if !self.is_predicted(row) && !self.doubts.held.contains_key(&row) {
                self.bring_back(world, row, &mut |_, _| false);
            }
        }
        for row in take(&mut self.doubts.rows) {
            let is_settled = !self.is_predicted(row) && !self.doubts.held.contains_key(&row);
            if is_settled && self.replicas.get(row).life == Life::Whole {
                self.confirm(world, row);
                self.resample(row);
            }
        }
        self.flush(world);
    }

    /// Gives a row a living replica again.
    pub fn bring_back(&mut self, world: &mut World, row: Row, revive: Revive<'_>) {
        let entry = *self.replicas.get(row);
        if row == RESOURCES || entry.life == Life::Gone {
            return;
        }
        let replica = Replica { row, incarnation: entry.incarnation };
        if world.read_storage::<Replica>().get_even_if_dormant(entry.local).is_some() {
            return;
        } else if world.is_alive(entry.local) || revive(world, entry.local) {
            _ = world.insert_bundle(entry.local, replica);
        } else {
            let local = world.spawn(replica);
            self.replicas.relocate(row, local);
            self.guesses
                .all
                .iter_mut()
                .filter(|it| it.entity == entry.local)
                .for_each(|it| it.entity = local);
        }
        // They have its old handle, or have lost their links to it.
        self.doubts.rows.extend(self.replicas.holders_of(row).chain([row]));
    }

    /// Stages those of the server's values of a row that differ from its replica's. The others stay, since they may
    /// be more exact than their encoding.
    pub fn confirm(&mut self, world: &mut World, row: Row) {
        let local = self.replicas.get(row).local;
        if world.entities().is_dormant(local) {
            _ = world.put_back(|world| world.set_dormant(local, false));
        }
        self.show_roles(world, row);
        let (own, confirmed) =
            (self.own_values(world, row), self.confirmed_values(row, &mut |_| ()));
        for number in Vec::from_iter(differences(&self.schema, &own, &confirmed)) {
            if !self.is_own_say(row, number, own.get(&number), confirmed.get(&number)) {
                self.write(local, number, confirmed.get(&number));
                self.has_new_resources |= row == RESOURCES;
            }
        }
    }

    pub fn own_values(&self, world: &World, row: Row) -> Values {
        if row != RESOURCES {
            return values_of(world, &self.schema, &self.guesses, &[self.replicas.get(row).local])
                .remove(0);
        }
        let mut values = Values::new();
        for (number, it) in
            self.schema.types.iter().enumerate().filter(|it| it.1.role == Role::Resource)
        {
            let Some(column) = it.column() else { continue };
            encode_each(
                world,
                (column, Handles::Local(&self.guesses)),
                &[NOBODY],
                &mut |_, encoded| {
                    let value = encoded.ok().filter(|it| it.0 != Presence::Absent);
                    values.extend(
                        value.map(|(presence, bytes)| (number, (presence, bytes.to_vec()))),
                    );
                },
            );
        }
        values
    }

    /// Stages a value that has the client's handles.
    pub fn write(&mut self, local: Entity, number: usize, value: Option<&Value>) {
        let (presence, bytes) = value.map_or((Presence::Absent, &[][..]), |it| (it.0, &it.1));
        let map = &mut |handle| if handle == HIDDEN { NOBODY } else { handle };
        // These bytes have been decoded before.
        _ = self.schema.column(number).stage(Some(local), presence, &mut Reader(bytes), map);
    }
}
