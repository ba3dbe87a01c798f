//! What lasts without a slot: flushes, and the ways of ending.

use std::{collections::BTreeSet, mem, thread};

use turnstile_ecs::{prelude::*, snapshot::Backup};

use super::{Streaming, register_types, replays::is_replayed, slots::WholeGame};
use crate::streaming::{Cells, StreamError, archive::Name, restart::Checkpoint};

#[derive(Default)]
pub(super) struct Exit {
    /// Whether something will hand over the world at the end, so that no backup is needed.
    is_attended: bool,
    backup: Backup,
    /// As of the backup, which a drop then commits. `None` if the store has all that is known.
    cells: Option<Cells>,
    pub(super) play: Play,
}

/// How far a run has come. One that ends before the game is played, as in a menu or because the last game
/// did not load, must not replace that game.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Play {
    #[default]
    NotBegun,
    /// There have been updates, and nothing has wanted a cell.
    Idle,
    Played,
}

impl Streaming {
    /// Makes every cell last as it is now, for the next new world on this store, and waits for that. It
    /// writes those that have changed, and their entities stay.
    ///
    /// If a cell fails, the store keeps what it had before.
    pub fn flush(&mut self, world: &mut World) -> Result<(), StreamError> {
        self.prepare(world)?;
        let game = self.copy_all(world)?.write(&self.depot)?;
        let changes = [Name::Latest, Name::Flushed].map(|name| (name, Some(game.clone())));
        self.depot.archive().publish(changes).map_err(StreamError::Commit)?;
        self.exit.cells = None;
        Ok(())
    }

    /// Ends in order: keeps every cell as a flush does, and in the same commit the whole game, for
    /// [`resume`](Self::resume). Then the store is free for another to open.
    ///
    /// If the world has a type that is not `saved`, the cells are kept without it, and the error names it.
    ///
    /// A run that has loaded no game, and in which no observer or pin has wanted a cell, leaves the game
    /// of the last exit as it is. So the player can quit from a menu.
    pub fn close<'s>(
        mut self,
        world: &mut World,
        schedules: impl IntoIterator<Item = &'s mut Schedule>,
    ) -> Result<(), StreamError> {
        let whole = self.save_on_exit(world, Vec::from_iter(schedules))?;
        whole.and(self.wait_for_saves())
    }

    /// Goes on from the last [`close`](Self::close) or dropped [`Scene`](crate::Scene), as
    /// [`load_slot`](Self::load_slot) would. If there has been none, it gives `false` and does nothing.
    pub fn resume<'s>(
        &mut self,
        world: &mut World,
        schedules: impl IntoIterator<Item = &'s mut Schedule>,
    ) -> Result<bool, StreamError> {
        let archive = self.depot.archive();
        let (game, fault) = (archive.game(&Name::Exit).cloned(), archive.exit_fault.clone());
        drop(archive);
        let Some(game) = game else {
            return fault.map_or(Ok(false), |cause| Err(StreamError::NotResumed(cause.into())));
        };
        self.exit.play = Play::NotBegun;
        self.load_game(game, world, Vec::from_iter(schedules)).map_err(StreamError::NotResumed)?;
        Ok(true)
    }

    /// Promises a call of [`save_on_exit`](Self::save_on_exit).
    pub(crate) fn attend(&mut self) {
        if !self.exit.is_attended {
            self.exit = Exit { is_attended: true, play: self.exit.play, ..Exit::default() };
        }
    }

    /// The inner result tells of what could not be saved, though the cells were.
    pub(crate) fn save_on_exit(
        &mut self,
        world: &mut World,
        schedules: Vec<&mut Schedule>,
    ) -> Result<Result<(), StreamError>, StreamError> {
        if is_replayed(world) {
            return Ok(Ok(()));
        }
        self.collect_saves(true);
        self.prepare(world)?;
        let mut outcome = Ok(());
        // There is no second try, so one type that is not saved must not cost all the others.
        let checkpoint = self.copy_all(world).or_else(|error| {
            outcome = Err(error);
            self.back_up(world)?;
            self.copy_backup().expect("it has just been made")
        })?;
        let mut changes = vec![(Name::Latest, Some(checkpoint.write(&self.depot)?))];
        if self.replaces_last_exit() {
            let game =
                WholeGame::of(world, schedules).map_err(Into::into).and_then(WholeGame::encode);
            let mut archive = self.depot.archive();
            archive.exit_fault = game.as_ref().err().map(ToString::to_string);
            let game = game.map_err(|cause| outcome = Err(StreamError::UnsavableGame(cause)));
            let game = game.ok().map(|(body, versions)| archive.write_game(&body, versions));
            changes.push((Name::Exit, game.transpose().map_err(StreamError::Commit)?));
        }
        self.depot.archive().publish(changes).map_err(StreamError::Commit)?;
        self.exit.cells = None;
        Ok(outcome)
    }

    fn replaces_last_exit(&self) -> bool {
        let archive = self.depot.archive();
        match self.exit.play {
            Play::NotBegun => false,
            Play::Idle => archive.game(&Name::Exit).is_none() && archive.exit_fault.is_none(),
            Play::Played => true,
        }
    }

    /// Gives a drop what it needs, unless the world will be handed over.
    pub(super) fn prepare_for_drop(&mut self, world: &mut World) {
        if !self.exit.is_attended && !is_replayed(world) {
            self.back_up(world).unwrap_or_else(|error| self.report(error));
        }
    }

    fn back_up(&mut self, world: &mut World) -> Result<(), StreamError> {
        self.exit.backup.update(world).map_err(|cause| StreamError::UnsavableGame(cause.into()))?;
        self.exit.cells = Some(Cells::clone(&world.fetch()));
        Ok(())
    }

    /// For the very end, since the members and the directory then follow another world.
    fn copy_backup(&mut self) -> Option<Result<Checkpoint, StreamError>> {
        let cells = self.exit.cells.take()?;
        let mut world = mem::take(&mut self.exit.backup).to_world();
        register_types(&mut world);
        world.insert(cells);
        (self.members, self.directory) = Default::default();
        Some(self.copy_all(&mut world))
    }

    fn copy_all(&mut self, world: &mut World) -> Result<Checkpoint, StreamError> {
        self.members.follow(world, self.grid);
        let mut cells = BTreeSet::from_iter(self.members.occupied_cells());
        cells.extend(world.fetch::<Cells>().iter().map(|it| it.0));
        let unplaced = self.members.entities_in_no_cell(world);
        let copies =
            cells.into_iter().map(|cell| self.copy(world, cell)).collect::<Result<_, _>>()?;
        Checkpoint::new(world, (copies, unplaced), &mut self.directory)
    }
}

impl Drop for Streaming {
    fn drop(&mut self) {
        self.collect_saves(true);
        self.failed_saves.iter().for_each(|error| log::error!("{error}"));
        if thread::panicking() {
            return;
        }
        let committed = self.copy_backup().map(|checkpoint| {
            let change = (Name::Latest, Some(checkpoint?.write(&self.depot)?));
            self.depot.archive().publish([change]).map_err(StreamError::Commit)
        });
        if let Some(Err(error)) = committed {
            log::error!("the latest changes to the cells were not kept on exit: {error}");
        }
    }
}
