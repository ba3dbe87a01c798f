//! How both sides turn letters into messages and back, and wait for replies.

use std::collections::BTreeMap;

use turnstile_ecs::World;

use super::{Carrier, Manifest, Role, Schema, letters::LetterOps};
use crate::{
    limits::MAX_MESSAGE_BYTES,
    outbox::{CallError, CallId, Letter, Peer, To},
    reason::Reason,
    wire::{MapHandle, Reader, message, put_number},
};

/// A letter as a message.
pub(crate) struct Sealed {
    pub number: usize,
    pub is_reliable: bool,
    pub bytes: Vec<u8>,
}

struct OpenCall {
    peer: Peer,
    number: usize,
    deadline: u64,
}

/// The calls that wait for their replies.
#[derive(Default)]
pub(crate) struct Calls(BTreeMap<CallId, OpenCall>);

fn ops(schema: &Schema, number: usize) -> Option<LetterOps> {
    if let Carrier::Letter(ops) = schema.types[number].carrier { Some(ops) } else { None }
}

impl Calls {
    /// It is `None`, with an error in the log, if the message would be too long.
    pub fn seal(
        &mut self,
        schema: &Schema,
        letter: &mut Letter,
        now: u64,
        map: MapHandle<'_>,
    ) -> Option<Sealed> {
        let ((id, rust_name), is_event) = (letter.subject, letter.kind == message::EVENT);
        let fits = |role| match is_event {
            true => matches!(role, Role::Reliable | Role::Unreliable),
            false => role == Role::Call,
        };
        let Some(number) = schema.number(id, fits) else {
            let function = if is_event { "reliable" } else { "callable" };
            panic!(
                "`{rust_name}` is in the outbox, but has not been declared. On both sides, call \
                 `world.declare_event::<{rust_name}>(|it| {function}(it.stable_name(\"..\")))`"
            )
        };
        let (ops, mut bytes) = (ops(schema, number)?, vec![letter.kind]);
        put_number(&mut bytes, number as u64);
        if !is_event {
            put_number(&mut bytes, letter.call.0);
        }
        if letter.kind == message::REQUEST {
            let peer = if let To::Client(id) = letter.to { Peer::Client(id) } else { Peer::Server };
            let deadline = now + u64::from(letter.timeout);
            self.0.insert(letter.call, OpenCall { peer, number, deadline });
        }
        let encode = if letter.kind == message::REPLY { ops.reply?.encode } else { ops.encode };
        encode(&mut *letter.value, map, &mut bytes);
        if bytes.len() > MAX_MESSAGE_BYTES {
            log::error!("a `{rust_name}` was not sent, since it is over 256 KiB. Send it in parts");
            return None;
        }
        Some(Sealed { number, is_reliable: schema.types[number].role != Role::Unreliable, bytes })
    }

    /// Hands an event, a request or a reply to the world.
    pub fn deliver(
        &mut self,
        world: &mut World,
        (schema, manifest): (&Schema, &Manifest),
        (sender, connection, kind): (Peer, u64, u8),
        reader: &mut Reader<'_>,
        map: MapHandle<'_>,
    ) -> Result<(), Reason> {
        // A type that was declared late may be known to one side first.
        let Some(number) = manifest.own_number(reader.number()?) else { return Ok(()) };
        let wrong = || Reason::malformed("a message is of the wrong kind for its type");
        let ops = ops(schema, number).ok_or_else(wrong)?;
        match (kind, ops.reply) {
            (message::EVENT, None) => {
                (ops.deliver)(world, sender, (CallId(0), connection), reader, map)
            }
            (message::REQUEST, Some(_)) => {
                (ops.deliver)(world, sender, (CallId(reader.number()?), connection), reader, map)
            }
            (message::REPLY, Some(reply)) => {
                let id = CallId(reader.number()?);
                if self.0.get(&id).is_some_and(|it| (it.peer, it.number) == (sender, number)) {
                    (reply.deliver)(world, sender, (id, connection), reader, map)?;
                    self.0.remove(&id);
                }
                Ok(())
            }
            _ => Err(wrong()),
        }
    }

    /// Ends the calls that are out of time, or whose peer has gone.
    pub fn expire(
        &mut self,
        world: &mut World,
        schema: &Schema,
        now: u64,
        is_connected: impl Fn(Peer) -> bool,
    ) {
        self.0.retain(|&id, call| {
            let error = match is_connected(call.peer) {
                true if now < call.deadline => return true,
                true => CallError::TimedOut,
                false => CallError::Disconnected,
            };
            if let Some(reply) = ops(schema, call.number).and_then(|ops| ops.reply) {
                (reply.fail)(world, call.peer, id, error);
            }
            false
        });
    }
}
