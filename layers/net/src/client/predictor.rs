//! Runs the client's own entities ahead of the server, and replays when that was wrong.

use std::collections::{BTreeMap, VecDeque};

use turnstile_ecs::{
    prelude::*,
    snapshot::{Selection, SnapshotError},
};

use super::{
    mirror::{Confirmed, Mirror, unmatched},
    replicas::Entry,
    values::{Values, values_of},
};
use crate::{
    components::{Owner, Replica, SpawnKey},
    limits::{INPUTS_PER_PACKET, MAX_LEAD},
    outbox::Outbox,
    rows::Row,
    wire::{Reader, put_bytes, put_number, put_tick, record::Presence, section},
};

/// How many ticks are kept from before the server's newest, for records that were delayed.
const LATE_TICKS: u64 = 16;
const INPUT_SECTION_BYTES: usize = 600;

/// The world after one predicted tick.
struct Frame {
    snapshot: Snapshot,
    /// Of each entity that was being predicted.
    values: BTreeMap<Entity, Values>,
}

pub(super) type Step<'a> = &'a mut dyn FnMut(&mut World);

#[derive(Default)]
pub(super) struct Predictor {
    /// The ticks from `first` on.
    frames: VecDeque<Frame>,
    first: u64,
    /// Of consecutive ticks, up to the newest.
    inputs: BTreeMap<u64, Vec<u8>>,
    /// The tick at which each unmatched spawn was predicted.
    births: BTreeMap<Entity, u64>,
    pub corrections: u64,
}

impl Predictor {
    /// The newest tick that has been simulated.
    pub fn tick(&self) -> Option<u64> {
        (!self.frames.is_empty()).then(|| self.first + self.frames.len() as u64 - 1)
    }

    /// Starts from all that the server has said, as of `tick`.
    pub fn restart(
        &mut self,
        world: &mut World,
        mirror: &mut Mirror,
        tick: u64,
    ) -> Result<(), SnapshotError> {
        self.frames.clear();
        self.inputs.clear();
        self.first = tick;
        for row in Vec::from_iter(mirror.owned.keys().copied()) {
            confirm(world, mirror, row);
        }
        self.record(world, mirror, tick)
    }

    /// Simulates one more tick.
    pub fn advance(
        &mut self,
        world: &mut World,
        mirror: &mut Mirror,
        input: Option<Vec<u8>>,
        step: Step<'_>,
    ) -> Result<(), SnapshotError> {
        let tick = self.first + self.frames.len() as u64;
        self.inputs.extend(input.map(|input| (tick, input)));
        self.simulate(world, mirror, (tick, false), step);
        self.record(world, mirror, tick)
    }

    fn simulate(
        &self,
        world: &mut World,
        mirror: &Mirror,
        (tick, is_replay): (u64, bool),
        step: Step<'_>,
    ) {
        if let Some((ops, id)) = mirror.schema.input().zip(mirror.id) {
            (ops.begin)(world, tick as u32, is_replay);
            // It is decoded here too, so that both sides simulate the same value.
            if let Some(input) = self.inputs.get(&tick) {
                _ = (ops.put)(world, id, input, &mut |handle| mirror.replicas.find(handle));
            }
        }
        let letters = world.fetch::<Outbox>().letters.len();
        step(world);
        world.maintain();
        if is_replay {
            world.fetch_mut::<Outbox>().letters.truncate(letters);
        }
    }

    fn record(
        &mut self,
        world: &mut World,
        mirror: &Mirror,
        tick: u64,
    ) -> Result<(), SnapshotError> {
        // A replay spawns again what has been matched since.
        let is_matched = |key: SpawnKey| mirror.owned.values().any(|it| it.key == Some(key));
        let (doubles, spawns): (Vec<_>, Vec<_>) =
            unmatched(world).into_iter().partition(|it| is_matched(it.1));
        mirror.delete(world, &Vec::from_iter(doubles.into_iter().map(|(entity, _)| entity)));
        let birth =
            |&(entity, _): &(Entity, _)| (entity, self.births.get(&entity).map_or(tick, |&it| it));
        self.births = spawns.iter().map(birth).collect();

        let entities = Vec::from_iter(
            (&world.entities(), &world.read_storage::<Owner>()).join().map(|it| it.0),
        );
        let values = values_of(world, &mirror.schema, &entities, |_| true);
        let values = entities.into_iter().zip(values).collect();
        self.frames.push_back(Frame { snapshot: Snapshot::take(world, [])?, values });
        Ok(())
    }

    /// Compares what the server has said with what was predicted, and replays from the first difference.
    pub fn reconcile(
        &mut self,
        world: &mut World,
        mirror: &mut Mirror,
        newest: u64,
        step: Step<'_>,
    ) -> Result<(), SnapshotError> {
        let (mut start, mut was_wrong) = (u64::MAX, false);
        let grants = &mirror.grants;
        for (row, confirmed) in mirror.owned.iter_mut().filter(|(_, it)| !it.is_checked) {
            confirmed.is_checked = true;
            let (local, tick) = (mirror.replicas.get(*row).local, confirmed.tick.max(self.first));
            let predicted = self.frames[(tick - self.first) as usize].values.get(&local);
            let is_free = |(number, _): &(&usize, &(Presence, Vec<u8>))| {
                grants.get(row).is_none_or(|it| !it.types.contains_key(number))
            };
            let agrees =
                |it: &Values| it.iter().filter(is_free).eq(confirmed.values.iter().filter(is_free));
            if predicted.is_none_or(|it| tick == confirmed.tick && !agrees(it)) {
                start = start.min(tick);
                was_wrong |= predicted.is_some();
            }
        }
        if start != u64::MAX {
            self.corrections += u64::from(was_wrong);
            self.replay(world, mirror, start, step)?;
        }
        self.forget(world, mirror, newest);
        Ok(())
    }

    fn replay(
        &mut self,
        world: &mut World,
        mirror: &mut Mirror,
        start: u64,
        step: Step<'_>,
    ) -> Result<(), SnapshotError> {
        let later = self.frames.split_off((start - self.first) as usize);
        let granted = granted_values(world, mirror);

        let is_later = |(_, birth): &(&Entity, &u64)| **birth > start;
        let unborn = Vec::from_iter(self.births.iter().filter(is_later).map(|(&entity, _)| entity));
        let replicas = world.read_storage::<Replica>();
        let unborn = Vec::from_iter(unborn.into_iter().filter(|&it| !replicas.contains(it)));
        drop(replicas);
        mirror.delete(world, &unborn);
        self.births.retain(|_, birth| *birth <= start);
        revive(world, mirror, self.frames.iter().chain(&later).rev());
        let owners = world.read_storage::<Owner>();
        let restored =
            Vec::from_iter(later[0].values.keys().copied().filter(|&it| owners.contains(it)));
        drop(owners);
        later[0].snapshot.restore_part(
            world,
            &Selection::default().skip_lost_links().entities(restored.iter().copied()),
        )?;

        // The others wait until the tick that the server has confirmed for them.
        for (&row, _) in mirror.owned.iter().filter(|(_, it)| it.tick > start) {
            let local = mirror.replicas.get(row).local;
            if !restored.contains(&local) {
                world.write_storage::<Owner>().remove(local);
            }
        }
        for tick in start..start + later.len() as u64 {
            if tick > start {
                self.simulate(world, mirror, (tick, true), step);
            }
            let is_due = |(row, it): &(&Row, &Confirmed)| {
                let is_restored = || restored.contains(&mirror.replicas.get(**row).local);
                it.tick == tick || tick == start && it.tick < start && !is_restored()
            };
            for row in Vec::from_iter(mirror.owned.iter().filter(is_due).map(|(&row, _)| row)) {
                confirm(world, mirror, row);
            }
            self.record(world, mirror, tick)?;
        }
        for (row, values) in granted {
            let numbers = Vec::from_iter(mirror.grants[&row].types.keys().copied());
            overwrite(world, mirror, row, (&values, 0), |number| numbers.contains(&number));
        }
        Ok(())
    }

    /// Drops old ticks, and the spawns that the server has had time to confirm and has not.
    fn forget(&mut self, world: &mut World, mirror: &Mirror, newest: u64) {
        while self.frames.len() > 1 && self.first + LATE_TICKS < newest {
            self.frames.pop_front();
            self.first += 1;
        }
        self.inputs = self.inputs.split_off(&self.first);
        let is_overdue =
            |entity: &Entity| self.births.get(entity).is_some_and(|&it| it < self.first);
        let overdue =
            Vec::from_iter(unmatched(world).into_iter().map(|it| it.0).filter(is_overdue));
        mirror.delete(world, &overdue);
    }

    pub fn may_advance(&self, newest: u64) -> bool {
        self.tick().is_some_and(|tick| tick < newest + MAX_LEAD)
    }

    /// Writes the inputs after `acknowledged`, newest first, as far as they fit.
    pub fn write_inputs(&self, out: &mut Vec<u8>, acknowledged: u64) {
        let due = self.inputs.range(acknowledged + 1..).rev().take(INPUTS_PER_PACKET);
        let Some((&newest, _)) = due.clone().next() else { return };
        let (mut bytes, mut count) = (Vec::new(), 0);
        for (_, input) in due {
            if bytes.len() + input.len() <= INPUT_SECTION_BYTES {
                put_bytes(&mut bytes, input);
                count += 1;
            } else {
                break;
            }
        }
        out.push(section::INPUTS);
        put_tick(out, newest);
        put_number(out, count);
        out.extend(bytes);
    }
}

/// What the client has written to its own entities by right of a grant, which a replay must not undo.
fn granted_values(world: &World, mirror: &Mirror) -> Vec<(Row, Values)> {
    let rows = mirror.grants.keys().filter(|row| mirror.owned.contains_key(row));
    let rows = rows.filter(|&&row| world.is_alive(mirror.replicas.get(row).local));
    let values = |&row: &Row| {
        let local = [mirror.replicas.get(row).local];
        (row, values_of(world, &mirror.schema, &local, |it| mirror.is_granted(row, it)).remove(0))
    };
    rows.map(values).collect()
}

/// Brings back, under their old handles, the replicas that the prediction has deleted and the server has not.
fn revive<'a>(world: &mut World, mirror: &Mirror, frames: impl Iterator<Item = &'a Frame> + Clone) {
    for &row in mirror.owned.keys() {
        let Entry { local, incarnation, .. } = *mirror.replicas.get(row);
        if !world.is_alive(local)
            && let Some(frame) = frames.clone().find(|frame| frame.snapshot.contains(local))
            && frame
                .snapshot
                .restore_part(world, &Selection::default().skip_lost_links().entities([local]))
                .is_ok()
        {
            _ = world.insert_bundle(local, Replica { row, incarnation });
        }
    }
}

/// Makes an owned entity what the server has said. One that could not be revived gets a new replica.
fn confirm(world: &mut World, mirror: &mut Mirror, row: Row) {
    let (Ok(entry), Some(id)) = (mirror.replicas.entry(row), mirror.id) else { return };
    let is_new = !world.is_alive(entry.local);
    if is_new {
        entry.local = world.spawn(Replica { row, incarnation: entry.incarnation });
    }
    let (local, Some(confirmed)) = (entry.local, mirror.owned.get_mut(&row)) else { return };
    confirmed.is_checked = true;
    _ = world.insert_bundle(local, Owner(id));
    let (values, tick) = (confirmed.values.clone(), confirmed.tick);
    let granted =
        Vec::from_iter(mirror.grants.get(&row).into_iter().flat_map(|it| it.types.keys().copied()));
    overwrite(world, mirror, row, (&values, tick), |number| is_new || !granted.contains(&number));
}

/// Writes those of the wanted values that differ. The others may be more exact than their encoding.
fn overwrite(
    world: &mut World,
    mirror: &mut Mirror,
    row: Row,
    (values, tick): (&Values, u64),
    is_wanted: impl Fn(usize) -> bool,
) {
    let local = mirror.replicas.get(row).local;
    let present = values_of(world, &mirror.schema, &[local], &is_wanted).remove(0);
    let lacking = present.keys().filter(|number| !values.contains_key(number));
    let removals = lacking.map(|&number| (number, Presence::Absent, &[][..]));
    let differing = values
        .iter()
        .filter(|&(&number, it)| is_wanted(number) && present.get(&number) != Some(it));
    let writes = differing.map(|(&number, (presence, bytes))| (number, *presence, &bytes[..]));
    for (number, presence, bytes) in removals.chain(writes) {
        // These bytes have been decoded before.
        _ = mirror.stage(world, &mut Reader(bytes), (number, presence), Some(local), tick);
    }
    mirror.flush(world);
}
