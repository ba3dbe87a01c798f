//! The components that one client may write.
//!
//! The holder's writes are not echoed. When the server's value must win, the grant gets a new *epoch*
//! and the row is sent whole. The client then takes the server's values, and its writes from the old
//! epoch are dropped, so both sides go on from one value.

use std::collections::{BTreeMap, btree_map::Entry};

use turnstile_ecs::Entity;

use super::{shadow::Shadow, view::View};
use crate::{
    rows::{Row, row_of, split},
    types::Schema,
    wire::record::Presence,
};

pub(super) struct Grant {
    entity: Entity,
    made: u64,
    pub epoch: u64,
    /// Each type's number, and what the client has written to it in this tick.
    pub types: BTreeMap<usize, Option<Vec<u8>>>,
}

#[derive(Default)]
pub(super) struct Grants(pub BTreeMap<Row, Grant>);

impl Grants {
    pub fn give(&mut self, entity: Entity, number: usize, now: u64) {
        let new = || Grant { entity, made: now, epoch: now, types: BTreeMap::new() };
        let grant = self.0.entry(row_of(entity)).or_insert_with(new);
        if grant.entity != entity {
            *grant = new();
        }
        if let Entry::Vacant(entry) = grant.types.entry(number) {
            entry.insert(None);
            grant.epoch = now;
        }
        grant.made = now;
    }

    pub fn take_back(&mut self, entity: Entity, number: usize, now: u64) {
        if let Some(grant) = self.of(entity)
            && grant.types.remove(&number).is_some()
        {
            grant.epoch = now;
        }
    }

    pub fn of(&mut self, entity: Entity) -> Option<&mut Grant> {
        self.0.get_mut(&row_of(entity)).filter(|grant| grant.entity == entity)
    }

    /// Ends the grants of entities that have gone, and resets the rows that have a new epoch.
    pub fn review(&mut self, (schema, shadow): (&Schema, &Shadow), view: &mut View, now: u64) {
        // Or the client would go on writing `NOBODY` for an entity that it can now see.
        for (row, number) in &view.reinterpreted {
            let grant = self.0.get_mut(row).filter(|it| it.types.contains_key(number));
            grant.into_iter().for_each(|it| it.epoch = now);
        }
        self.0.retain(|&row, grant| {
            let is_another = shadow.born.contains(row) && grant.made != now;
            if is_another || shadow.wire_handle(grant.entity).id() != row {
                // A stale handle's grant may have displaced one that the client believes it has.
                if view.visible.contains(row) {
                    view.reset(row, now);
                }
                return false;
            }
            for (&number, written) in &mut grant.types {
                let (written, page) = (written.take(), shadow.page(split(row).0, number));
                let Some(cell) = page.map(|page| &page.cells[row as usize % 64]) else { continue };
                let is_clients = match written {
                    Some(bytes) => {
                        cell.presence == Presence::Enabled
                            && schema.types[number].is_same(&bytes, shadow.bytes(row, number, cell))
                    }
                    None => cell.changed != now,
                };
                if !is_clients {
                    grant.epoch = now;
                }
            }
            if !view.visible.contains(row) {
                // When it comes back into view, the client starts from the server's values.
                grant.epoch = now;
            } else if grant.epoch == now {
                view.reset(row, now);
            }
            !grant.types.is_empty()
        });
    }
}
