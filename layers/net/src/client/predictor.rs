//! Runs some entities ahead of the server, and replays when that was wrong.
//!
//! A replay starts from the oldest tick that the server has contradicted. The predicted entities go back to what
//! they were then, and each gets the server's values as the tick of those is passed. One that was not there yet lies
//! dormant. If the replay spawns it again, it takes the place of that double, and so keeps its handle.

use std::collections::{BTreeMap, VecDeque};

use turnstile_ecs::{
    prelude::*,
    snapshot::{Selection, SnapshotError},
};

use super::{
    guesses::{Double, Guess, Unconfirmed},
    heard,
    mirror::Mirror,
    replicas::Life,
    values::{Values, differences, values_of},
};
use crate::{
    components::Owner,
    error::TickError,
    limits::INPUTS_PER_PACKET,
    outbox::Outbox,
    past::{Lag, Viewpoints},
    rows::{RESOURCES, Row},
    step::Step,
    wire::{put_bytes, put_number, put_tick, section},
};

/// How many ticks are kept from before the newest that has come whole, for records that were delayed.
pub(super) const LATE_TICKS: u64 = 16;
const INPUT_SECTION_BYTES: usize = 600;

/// The world after one predicted tick.
struct Frame {
    snapshot: Snapshot,
    /// Of each entity that was being predicted.
    values: BTreeMap<Entity, Values>,
    /// Whether the game has read any of the server's events since the tick before.
    has_heard: bool,
}

#[derive(Default)]
pub(super) struct Predictor {
    /// The ticks from `first` on.
    frames: VecDeque<Frame>,
    first: u64,
    inputs: BTreeMap<u64, (Lag, Vec<u8>)>,
    /// The [`heard::progress`] at the end of the newest tick.
    progress: u64,
    pub corrections: u64,
    /// Over how many ticks a correction is blended out.
    pub correction_ticks: u32,
    /// The first error of a step since somebody last looked.
    pub failure: Option<TickError>,
}

/// Brings an entity back as the newest frame that has it says.
fn revive<'a>(
    world: &mut World,
    entity: Entity,
    frames: impl DoubleEndedIterator<Item = &'a Frame>,
) -> bool {
    let frame = frames.rev().find(|it| it.snapshot.contains(entity));
    frame.is_some_and(|it| it.snapshot.restore_part(world, &selection([entity])).is_ok())
}

/// A link to what the server has deleted since is rightly lost.
fn selection(entities: impl IntoIterator<Item = Entity>) -> Selection {
    Selection::default().entities(entities).skip_lost_links()
}

impl Frame {
    /// Puts these entities back, with the resources and `Local`s of the step. The server's resources are then due
    /// for a repair, since they are not predicted.
    fn restore(
        &self,
        world: &mut World,
        mirror: &mut Mirror,
        entities: &[Entity],
        step: &mut dyn Step,
    ) -> Result<(), SnapshotError> {
        let (selection, schedule) = (selection(entities.iter().copied()), step.schedule());
        let selection = if schedule.is_some() { selection } else { selection.resources() };
        self.snapshot.restore_part_with(world, schedule, &selection)?;
        mirror.doubts.rows.insert(RESOURCES);
        Ok(())
    }
}

/// For a tick that has just been replayed, and that first led from one of these frames to the other.
fn keep_what_was_heard(
    world: &mut World,
    mirror: &mut Mirror,
    [before, after]: [&Frame; 2],
    step: &mut dyn Step,
) -> Result<(), SnapshotError> {
    world.put_back(|world| {
        heard::restore_changes(world, mirror, [&before.snapshot, &after.snapshot])?;
        after.restore(world, mirror, &[], step)?;
        mirror.repair_where(world, |row, _| row == RESOURCES, &mut |_, _| false);
        Ok(())
    })
}

impl Predictor {
    /// The newest tick that has been simulated.
    pub fn tick(&self) -> Option<u64> {
        (!self.frames.is_empty()).then(|| self.first + self.frames.len() as u64 - 1)
    }

    /// Whether the last tick has left every predicted entity as it was, and whether it has left the player's own so.
    pub fn rest(&self, world: &World) -> (bool, bool) {
        let mut frames = self.frames.iter().rev();
        let Some((last, before)) = frames.next().zip(frames.next()) else { return (false, false) };
        let owners = world.read_storage::<Owner>();
        let mut own = last.values.iter().filter(|it| owners.contains(*it.0));
        (last.values == before.values, own.all(|it| before.values.get(it.0) == Some(it.1)))
    }

    /// Whether there are events that no tick has taken in yet, and whose effects a replay would lose.
    pub fn has_news(&self, world: &mut World, mirror: &Mirror) -> bool {
        heard::progress(world, &mirror.schema) != self.progress
    }

    pub fn revive(&self, world: &mut World, entity: Entity) -> bool {
        revive(world, entity, self.frames.iter())
    }

    /// Drops all that has been predicted, and makes the world what the server has said.
    pub fn stop(&mut self, world: &mut World, mirror: &mut Mirror) {
        let guesses = mirror.guesses.expire(world, u64::MAX, u64::MAX);
        mirror.drop_guesses(world, guesses);
        let rows = Vec::from_iter(mirror.predicted.keys().copied());
        rows.iter().for_each(|&row| {
            mirror.bring_back(world, row, &mut |world, it| self.revive(world, it))
        });
        mirror.repair(world, u64::MAX, &mut |world, it| self.revive(world, it));
        rows.iter().for_each(|&row| confirm(world, mirror, row));
        mirror.flush(world);
        self.frames.clear();
        self.inputs.clear();
    }

    /// Starts from all that the server has said, as of `tick`.
    pub fn restart(
        &mut self,
        world: &mut World,
        mirror: &mut Mirror,
        tick: u64,
        step: &mut dyn Step,
    ) -> Result<(), SnapshotError> {
        self.stop(world, mirror);
        self.first = tick;
        self.record(world, mirror, step, false)
    }

    /// Simulates one more tick.
    pub fn advance(
        &mut self,
        world: &mut World,
        mirror: &mut Mirror,
        input: Option<(Lag, Vec<u8>)>,
        step: &mut dyn Step,
    ) -> Result<(), SnapshotError> {
        let tick = self.first + self.frames.len() as u64;
        self.inputs.extend(input.map(|input| (tick, input)));
        self.simulate(world, mirror, (tick, false), step);
        mirror.inspect(world, Some(tick));
        let entities = mirror.predicted_entities(world);
        mirror
            .schema
            .types
            .iter()
            .filter_map(|it| it.smoother)
            .for_each(|it| (it.sample_own)(world, &entities, tick));
        let progress = heard::progress(world, &mirror.schema);
        let has_heard = std::mem::replace(&mut self.progress, progress) != progress;
        self.record(world, mirror, step, has_heard)
    }

    fn simulate(
        &mut self,
        world: &mut World,
        mirror: &mut Mirror,
        (tick, is_replay): (u64, bool),
        step: &mut dyn Step,
    ) {
        if let Some((ops, id)) = mirror.schema.input().zip(mirror.id) {
            let input = self.inputs.get(&tick);
            (ops.begin)(world, tick as u32, is_replay);
            world.fetch_mut::<Viewpoints>().begin(tick, input.map(|it| (id, it.0)));
            // It is decoded here too, so that both sides simulate the same value.
            if let Some((_, bytes)) = input {
                _ = (ops.put)(world, id, bytes, &mut |handle| mirror.replicas.find(handle));
            }
        }
        let letters = world.fetch::<Outbox>().letters().len();
        mirror.guesses.newborn(world);
        if let Err(error) = step.run(world) {
            self.failure.get_or_insert(TickError::Step(error));
        }
        world.maintain();
        if is_replay {
            world.fetch::<Outbox>().letters().truncate(letters);
        }
        let doubles = mirror.guesses.follow_step(world, tick, is_replay);
        if !doubles.is_empty() {
            world.put_back(|world| replace_doubles(world, mirror, &doubles));
        }
    }

    fn record(
        &mut self,
        world: &mut World,
        mirror: &Mirror,
        step: &mut dyn Step,
        has_heard: bool,
    ) -> Result<(), SnapshotError> {
        world.insert(Unconfirmed(mirror.guesses.open().map(|it| it.entity).collect()));
        let entities = mirror.predicted_entities(world);
        let values = values_of(world, &mirror.schema, &mirror.guesses, &entities);
        let values = entities.into_iter().zip(values).collect();
        let snapshot =
            Snapshot::take(world, step.schedule()).inspect_err(|_| self.frames.clear())?;
        self.frames.push_back(Frame { snapshot, values, has_heard });
        Ok(())
    }

    /// Compares what the server has said with what was predicted, and replays from the first difference.
    pub fn reconcile(
        &mut self,
        world: &mut World,
        mirror: &mut Mirror,
        newest: u64,
        step: &mut dyn Step,
    ) -> Result<(), SnapshotError> {
        let (mut start, mut was_wrong) = (u64::MAX, false);
        let has_open_guesses = mirror.guesses.open().next().is_some();
        for row in
            Vec::from_iter(mirror.predicted.iter().filter(|it| !it.1.is_checked).map(|it| *it.0))
        {
            let (local, confirmed_tick) =
                (mirror.replicas.get(row).local, mirror.predicted[&row].tick);
            let (tick, mut names_a_stranger) = (confirmed_tick.max(self.first), false);
            let predicted = self.frames[(tick - self.first) as usize].values.get(&local);
            let confirmed = mirror.confirmed_values(row, &mut |named| {
                names_a_stranger |= mirror.replicas.get(named).life == Life::Mentioned;
            });
            let counts = |&number: &usize| {
                !mirror.is_granted(row, number) && Some(number) != mirror.schema.rank
            };
            let differs = |it| differences(&mirror.schema, it, &confirmed).any(|it| counts(&it));
            let is_wrong = predicted.is_none_or(|it| tick == confirmed_tick && differs(it));
            // The record that is still on its way may show that the entity is one of the guesses.
            if is_wrong && predicted.is_some() && names_a_stranger && has_open_guesses {
                continue;
            }
            let state = mirror.predicted.get_mut(&row).expect("it has just been listed");
            // Its `Owner` may be new.
            if is_wrong || state.has_new_roles {
                start = start.min(tick);
                was_wrong |= is_wrong && (predicted.is_some() || !state.has_new_roles);
            }
            (state.is_checked, state.has_new_roles) = (true, false);
        }
        if start != u64::MAX {
            self.corrections += u64::from(was_wrong);
            Snapshot::take(world, [])?.replay(world, |world| {
                mirror.schema.each_log(world, |log| log.set_paused(true));
                let result = self.replay(world, mirror, start, step);
                mirror.schema.each_log(world, |log| log.set_paused(false));
                result
            })?;
        }
        while self.frames.len() > 1 && self.first + LATE_TICKS < mirror.gaps.complete() {
            self.frames.pop_front();
            self.first += 1;
        }
        self.inputs = self.inputs.split_off(&self.first);
        let overdue = mirror.guesses.expire(world, self.first, newest);
        mirror.drop_guesses(world, overdue);
        Ok(())
    }

    fn replay(
        &mut self,
        world: &mut World,
        mirror: &mut Mirror,
        start: u64,
        step: &mut dyn Step,
    ) -> Result<(), SnapshotError> {
        let old = self.frames.split_off((start - self.first) as usize);
        let granted = Vec::from_iter(
            mirror
                .grants
                .keys()
                .filter(|&&row| mirror.is_predicted(row))
                .map(|&row| (row, mirror.own_values(world, row))),
        );
        let result =
            world.put_back(|world| self.rewind(world, mirror, &old, step)).and_then(|restored| {
                for (tick, frame) in (start..).zip(&old) {
                    if tick > start {
                        self.simulate(world, mirror, (tick, true), step);
                        if frame.has_heard {
                            let before = &old[(tick - start - 1) as usize];
                            keep_what_was_heard(world, mirror, [before, frame], step)?;
                        }
                    }
                    let is_due = |&row: &Row| match mirror.predicted[&row].tick {
                        confirmed if confirmed < start => {
                            tick == start && !restored.contains(&mirror.replicas.get(row).local)
                        }
                        confirmed => confirmed == tick,
                    };
                    for row in Vec::from_iter(mirror.predicted.keys().copied().filter(is_due)) {
                        let frames = self.frames.iter().chain(&old);
                        mirror.bring_back(world, row, &mut |world, it| {
                            revive(world, it, frames.clone())
                        });
                        confirm(world, mirror, row);
                    }
                    mirror.flush(world);
                    mirror.inspect(world, Some(tick));
                    self.record(world, mirror, step, frame.has_heard)?;
                }
                Ok(())
            });
        // What the replay has not spawned again never was.
        let is_unborn = |it: &mut Guess| {
            it.is_expected
                && it.row.is_none()
                && it.birth > start
                && world.entities().is_dormant(it.entity)
        };
        let unborn = Vec::from_iter(mirror.guesses.all.extract_if(.., is_unborn));
        world
            .put_back(|world| unborn.iter().for_each(|it| _ = world.set_dormant(it.entity, false)));
        mirror.drop_guesses(world, unborn);
        // A replay must not undo what the client has written by right of a grant.
        for (row, before) in granted {
            let now = mirror.own_values(world, row);
            for number in Vec::from_iter(differences(&mirror.schema, &now, &before)) {
                if mirror.is_granted(row, number) && before.contains_key(&number) {
                    mirror.write(mirror.replicas.get(row).local, number, before.get(&number));
                }
            }
        }
        mirror.flush(world);
        mirror.inspect(world, self.tick());
        mirror.sort_children(world);
        if let Some((old, new)) = old.back().zip(self.frames.back()) {
            self.blend_out(world, mirror, old, new);
        }
        result.inspect_err(|_| self.frames.clear())
    }

    /// Puts the world back to the first of the `old` frames. Returns the entities that it has restored.
    fn rewind(
        &self,
        world: &mut World,
        mirror: &mut Mirror,
        old: &VecDeque<Frame>,
        step: &mut dyn Step,
    ) -> Result<Vec<Entity>, SnapshotError> {
        let frames = self.frames.iter().chain(old);
        let revive = &mut |world: &mut World, it| revive(world, it, frames.clone());
        let rows = Vec::from_iter(mirror.predicted.keys().copied());
        rows.iter().for_each(|&row| mirror.bring_back(world, row, revive));
        let guesses = Vec::from_iter(mirror.guesses.open().map(|it| it.entity));
        for guess in mirror.guesses.open().filter(|it| old[0].values.contains_key(&it.entity)) {
            // A child does not outlive a parent that the server has deleted.
            if !world.is_alive(guess.entity)
                && revive(world, guess.entity)
                && !guess.is_root()
                && world.links::<ChildOf>().target(guess.entity).is_none()
            {
                _ = world.delete_entity(guess.entity);
            }
        }
        // The replay does again what the later steps have done to the other replicas.
        let awaited = mirror.awaited_rows(world, self.first + self.frames.len() as u64);
        let is_due = |row, _| !awaited.contains(&row);
        mirror.repair_where(world, is_due, revive);

        let entities = rows.iter().map(|&row| mirror.replicas.get(row).local).chain(guesses);
        let (restored, unborn): (Vec<_>, Vec<_>) = entities
            .filter(|&it| world.is_alive(it))
            .partition(|it| old[0].values.contains_key(it));
        unborn.into_iter().for_each(|it| _ = world.set_dormant(it, true));
        old[0].restore(world, mirror, &restored, step)?;
        mirror.repair_where(world, is_due, revive);
        Ok(restored)
    }

    /// Has the picture move gently from what was predicted to what is now.
    fn blend_out(&self, world: &World, mirror: &Mirror, old: &Frame, new: &Frame) {
        let mut changed = BTreeMap::<usize, Vec<Entity>>::new();
        for (&entity, values) in &new.values {
            for number in differences(
                &mirror.schema,
                old.values.get(&entity).unwrap_or(&Values::new()),
                values,
            ) {
                changed.entry(number).or_default().push(entity);
            }
        }
        for (number, entities) in changed {
            if let Some(smoother) = mirror.schema.types[number].smoother {
                (smoother.correct)(world, &entities, self.correction_ticks);
            }
        }
    }

    /// Writes the inputs after `acknowledged`, newest first, as far as they fit and have no gap.
    pub fn write_inputs(&self, out: &mut Vec<u8>, acknowledged: u64) {
        let due = self.inputs.range(acknowledged + 1..).rev().take(INPUTS_PER_PACKET);
        let Some((&newest, _)) = due.clone().next() else { return };
        let (mut bytes, mut count) = (Vec::new(), 0);
        for (&tick, (lag, input)) in due {
            if tick + count != newest || bytes.len() + input.len() > INPUT_SECTION_BYTES {
                break;
            }
            lag.write(&mut bytes);
            put_bytes(&mut bytes, input);
            count += 1;
        }
        out.push(section::INPUTS);
        put_tick(out, newest);
        put_number(out, count);
        out.extend(bytes);
    }
}

fn confirm(world: &mut World, mirror: &mut Mirror, row: Row) {
    mirror.confirm(world, row);
    if let Some(state) = mirror.predicted.get_mut(&row) {
        (state.is_checked, state.has_new_roles) = (true, false);
    }
}

/// Leaves only the originals. One that has been waiting for its birth goes on as its double would have.
fn replace_doubles(world: &mut World, mirror: &Mirror, doubles: &[Double]) {
    let is_waiting = |it: &&Double| world.entities().is_dormant(it.original);
    let waiting = Vec::from_iter(doubles.iter().filter(is_waiting));
    waiting.iter().for_each(|it| _ = world.set_dormant(it.original, false));
    let holders = mirror.predicted_entities(world);
    for it in waiting.into_iter().filter(|it| holders.contains(&it.original)) {
        _ = world.move_components(it.entity, it.original);
    }
    doubles.iter().for_each(|it| world.redirect(it.entity, it.original, &holders));
    _ = world.delete_without_cascade(&Vec::from_iter(doubles.iter().map(|it| it.entity)));
}
