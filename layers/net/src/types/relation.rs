//! The column of a relation. A row's value is the list of the links that start at it.

use std::collections::{BTreeMap, BTreeSet};

use turnstile_ecs::{JournalReader, prelude::*, save::codec};

use super::column::{Collector, Column, Finding, put_mapped};
use crate::{
    components::Replica,
    reason::Reason,
    rows::place_of,
    wire::{HIDDEN, MapHandle, Reader, put_handle, put_number, put_value, record::Presence},
};

type LinkList<R> = Vec<(Entity, R)>;

pub(super) struct Relations<R> {
    words: JournalReader,
    /// By source. Records of different ticks can close a cycle for a while, so a list stays here until
    /// all its links have been made, or a newer one has come.
    staged: BTreeMap<Entity, LinkList<R>>,
}

impl<R> Default for Relations<R> {
    fn default() -> Self {
        Self { words: JournalReader::default(), staged: BTreeMap::new() }
    }
}

fn read<R: Portable>(reader: &mut Reader<'_>, map: MapHandle<'_>) -> Result<LinkList<R>, Reason> {
    let count = reader.at_most(reader.0.len())?;
    (0..count).map(|_| Ok((reader.mapped(map)?, reader.mapped(map)?))).collect()
}

impl<R: Relation + Portable> Column for Relations<R> {
    fn set_up(&self, world: &mut World) {
        world.links_mut::<R>();
    }

    fn survey(&mut self, world: &World, found: &mut Vec<Finding>) -> bool {
        let links = world.links::<R>();
        let touched = self.words.read(&links);
        found.extend(touched.details(&links).map(|it| {
            let (word, rows) = place_of(&it);
            let filled = rows(it.enabled().bits());
            Finding { word, surveyed: rows(!0), filled, suspects: filled }
        }));
        !touched.is_restart()
    }

    fn encode(&self, world: &World, collector: &mut dyn Collector) {
        let (links, mut list, mut bytes) = (world.links::<R>(), Vec::new(), Vec::new());
        while let Some(source) = collector.next_entity() {
            let targets = links.targets(source).with_data();
            list.extend(targets.map(|(target, data)| (collector.map_target(target), data)));
            list.retain(|&(target, _)| target != HIDDEN);
            bytes.clear();
            if list.is_empty() {
                collector.put(Presence::Absent, &bytes);
                continue;
            }
            put_number(&mut bytes, list.len() as u64);
            let written = list.drain(..).try_for_each(|(target, data)| {
                put_handle(&mut bytes, target);
                put_mapped(&mut bytes, data, &mut |handle| collector.map(handle))
            });
            match written {
                Ok(()) => collector.put(Presence::Enabled, &bytes),
                Err(error) => collector.refuse(error),
            }
        }
    }

    fn may_hold_handles(&self) -> bool {
        true
    }

    fn decodes_equal(&self, one: &[u8], other: &[u8]) -> bool {
        let [one, other] =
            [one, other].map(|it| read::<R>(&mut Reader(it), &mut |same| same).unwrap_or_default());
        one.len() == other.len()
            && one.iter().zip(&other).all(|(a, b)| a.0 == b.0 && codec::same(&a.1, &b.1))
    }

    fn translate(&self, bytes: &[u8], map: MapHandle<'_>, out: &mut Vec<u8>) -> bool {
        let mut list = read::<R>(&mut Reader(bytes), map).unwrap_or_default();
        list.retain(|&(target, _)| target != HIDDEN);
        let start = out.len();
        put_number(out, list.len() as u64);
        let put = |(target, data): &(Entity, R)| {
            put_handle(out, *target);
            put_value(out, data).is_ok()
        };
        let is_left = !list.is_empty() && list.iter().all(put);
        if !is_left {
            out.truncate(start);
        }
        is_left
    }

    fn stage(
        &mut self,
        target: Option<Entity>,
        presence: Presence,
        reader: &mut Reader<'_>,
        map: MapHandle<'_>,
    ) -> Result<(), Reason> {
        let list = if presence == Presence::Absent { Vec::new() } else { read(reader, map)? };
        self.staged.extend(target.map(|source| (source, list)));
        Ok(())
    }

    fn flush(&mut self, world: &mut World) {
        if self.staged.is_empty() {
            return;
        }
        let mut unwanted = Vec::new();
        let (replicas, links) = (world.read_storage::<Replica>(), world.links::<R>());
        for (&source, list) in &self.staged {
            // Those that already lie in the order of the list stay. So do links to the client's own entities.
            let mut wanted = list.iter().map(|&(target, _)| target).peekable();
            let targets = links.targets(source).filter(|&target| replicas.contains(target));
            let others = targets.filter(|target| wanted.next_if_eq(target).is_none());
            unwanted.extend(others.map(|target| (source, target)));
        }
        drop((replicas, links));
        let mut links = world.links_mut::<R>();
        unwanted.into_iter().for_each(|(source, target)| _ = links.unlink(source, target));
        self.staged.retain(|&source, list| {
            let results =
                list.iter().map(|(target, data)| links.link(source, data.clone(), *target));
            let is_cycle =
                |it: &_| matches!(it, Err(turnstile_ecs::relation::RelationError::Cycle { .. }));
            results.filter(is_cycle).count() > 0
        });
    }

    fn detach(&self, world: &mut World, doomed: &[Entity]) {
        let (replicas, links) = (world.read_storage::<Replica>(), world.links::<R>());
        let ends = |&target: &Entity| links.sources(target).map(move |source| (source, target));
        let ends = doomed.iter().flat_map(ends).filter(|&(source, _)| replicas.contains(source));
        let ends = BTreeSet::from_iter(ends);
        drop((replicas, links));
        let mut links = world.links_mut::<R>();
        ends.into_iter().for_each(|(source, target)| _ = links.unlink(source, target));
    }
}
