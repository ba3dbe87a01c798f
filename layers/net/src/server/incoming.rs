//! Acts on what one client has sent.

use std::{any::Any, mem::take};

use rustc_hash::FxHashMap;
use turnstile_ecs::{Entity, World, save::ValueError};

use super::{Notice, Refusal, connection::Connection, inputs::Guess, shadow::Shadow};
use crate::{
    components::{ClientId, NOBODY},
    limits::MESSAGES_PER_TICK,
    outbox::Peer,
    past::Viewpoints,
    reason::Reason,
    types::{Calls, Collector, Manifest, Role, Schema},
    wire::{HIDDEN, Reader, message, record::Presence},
};

pub(super) type Validator =
    Box<dyn FnMut(&World, ClientId, Entity, &dyn Any) -> bool + Send + Sync>;

pub(super) struct Incoming<'a> {
    pub world: &'a mut World,
    pub schema: &'a mut Schema,
    pub shadow: &'a Shadow,
    pub calls: &'a mut Calls,
    pub validators: &'a mut FxHashMap<usize, Validator>,
    pub guess: &'a mut Option<Guess>,
    pub notices: &'a mut Vec<Notice>,
    pub now: u64,
}

impl Incoming<'_> {
    pub fn take_from(&mut self, client: &mut Connection) -> Result<(), Reason> {
        self.notices.extend(client.mail.take_errors(self.schema, client.id).map(Notice::NotSent));
        let mut has_listed = false;
        for _ in 0..MESSAGES_PER_TICK {
            let Some(bytes) = client.link.incoming.next_message()? else { break };
            self.read(client, &mut Reader(&bytes))?;
            // Comparing lists is slow, so it is done once in a tick.
            has_listed = bytes[0] == message::TYPES;
            if has_listed {
                break;
            }
        }
        if has_listed {
            client.handshake.start_over(client.link.outgoing.delivered());
        }
        if let (Some(manifest), None) = (&mut client.handshake.manifest, client.handshake.agreed) {
            manifest.adopt(self.world, self.schema)?;
        }
        if client.shake_hands(self.schema)? && !std::mem::replace(&mut client.has_joined, true) {
            self.notices.push(Notice::Joined(client.id));
        }
        for bytes in take(&mut client.inbox) {
            if bytes.first() != Some(&message::EVENT) {
                return Err(Reason::malformed("only an event may be unreliable"));
            }
            self.read(client, &mut Reader(&bytes))?;
        }
        self.take_input(client)
    }

    fn take_input(&mut self, client: &mut Connection) -> Result<(), Reason> {
        let (input, ops) = (client.inputs.at(self.now), self.schema.input());
        let Some((input, ops)) = input.zip(ops).filter(|_| client.has_joined) else {
            return Ok(());
        };
        self.world.fetch_mut::<Viewpoints>().lags.insert(client.id, input.lag);
        if !input.is_late || input.is_held || self.guess.is_some() {
            let map = &mut |handle| self.shadow.entity(handle, &client.view.visible);
            (ops.put)(self.world, client.id, input.bytes, map)?;
        }
        if let Some(guess) = self.guess.as_mut().filter(|_| input.is_late) {
            guess(self.world, client.id);
        }
        Ok(())
    }

    fn read(&mut self, client: &mut Connection, reader: &mut Reader<'_>) -> Result<(), Reason> {
        let manifest = client.handshake.manifest.as_ref().filter(|_| client.has_joined);
        match (reader.byte()?, manifest) {
            (message::TYPES, _) => {
                client.handshake.manifest = Some(Manifest::read(reader, self.schema)?);
                Ok(())
            }
            (_, None) => Err(Reason::malformed("a message came before the handshake")),
            (message::WRITE, Some(manifest)) => {
                let number = manifest.own_number(reader.number()?);
                let number = number.filter(|&it| self.schema.types[it].role == Role::Component);
                let number =
                    number.ok_or_else(|| Reason::malformed("a write is to no component"))?;
                self.write(client, number, reader)
            }
            (kind, Some(manifest)) => {
                let map = &mut |handle| self.shadow.entity(handle, &client.view.visible);
                let origin = (Peer::Client(client.id), client.connected, kind);
                let own_number = &|theirs| manifest.own_number(theirs);
                self.calls.deliver(self.world, (self.schema, own_number), origin, reader, map)
            }
        }
    }

    fn write(
        &mut self,
        client: &mut Connection,
        number: usize,
        reader: &mut Reader<'_>,
    ) -> Result<(), Reason> {
        let map = &mut |handle| self.shadow.entity(handle, &client.view.visible);
        let (entity, epoch): (Entity, _) = (reader.mapped(map)?, reader.tick()?);
        let is_alive = turnstile_ecs::world::WorldExt::is_alive(self.world, entity);
        let grant =
            client.grants.of(entity).filter(|it| is_alive && it.types.contains_key(&number));
        let cause = match grant {
            None => Refusal::NoAuthority,
            Some(grant) if grant.epoch as u32 != epoch => Refusal::Outdated,
            Some(grant) => {
                let column = self.schema.column(number);
                // The client writes back `NOBODY` where it cannot see an entity, which must not erase that.
                let mut old = Handles { entity: Some(entity), found: Vec::new() };
                if column.may_hold_handles() {
                    column.encode(self.world, &mut old);
                }
                let is_hidden =
                    |it: &Entity| !client.view.visible.contains(self.shadow.wire_handle(*it).id());
                let (mut count, bytes) = (0, reader.0);
                column.stage(None, Presence::Enabled, &mut Reader(bytes), &mut |it| {
                    count += 1;
                    it
                })?;
                // If handles have come or gone, the hidden ones can only be told by their order.
                let is_aligned = count == old.found.len();
                let mut old = old.found.into_iter().filter(|it| is_aligned || is_hidden(it));
                let keep_hidden = &mut |handle| {
                    let before = (is_aligned || handle == HIDDEN).then(|| old.next()).flatten();
                    match handle {
                        HIDDEN => before.filter(is_hidden).unwrap_or(NOBODY),
                        _ => map(handle),
                    }
                };
                column.stage(Some(entity), Presence::Enabled, reader, keep_hidden)?;
                let mut validator = self.validators.get_mut(&number);
                let is_valid = &mut |value: &dyn Any| {
                    validator
                        .as_mut()
                        .is_none_or(|check| check(self.world, client.id, entity, value))
                };
                if column.vet(is_valid) {
                    column.flush(self.world);
                    let mut written =
                        Written { entity: Some(entity), shadow: self.shadow, bytes: None };
                    column.encode(self.world, &mut written);
                    grant.types.insert(number, written.bytes);
                    return Ok(());
                }
                grant.epoch = self.now;
                Refusal::Invalid
            }
        };
        let component = self.schema.types[number].name;
        self.notices.push(Notice::WriteRefused { client: client.id, entity, component, cause });
        Ok(())
    }
}

/// Lists the handles in one entity's value.
struct Handles {
    entity: Option<Entity>,
    found: Vec<Entity>,
}

impl Collector for Handles {
    fn next_entity(&mut self) -> Option<Entity> {
        self.entity.take()
    }

    fn map(&mut self, handle: Entity) -> Entity {
        self.found.push(handle);
        handle
    }

    fn put(&mut self, _: Presence, _: &[u8]) {}

    fn refuse(&mut self, _: ValueError) {}
}

/// Takes one entity's value as the shadow will have it, unless the server overrules it.
struct Written<'a> {
    entity: Option<Entity>,
    shadow: &'a Shadow,
    bytes: Option<Vec<u8>>,
}

impl Collector for Written<'_> {
    fn next_entity(&mut self) -> Option<Entity> {
        self.entity.take()
    }

    fn map(&mut self, handle: Entity) -> Entity {
        self.shadow.wire_handle(handle)
    }

    fn put(&mut self, _: Presence, bytes: &[u8]) {
        self.bytes = Some(bytes.to_vec());
    }

    fn refuse(&mut self, _: ValueError) {}
}
