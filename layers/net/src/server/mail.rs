//! Holds one client's events back until it has the entities that they name.

use std::{collections::VecDeque, sync::Arc};

use turnstile_ecs::World;

use super::{shadow::Shadow, view::View};
use crate::{
    components::NOBODY,
    link::Link,
    outbox::{Letter, Outbox, To},
    rows::{Mask, Row, row_of},
    types::{Calls, Schema, Sealed},
    wire::HIDDEN,
};

/// A message, and the rows that it names.
pub(super) struct Addressed {
    pub to: To,
    /// For a reply, the tick at which the caller's connection began.
    pub connection: Option<u64>,
    pub message: Arc<Sealed>,
    pub living: Vec<Row>,
    /// Those of the entities that were deleted in this tick.
    pub deleted: Vec<Row>,
}

/// Encodes each letter once, for all its recipients.
pub(super) fn seal_letters(
    world: &World,
    (schema, shadow): (&Schema, &Shadow),
    calls: &mut Calls,
    now: u64,
) -> Vec<Addressed> {
    let letters = std::mem::take(&mut world.fetch_mut::<Outbox>().letters);
    let seal = |mut letter: Letter| {
        let (mut living, mut deleted, mut is_secret) = (Vec::new(), Vec::new(), false);
        let map = &mut |entity| match (shadow.deleted.get(&entity), shadow.wire_handle(entity)) {
            (Some(&handle), _) => {
                deleted.push(handle.id());
                handle
            }
            (None, HIDDEN) => {
                // A dead handle gives nothing away by itself, but the event is about its entity.
                is_secret |= entity != NOBODY;
                HIDDEN
            }
            (None, handle) => {
                living.push(row_of(entity));
                handle
            }
        };
        let message = calls.seal(schema, &mut letter, now, map)?;
        let (to, connection) = (letter.to, letter.connection);
        let addressed = Addressed { to, connection, message: message.into(), living, deleted };
        (!is_secret).then_some(addressed)
    };
    letters.into_iter().filter_map(seal).collect()
}

struct Held {
    message: Arc<Sealed>,
    posted: u64,
    /// The rows that the client was not yet known to have.
    awaited: Vec<Row>,
}

/// What one message costs beside its bytes.
const OVERHEAD: usize = 16;

#[derive(Default)]
pub(super) struct Mail {
    reliable: VecDeque<Held>,
    unreliable: VecDeque<Held>,
    /// Of the reliable messages.
    pub held_bytes: usize,
    /// The unreliable messages of this tick.
    pub ready: Vec<Vec<u8>>,
}

/// For how many ticks an unreliable message waits for its entities.
const PATIENCE: u64 = 64;

impl Mail {
    pub fn post(&mut self, message: &Arc<Sealed>, awaited: Vec<Row>, now: u64) {
        let held = Held { message: message.clone(), posted: now, awaited };
        if message.is_reliable {
            self.held_bytes += message.bytes.len() + OVERHEAD;
            self.reliable.push_back(held);
        } else {
            self.unreliable.push_back(held);
        }
    }

    /// Notes which entities have arrived, and drops each message whose entity left before it did, or
    /// is too large to arrive. Call it before the view moves on to the next tick.
    pub fn review(&mut self, view: &View, unsendable: &Mask, now: u64) {
        // A row that is due may have shrunk.
        let is_stuck = |&row: &Row| unsendable.contains(row) && !view.due.contains(row);
        let mut is_kept = |held: &mut Held| {
            let has_left = |&row: &Row| view.entered(row).is_none_or(|tick| tick > held.posted);
            let is_in_view = !held.awaited.iter().any(has_left);
            held.awaited.retain(|&row| !view.is_known(row));
            let is_kept = is_in_view && !held.awaited.iter().any(is_stuck);
            if !is_kept && held.message.is_reliable {
                self.held_bytes -= held.message.bytes.len() + OVERHEAD;
            }
            is_kept
        };
        self.reliable.retain_mut(&mut is_kept);
        self.unreliable.retain_mut(|held| now - held.posted < PATIENCE && is_kept(held));
    }

    pub fn release(&mut self, link: &mut Link, largest: usize) {
        while self.reliable.front().is_some_and(|held| held.awaited.is_empty())
            && let Some(Held { message, .. }) = self.reliable.pop_front()
        {
            self.held_bytes -= message.bytes.len() + OVERHEAD;
            link.post(&message.bytes, true, largest, &mut self.ready);
            link.count(message.number, message.bytes.len());
        }
        self.unreliable.retain(|Held { message, awaited, .. }| {
            if awaited.is_empty() {
                link.post(&message.bytes, false, largest, &mut self.ready);
                link.count(message.number, message.bytes.len());
            }
            !awaited.is_empty()
        });
    }
}
