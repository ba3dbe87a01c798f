//! Copying a cell's entities out of the world, taking them out, and merging them into it.

use std::{
    collections::{BTreeMap, BTreeSet},
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
};

use turnstile_ecs::{
    prelude::*,
    relation::links_of,
    save::{LoadError, SaveError},
};

use super::{
    Cell, Cells, PersistentId, Stored,
    dormancy::{Parked, Seen, get_anyway},
    file::{CellFile, Header, Original, Outside},
    identity::{Directory, Place},
};

/// A cell's entities as the frame has cloned them. Another thread can [`finish`](Self::finish) it.
pub(super) struct CellCopy {
    save: Save,
    /// Those that keep their handles, in ascending order.
    pub(super) kept: Vec<Entity>,
    unseen: Vec<Entity>,
    outside_ids: BTreeMap<Entity, PersistentId>,
    epoch: u64,
}

impl CellCopy {
    /// The entities are in ascending order.
    pub(super) fn of(world: &mut World, entities: &[Entity]) -> Result<Self, SaveError> {
        let mut save = Save::of_entities(world, entities.iter().copied())?;
        let kept = to_keep(world, entities, save.outlined());
        save.remove_outlines(&kept);

        let seen = world.read_storage::<Seen>();
        let unseen = entities.iter().filter(|&&it| seen.get_even_if_dormant(it).is_none());
        let unseen = unseen.copied().collect();
        drop(seen);
        // So that the record is the same whether the cell is Inner or Margin.
        park_in_save(world, &mut save, entities);
        save.set_components::<Seen>(world, []);

        let outside_ids = ids_of(world, save.outside_handles());
        Ok(Self { save, kept, unseen, outside_ids, epoch: world.fetch::<Cells>().epoch })
    }

    /// The file does not depend on which handles the entities had. With it come the ranges of the
    /// positions of the unseen.
    pub(super) fn finish(mut self) -> (CellFile, Vec<(u32, u32)>) {
        let handles = self.save.renumber(&self.kept);
        let (inside, outside) = handles.split_at(self.save.entities().len());
        let describe = |&(old, new): &(Entity, Entity)| Outside {
            in_save: new.to_bits(),
            in_world: old.to_bits(),
            id: self.outside_ids.get(&old).copied(),
        };
        let header = Header {
            kept: self.kept.len() as u32,
            epoch: (!outside.is_empty()).then_some(self.epoch),
            outside: outside.iter().map(describe).collect(),
        };
        let mut unseen: Vec<(u32, u32)> = Vec::new();
        for (position, (old, _)) in (0..).zip(inside) {
            match (self.unseen.binary_search(old), unseen.last_mut()) {
                (Err(_), _) => {}
                (_, Some((_, end))) if *end == position => *end += 1,
                _ => unseen.push((position, position + 1)),
            }
        }
        (CellFile { header, save: self.save.only_for_merge() }, unseen)
    }
}

/// Has these entities wake after a dormant merge, unless the user has made them dormant.
pub(super) fn park_in_save(world: &mut World, save: &mut Save, entities: &[Entity]) {
    let (living, parked) = (world.entities(), world.read_storage::<Parked>());
    let wakes = |&&it: &&Entity| !living.is_dormant(it) || parked.get_dormant(it).is_some();
    let waking = Vec::from_iter(entities.iter().filter(wakes).map(|&it| (it, Parked)));
    drop((living, parked));
    save.set_components(world, waking);
}

/// Those of a cell's entities that something outside it can name, and all that are linked to them. So a
/// link is either in the record with both its ends, or stays in the world with both.
fn to_keep(world: &mut World, entities: &[Entity], mut due: Vec<Entity>) -> Vec<Entity> {
    due.extend(ids_of(world, entities.iter().copied()).into_keys());
    let is_inside = |entity: &Entity| entities.binary_search(entity).is_ok();
    let mut links = links_of(world, entities);
    due.extend(links.iter().filter(|ends| !ends.iter().all(is_inside)).flatten());
    if due.is_empty() {
        return due;
    }
    links.extend(links.clone().into_iter().map(|[source, target]| [target, source]));
    links.sort_unstable();
    let mut kept = BTreeSet::new();
    while let Some(entity) = due.pop() {
        if is_inside(&entity) && kept.insert(entity) {
            let own = links[links.partition_point(|ends| ends[0] < entity)..].iter();
            due.extend(own.take_while(|ends| ends[0] == entity).map(|ends| ends[1]));
        }
    }
    Vec::from_iter(kept)
}

/// Of those that have one, in memory or stored.
pub(super) fn ids_of(
    world: &World,
    entities: impl IntoIterator<Item = Entity>,
) -> BTreeMap<Entity, PersistentId> {
    let (ids, stored) = (world.read_storage::<PersistentId>(), world.read_storage::<Stored>());
    let id_of = |it| get_anyway(&ids, it).copied().or_else(|| get_anyway(&stored, it)?.id);
    entities.into_iter().filter_map(|it| Some((it, id_of(it)?))).collect()
}

/// What each of the kept entities of one record holds while that is out.
pub(super) fn as_stored(
    world: &World,
    (cell, part): (Cell, u32),
    kept: &[Entity],
) -> Vec<(Entity, Stored)> {
    let ids = world.read_storage::<PersistentId>();
    let stored = |(position, &entity)| {
        let place = Some(Place { cell, part, position });
        (entity, Stored { place, id: get_anyway(&ids, entity).copied() })
    };
    (0..).zip(kept).map(stored).collect()
}

/// The store has these entities, as the cell's only part.
pub(super) fn take_out(world: &mut World, cell: Cell, entities: &[Entity], kept: &[Entity]) {
    let stored = as_stored(world, (cell, 1), kept);
    let others = entities.iter().filter(|it| kept.binary_search(it).is_err());
    let others = Vec::from_iter(others.copied());
    world.put_back(|world| {
        finally(
            world,
            |world| world.unload(kept).expect("they are alive"),
            |world| {
                mark_stored(world, stored);
                world.delete_without_cascade(&others).expect("they are alive");
            },
        );
    });
}

/// Runs `then` even if a hook panics in `first`.
fn finally(world: &mut World, first: impl FnOnce(&mut World), then: impl FnOnce(&mut World)) {
    let outcome = catch_unwind(AssertUnwindSafe(|| first(world)));
    then(world);
    outcome.unwrap_or_else(|panic| resume_unwind(panic));
}

fn mark_stored(world: &World, entities: Vec<(Entity, Stored)>) {
    let mut storage = world.write_storage::<Stored>();
    for (entity, stored) in entities {
        storage.insert(entity, stored).expect("it is alive");
    }
}

impl Original {
    pub(super) fn into_file(mut self, world: &mut World) -> CellFile {
        let save = &mut self.file.save;
        let awake = self.awake.into_iter().filter_map(Entity::from_bits);
        let waking = BTreeSet::from_iter(save.components::<Parked>().map(|it| it.0).chain(awake));
        save.set_components(world, waking.into_iter().map(|it| (it, Parked)));
        self.file
    }
}

/// Brings one part of a cell back, dormant. After an error the world is as it was.
pub(super) fn merge_in(
    world: &mut World,
    (cell, part): (Cell, u32),
    (CellFile { header, save }, unseen): (CellFile, &[(u32, u32)]),
    directory: &mut Directory,
) -> Result<(), LoadError> {
    let is_same_world = header.epoch == Some(world.fetch::<Cells>().epoch);
    let find = |it: &Outside| match is_same_world {
        true => Some((it.in_save, Entity::from_bits(it.in_world)?)),
        false => Some((it.in_save, directory.present_or_stored(world, it.id?)?)),
    };
    let outside = BTreeMap::from_iter(header.outside.iter().filter_map(find));

    let mut stored = directory.stored_in(world, Some(cell));
    let in_save = |it: &Stored| {
        save.entities().get(it.place.filter(|place| place.part == part)?.position as usize).copied()
    };
    stored.retain(|it| in_save(&it.1).is_some());
    let kept = BTreeMap::from_iter(stored.iter().filter_map(|it| Some((in_save(&it.1)?, it.0))));

    world.put_back(|world| {
        // First, so that they are whole even if a hook panics.
        stored.iter().for_each(|it| _ = world.write_storage::<Stored>().remove(it.0));
        // Only an original has links that leave it, and their targets may have been deleted since.
        let load = Load::merge(world).dormant().skip_lost_links();
        let load = load.returning(|it| kept.get(&it).copied());
        let report = load.with_outside(|it| outside.get(&it.to_bits()).copied()).from_save(save);
        let handles = report.inspect_err(|_| mark_stored(world, stored))?.handles;

        let (mut seen, mut unseen) = (world.write_storage::<Seen>(), unseen.iter().peekable());
        for (position, &(_, entity)) in (0..).zip(&handles) {
            unseen.next_if(|range| range.1 <= position);
            if unseen.peek().is_none_or(|range| position < range.0) {
                seen.insert(entity, Seen).expect("it is alive");
            }
        }
        drop(seen);
        let expected = handles.iter().take(header.kept as usize);
        let deleted =
            Vec::from_iter(expected.filter(|it| !kept.contains_key(&it.0)).map(|it| it.1));
        world.delete_without_cascade(&deleted).expect("they are alive");
        Ok(())
    })
}
