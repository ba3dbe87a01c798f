//! Saved games under names.

use std::{
    mem,
    sync::{Arc, Mutex, PoisonError},
};

use turnstile_ecs::{
    Decoder, JournalReader,
    prelude::*,
    save::{LoadReport, SaveError},
};

use super::{Streaming, exit::Play};
use crate::streaming::{
    Cells, SaveSlot, Stored, StreamError,
    archive::{Game, Name},
    depot::{Depot, catching},
    file::Cause,
    ledger::Ledger,
    packing::unpack,
    versions::Versions,
};

/// A world with its schedules, and apart from that the list of its Outer cells, which games share.
pub(super) struct WholeGame {
    save: Save,
    versions: Versions,
}

impl WholeGame {
    pub(super) fn of<'s>(
        world: &mut World,
        schedules: impl IntoIterator<Item = &'s mut Schedule>,
    ) -> Result<Self, SaveError> {
        let mut save = Save::of(world, schedules)?;
        let cells = save.resource_mut::<Cells>().expect("the world has been prepared");
        Ok(Self { versions: mem::take(&mut cells.versions), save })
    }

    /// What [`write_game`](crate::streaming::archive::Archive::write_game) takes.
    pub(super) fn encode(self) -> Result<(Vec<u8>, Versions), Cause> {
        Ok((catching(|| Ok(self.save.to_bytes()?))?, self.versions))
    }
}

impl Streaming {
    /// Saves the world, its schedules and every cell under a name, in place of what that slot had.
    ///
    /// The frame pays for a `Save::of`, and another thread encodes and commits it. If that fails, the slot is as
    /// it was, and the next update or [`wait_for_saves`](Self::wait_for_saves) returns the error.
    ///
    /// The name can be any string. Slots can be loaded in any order, into the running game or a new process.
    ///
    /// Each slot has its own copy of what is in memory, and of the [`Stored`] entities. Its Outer cells are shared
    /// with every other slot that has the same.
    ///
    /// ```
    /// use turnstile_ecs::prelude::*;
    /// use turnstile_scene::{Bounds, Grid, MemoryStore, Observer, Streamed, Streaming};
    ///
    /// let mut world = World::new();
    /// let mut streaming = Streaming::new(&mut world, Grid::new([10.0; 3]), MemoryStore::default())?;
    /// let at = |x: f32| Bounds::around([x, 5.0, 5.0], [1.0; 3]);
    /// world.spawn((at(5.0), Observer::new(1.0, 1.0, 0.0)));
    /// let rock = world.spawn((at(5.0), Streamed));
    /// streaming.save_slot("quick", &mut world, [])?;
    ///
    /// world.delete_entity(rock)?;
    /// streaming.load_slot("quick", &mut world, [])?;
    /// assert!(world.is_alive(rock));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn save_slot<'s>(
        &mut self,
        name: &str,
        world: &mut World,
        schedules: impl IntoIterator<Item = &'s mut Schedule>,
    ) -> Result<(), StreamError> {
        self.prepare(world)?;
        let (name, depot) = (name.to_owned(), self.depot.clone());
        let game = WholeGame::of(world, schedules);
        let game = game.map_err(|cause| StreamError::SlotNotSaved(name.clone(), cause.into()))?;
        self.slot_worker.give(move || {
            let outcome = game.encode().and_then(|(body, versions)| {
                let mut archive = depot.archive();
                let game = archive.write_game(&body, versions)?;
                Ok(archive.publish([(Name::Slot(name.clone()), Some(game))])?)
            });
            outcome.map_err(|cause| StreamError::SlotNotSaved(name, cause))
        });
        Ok(())
    }

    /// Whether a slot was still being written at the latest update, or has been saved since.
    pub fn is_saving(&self) -> bool {
        self.slot_worker.is_busy()
    }

    /// Waits until every slot that has been saved is committed. It returns the first error that no
    /// update has returned, and [keeps the others](Self::other_errors).
    pub fn wait_for_saves(&mut self) -> Result<(), StreamError> {
        self.collect_saves(true);
        self.errors.clear();
        self.first_error()
    }

    /// Makes the world, its schedules and every cell what they were when the slot was saved, as
    /// `Load::in_place` does. The same frames then follow, if streaming is [`waiting`](Self::waiting).
    ///
    /// It waits for the saves that are under way. After an error the world is as it was.
    pub fn load_slot<'s>(
        &mut self,
        name: &str,
        world: &mut World,
        schedules: impl IntoIterator<Item = &'s mut Schedule>,
    ) -> Result<LoadReport, StreamError> {
        let game = self.slot(name)?;
        self.load_game(game, world, Vec::from_iter(schedules))
            .map_err(|cause| StreamError::SlotNotLoaded(name.into(), cause))
    }

    /// The slots, in ascending order of their names. It waits for the saves that are under way.
    pub fn slots(&mut self) -> Vec<SaveSlot> {
        self.collect_saves(true);
        self.depot.archive().slots()
    }

    /// Deletes a slot, and gives back the space of the cells that nothing else names. It waits for the store.
    pub fn delete_slot(&mut self, name: &str) -> Result<(), StreamError> {
        self.slot(name)?;
        self.depot.archive().publish([(Name::Slot(name.into()), None)]).map_err(StreamError::Commit)
    }

    fn slot(&mut self, name: &str) -> Result<Game, StreamError> {
        let known = self.slots().into_iter().map(|slot| slot.name).collect();
        let game = self.depot.archive().game(&Name::Slot(name.into())).cloned();
        game.ok_or_else(|| StreamError::UnknownSlot { name: name.into(), known })
    }

    pub(super) fn load_game(
        &mut self,
        Game { body, versions, .. }: Game,
        world: &mut World,
        mut schedules: Vec<&mut Schedule>,
    ) -> Result<LoadReport, Cause> {
        if !world.has_value::<Cells>() {
            return Err(StreamError::OtherWorld.into());
        }
        let (versions, body) = (versions?, self.depot.archive().records.read(body.id())?);
        schedules.iter_mut().for_each(|schedule| schedule.setup(world));
        let decoder = Decoder::of(world);
        let mut save = catching(|| Ok(decoder.decode_bytes(&body)?))?;
        save.resource_mut::<Cells>().ok_or("it has no cells")?.versions = versions;
        let report = Load::in_place(world, schedules).from_save(save)?;
        self.resting.clear();
        self.exit.play = Play::Played;
        self.prepare_for_drop(world);
        Ok(report)
    }

    pub(super) fn collect_saves(&mut self, waits: bool) {
        while let Some(outcome) = self.slot_worker.next_answer(waits) {
            self.failed_saves.extend(outcome.err());
        }
    }
}

/// Has the world refuse a plain `Save` that does not go with the store.
pub(super) fn vet_loads(world: &mut World, ledger: &Arc<Ledger>, depot: &Arc<Depot>) {
    let (ledger, depot, unpacked) =
        (Arc::downgrade(ledger), Arc::downgrade(depot), Mutex::default());
    Load::vet(world, move |world, save| {
        let Some(ledger) = ledger.upgrade() else { return Ok(()) };
        if let Some(cells) = save.resource_mut::<Cells>() {
            if let Some(depot) = depot.upgrade() {
                let mut unpacked = unpacked.lock().unwrap_or_else(PoisonError::into_inner);
                unpack(cells, &depot, &mut unpacked)
                    .map_err(|cause| format!("the store cannot take its cells: {cause}"))?;
            }
            return cells.claim_records(&ledger).map_err(|error| error.to_string());
        }
        let stored = world.read_storage::<Stored>();
        let mut journal = JournalReader::default();
        if journal.read(&stored).words().next().is_some() {
            return Err("it was made without streaming, and would end the entities that wait for \
                        their cells. Load it before the first update, or merge it"
                .into());
        }
        // The cells stay, and the handles that they hold will name other entities.
        world.try_fetch_mut::<Cells>().into_iter().for_each(|mut cells| cells.epoch += 1);
        Ok(())
    });
}
