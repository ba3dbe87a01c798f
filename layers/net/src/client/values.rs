//! The values in the client's world as bytes, by which it compares and keeps them.

use std::collections::BTreeMap;

use turnstile_ecs::{prelude::*, save::ValueError};

use super::guesses::Guesses;
use crate::{
    components::Replica,
    types::{Collector, Column, Schema},
    wire::{HIDDEN, record::Presence},
};

pub(super) type Value = (Presence, Vec<u8>);

/// An entity's, by the number of the type. None is absent. Their handles are the client's own, or `HIDDEN`.
pub(super) type Values = BTreeMap<usize, Value>;

/// How handles are written.
#[derive(Clone, Copy)]
pub(super) enum Handles<'a> {
    /// As they travel.
    Wire,
    /// As they are. Links are left out unless the server has their targets, or is expected to.
    Local(&'a Guesses),
}

type Encoded<'a> = Result<(Presence, &'a [u8]), ValueError>;

/// Calls `take` with the position and the value of each entity.
pub(super) fn encode_each(
    world: &World,
    (column, handles): (&dyn Column, Handles<'_>),
    entities: &[Entity],
    take: &mut dyn FnMut(usize, Encoded<'_>),
) {
    column.encode(
        world,
        &mut Copier { replicas: world.read_storage(), handles, entities, next: 0, take },
    );
}

/// The values that each of the entities has. One that cannot be encoded has no bytes.
pub(super) fn values_of(
    world: &World,
    schema: &Schema,
    guesses: &Guesses,
    entities: &[Entity],
) -> Vec<Values> {
    let mut values = vec![Values::new(); entities.len()];
    for (number, it) in schema.types.iter().enumerate() {
        if let Some(column) = it.column().filter(|_| it.is_of_entities()) {
            encode_each(world, (column, Handles::Local(guesses)), entities, &mut |at, encoded| {
                let (presence, bytes) = encoded.unwrap_or((Presence::Enabled, &[]));
                if presence != Presence::Absent {
                    values[at].insert(number, (presence, bytes.to_vec()));
                }
            });
        }
    }
    values
}

pub(super) fn is_same(
    schema: &Schema,
    number: usize,
    one: Option<&Value>,
    other: Option<&Value>,
) -> bool {
    match (one, other) {
        (Some(one), Some(other)) => {
            one.0 == other.0 && schema.types[number].is_same(&one.1, &other.1)
        }
        _ => one.is_none() && other.is_none(),
    }
}

/// The types in which two entities' values differ.
pub(super) fn differences<'a>(
    schema: &'a Schema,
    one: &'a Values,
    other: &'a Values,
) -> impl Iterator<Item = usize> {
    let numbers = one.keys().chain(other.keys().filter(|it| !one.contains_key(it))).copied();
    numbers.filter(|&it| !is_same(schema, it, one.get(&it), other.get(&it)))
}

struct Copier<'a> {
    replicas: ReadStorage<'a, Replica>,
    handles: Handles<'a>,
    entities: &'a [Entity],
    next: usize,
    take: &'a mut dyn FnMut(usize, Encoded<'_>),
}

impl Collector for Copier<'_> {
    fn next_entity(&mut self) -> Option<Entity> {
        self.next += 1;
        self.entities.get(self.next - 1).copied()
    }

    fn map(&mut self, handle: Entity) -> Entity {
        match self.handles {
            Handles::Wire => Replica::wire_handle(&self.replicas, handle),
            Handles::Local(_) if self.replicas.fetched_entities().is_alive(handle) => handle,
            Handles::Local(_) => HIDDEN,
        }
    }

    fn map_target(&mut self, target: Entity) -> Entity {
        match self.handles {
            Handles::Local(guesses)
                if self.replicas.get_even_if_dormant(target).is_none()
                    && !guesses.expects(target) =>
            {
                HIDDEN
            }
            _ => self.map(target),
        }
    }

    fn put(&mut self, presence: Presence, bytes: &[u8]) {
        (self.take)(self.next - 1, Ok((presence, bytes)));
    }

    fn refuse(&mut self, error: ValueError) {
        (self.take)(self.next - 1, Err(error));
    }
}
