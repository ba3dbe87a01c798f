//! The player in the server's own world. Its events take the same way as a client's, short of the link.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use turnstile_ecs::World;

use crate::{
    components::ClientId,
    error::SendError,
    outbox::{Letter, Peer, To},
    past::Lag,
    types::{Calls, Schema, Side},
    wire::{Reader, message},
};

pub(super) struct Host {
    /// The messages for the next update, with their senders.
    mail: Vec<(Peer, Vec<u8>)>,
    /// The bits of the fraction of the last picture.
    shown: AtomicU32,
}

impl Default for Host {
    fn default() -> Self {
        Self { mail: Vec::new(), shown: 1.0_f32.to_bits().into() }
    }
}

impl Host {
    /// Takes a copy of a letter that is for the host's player or from it. Returns whether clients may be
    /// meant too.
    pub fn post(
        &mut self,
        letter: &mut Letter,
        (schema, calls): (&Schema, &mut Calls),
        now: u64,
    ) -> Result<bool, SendError> {
        let is_from_clients = |it: usize| schema.types[it].sender == Some(Side::Client);
        let is_from_player = letter.to == To::Server
            || letter.kind == message::EVENT
                && letter.to.includes(Peer::Server)
                && schema.number_of(letter).is_some_and(is_from_clients);
        let (sender, side) = match is_from_player {
            true => (Peer::Client(ClientId::HOST), Side::Client),
            false if letter.to.includes(Peer::Client(ClientId::HOST)) => {
                (Peer::Server, Side::Server)
            }
            false => return Ok(true),
        };
        self.mail.push((sender, calls.seal(schema, (letter, side), now, &mut |same| same)?.bytes));
        Ok(!is_from_player)
    }

    pub fn deliver(&mut self, world: &mut World, schema: &Schema, calls: &mut Calls) {
        for (sender, bytes) in self.mail.drain(..) {
            let (own_number, reader) = (&|same| Some(same as usize), &mut Reader(&bytes[1..]));
            calls
                .deliver(world, (schema, own_number), (sender, 0, bytes[0]), reader, &mut |same| {
                    same
                })
                .expect("what has been sealed can be read");
        }
    }

    pub fn show(&self, fraction: f32) {
        self.shown.store(fraction.to_bits(), Relaxed);
    }

    /// Its picture lies between the last two ticks.
    pub fn lag(&self) -> Lag {
        Lag::new(1, 2.0 - f64::from(f32::from_bits(self.shown.load(Relaxed))))
    }
}
