//! An entity's replicated values as bytes, by which the client compares and keeps them.

use std::collections::BTreeMap;

use turnstile_ecs::prelude::*;

use crate::{
    components::Replica,
    types::{Collector, Schema},
    wire::record::Presence,
};

/// By the number of the type. None is absent.
pub(super) type Values = BTreeMap<usize, (Presence, Vec<u8>)>;

/// The values that each of the entities has, of the types that are wanted.
pub(super) fn values_of(
    world: &World,
    schema: &Schema,
    entities: &[Entity],
    is_wanted: impl Fn(usize) -> bool,
) -> Vec<Values> {
    let (replicas, values) = (world.read_storage(), vec![Values::new(); entities.len()]);
    let mut copier = Copier { replicas, entities, values, number: 0, next: 0 };
    for (number, it) in schema.types.iter().enumerate() {
        if let Some(column) = it.column().filter(|_| it.is_of_entities() && is_wanted(number)) {
            (copier.number, copier.next) = (number, 0);
            column.encode(world, &mut copier);
        }
    }
    copier.values
}

struct Copier<'a> {
    replicas: ReadStorage<'a, Replica>,
    entities: &'a [Entity],
    values: Vec<Values>,
    number: usize,
    next: usize,
}

impl Collector for Copier<'_> {
    fn next_entity(&mut self) -> Option<Entity> {
        self.next += 1;
        self.entities.get(self.next - 1).copied()
    }

    fn map(&mut self, handle: Entity) -> Entity {
        Replica::wire_handle(&self.replicas, handle)
    }

    fn put(&mut self, presence: Presence, bytes: &[u8]) {
        if presence != Presence::Absent {
            self.values[self.next - 1].insert(self.number, (presence, bytes.to_vec()));
        }
    }
}
