//! Acts on what one client has sent.

use std::{any::Any, mem::take};

use rustc_hash::FxHashMap;
use turnstile_ecs::{Entity, World};

use super::{Notice, Refusal, connection::Connection, shadow::Shadow};
use crate::{
    components::ClientId,
    limits::MESSAGES_PER_TICK,
    outbox::Peer,
    reason::Reason,
    types::{Calls, Manifest, Role, Schema},
    wire::{Reader, message, record::Presence},
};

pub(super) type Validator =
    Box<dyn FnMut(&World, ClientId, Entity, &dyn Any) -> bool + Send + Sync>;

pub(super) struct Incoming<'a> {
    pub world: &'a mut World,
    pub schema: &'a mut Schema,
    pub shadow: &'a Shadow,
    pub calls: &'a mut Calls,
    pub validators: &'a mut FxHashMap<usize, Validator>,
    pub notices: &'a mut Vec<Notice>,
    pub now: u64,
}

impl Incoming<'_> {
    pub fn take_from(&mut self, client: &mut Connection) -> Result<(), Reason> {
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
        while let Some(entry) = client.inputs.first_entry().filter(|it| *it.key() <= self.now) {
            let (tick, bytes) = entry.remove_entry();
            if let Some(ops) = self.schema.input().filter(|_| tick == self.now && client.has_joined)
            {
                let map = &mut |handle| self.shadow.entity(handle, &client.view.visible);
                (ops.put)(self.world, client.id, &bytes, map)?;
            }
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
                self.calls.deliver(self.world, (self.schema, manifest), origin, reader, map)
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
                let (column, bytes) = (self.schema.column(number), reader.0);
                column.stage(Some(entity), Presence::Enabled, reader, map)?;
                let mut validator = self.validators.get_mut(&number);
                let is_valid = &mut |value: &dyn Any| {
                    validator
                        .as_mut()
                        .is_none_or(|check| check(self.world, client.id, entity, value))
                };
                if column.vet(is_valid) {
                    column.flush(self.world);
                    grant.types.insert(number, Some(bytes.to_vec()));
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
