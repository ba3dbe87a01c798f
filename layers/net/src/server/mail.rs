//! Holds one client's events back until it has the entities that they name, and hides the others.

use std::{collections::VecDeque, sync::Arc};

use turnstile_ecs::Entity;

use super::{shadow::Shadow, view::View};
use crate::{
    components::{ClientId, NOBODY},
    error::SendError,
    link::Link,
    outbox::{Letter, To},
    rows::{Row, row_of},
    types::{Calls, Schema, Sealed, Side},
    wire::{self, HIDDEN, StandIns},
};

/// A message, and the entities that it names, by the handles with which they travel.
pub(super) struct Addressed {
    pub to: To,
    /// For a reply, the tick at which the caller's connection began.
    pub connection: Option<u64>,
    message: Arc<Sealed>,
    living: Vec<Entity>,
    /// Those that were deleted in this tick, and those that have gone earlier.
    deleted: Vec<Entity>,
    departed: Vec<Entity>,
    /// Whether it names one that no client has.
    is_secret: bool,
}

impl Addressed {
    /// Encodes a letter once, for all its recipients.
    pub fn new(
        mut letter: Letter,
        (schema, shadow): (&Schema, &Shadow),
        calls: &mut Calls,
        now: u64,
    ) -> Result<Self, SendError> {
        let (mut living, mut deleted, mut departed) = (Vec::new(), Vec::new(), Vec::new());
        let (mut is_secret, mut stand_ins) = (false, StandIns::default());
        let map = &mut |entity| {
            let last =
                shadow.occupants.get(row_of(entity) as usize).filter(|it| it.handle == entity);
            let (list, handle) =
                match (shadow.deleted.get(&entity), shadow.wire_handle(entity), last) {
                    _ if entity == NOBODY => return stand_ins.of(entity),
                    (Some(&handle), ..) => (&mut deleted, handle),
                    (None, HIDDEN, Some(it)) => {
                        (&mut departed, wire::handle(row_of(entity), it.incarnation))
                    }
                    (None, HIDDEN, None) => {
                        is_secret = true;
                        return stand_ins.of(entity);
                    }
                    (None, handle, _) => (&mut living, handle),
                };
            list.push(handle);
            handle
        };
        let message = calls.seal(schema, (&mut letter, Side::Server), now, map)?.into();
        let (to, connection) = (letter.to, letter.connection);
        Ok(Self { to, connection, message, living, deleted, departed, is_secret })
    }

    /// Those of the dead that a client never had. Call it before the view moves on to this tick.
    pub fn unknown_dead(&self, view: &View) -> Vec<Entity> {
        let deleted = self.deleted.iter().filter(|it| !view.is_known(it.id()));
        let is_unknown = |it: &&Entity| !view.knew(it.id()) && !view.is_known(it.id());
        deleted.chain(self.departed.iter().filter(is_unknown)).copied().collect()
    }
}

struct Held {
    message: Arc<Sealed>,
    posted: u64,
    /// The entities that the client was not yet known to have.
    awaited: Vec<Entity>,
    /// Those that it must not learn of.
    hidden: Vec<Entity>,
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
    /// The types of the reliable messages that have refused the stand-ins for their hidden entities.
    refused: Vec<usize>,
}

/// For how many ticks an unreliable message waits for its entities.
const PATIENCE: u64 = 64;

impl Mail {
    pub fn post(&mut self, letter: &Addressed, mut hidden: Vec<Entity>, view: &View, now: u64) {
        let mut awaited = Vec::new();
        for &handle in &letter.living {
            match view.visible.contains(handle.id()) {
                true => awaited.extend(Some(handle).filter(|it| !view.is_known(it.id()))),
                false => hidden.push(handle),
            }
        }
        let held = Held { message: letter.message.clone(), posted: now, awaited, hidden };
        if held.message.is_reliable {
            self.held_bytes += held.message.bytes.len() + OVERHEAD;
            self.reliable.push_back(held);
        } else if held.hidden.is_empty() && !letter.is_secret {
            self.unreliable.push_back(held);
        }
    }

    /// Notes which entities have arrived, and which have left before they did. Call it before the view
    /// moves on to the next tick.
    pub fn review(&mut self, view: &View, now: u64) {
        for Held { posted, awaited, hidden, .. } in
            self.reliable.iter_mut().chain(&mut self.unreliable)
        {
            let has_left = |row: Row| view.entered(row).is_none_or(|tick| tick > *posted);
            hidden.extend(awaited.extract_if(.., |it| has_left(it.id())));
            awaited.retain(|it| !view.is_known(it.id()));
        }
        self.unreliable.retain(|held| now - held.posted < PATIENCE && held.hidden.is_empty());
    }

    /// Reports the reliable messages that could not be sent.
    pub fn take_errors(
        &mut self,
        schema: &Schema,
        client: ClientId,
    ) -> impl Iterator<Item = SendError> {
        self.refused.drain(..).map(move |number| {
            let cause = format!(
                "it names an entity that {client} cannot see, and its `Deserialize` refuses another handle \
                 in that place. Have it accept any handle, or send it only to those who see the entity"
            );
            SendError::new(schema.types[number].name, cause)
        })
    }

    pub fn release(&mut self, link: &mut Link, largest: usize) {
        while self.reliable.front().is_some_and(|held| held.awaited.is_empty())
            && let Some(Held { mut message, mut hidden, .. }) = self.reliable.pop_front()
        {
            self.held_bytes -= message.bytes.len() + OVERHEAD;
            if !hidden.is_empty() {
                hidden.sort_unstable();
                let mut stand_ins = StandIns::default();
                let is_hidden = |it| StandIns::is_one(it) || hidden.binary_search(&it).is_ok();
                let hide = &mut |it| if is_hidden(it) { stand_ins.of(it) } else { it };
                let Some(translated) = message.translated(hide) else {
                    self.refused.push(message.number);
                    continue;
                };
                message = translated.into();
            }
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
