//! Moving cells from zone to zone. Only a cell that has been loaded is ever written, and its entities
//! go only once the store has exactly them.

use std::collections::BTreeSet;

use turnstile_ecs::{Decoder, prelude::*};

use super::Streaming;
use crate::streaming::{
    Cell, Cells, StreamError, Transition, Zone,
    cells::Status,
    file::CellFile,
    interest::survey,
    transfer::{copy_out, merge_in},
    worker::{Direction, Done, Job},
};

const UPDATES_BEFORE_RETRY: u32 = 60;

fn status(world: &World, cell: Cell) -> Status {
    world.fetch::<Cells>().status(cell)
}

fn set_status(world: &World, cell: Cell, status: Status) {
    world.fetch_mut::<Cells>().change(cell, |it| *it = status);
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

    /// One budget's worth of reads and writes. Says whether it has started any.
    pub(super) fn exchange(&mut self, world: &mut World, waits: bool) -> bool {
        self.take_answers(world, waits);
        let started = if waits {
            // Out first, so that the newcomers get the indices.
            let writes = self.start_writes(world);
            while let Some((cell, answer)) = self.worker.next_answer(true) {
                // Nothing has run since the copy was made, so there is nothing to compare.
                match answer {
                    Ok(_) => self.unload(world, cell),
                    Err(error) => self.report(error),
                }
            }
            let reads = self.start_reads(world);
            self.take_answers(world, true);
            writes + reads
        } else {
            self.start_reads(world) + self.start_writes(world)
        };
        started > 0
    }

    pub(super) fn write_all(&mut self, world: &mut World) {
        self.take_answers(world, true);
        // Whatever of those jobs a whole store needs is done again below.
        self.first_error.take().inspect(|error| log::warn!("{error}"));
        let mut tried = BTreeSet::new();
        // What is in an Outer cell has to join what the store has there. That may generate more.
        loop {
            self.review(world, &Vec::from_iter(self.members.occupied_cells()));
            let is_stray = |&cell: &Cell| status(world, cell).zone == Zone::Outer;
            let strays = self.members.occupied_cells().filter(is_stray);
            let strays = Vec::from_iter(strays.filter(|&cell| tried.insert(cell)));
            if strays.is_empty() {
                break;
            }
            strays.into_iter().for_each(|cell| self.start_read(world, cell));
            self.take_answers(world, true);
        }
        for cell in cells_where(world, |it| it.zone != Zone::Outer) {
            if self.versions.rely_on_file_of(cell) {
                self.report(StreamError::HeldBySnapshot(cell));
                continue;
            }
            self.start_write(world, cell);
            if let Some((_, Err(error))) = self.worker.next_answer(true) {
                self.report(error);
            }
        }
        // Without one of the cells, an entity that has moved would be in two files or in none.
        if self.first_error.is_none() {
            self.first_error = self.worker.commit().err().map(StreamError::Commit);
        }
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
        !self.worker.is_busy_with(cell) && !self.resting.contains_key(&cell)
    }

    fn start_reads(&mut self, world: &mut World) -> usize {
        let mut due = cells_where(world, |it| it.zone == Zone::Outer);
        let distance = |cell: &Cell| self.wants.get(cell).map_or(0.0, |want| want.distance);
        due.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
        let cells = Cells::clone(&world.fetch());
        let is_stray = |&cell: &Cell| cells.status(cell) == Status::default();
        let due = due.into_iter().chain(self.members.occupied_cells().filter(is_stray));
        let room = self.max_loads.saturating_sub(self.worker.count(Direction::In));
        let due = Vec::from_iter(due.filter(|&cell| self.is_free(cell)).take(room));
        due.iter().for_each(|&cell| self.start_read(world, cell));
        due.len()
    }

    fn start_read(&mut self, world: &mut World, cell: Cell) {
        self.worker.give(cell, Job::Read(self.grid, Decoder::of(world)));
    }

    fn start_writes(&mut self, world: &mut World) -> usize {
        let room = self.max_unloads.saturating_sub(self.worker.count(Direction::Out));
        let may_go = |&cell: &Cell| self.is_free(cell) && !self.versions.rely_on_file_of(cell);
        let due =
            Vec::from_iter(cells_where(world, is_leaving).into_iter().filter(may_go).take(room));
        if !due.is_empty() {
            self.review(world, &due);
        }
        due.iter().for_each(|&cell| self.start_write(world, cell));
        due.len()
    }

    fn start_write(&mut self, world: &mut World, cell: Cell) {
        match self.copy(world, cell) {
            Ok(file) => {
                let is_untouched = self.generator.is_none() || file.header.is_ungenerated;
                let is_blank = is_untouched && file.save.entities().is_empty();
                self.worker.give(cell, Job::Write { file: Box::new(file), is_blank });
            }
            Err(error) => self.report(error),
        }
    }

    fn copy(&self, world: &mut World, cell: Cell) -> Result<CellFile, StreamError> {
        copy_out(world, (cell, self.grid), self.members.roots_in(cell))
    }

    fn take_answers(&mut self, world: &mut World, waits: bool) {
        let mut has_any = false;
        while let Some((cell, answer)) = self.worker.next_answer(waits) {
            has_any = true;
            let outcome = answer.and_then(|done| match done {
                Done::Read(file) => self.load(world, cell, file.map(|file| *file)),
                Done::Written(bytes) => self.unload_if_unchanged(world, cell, &bytes),
            });
            outcome.unwrap_or_else(|error| self.report(error));
        }
        if has_any {
            self.arrange_loaded_cells(world);
        }
    }

    fn load(
        &mut self,
        world: &mut World,
        cell: Cell,
        file: Option<CellFile>,
    ) -> Result<(), StreamError> {
        let before = status(world, cell);
        let is_needed =
            before.wanted != Zone::Outer || self.members.roots_in(cell).next().is_some();
        // While it was read, the observer may have left, or a restore may have brought it back.
        if before.zone != Zone::Outer || !is_needed {
            return Ok(());
        }
        let is_ungenerated =
            file.as_ref().map_or(self.generator.is_some(), |it| it.header.is_ungenerated);
        // First, so that after a hook's panic the cell is not merged a second time.
        let loaded = Status { zone: Zone::Margin, is_ungenerated, ..before };
        set_status(world, cell, loaded);
        let outcome = file.map_or(Ok(()), |file| merge_in(world, file, &mut self.directory));
        outcome.inspect_err(|_| set_status(world, cell, before))?;
        self.announce(world, Transition { cell, from: Zone::Outer, to: Zone::Margin });
        Ok(())
    }

    /// Dormant entities can still be edited. If they were, a later update writes the cell again.
    fn unload_if_unchanged(
        &mut self,
        world: &mut World,
        cell: Cell,
        written: &[u8],
    ) -> Result<(), StreamError> {
        if is_leaving(status(world, cell)) {
            self.review(world, &[cell]);
            let file = self.copy(world, cell)?;
            if file.encode().is_ok_and(|bytes| bytes == written) {
                self.unload(world, cell);
            }
        }
        Ok(())
    }

    fn unload(&mut self, world: &mut World, cell: Cell) {
        let mut entities = Vec::new();
        let links = world.links::<ChildOf>();
        for root in self.members.roots_in(cell) {
            entities.extend([root].into_iter().chain(links.descendants(root)));
        }
        drop(links);
        // First, so that after a hook's panic the cell is not taken for an empty one, and written.
        self.move_to(world, cell, Zone::Outer);
        world.delete_without_cascade(&entities).expect("they are alive");
        self.members.refresh(world, self.grid);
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

    fn report(&mut self, error: StreamError) {
        self.resting.extend(error.cell().map(|cell| (cell, UPDATES_BEFORE_RETRY)));
        match self.first_error {
            Some(_) => log::error!("{error}"),
            None => self.first_error = Some(error),
        }
    }
}
