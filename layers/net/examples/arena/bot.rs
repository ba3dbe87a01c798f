//! A client's loop, with dice for a player.

use std::{
    fmt,
    io::{self, ErrorKind},
};

use turnstile_ecs::prelude::*;
use turnstile_net::*;

use crate::{
    Outcome,
    game::{self, Hello, Round},
    pace::{Pace, TICKS_PER_SECOND},
};

pub struct Report {
    bytes_per_second: [u64; 2],
    corrections: u64,
    entities: usize,
    pub checksum: u64,
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { bytes_per_second: [down, up], corrections, entities, .. } = self;
        write!(
            f,
            "{down} bytes/s down, {up} up, {corrections} corrections, {entities} entities in view"
        )
    }
}

/// A socket behind a bad link.
struct Spoilt {
    socket: UdpClient,
    down: SimulatedLink,
    up: SimulatedLink,
}

impl ClientTransport for Spoilt {
    fn receive(&mut self, deliver: &mut dyn FnMut(&[u8])) -> io::Result<()> {
        self.up.tick(|packet| self.socket.send(packet));
        let outcome = self.socket.receive(|packet| self.down.send(packet));
        self.down.tick(deliver);
        outcome
    }

    fn is_connected(&self) -> bool {
        self.socket.is_connected()
    }

    fn send(&mut self, packet: &[u8]) {
        self.up.send(packet);
    }
}

/// Plays until the server ends. `conditions` spoil each direction.
pub fn play(socket: UdpClient, sees_all: bool, conditions: Conditions) -> Outcome<Report> {
    let mut world = game::new_world();
    let mut client = Client::new(&mut world, ClientConfig::default());
    let mut rules =
        Schedule::builder().add(Stage::Update, game::act.run_if(game::is_running)).build()?;
    world.fetch_mut::<Outbox>().send(To::Server, Hello { sees_all });
    let [mut down, mut up] = [(); 2].map(|()| SimulatedLink::new(fastrand::u64(..)));
    (down.conditions, up.conditions) = (conditions, conditions);
    let (mut socket, mut player) = (Spoilt { socket, down, up }, game::player());
    let (mut pace, mut ticks) = (Pace::start(), 0);

    loop {
        pace.wait(client.speed());
        ticks += 1;
        let outcome = client.play(&mut world, &mut socket, &mut player, &mut rules);
        client.interpolate(&world, 0.5);

        let Round { start, frames, .. } = *world.fetch::<Round>();
        let is_over =
            client.server_tick().wrapping_sub(start).cast_signed() >= frames.cast_signed();
        match (outcome, client.status()) {
            // The spoilt link has lost the farewell, or still holds it.
            (Err(TickError::Transport(it)), _)
                if it.kind() == ErrorKind::ConnectionAborted && is_over =>
            {
                break;
            }
            (Err(error), _) => return Err(error.into()),
            (_, Status::Ended(Reason::Closed(why))) if why == crate::GAME_OVER => break,
            (_, Status::Ended(reason)) => return Err(reason.clone().into()),
            _ => {}
        }
    }
    let traffic = client.traffic();
    let rate = |bytes| bytes * u64::from(TICKS_PER_SECOND) / ticks;
    Ok(Report {
        bytes_per_second: [traffic.bytes_received, traffic.bytes_sent].map(rate),
        corrections: client.corrections(),
        entities: world.read_storage::<Replica>().count(),
        checksum: game::checksum(&world, true),
    })
}
