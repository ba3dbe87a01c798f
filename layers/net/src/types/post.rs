//! How both sides turn letters into messages and back, and wait for replies.

use std::collections::BTreeMap;

use turnstile_ecs::World;

use super::{
    Carrier, Role, Schema, Side,
    letters::{LetterOps, Translate},
};
use crate::{
    error::SendError,
    limits::{MAX_MESSAGE_BYTES, TOO_LARGE},
    outbox::{CallError, CallId, Letter, Peer, To},
    reason::Reason,
    wire::{MapHandle, Reader, message, put_number},
};

/// A letter as a message.
pub(crate) struct Sealed {
    pub number: usize,
    pub is_reliable: bool,
    pub bytes: Vec<u8>,
    /// Where the value starts.
    header: usize,
    translate: Translate,
}

impl Sealed {
    /// The same message with other handles, unless its type refuses those.
    pub fn translated(&self, map: MapHandle<'_>) -> Option<Self> {
        let (header, value) = self.bytes.split_at(self.header);
        let mut bytes = header.to_vec();
        (self.translate)(value, map, &mut bytes).then_some(Self { bytes, ..*self })
    }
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
    /// `side` is the sender's.
    pub fn seal(
        &mut self,
        schema: &Schema,
        (letter, side): (&mut Letter, Side),
        now: u64,
        map: MapHandle<'_>,
    ) -> Result<Sealed, SendError> {
        let ((_, rust_name), is_event) = (letter.subject, letter.kind == message::EVENT);
        let Some((number, ops)) =
            schema.number_of(letter).and_then(|it| Some((it, ops(schema, it)?)))
        else {
            let function = if is_event { "reliable" } else { "callable" };
            let remedy = format!(
                "it has not been declared. Add `#[derive(Event)] #[turnstile(name = \"..\", with({function}))]`"
            );
            return Err(SendError::new(rust_name, remedy));
        };
        let (declared, mut bytes) = (&schema.types[number], vec![letter.kind]);
        if letter.kind != message::REPLY && !declared.may_come_from(side) {
            let cause = match side {
                Side::Server => "it is declared `from_client`, and this is the server",
                Side::Client => "it is declared `from_server`, and this is a client",
            };
            return Err(SendError::new(declared.name, cause));
        }
        put_number(&mut bytes, number as u64);
        if !is_event {
            put_number(&mut bytes, letter.call.0);
        }
        if letter.kind == message::REQUEST {
            let peer = if let To::Client(id) = letter.to { Peer::Client(id) } else { Peer::Server };
            let deadline = now + u64::from(letter.timeout);
            self.0.insert(letter.call, OpenCall { peer, number, deadline });
        }
        let reply = ops.reply.filter(|_| letter.kind == message::REPLY);
        let (encode, translate) =
            reply.map_or((ops.encode, ops.translate), |it| (it.encode, it.translate));
        let header = bytes.len();
        encode(&mut *letter.value, map, &mut bytes)
            .map_err(|it| SendError::new(declared.name, it))?;
        if bytes.len() > MAX_MESSAGE_BYTES {
            return Err(SendError::new(declared.name, TOO_LARGE));
        }
        Ok(Sealed {
            number,
            is_reliable: declared.role != Role::Unreliable,
            bytes,
            header,
            translate,
        })
    }

    /// Hands an event, a request or a reply to the world.
    pub fn deliver(
        &mut self,
        world: &mut World,
        (schema, own_number): (&Schema, &dyn Fn(u64) -> Option<usize>),
        (sender, connection, kind): (Peer, u64, u8),
        reader: &mut Reader<'_>,
        map: MapHandle<'_>,
    ) -> Result<(), Reason> {
        // A type that was declared late may be known to one side first.
        let Some(number) = own_number(reader.number()?) else { return Ok(()) };
        let wrong = || Reason::malformed("a message is of the wrong kind for its type");
        let ops = ops(schema, number).ok_or_else(wrong)?;
        let (declared, side) = (
            &schema.types[number],
            if sender == Peer::Server { Side::Server } else { Side::Client },
        );
        if kind != message::REPLY && !declared.may_come_from(side) {
            return Err(Reason::Malformed(format!(
                "only the other side may send a `{}`",
                declared.name
            )));
        }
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
