//! Applies the server's records to the client's world.

use std::{collections::BTreeMap, mem::take};

use turnstile_ecs::prelude::*;

use super::{
    replicas::{Entry, Life, Replicas},
    values::Values,
};
use crate::{
    components::{ClientId, NOBODY, Owner, Replica, SpawnKey},
    limits::MAX_TYPES,
    reason::Reason,
    rows::{END, FIRST_ENTITY, RESOURCES, Row},
    types::{Manifest, Role, Schema},
    wire::{
        Reader,
        record::{DELTA, GONE, HAS_GRANT, HAS_KEY, IS_OWNED, Presence, WHOLE},
    },
};

/// It bounds the memory that a burst of packets can take.
const MOST_STAGED: usize = 4096;

/// What the server last said of an entity that the client owns.
#[derive(Default)]
pub(super) struct Confirmed {
    pub tick: u64,
    pub values: Values,
    pub key: Option<SpawnKey>,
    /// Whether it has been compared with the prediction.
    pub is_checked: bool,
}

pub(super) struct Grant {
    pub epoch: u32,
    /// Each type's number, and the bytes that the server has or is being sent.
    pub types: BTreeMap<usize, Option<Vec<u8>>>,
}

#[derive(Default)]
struct Shape {
    kind: u8,
    types: Vec<(usize, Presence)>,
    has_resources: bool,
    has_others: bool,
}

/// What only a whole record says.
struct Details {
    incarnation: u32,
    is_owned: bool,
    key: Option<SpawnKey>,
    grant: Option<Grant>,
}

pub(super) struct Mirror {
    pub schema: Schema,
    pub manifest: Manifest,
    pub id: Option<ClientId>,
    pub replicas: Replicas,
    pub owned: BTreeMap<Row, Confirmed>,
    pub grants: BTreeMap<Row, Grant>,
    /// If so, the values of owned entities are only kept, and the predictor applies them.
    pub predicts: bool,
    /// For each interpolated type, who has had news of it, and at which tick.
    pub samples: Vec<Vec<(Entity, u64)>>,
    /// The time that interpolation shows.
    pub shown: f64,
    /// How many values have been staged since the last flush.
    staged: usize,
}

impl Mirror {
    pub fn new(max_index: u32) -> Self {
        let (schema, manifest, id, owned, grants, predicts, samples, shown, staged) =
            Default::default();
        Self {
            schema,
            manifest,
            id,
            replicas: Replicas::new(max_index),
            owned,
            grants,
            predicts,
            samples,
            shown,
            staged,
        }
    }

    pub fn read_records(
        &mut self,
        world: &mut World,
        reader: &mut Reader<'_>,
        tick: u64,
        is_ascending: bool,
    ) -> Result<(), Reason> {
        let (mut shape, mut next_row) = (None, 0);
        while !reader.is_empty() {
            if self.staged > MOST_STAGED {
                self.flush(world);
            }
            let head = reader.at_most(2 * END as usize)?;
            let row = next_row + (head >> 1) as Row;
            next_row = if is_ascending { row + 1 } else { 0 };
            if head & 1 == 1 {
                self.read_shape(reader, shape.get_or_insert_default())?;
            }
            let is_fit = |it: &&Shape| match row {
                RESOURCES => !it.has_others && it.kind != GONE,
                _ => !it.has_resources && row >= FIRST_ENTITY,
            };
            let Some(shape) = shape.as_ref().filter(is_fit) else {
                return Err(Reason::malformed("a record's shape is missing, or not for its row"));
            };
            let entry = self.replicas.entry(row)?;
            let is_newer = tick > entry.tick;
            match shape.kind {
                DELTA if is_newer && entry.life == Life::Whole => {
                    (entry.tick, entry.evidence) = (tick, entry.evidence.max(tick));
                    match *entry {
                        Entry { is_special: false, local, .. } => {
                            self.read_values(world, reader, shape, Some(local), tick)?;
                        }
                        _ => self.read_special(world, reader, shape, (row, tick), false)?,
                    }
                }
                DELTA => self.read_values(world, reader, shape, None, tick)?,
                WHOLE => self.read_whole(world, reader, shape, row, tick)?,
                _ if is_newer && tick > entry.evidence => {
                    let gone = Entry { life: Life::Gone, tick, evidence: tick, ..*entry };
                    self.replicas.replace(row, gone);
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn own_number(&self, theirs: u64) -> Result<usize, Reason> {
        let number = self.manifest.own_number(theirs);
        let number = number.filter(|&number| self.schema.types[number].column().is_some());
        number.ok_or_else(|| Reason::malformed("a record names a type that is not replicated"))
    }

    fn read_shape(&self, reader: &mut Reader<'_>, shape: &mut Shape) -> Result<(), Reason> {
        shape.kind = reader.at_most(GONE.into())? as u8;
        shape.types.clear();
        let mut least = 0;
        while let code @ 1.. = reader.number()? {
            // Otherwise a few bytes could ask for any amount of work.
            if code >> 2 < least || shape.kind == GONE {
                return Err(Reason::malformed("a record's types are out of order"));
            }
            least = (code >> 2) + 1;
            shape.types.push((self.own_number(code >> 2)?, Presence::from_bits(code)));
        }
        let is_of_entities = |it: &(usize, _)| self.schema.types[it.0].is_of_entities();
        shape.has_resources = !shape.types.iter().all(is_of_entities);
        shape.has_others = shape.types.iter().any(is_of_entities);
        Ok(())
    }

    /// Without a target, it only passes over them.
    #[inline]
    fn read_values(
        &mut self,
        world: &mut World,
        reader: &mut Reader<'_>,
        shape: &Shape,
        target: Option<Entity>,
        tick: u64,
    ) -> Result<(), Reason> {
        shape.types.iter().try_for_each(|&value| self.stage(world, reader, value, target, tick))
    }

    #[inline]
    pub fn stage(
        &mut self,
        world: &mut World,
        reader: &mut Reader<'_>,
        (number, presence): (usize, Presence),
        target: Option<Entity>,
        tick: u64,
    ) -> Result<(), Reason> {
        self.staged += 1;
        if let Some(entity) = target.filter(|_| self.schema.types[number].smoother.is_some()) {
            self.samples[number].push((entity, tick));
        }
        let map = &mut |handle| match target {
            Some(_) => self.replicas.mention(world, handle, tick),
            None => NOBODY,
        };
        self.schema.column(number).stage(target, presence, reader, map)
    }

    /// The values of an entity that is owned or granted. `overrules` says whether those of a grant count.
    fn read_special(
        &mut self,
        world: &mut World,
        reader: &mut Reader<'_>,
        shape: &Shape,
        (row, tick): (Row, u64),
        overrules: bool,
    ) -> Result<(), Reason> {
        let (local, is_predicted) = (self.replicas.get(row).local, self.is_predicted(row));
        if let Some(confirmed) = self.owned.get_mut(&row) {
            (confirmed.tick, confirmed.is_checked) = (tick, false);
        }
        for &(number, presence) in &shape.types {
            let is_granted = self.is_granted(row, number);
            let target = Some(local).filter(|_| if is_granted { overrules } else { !is_predicted });
            let before = reader.0;
            self.stage(world, reader, (number, presence), target, tick)?;
            let bytes = &before[..before.len() - reader.0.len()];
            if let Some(Confirmed { values, .. }) = self.owned.get_mut(&row) {
                match presence {
                    Presence::Absent => values.remove(&number),
                    _ => values.insert(number, (presence, bytes.to_vec())),
                };
            }
            if let Some(grant) = self.grants.get_mut(&row).filter(|_| is_granted && overrules) {
                grant.types.insert(number, Some(bytes.to_vec()));
            }
        }
        Ok(())
    }

    fn is_predicted(&self, row: Row) -> bool {
        self.predicts && self.owned.contains_key(&row)
    }

    pub fn is_granted(&self, row: Row, number: usize) -> bool {
        self.grants.get(&row).is_some_and(|grant| grant.types.contains_key(&number))
    }

    fn read_details(&self, reader: &mut Reader<'_>) -> Result<Details, Reason> {
        let (incarnation, flags) = (reader.at_most(u32::MAX as usize)? as u32, reader.byte()?);
        let mut details =
            Details { incarnation, is_owned: flags & IS_OWNED != 0, key: None, grant: None };
        if flags & HAS_KEY != 0 {
            details.key = Some(SpawnKey(reader.at_most(u32::MAX as usize)? as u32));
        }
        if flags & HAS_GRANT != 0 {
            let (epoch, mut types) = (reader.tick()?, BTreeMap::new());
            for _ in 0..reader.at_most(MAX_TYPES)? {
                let number = self.own_number(reader.number()?)?;
                if self.schema.types[number].role != Role::Component {
                    return Err(Reason::malformed("a grant is of no component"));
                }
                types.insert(number, None);
            }
            details.grant = Some(Grant { epoch, types });
        }
        Ok(details)
    }

    fn read_whole(
        &mut self,
        world: &mut World,
        reader: &mut Reader<'_>,
        shape: &Shape,
        row: Row,
        tick: u64,
    ) -> Result<(), Reason> {
        let Details { incarnation, is_owned, key, grant } = self.read_details(reader)?;
        let old = *self.replicas.get(row);
        let is_same = old.life != Life::Gone && old.incarnation == incarnation;
        if tick <= old.tick || !is_same && tick <= old.evidence {
            return self.read_values(world, reader, shape, None, tick);
        }
        let (is_entity, is_special) = (row != RESOURCES, is_owned || grant.is_some());
        if !is_entity && is_special {
            return Err(Reason::malformed("the resources have an owner"));
        }
        // A replica that the prediction has deleted is the predictor's to bring back.
        let is_kept = is_same
            && (!is_entity || world.is_alive(old.local) || is_owned && self.is_predicted(row));
        let foreseen =
            key.filter(|_| !is_kept && self.predicts).and_then(|key| find_unmatched(world, key));
        let local = match foreseen {
            _ if is_kept => old.local,
            _ if !is_entity => NOBODY,
            Some(local) => {
                _ = world.insert_bundle(local, Replica { row, incarnation });
                local
            }
            None => world.spawn(Replica { row, incarnation }),
        };
        let evidence = old.evidence.max(tick);
        let new = Entry { local, incarnation, life: Life::Whole, is_special, tick, evidence };
        match is_kept {
            true => *self.replicas.entry(row)? = new,
            false => self.replicas.replace(row, new),
        }
        let mut overrules = true;
        if is_special || old.is_special {
            let old_grant = self.grants.remove(&row).filter(|_| is_kept && old.life == Life::Whole);
            let old_grant =
                old_grant.filter(|old| grant.as_ref().is_some_and(|it| it.epoch == old.epoch));
            overrules = old_grant.is_none();
            self.grants.extend(old_grant.or(grant).map(|grant| (row, grant)));
            self.set_owned(world, (row, local), is_owned.then_some(key));
        }
        // Resources may be left from an earlier connection.
        if is_kept && old.life == Life::Whole || !is_entity {
            for number in 0..self.schema.types.len() {
                let it = &self.schema.types[number];
                let is_lacking = it.column().is_some()
                    && it.is_of_entities() == is_entity
                    && shape.types.iter().all(|&(named, _)| named != number);
                let is_granted = self.is_granted(row, number);
                if is_lacking && if is_granted { overrules } else { !self.is_predicted(row) } {
                    self.stage(world, reader, (number, Presence::Absent), Some(local), tick)?;
                }
            }
        }
        match is_special {
            true => self.read_special(world, reader, shape, (row, tick), overrules),
            false => self.read_values(world, reader, shape, Some(local), tick),
        }
    }

    /// `key` is `None` if the entity is not the client's.
    fn set_owned(
        &mut self,
        world: &mut World,
        (row, local): (Row, Entity),
        key: Option<Option<SpawnKey>>,
    ) {
        let (Some(key), Some(id)) = (key, self.id) else {
            if self.owned.remove(&row).is_some() {
                world.remove_bundle::<(Owner, SpawnKey)>(local);
            }
            return;
        };
        self.owned.insert(row, Confirmed { key, ..Confirmed::default() });
        if !self.predicts {
            _ = world.insert_bundle(local, Owner(id));
        }
    }

    /// Writes what has been staged, and deletes the replicas that have ended.
    pub fn flush(&mut self, world: &mut World) {
        self.schema.flush(world);
        self.staged = 0;
        for (it, news) in self.schema.types.iter().zip(&mut self.samples) {
            if let Some(smoother) = it.smoother.filter(|_| !news.is_empty()) {
                (smoother.sample)(world, news, self.shown);
                news.clear();
            }
        }
        let mut doomed = Vec::new();
        for (row, local) in take(&mut self.replicas.doomed) {
            let entry = self.replicas.get(row);
            if entry.life != Life::Whole || !entry.is_special {
                self.owned.remove(&row);
                self.grants.remove(&row);
            }
            doomed.push(local);
        }
        self.delete(world, &doomed);
    }

    /// Deletes entities, and no replica with them: the server says which of those go.
    pub fn delete(&self, world: &mut World, doomed: &[Entity]) {
        if !doomed.is_empty() {
            self.schema
                .types
                .iter()
                .filter_map(|it| it.column())
                .for_each(|it| it.detach(world, doomed));
            doomed.iter().for_each(|&entity| _ = world.delete_entity(entity));
        }
    }
}

/// The predicted spawns that the server has not confirmed.
pub(super) fn unmatched(world: &World) -> Vec<(Entity, SpawnKey)> {
    let (keys, replicas) = (world.read_storage::<SpawnKey>(), world.read_storage::<Replica>());
    (&world.entities(), &keys, !&replicas).join().map(|(entity, &key, ())| (entity, key)).collect()
}

fn find_unmatched(world: &World, key: SpawnKey) -> Option<Entity> {
    unmatched(world).into_iter().find(|it| it.1 == key).map(|(entity, _)| entity)
}
