//! What a deletion has to do in one world, beyond dropping components.
//!
//! It asks each of the first few relations about every entity. Any later relation lists the ends of
//! its links in a directory, so that it costs nothing to the entities that it has never linked.

use std::sync::Arc;

use hibitset::BitSet;
use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};
use turnstile_storages::{Index, internal::HeldPanic};

use super::{OnDelete, RelationType};
use crate::{entity::handle::Entity, world::editor::Editor};

/// Asking this many takes about as long as keeping a link in the directory.
const ALWAYS_ASKED: usize = 16;

/// By index, places in [`Deletions::listed`]. Systems may link side by side, hence the lock.
type Directory = Arc<Mutex<FxHashMap<usize, Vec<usize>>>>;

/// Tells observers of entities that are about to go, in that order.
type Announce = fn(&mut Editor<'_>, &[Entity], &mut HeldPanic);

#[derive(Default)]
pub(crate) struct Deletions {
    /// Unless this is set, there is nothing to do.
    pub(crate) are_involved: bool,
    pub(crate) may_be_refused: bool,
    pub(crate) may_cascade: bool,
    /// Whether the view has been told of the world, and so keeps a ledger.
    pub(crate) are_viewed: bool,
    pub(crate) announce: Option<Announce>,
    /// Sorted by name.
    always_asked: Vec<&'static dyn RelationType>,
    listed: Vec<&'static dyn RelationType>,
    directory: Option<Directory>,
    /// What the commands of the latest exclusive step have deleted.
    pub(crate) commanded: Deleted,
}

impl Deletions {
    pub(super) fn enrol(&mut self, relation: &'static dyn RelationType) -> Option<Listing> {
        self.are_involved = true;
        self.may_be_refused |= relation.on_delete() == OnDelete::Refuse;
        self.may_cascade |= relation.on_delete() == OnDelete::DeleteSources;
        let is_it = |known: &&dyn RelationType| known.id() == relation.id();
        if self.always_asked.iter().any(is_it) {
            return None;
        }
        if self.always_asked.len() < ALWAYS_ASKED {
            let place =
                self.always_asked.partition_point(|it| it.rust_name() <= relation.rust_name());
            self.always_asked.insert(place, relation);
            return None;
        }
        let place = self.listed.iter().position(is_it).unwrap_or_else(|| {
            self.listed.push(relation);
            self.listed.len() - 1
        });
        let directory = self.directory.get_or_insert_default().clone();
        Some(Listing { directory, place, ends: BitSet::new() })
    }

    #[inline]
    pub(crate) fn always_asked(&self, nth: usize) -> Option<&'static dyn RelationType> {
        self.always_asked.get(nth).copied()
    }

    /// Each of the other relations that may link some of these entities, with those, sorted by name.
    #[inline]
    pub(crate) fn look_up(
        &self,
        entities: &[Entity],
    ) -> Vec<(&'static dyn RelationType, Vec<Entity>)> {
        self.directory.as_ref().map_or_else(Vec::new, |it| self.search(it, entities))
    }

    fn search(
        &self,
        directory: &Directory,
        entities: &[Entity],
    ) -> Vec<(&'static dyn RelationType, Vec<Entity>)> {
        let (directory, mut found) = (directory.lock(), Vec::new());
        for &entity in entities {
            if let Some(places) = directory.get(&(entity.id() as usize)) {
                found.extend(places.iter().map(|&place| (place, entity)));
            }
        }
        found.sort_by_cached_key(|&(place, _)| place);
        let mut by_relation = Vec::new();
        for all in found.chunk_by(|one, other| one.0 == other.0) {
            by_relation.push((self.listed[all[0].0], all.iter().map(|it| it.1).collect()));
        }
        by_relation.sort_by_cached_key(|(relation, _)| relation.rust_name());
        by_relation
    }
}

/// One relation's part of the directory.
pub(crate) struct Listing {
    directory: Directory,
    place: usize,
    /// The indices that it has there. One stays until its entity is deleted.
    ends: BitSet,
}

impl Listing {
    #[inline(never)]
    pub(crate) fn add(&mut self, end: Index) {
        if !self.ends.add(end) {
            self.directory.lock().entry(end as usize).or_default().push(self.place);
        }
    }

    pub(crate) fn remove(&mut self, end: Index) {
        if self.ends.remove(end) {
            let mut directory = self.directory.lock();
            let Some(places) = directory.get_mut(&(end as usize)) else { return };
            places.retain(|&place| place != self.place);
            if places.is_empty() {
                directory.remove(&(end as usize));
            }
        }
    }
}

/// A set of entities that is often added to and seldom searched.
#[derive(Default)]
pub(crate) struct Deleted {
    latest: Vec<Entity>,
    searched: FxHashSet<Entity>,
}

impl Deleted {
    #[inline]
    pub(crate) fn add(&mut self, entities: &[Entity]) {
        self.latest.extend_from_slice(entities);
    }

    pub(crate) fn contains(&mut self, entity: Entity) -> bool {
        self.searched.extend(self.latest.drain(..));
        self.searched.contains(&entity)
    }

    pub(crate) fn clear(&mut self) {
        self.latest.clear();
        self.searched.clear();
    }
}
