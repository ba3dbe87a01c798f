//! Applies the server's records to the client's world.

use std::{
    collections::{BTreeMap, BTreeSet},
    mem::take,
};

use turnstile_ecs::{JournalReader, prelude::*};

use super::{
    gaps::Gaps,
    guesses::{Guess, Guesses, Unconfirmed},
    order::Order,
    replicas::{Entry, Life, Replicas},
    truth::{Doubts, Losses},
    values::values_of,
};
use crate::{
    components::{ClientId, NOBODY, Owner, Predicted, Replica, SpawnKey},
    limits::MAX_TYPES,
    reason::Reason,
    rows::{END, FIRST_ENTITY, RESOURCES, Row},
    types::{Manifest, Role, Schema},
    wire::{
        Reader, patch,
        record::{
            DELTA, Form, GONE, HAS_GRANT, HAS_MARK, IS_OWNED, IS_PREDICTED, Mark, Presence, WHOLE,
            from_code,
        },
    },
};

/// It bounds the memory that a burst of packets can take.
const MOST_STAGED: usize = 4096;

/// Why a client predicts an entity.
#[derive(Clone, Copy, Default, PartialEq)]
struct Roles {
    is_owned: bool,
    /// It has the component `Predicted`.
    is_shared: bool,
}

/// Of a row that the client predicts, if it predicts any.
pub(super) struct Confirmed {
    /// Of the last record.
    pub tick: u64,
    roles: Roles,
    /// Whether that has been compared with the prediction.
    pub is_checked: bool,
    /// Whether the predicted ticks may have had it in other roles, or not at all.
    pub has_new_roles: bool,
}

pub(super) struct Grant {
    pub epoch: u32,
    pub types: BTreeSet<usize>,
}

#[derive(Default)]
struct Shape {
    kind: u8,
    types: Vec<(usize, Form)>,
    has_resources: bool,
    has_others: bool,
}

/// What only a whole record says.
struct Details {
    incarnation: u32,
    roles: Roles,
    mark: Option<Mark>,
    grant: Option<Grant>,
}

/// What becomes of a value that is read.
#[derive(Clone, Copy, PartialEq)]
enum Fate {
    Skipped,
    /// As the server's word, which the predictor applies.
    Kept,
    Written,
}

pub(super) struct Mirror {
    pub schema: Schema,
    pub manifest: Manifest,
    /// Whether the server has listed every type of the schema.
    pub is_agreed: bool,
    pub id: Option<ClientId>,
    pub replicas: Replicas,
    pub predicted: BTreeMap<Row, Confirmed>,
    pub grants: BTreeMap<Row, Grant>,
    pub guesses: Guesses,
    pub doubts: Doubts,
    pub gaps: Gaps,
    pub losses: Losses,
    order: Order,
    /// If so, the values of the `predicted` rows are only kept.
    pub predicts: bool,
    /// For each interpolated type, who has had news of it, and at which tick.
    pub samples: Vec<Vec<(Entity, u64)>>,
    /// The time that interpolation shows.
    pub shown: f64,
    /// Whether a resource has been written, and so a state may wait to be entered.
    pub has_new_resources: bool,
    /// How many values have been staged since the last flush.
    staged: usize,
}

impl Mirror {
    pub fn new(world: &mut World, max_index: u32) -> Self {
        let (manifest, is_agreed, id, predicted, grants, guesses, doubts, order, predicts) =
            Default::default();
        Self {
            schema: Schema::of_client(),
            manifest,
            is_agreed,
            id,
            replicas: Replicas::new(max_index),
            predicted,
            grants,
            guesses,
            doubts,
            gaps: Gaps::default(),
            losses: Losses::of(world),
            order,
            predicts,
            samples: Vec::new(),
            shown: 0.0,
            has_new_resources: false,
            staged: 0,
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
            self.has_new_resources |= row == RESOURCES;
            let entry = self.replicas.entry(row)?;
            let is_newer = tick > entry.tick;
            match shape.kind {
                DELTA if is_newer && entry.life == Life::Whole => {
                    (entry.tick, entry.evidence) = (tick, entry.evidence.max(tick));
                    match entry.is_special {
                        false => {
                            self.read_values(world, reader, shape, (row, tick), Fate::Written)?
                        }
                        true => self.read_special(world, reader, shape, (row, tick), false)?,
                    }
                }
                DELTA => self.read_values(world, reader, shape, (row, tick), Fate::Skipped)?,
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
            let (theirs, form) = from_code(code);
            // Otherwise a few bytes could ask for any amount of work.
            if theirs < least || shape.kind == GONE || shape.kind == WHOLE && form.is_none() {
                return Err(Reason::malformed(
                    "a record's types are out of order, or not for its kind",
                ));
            }
            least = theirs + 1;
            shape.types.push((self.own_number(theirs)?, form));
        }
        let is_of_entities = |it: &(usize, _)| self.schema.types[it.0].is_of_entities();
        shape.has_resources = !shape.types.iter().all(is_of_entities);
        shape.has_others = shape.types.iter().any(is_of_entities);
        Ok(())
    }

    #[inline(always)]
    fn read_values(
        &mut self,
        world: &mut World,
        reader: &mut Reader<'_>,
        shape: &Shape,
        place: (Row, u64),
        fate: Fate,
    ) -> Result<(), Reason> {
        for &(number, form) in &shape.types {
            match form {
                Some(presence) => {
                    self.read_value(world, reader, (number, presence), place, fate)?
                }
                None => self.read_patch(world, reader, number, place, fate)?,
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn read_patch(
        &mut self,
        world: &mut World,
        reader: &mut Reader<'_>,
        number: usize,
        (row, tick): (Row, u64),
        fate: Fate,
    ) -> Result<(), Reason> {
        if fate == Fate::Skipped {
            return patch::apply(reader, None);
        }
        let old = self
            .replicas
            .value(row, number)
            .ok_or_else(|| Reason::malformed("a patch is of no value"))?;
        let mut bytes = old.1.to_vec();
        patch::apply(reader, Some(&mut bytes))?;
        self.read_value(world, &mut Reader(&bytes), (number, Presence::Enabled), (row, tick), fate)
    }

    #[inline(always)]
    fn read_value(
        &mut self,
        world: &mut World,
        reader: &mut Reader<'_>,
        (number, presence): (usize, Presence),
        (row, tick): (Row, u64),
        fate: Fate,
    ) -> Result<(), Reason> {
        self.staged += 1;
        let (target, before) =
            ((fate == Fate::Written).then(|| self.replicas.get(row).local), reader.0);
        if let Some(entity) = target.filter(|_| self.schema.types[number].smoother.is_some()) {
            self.samples[number].push((entity, tick));
        }
        let map = &mut |handle| match fate {
            Fate::Skipped => NOBODY,
            _ => self.replicas.mention(world, handle, (row, tick)),
        };
        self.schema.column(number).stage(target, presence, reader, map)?;
        if fate != Fate::Skipped {
            self.replicas.store(row, number, presence, &before[..before.len() - reader.0.len()]);
        }
        Ok(())
    }

    /// `overrules` says whether the values of a grant count.
    fn fate(&self, row: Row, number: usize, overrules: bool) -> Fate {
        match self.is_granted(row, number) {
            true if !overrules => Fate::Skipped,
            false if self.is_predicted(row) && Some(number) != self.schema.rank => Fate::Kept,
            _ => Fate::Written,
        }
    }

    /// The values of a whole record, or of a row that is predicted or granted.
    #[inline(never)]
    fn read_special(
        &mut self,
        world: &mut World,
        reader: &mut Reader<'_>,
        shape: &Shape,
        (row, tick): (Row, u64),
        overrules: bool,
    ) -> Result<(), Reason> {
        if let Some(confirmed) = self.predicted.get_mut(&row) {
            (confirmed.tick, confirmed.is_checked) = (tick, false);
        }
        for &(number, form) in &shape.types {
            let fate = self.fate(row, number, overrules);
            let Some(presence) = form else {
                self.read_patch(world, reader, number, (row, tick), fate)?;
                continue;
            };
            // A value that has not changed is no news. But the same handles may now stand for other replicas.
            let is_plain =
                !self.schema.column(number).may_hold_handles() && !self.is_granted(row, number);
            match self.replicas.value(row, number).filter(|it| is_plain && it.0 == presence) {
                Some((_, known)) if reader.0.starts_with(known) => _ = reader.take(known.len())?,
                _ => self.read_value(world, reader, (number, presence), (row, tick), fate)?,
            }
        }
        Ok(())
    }

    pub fn is_predicted(&self, row: Row) -> bool {
        self.predicts && self.predicted.contains_key(&row)
    }

    pub fn is_granted(&self, row: Row, number: usize) -> bool {
        self.grants.get(&row).is_some_and(|grant| grant.types.contains(&number))
    }

    /// The replicas that are predicted and the open guesses, as far as they are alive and awake.
    pub fn predicted_entities(&self, world: &World) -> Vec<Entity> {
        let replicas = self.predicted.keys().map(|&row| self.replicas.get(row).local);
        let (all, entities) =
            (replicas.chain(self.guesses.open().map(|it| it.entity)), world.entities());
        all.filter(|&it| entities.is_alive(it) && !entities.is_dormant(it)).collect()
    }

    fn read_details(&self, reader: &mut Reader<'_>) -> Result<Details, Reason> {
        let (incarnation, flags) = (reader.at_most(u32::MAX as usize)? as u32, reader.byte()?);
        let roles = Roles { is_owned: flags & IS_OWNED != 0, is_shared: flags & IS_PREDICTED != 0 };
        let mut details = Details { incarnation, roles, mark: None, grant: None };
        if flags & HAS_MARK != 0 {
            let (key, part) = (reader.number()? as u32, reader.number()?);
            details.mark = Some(Mark { key, is_owned: part & 1 == 1, part: (part >> 1) as u32 });
        }
        if flags & HAS_GRANT != 0 {
            let (epoch, mut types) = (reader.tick()?, BTreeSet::new());
            for _ in 0..reader.at_most(MAX_TYPES)? {
                let number = self.own_number(reader.number()?)?;
                if self.schema.types[number].role != Role::Component {
                    return Err(Reason::malformed("a grant is of no component"));
                }
                types.insert(number);
            }
            details.grant = Some(Grant { epoch, types });
        }
        Ok(details)
    }

    #[inline(never)]
    fn read_whole(
        &mut self,
        world: &mut World,
        reader: &mut Reader<'_>,
        shape: &Shape,
        row: Row,
        tick: u64,
    ) -> Result<(), Reason> {
        let Details { incarnation, roles, mark, grant } = self.read_details(reader)?;
        let old = *self.replicas.get(row);
        let is_same = old.life != Life::Gone && old.incarnation == incarnation;
        if tick <= old.tick || !is_same && tick <= old.evidence {
            return self.read_values(world, reader, shape, (row, tick), Fate::Skipped);
        }
        let (is_entity, is_special) =
            (row != RESOURCES, roles != Roles::default() || grant.is_some());
        if !is_entity && (is_special || mark.is_some()) {
            return Err(Reason::malformed("the resources have an owner"));
        }
        let was_whole = is_same && old.life == Life::Whole;
        if !was_whole {
            self.forget(row);
        }
        let mark = mark.filter(|_| !was_whole && self.predicts);
        let guess =
            mark.and_then(|it| self.guesses.confirm(it, row, tick)).map(|it| (it.entity, it.death));
        let local = match guess {
            Some((local, _)) => local,
            None if is_same => old.local,
            None if is_entity => world.spawn(Replica { row, incarnation }),
            None => NOBODY,
        };
        let evidence = old.evidence.max(tick);
        let new = Entry { local, incarnation, life: Life::Whole, is_special, tick, evidence };
        match is_same {
            true => *self.replicas.entry(row)? = new,
            false => self.replicas.replace(row, new),
        }
        if let Some((_, death)) = guess {
            _ = world.insert_bundle(local, Replica { row, incarnation });
            // It stays deleted until the server has got that far.
            self.doubts.held.extend(death.map(|tick| (row, tick)));
            self.doubts.rows.insert(row);
            if is_same {
                // The empty replica that an earlier mention made.
                self.replicas.doomed.push((row, old.local));
                self.doubts.rows.extend(self.replicas.holders_of(row));
            }
        } else if let Some(mark) = mark {
            self.guesses.add_replica(mark, row, local, tick);
        }
        if !is_special && !was_whole && is_entity && guess.is_none() {
            return self.read_values(world, reader, shape, (row, tick), Fate::Written);
        }
        let old_grant = self.grants.remove(&row);
        let overrules =
            old_grant.as_ref().zip(grant.as_ref()).is_none_or(|(old, new)| old.epoch != new.epoch);
        if overrules && old_grant.is_some() {
            self.doubts.rows.insert(row);
        }
        self.grants.extend(grant.map(|grant| (row, grant)));
        self.set_roles(world, (row, tick), roles, guess.is_some());
        for number in 0..self.schema.types.len() {
            // Resources may be left from an earlier connection.
            let is_left = !is_entity && self.schema.types[number].role == Role::Resource;
            let had_it = is_left || self.replicas.value(row, number).is_some();
            if had_it && shape.types.iter().all(|&(named, _)| named != number) {
                let fate = self.fate(row, number, overrules);
                self.read_value(world, reader, (number, Presence::Absent), (row, tick), fate)?;
            }
        }
        self.read_special(world, reader, shape, (row, tick), overrules)
    }

    /// Drops what was noted of a row's last occupant.
    fn forget(&mut self, row: Row) {
        self.predicted.remove(&row);
        self.grants.remove(&row);
        self.doubts.held.remove(&row);
    }

    fn set_roles(
        &mut self,
        world: &mut World,
        (row, tick): (Row, u64),
        roles: Roles,
        was_guessed: bool,
    ) {
        let old = self.predicted.remove(&row);
        let is_new = old.as_ref().map_or(Roles::default(), |it| it.roles) != roles;
        if roles != Roles::default() {
            let has_new_roles = is_new && !was_guessed || old.is_some_and(|it| it.has_new_roles);
            self.predicted.insert(row, Confirmed { tick, roles, is_checked: false, has_new_roles });
        } else if is_new {
            // It has been ahead of the server.
            self.doubts.rows.insert(row);
            world.remove_bundle::<SpawnKey>(self.replicas.get(row).local);
        }
        if (is_new || was_guessed) && !self.is_predicted(row) {
            self.show_roles(world, row);
        }
    }

    /// Gives a replica the `Owner` and the `Predicted` that it should have.
    pub fn show_roles(&self, world: &mut World, row: Row) {
        fn set<T: Component>(world: &World, entity: Entity, value: Option<T>) {
            let mut storage = world.write_storage::<T>();
            match value {
                Some(value) if !storage.contains(entity) => _ = storage.insert(entity, value),
                Some(_) => {}
                None => _ = storage.remove(entity),
            }
        }

        let (local, roles) =
            (self.replicas.get(row).local, self.predicted.get(&row).map(|it| it.roles));
        let Roles { is_owned, is_shared } = roles.unwrap_or_default();
        set(world, local, self.id.filter(|_| is_owned).map(Owner));
        set(world, local, is_shared.then_some(Predicted));
    }

    /// Has the next flush take a replica's values as what to draw.
    pub fn resample(&mut self, row: Row) {
        let Entry { local, tick, .. } = *self.replicas.get(row);
        for (it, news) in self.schema.types.iter().zip(&mut self.samples) {
            news.extend(it.smoother.filter(|_| row != RESOURCES).map(|_| (local, tick)));
        }
    }

    pub fn sort_children(&mut self, world: &mut World) {
        if self.schema.rank.is_some() {
            self.order.restore(world);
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
            if self.replicas.get(row).life != Life::Whole {
                self.forget(row);
            }
            doomed.push(local);
        }
        self.delete(world, &doomed);
    }

    /// Deletes what the server has not confirmed. A child that has nothing replicated is the client's own, and
    /// stays with its parent.
    pub fn drop_guesses(&self, world: &mut World, guesses: Vec<Guess>) {
        if guesses.is_empty() {
            return;
        }
        let entities = Vec::from_iter(guesses.iter().map(|it| it.entity));
        let values = values_of(world, &self.schema, &self.guesses, &entities);
        let is_component = |&number: &usize| self.schema.types[number].role == Role::Component;
        let doomed = guesses.iter().zip(values).filter(|(it, values)| {
            it.is_root()
                || world.entities().is_dormant(it.entity)
                || values.keys().any(is_component)
        });
        let doomed = Vec::from_iter(doomed.map(|it| it.0.entity));
        self.delete(world, &doomed);
    }

    /// Deletes the replicas and the guesses of an earlier connection, dormant ones too.
    pub fn delete_leftovers(&self, world: &mut World) {
        let mut old = world.remove::<Unconfirmed>().map_or(Vec::new(), |it| it.0);
        let replicas = world.read_storage::<Replica>();
        for word in JournalReader::default().read(&replicas).details(&replicas) {
            for rows in [word.enabled(), word.dormant()] {
                old.extend(rows.entities(replicas.fetched_entities()));
            }
        }
        drop(replicas);
        self.delete(world, &old);
    }

    /// Deletes entities, and no replica with them: the server says which of those go.
    pub fn delete(&self, world: &mut World, doomed: &[Entity]) {
        if !doomed.is_empty() {
            self.schema
                .types
                .iter()
                .filter_map(|it| it.column())
                .for_each(|it| it.detach(world, doomed));
            for &entity in doomed {
                // A link of the client's own may refuse the deletion, but the server's word stands.
                if world.delete_entity(entity).is_err() {
                    _ = world.delete_without_cascade(&[entity]);
                }
            }
        }
    }
}
