//! What a client sends: its events, its granted writes and its inputs.

use turnstile_ecs::prelude::*;

use super::{
    Client, Status,
    values::{Handles, encode_each},
};
use crate::{
    components::Replica,
    error::SendError,
    limits::{
        CLIENT_BUDGET, MAX_BACKLOG_BYTES, MAX_MESSAGE_BYTES, MAX_PIECE_BYTES, MESSAGES_PER_TICK,
        TOO_LARGE,
    },
    outbox::{Outbox, Peer},
    reason::Reason,
    types::Side,
    wire::{self, message, put_handle, put_number, put_tick, record::Presence},
};

const ACK_BYTES: usize = 256;
const MOST_ERRORS: usize = 64;

impl Client {
    /// Ends the tick. `emit` gets the packets, of which there is at least one. [`take_unsent`](Self::take_unsent)
    /// tells what could not be sent.
    pub fn send(&mut self, world: &mut World, emit: impl FnMut(&[u8])) {
        self.refresh(world);
        self.now += 1;
        let mut unreliable = self.seal_letters(world);
        // The server would drop a message of a type that it has not met yet.
        if matches!(self.status, Status::Joined(_)) && self.mirror.is_agreed {
            // Writes wait for a quiet stream, and by then only the last of each is left.
            if self.waiting.0.is_empty() && self.link.outgoing.backlog() < 4 * CLIENT_BUDGET {
                self.seal_writes(world);
            }
            let (messages, bytes) = &mut self.waiting;
            for message in messages.drain(..messages.len().min(MESSAGES_PER_TICK / 2)) {
                *bytes -= message.len();
                self.link.outgoing.push(&message);
            }
        }
        if self.waiting.1 + self.link.outgoing.backlog() > MAX_BACKLOG_BYTES {
            self.end(Reason::Backlog);
        }
        let link = &mut self.link;
        link.begin(self.now, CLIENT_BUDGET, |_, _| ());
        if let Status::Ended(reason) = &self.status {
            self.waiting = Default::default();
            link.write_farewell(reason);
        } else {
            link.write_acks(ACK_BYTES);
            self.predictor.write_inputs(&mut link.out, self.pace.acknowledged);
            link.write_messages(&mut unreliable, 0);
        }
        link.finish(emit);
    }

    /// Takes the oldest report of an event, an input or a granted value that could not be sent. Up to 64 are kept.
    /// [`play`](Self::play) and [`watch`](Self::watch) return them as errors.
    pub fn take_unsent(&mut self) -> Option<SendError> {
        self.unsent.pop_front()
    }

    pub(super) fn report(&mut self, error: SendError) {
        if self.unsent.len() < MOST_ERRORS && !self.unsent.contains(&error) {
            log::error!("{error}");
            self.unsent.push_back(error);
        }
    }

    /// Returns the unreliable ones.
    fn seal_letters(&mut self, world: &World) -> Vec<Vec<u8>> {
        let (replicas, mut unreliable) = (world.read_storage(), Vec::new());
        for mut letter in Outbox::take_letters(world) {
            // A system that both sides run may address the clients.
            if !letter.to.includes(Peer::Server) && letter.kind != message::REQUEST {
                continue;
            }
            let map = &mut Replica::message_handles(&replicas);
            match self.calls.seal(&self.mirror.schema, (&mut letter, Side::Client), self.now, map) {
                Err(error) => self.report(error),
                Ok(_) if !letter.to.includes(Peer::Server) => {}
                Ok(sealed) => {
                    self.link.count(sealed.number, sealed.bytes.len());
                    if sealed.is_reliable {
                        self.enqueue(sealed.bytes);
                    } else if matches!(self.status, Status::Joined(_)) {
                        self.link.post(&sealed.bytes, false, MAX_PIECE_BYTES, &mut unreliable);
                    }
                }
            }
        }
        unreliable
    }

    fn enqueue(&mut self, message: Vec<u8>) {
        self.waiting.1 += message.len();
        self.waiting.0.push_back(message);
    }

    /// Sends each granted component that differs from what the server has, or is being sent.
    fn seal_writes(&mut self, world: &World) {
        let (mirror, mut changed) = (&self.mirror, Vec::new());
        for (&row, grant) in &mirror.grants {
            for &number in &grant.types {
                let (declared, local) =
                    (&mirror.schema.types[number], mirror.replicas.get(row).local);
                let known =
                    mirror.replicas.value(row, number).filter(|it| it.0 == Presence::Enabled);
                let Some((column, (_, known))) = declared.column().zip(known) else { continue };
                encode_each(world, (column, Handles::Wire), &[local], &mut |_, encoded| {
                    let bytes = match encoded {
                        Ok((Presence::Enabled, bytes)) if declared.is_same(bytes, known) => return,
                        Ok((Presence::Enabled, bytes)) if bytes.len() + 32 <= MAX_MESSAGE_BYTES => {
                            Ok(bytes.to_vec())
                        }
                        Ok((Presence::Enabled, _)) => Err(SendError::new(declared.name, TOO_LARGE)),
                        Ok(_) => return,
                        Err(error) => Err(SendError::new(declared.name, error)),
                    };
                    changed.push((row, number, grant.epoch, bytes));
                });
            }
        }
        for (row, number, epoch, bytes) in changed {
            let entry = *self.mirror.replicas.get(row);
            let bytes = match bytes {
                Ok(bytes) => bytes,
                Err(error) => {
                    self.report(SendError { entity: Some(entry.local), ..error });
                    continue;
                }
            };
            let mut write = vec![message::WRITE];
            put_number(&mut write, number as u64);
            put_handle(&mut write, wire::handle(row, entry.incarnation));
            put_tick(&mut write, epoch.into());
            write.extend(&bytes);
            self.link.count(number, bytes.len());
            self.mirror.replicas.store(row, number, Presence::Enabled, &bytes);
            self.enqueue(write);
        }
    }
}
