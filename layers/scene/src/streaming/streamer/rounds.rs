//! Moving cells from zone to zone. A cell's entities go only once the store has exactly them.

use turnstile_ecs::{Decoder, prelude::*};

use super::Streaming;
use crate::streaming::{
    Cell, Cells, Stored, StreamError, Transition, Zone,
    cells::Status,
    depot::{Incoming, Outgoing, Written, catching},
    interest::survey,
    transfer::{CellCopy, merge_in, take_out},
    versions::Version,
};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Direction {
    In,
    Out,
}

pub(super) enum Done {
    Read(Box<Incoming>),
    Written(Written),
}

pub(super) type Answer = Result<Done, StreamError>;

fn status(world: &World, cell: Cell) -> Status {
    world.fetch::<Cells>().status(cell)
}

fn set_status(world: &World, cell: Cell, status: Status) {
    world.fetch_mut::<Cells>().change(cell, |it| *it = status);
}

fn set_version(world: &World, cell: Cell, version: Version) {
    world.fetch_mut::<Cells>().versions.set(cell, version);
}

fn cells_where(world: &World, test: impl Fn(Status) -> bool) -> Vec<Cell> {
    world.fetch::<Cells>().statuses().filter(|it| test(it.1)).map(|it| it.0).collect()
}

fn is_leaving(status: Status) -> bool {
    (status.zone, status.wanted) == (Zone::Margin, Zone::Outer)
}

impl Streaming {
    pub(super) fn follow_observers(&mut self, world: &mut World) {
        match survey(world, self.grid) {
            Ok(wants) => {
                let wanted_before = cells_where(world, |it| it.wanted != Zone::Outer);
                let mut cells = world.fetch_mut::<Cells>();
                for cell in wanted_before.into_iter().filter(|it| !wants.contains_key(it)) {
                    cells.change(cell, |it| it.wanted = Zone::Outer);
                }
                wants.iter().for_each(|(&cell, to)| cells.change(cell, |it| it.wanted = to.zone));
                self.wants = wants;
            }
            Err(error) => self.report(error),
        }
        self.arrange_loaded_cells(world);
    }

    /// Reads and writes up to so many cells. Says whether it has started any.
    pub(super) fn exchange(
        &mut self,
        world: &mut World,
        (loads, unloads): (usize, usize),
        waits: bool,
    ) -> bool {
        self.take_answers(world, waits, true);
        let started = if waits {
            // Out first, so that the newcomers get the indices.
            let writes = self.start_writes(world, unloads);
            self.take_answers(world, true, false);
            let reads = self.start_reads(world, loads);
            self.take_answers(world, true, false);
            writes + reads
        } else {
            self.start_reads(world, loads) + self.start_writes(world, unloads)
        };
        started > 0
    }

    /// Generates, wakes and parks, none of which needs the store.
    fn arrange_loaded_cells(&mut self, world: &mut World) {
        let is_loaded = |status: Status| status.zone != Zone::Outer;
        let is_due = |it: Status| is_loaded(it) && it.is_ungenerated && it.wanted != Zone::Outer;
        if let Some(generate) = &mut self.generator {
            for cell in cells_where(world, is_due) {
                // First, so that a panic does not lead to generating it twice.
                world.fetch_mut::<Cells>().change(cell, |it| it.is_ungenerated = false);
                generate(world, cell);
                // Observers find nothing on an entity once it has been parked.
                world.maintain();
            }
        }
        let target = |status: Status| status.wanted.max(Zone::Margin);
        for cell in cells_where(world, |it| is_loaded(it) && it.zone != target(it)) {
            self.move_to(world, cell, target(status(world, cell)));
            self.members.review(cell);
        }
        self.members.refresh(world, self.grid);
    }

    /// Catches up, and also parks any descendant in these cells that the user has woken.
    fn review(&mut self, world: &mut World, cells: &[Cell]) {
        cells.iter().for_each(|&cell| self.members.review(cell));
        self.members.refresh(world, self.grid);
    }

    fn is_free(&self, cell: Cell) -> bool {
        !self.under_way.contains_key(&cell) && !self.resting.contains_key(&cell)
    }

    fn room(&self, direction: Direction, budget: usize) -> usize {
        budget.saturating_sub(self.under_way.values().filter(|&&it| it == direction).count())
    }

    fn start_reads(&mut self, world: &mut World, budget: usize) -> usize {
        let mut due = cells_where(world, |it| it.zone == Zone::Outer);
        let distance = |cell: &Cell| self.wants.get(cell).map_or(0.0, |want| want.distance);
        due.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
        let cells = world.fetch::<Cells>();
        let is_stray = |&cell: &Cell| cells.status(cell) == Status::default();
        let due = due.into_iter().chain(self.members.cells_to_read().filter(is_stray));
        let due = due.filter(|&cell| self.is_free(cell)).take(self.room(Direction::In, budget));
        let due = Vec::from_iter(due.map(|cell| (cell, cells.versions.of(cell))));
        drop(cells);
        let count = due.len();
        for (cell, version) in due {
            let (depot, decoder) = (self.depot.clone(), Decoder::of(world));
            self.under_way.insert(cell, Direction::In);
            self.cell_worker.give(move || {
                vec![(cell, depot.read((cell, version), &decoder).map(|it| Done::Read(it.into())))]
            });
        }
        count
    }

    fn start_writes(&mut self, world: &mut World, budget: usize) -> usize {
        let due = cells_where(world, is_leaving).into_iter().filter(|&cell| self.is_free(cell));
        let due = Vec::from_iter(due.take(self.room(Direction::Out, budget)));
        if due.is_empty() {
            return 0;
        }
        self.review(world, &due);
        let mut batch = Vec::new();
        for &cell in &due {
            match self.copy(world, cell) {
                Ok(outgoing) => batch.push(outgoing),
                Err(error) => self.report(error),
            }
        }
        self.under_way.extend(batch.iter().map(|it| (it.cell, Direction::Out)));
        let (depot, decoder) = (self.depot.clone(), Decoder::of(world));
        self.cell_worker.give(move || {
            let outcomes = depot.write(batch, &decoder).into_iter();
            outcomes.map(|(cell, outcome)| (cell, outcome.map(Done::Written))).collect()
        });
        due.len()
    }

    pub(super) fn copy(&self, world: &mut World, cell: Cell) -> Result<Outgoing, StreamError> {
        let entities = self.members.entities_in(world, cell);
        let copy = (!entities.is_empty()).then(|| CellCopy::of(world, &entities)).transpose();
        let copy = copy.map_err(|cause| StreamError::Unsavable(cell, cause.into()))?;
        let is_ungenerated = status(world, cell).is_ungenerated;
        let is_blank = copy.is_none() && (self.generator.is_none() || is_ungenerated);
        Ok(Outgoing { cell, copy, is_ungenerated, is_blank })
    }

    /// `has_world_run`: since the jobs were given.
    fn take_answers(&mut self, world: &mut World, waits: bool, has_world_run: bool) {
        let mut has_any = false;
        while let Some(answers) = self.cell_worker.next_answer(waits) {
            has_any = true;
            // All at once, so that after a hook's panic the others are written again.
            answers.iter().for_each(|(cell, _)| _ = self.under_way.remove(cell));
            for (cell, answer) in answers {
                let outcome = answer.and_then(|done| match done {
                    Done::Read(incoming) => self.load(world, cell, *incoming),
                    Done::Written(it) if has_world_run => self.unload_if_unchanged(world, cell, it),
                    Done::Written(it) => {
                        self.unload(world, cell, it);
                        Ok(())
                    }
                });
                outcome.unwrap_or_else(|error| self.report(error));
            }
        }
        if has_any {
            self.arrange_loaded_cells(world);
        }
    }

    fn load(&mut self, world: &mut World, cell: Cell, read: Incoming) -> Result<(), StreamError> {
        let (Incoming { version, original, referred, parts }, before) = (read, status(world, cell));
        let is_needed = before.wanted != Zone::Outer || self.members.needs(cell);
        // While it was read, the observer may have left, or a restore may have changed the cell.
        let is_current = world.fetch::<Cells>().versions.of(cell) == version;
        if before.zone != Zone::Outer || !is_needed || !is_current {
            return Ok(());
        }
        let is_ungenerated = match &original {
            Some(original) => original.is_ungenerated,
            None if version.has_original => self.generator.is_some(),
            None => version.is_ungenerated,
        };
        for (id, place) in referred {
            self.allocate_original(world, Stored { place: Some(place), id: Some(id) });
        }
        let original = original.map(|it| (0, it.into_file(world)));
        let mut files = Vec::from_iter(original.into_iter().chain((1..).zip(parts)));
        // From the last, so that after a fault the cell has the rest, under their numbers. Each step is
        // noted first, so that after a hook's panic nothing is merged a second time.
        let mut left = version.clone();
        loop {
            let (next, had, part) = (files.pop(), left.clone(), left.parts.pop());
            if files.is_empty() {
                set_status(world, cell, Status { zone: Zone::Margin, is_ungenerated, ..before });
                left = Version::default();
            }
            set_version(world, cell, left.clone());
            if let Some((number, file)) = next {
                let unseen = part.map(|it| it.unseen).unwrap_or_default();
                let outcome = merge_in(world, (cell, number), (file, &unseen), &mut self.directory);
                if let Err(cause) = outcome {
                    set_status(world, cell, before);
                    set_version(world, cell, had);
                    return Err(StreamError::Unloadable(cell, cause.into()));
                }
            }
            if files.is_empty() {
                break;
            }
        }
        self.sources.insert(cell, version);
        self.announce(world, Transition { cell, from: Zone::Outer, to: Zone::Margin });
        Ok(())
    }

    /// Gives a handle to an entity of an original that is still in the store.
    fn allocate_original(&mut self, world: &mut World, stored: Stored) {
        let (cells, Some((cell, id))) = (world.fetch::<Cells>(), stored.cell().zip(stored.id))
        else {
            return;
        };
        let is_there = cells.zone(cell) == Zone::Outer && cells.versions.of(cell).has_original;
        drop(cells);
        if is_there && self.directory.present_or_stored(world, id).is_none() {
            world.put_back(|world| {
                let entity = world.spawn(stored);
                world.set_dormant(entity, true).expect("it is alive");
            });
        }
    }

    /// Dormant entities can still be edited. If they were, a later update writes the cell again.
    fn unload_if_unchanged(
        &mut self,
        world: &mut World,
        cell: Cell,
        mut written: Written,
    ) -> Result<(), StreamError> {
        if !is_leaving(status(world, cell)) {
            return Ok(());
        }
        self.review(world, &[cell]);
        let Outgoing { copy, is_ungenerated, .. } = self.copy(world, cell)?;
        let is_same = match (copy, written.version.parts.first_mut()) {
            (Some(copy), Some(part)) => {
                written.kept.clone_from(&copy.kept);
                let file;
                (file, part.unseen) = copy.finish();
                catching(|| Ok(file.digest()?)).ok() == written.digest
            }
            (copy, part) => copy.is_none() && part.is_none(),
        };
        if is_same && is_ungenerated == written.is_ungenerated {
            self.unload(world, cell, written);
        }
        Ok(())
    }

    fn unload(&mut self, world: &mut World, cell: Cell, Written { version, kept, .. }: Written) {
        let entities = self.members.entities_in(world, cell);
        // First, so that after a hook's panic the cell is not taken for an empty one, and written.
        set_version(world, cell, version);
        self.move_to(world, cell, Zone::Outer);
        if !entities.is_empty() {
            take_out(world, cell, &entities, &kept);
            self.members.refresh(world, self.grid);
        }
    }

    fn move_to(&mut self, world: &mut World, cell: Cell, to: Zone) {
        let before = status(world, cell);
        set_status(world, cell, Status { zone: to, ..before });
        self.announce(world, Transition { cell, from: before.zone, to });
    }

    fn announce(&mut self, world: &mut World, transition: Transition) {
        world.send_event(transition);
        self.transitions.push(transition);
    }
}
