//! What lasts without a slot: flushes, and the ways of ending.

use std::{collections::BTreeSet, thread};

use turnstile_ecs::prelude::*;

use super::{Streaming, slots::WholeGame};
use crate::streaming::{Cells, StreamError, archive::Name, restart::Checkpoint};

/// How many entities an update copies for the checkpoint, on average.
const ENTITIES_PER_UPDATE: usize = 512;
/// What a cell that has any entities costs beyond them, in entities.
const COST_OF_A_CELL: usize = 16;

#[derive(Default)]
pub(super) struct Exit {
    /// Whether something will hand over the world at the end, so that no checkpoint is needed.
    is_attended: bool,
    /// What a drop commits. `None` if the store has all that is known.
    checkpoint: Option<Checkpoint>,
    /// Why there is no newer one.
    fault: Option<StreamError>,
    /// What updates have yet to pay for the latest, in entities.
    debt: usize,
    /// A game that ends before it is played, say because the last one did not load, must not replace that.
    pub(super) has_played: bool,
}

impl Streaming {
    /// Makes every cell last as it is now, for the next new world on this store, and waits for that. It
    /// writes those that have changed, and their entities stay.
    ///
    /// If a cell fails, the store keeps what it had before.
    pub fn flush(&mut self, world: &mut World) -> Result<(), StreamError> {
        let game = self.checkpoint_now(world)?.write(&self.depot)?;
        let changes = [Name::Latest, Name::Flushed].map(|name| (name, Some(game.clone())));
        self.depot.archive().publish(changes).map_err(StreamError::Commit)?;
        (self.exit.checkpoint, self.exit.fault) = (None, None);
        Ok(())
    }

    /// Ends in order: keeps every cell as a flush does, and in the same commit the whole game, for
    /// [`resume`](Self::resume). Then the store is free for another to open.
    ///
    /// If only what is outside the cells cannot be saved, the cells are kept, and the error says what that is.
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
        self.exit.has_played = false;
        self.load_game(game, world, Vec::from_iter(schedules)).map_err(StreamError::NotResumed)?;
        Ok(true)
    }

    /// Promises a call of [`save_on_exit`](Self::save_on_exit).
    pub(crate) fn attend(&mut self) {
        (self.exit.is_attended, self.exit.checkpoint, self.exit.fault) = (true, None, None);
    }

    /// The inner result is that of saving what is outside the cells.
    pub(crate) fn save_on_exit(
        &mut self,
        world: &mut World,
        schedules: Vec<&mut Schedule>,
    ) -> Result<Result<(), StreamError>, StreamError> {
        self.collect_saves(true);
        let cells = self.checkpoint_now(world)?.write(&self.depot)?;
        let (mut changes, mut outcome) = (vec![(Name::Latest, Some(cells))], Ok(()));
        if self.exit.has_played {
            let game =
                WholeGame::of(world, schedules).map_err(Into::into).and_then(WholeGame::encode);
            let mut archive = self.depot.archive();
            archive.exit_fault = game.as_ref().err().map(ToString::to_string);
            let game = game.map_err(|cause| outcome = Err(StreamError::UnsavableGame(cause)));
            let game = game.ok().map(|(body, versions)| archive.write_game(&body, versions));
            changes.push((Name::Exit, game.transpose().map_err(StreamError::Commit)?));
        }
        self.depot.archive().publish(changes).map_err(StreamError::Commit)?;
        (self.exit.checkpoint, self.exit.fault) = (None, None);
        Ok(outcome)
    }

    pub(super) fn take_checkpoint_if_due(&mut self, world: &mut World) {
        self.exit.debt = self.exit.debt.saturating_sub(ENTITIES_PER_UPDATE);
        if self.exit.debt == 0 {
            self.take_checkpoint(world);
        }
    }

    pub(super) fn take_checkpoint(&mut self, world: &mut World) {
        if !self.exit.is_attended {
            match self.copy_all(world) {
                Ok(checkpoint) => {
                    (self.exit.checkpoint, self.exit.fault) = (Some(checkpoint), None)
                }
                Err(error) => self.exit.fault = Some(error),
            }
        }
    }

    fn checkpoint_now(&mut self, world: &mut World) -> Result<Checkpoint, StreamError> {
        self.prepare(world)?;
        self.copy_all(world)
    }

    fn copy_all(&mut self, world: &mut World) -> Result<Checkpoint, StreamError> {
        self.members.follow(world, self.grid);
        let mut cells = BTreeSet::from_iter(self.members.occupied_cells());
        cells.extend(world.fetch::<Cells>().iter().map(|it| it.0));
        let unplaced = self.members.entities_in_no_cell(world);
        self.exit.debt = cells.len() + unplaced.len() + self.directory.all_stored(world).len();
        let mut copies = Vec::new();
        for cell in cells {
            let (copy, count) = self.copy(world, cell)?;
            self.exit.debt += if count == 0 { 0 } else { count + COST_OF_A_CELL };
            copies.push(copy);
        }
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
        let committed = self.exit.checkpoint.take().map(|checkpoint| {
            let change = (Name::Latest, Some(checkpoint.write(&self.depot)?));
            self.depot.archive().publish([change]).map_err(StreamError::Commit)
        });
        for error in self.exit.fault.take().into_iter().chain(committed.and_then(Result::err)) {
            log::error!("the latest changes to the cells were not kept on exit: {error}");
        }
    }
}
