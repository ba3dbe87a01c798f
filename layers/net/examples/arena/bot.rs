//! A client's loop, with dice for a player.

use std::{fmt, io::ErrorKind};

use turnstile_ecs::prelude::*;
use turnstile_net::*;

use crate::{
    Outcome,
    game::{self, Hello, Round, Steer},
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

/// Plays until the server ends. `conditions` spoil each direction.
pub fn play(mut socket: UdpClient, sees_all: bool, conditions: Conditions) -> Outcome<Report> {
    let mut world = game::new_world();
    let mut client = Client::new(&mut world, ClientConfig::default());
    let mut schedule =
        Schedule::builder().add(Stage::Update, game::act.run_if(game::is_running)).build()?;
    world.fetch_mut::<Outbox>().send(To::Server, Hello { sees_all });
    let [mut down, mut up] = [(); 2].map(|()| SimulatedLink::new(fastrand::u64(..)));
    (down.conditions, up.conditions) = (conditions, conditions);
    let (mut pace, mut ticks, mut heading) = (Pace::start(), 0, [1, 0]);
    let mut steer = || {
        if fastrand::u8(..30) == 0 {
            heading = [(); 2].map(|()| fastrand::i8(-1..=1));
        }
        Steer { heading, fires: fastrand::u8(..10) == 0 }
    };

    loop {
        pace.wait();
        let outcome = socket.receive(|packet| down.send(packet));
        if outcome.is_ok() && !socket.is_connected() {
            continue;
        }
        ticks += 1;
        down.tick(|packet| client.receive(packet));
        client.update(&mut world);
        client.predict(&mut world, &mut steer, |world| schedule.run(world).unwrap())?;
        client.send(&mut world, |packet| up.send(packet));
        up.tick(|packet| socket.send(packet));

        let Round { start, frames, .. } = *world.fetch::<Round>();
        let is_over =
            client.server_tick().wrapping_sub(start).cast_signed() >= frames.cast_signed();
        match (client.status(), outcome) {
            (Status::Ended(Reason::Closed(why)), _) if why == crate::GAME_OVER => break,
            (Status::Ended(reason), _) => return Err(reason.clone().into()),
            // The spoilt link has lost the farewell, or still holds it.
            (_, Err(error)) if error.kind() == ErrorKind::ConnectionAborted && is_over => break,
            (_, outcome) => outcome?,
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
