//! Matching a save's markers to entities, checking that they agree, and undoing it if they do not.

use std::fmt::Display;

use hibitset::BitSet;
use turnstile_storages::internal::MAX_INDICES;

use super::{Marker, MarkerAllocator, blank::Blanks, load::Ids, record::Record};
use crate::{
    entity::{EntitiesRes, handle::Entity},
    storage::WriteStorage,
};

/// The position of a faulty record, and what is wrong with it.
type Refusal = (usize, String);

/// A load in progress. Dropping it, after a refusal or a panic, undoes what it did.
pub(super) struct Loading<'a, 'b, M: Marker> {
    entities: &'b EntitiesRes,
    markers: &'b mut WriteStorage<'a, M>,
    allocator: &'b mut M::Allocator,
    /// The entities whose record has been met.
    recorded: BitSet,
    /// Each new entity, with the position of the record that first mentioned it.
    created: Vec<(Entity, u32)>,
    /// The markers of known entities, as they were before each `Marker::update`.
    revised: Vec<(Entity, M)>,
}

impl<'a, 'b, M: Marker> Loading<'a, 'b, M> {
    pub fn new(
        entities: &'b EntitiesRes,
        markers: &'b mut WriteStorage<'a, M>,
        allocator: &'b mut M::Allocator,
    ) -> Self {
        let (recorded, created, revised) = Default::default();
        Self { entities, markers, allocator, recorded, created, revised }
    }

    /// Passes each record to `convert`. Entities are created in the order of their first mention.
    pub fn run<D, R, E: Display>(
        mut self,
        records: Vec<Record<M, D>>,
        mut convert: impl FnMut(Entity, (D, Blanks), Ids<M>) -> Result<R, E>,
    ) -> Result<Vec<R>, Refusal> {
        self.created.reserve(records.len());
        let step = |(at, Record { marker, components, blank })| {
            let entity = self.claim(marker, at).map_err(|cause| (at, cause))?;
            let mut has_room = true;
            let converted = convert(entity, (components, blank), &mut |marker| {
                // A conversion may not survive `None`, so it gets a stand-in and is discarded.
                let found = self.entity_of(marker, at);
                has_room &= found.is_some();
                found.or(Some(entity))
            });
            if !has_room {
                return Err((at, no_room()));
            }
            converted.map_err(|cause| (at, cause.to_string()))
        };
        let converted = records.into_iter().enumerate().map(step).collect::<Result<_, _>>()?;
        self.check_references()?;
        self.created.clear();
        self.revised.clear();
        Ok(converted)
    }

    /// The entity that the record at `at` describes, which no other record may.
    fn claim(&mut self, marker: M, at: usize) -> Result<Entity, String> {
        let entity = self.entity_of(marker, at).ok_or_else(no_room)?;
        if self.recorded.add(entity.id()) {
            let marker = self.describe(entity);
            return Err(format!("an earlier record also has {marker}: remove or renumber one"));
        }
        Ok(entity)
    }

    /// `None` if the marker is new and the world is full.
    fn entity_of(&mut self, marker: M, at: usize) -> Option<Entity> {
        let known = self.allocator.retrieve_entity_internal(marker.id());
        let held = known.and_then(|entity| Some((entity, self.markers.get(entity)?.clone())));
        let is_new = held.is_none();
        if is_new && self.entities.is_full() {
            return None;
        }
        self.revised.extend(held);
        let entity = self.allocator.retrieve_entity(marker, self.markers, self.entities);
        if is_new {
            self.created.push((entity, at as u32));
        }
        Some(entity)
    }

    fn check_references(&self) -> Result<(), Refusal> {
        let missing = self.created.iter().find(|(entity, _)| !self.recorded.contains(entity.id()));
        missing.map_or(Ok(()), |&(entity, at)| {
            let cause = format!(
                "it refers to {}, which neither the save nor the world has: \
                 add a record for it, or remove the reference",
                self.describe(entity)
            );
            Err((at as usize, cause))
        })
    }

    fn describe(&self, entity: Entity) -> String {
        let marker = self.markers.get(entity);
        marker.map_or_else(|| format!("{entity:?}"), |marker| format!("the marker {marker:?}"))
    }
}

impl<M: Marker> Drop for Loading<'_, '_, M> {
    fn drop(&mut self) {
        // Neither call can fail: no entity dies while `entities` is borrowed.
        for (entity, marker) in self.revised.drain(..).rev() {
            let _ = self.markers.insert(entity, marker);
        }
        for (entity, _) in self.created.drain(..) {
            self.markers.remove(entity);
            let _ = self.entities.delete(entity);
        }
    }
}

fn no_room() -> String {
    format!("the world is full, at {MAX_INDICES} entities: delete some, and call `maintain`")
}
