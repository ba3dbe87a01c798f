//! A bad network, for tests.

use std::{
    collections::BTreeMap,
    io,
    sync::{Arc, Mutex, MutexGuard},
};

use crate::{
    client::ClientTransport,
    components::ClientId,
    server::{Server, ServerTransport},
};

/// How bad a [`SimulatedLink`] is. The default is perfect.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Conditions {
    /// The share of packets that are lost, from 0 to 1.
    pub loss: f32,
    /// The share of the others that arrive twice.
    pub duplication: f32,
    /// The ticks that every packet takes.
    pub delay: u32,
    /// The most ticks that a packet takes beyond that, so that others overtake it.
    pub jitter: u32,
}

/// One direction of a network that loses, repeats, delays and reorders packets. The same seed gives
/// the same fates.
#[derive(Clone, Debug)]
pub struct SimulatedLink {
    /// They may change at any time.
    pub conditions: Conditions,
    dice: fastrand::Rng,
    now: u64,
    by_arrival: BTreeMap<u64, Vec<Vec<u8>>>,
}

impl SimulatedLink {
    /// A perfect link.
    pub fn new(seed: u64) -> Self {
        let (conditions, now, by_arrival) = Default::default();
        Self { conditions, dice: fastrand::Rng::with_seed(seed), now, by_arrival }
    }

    /// Takes a packet.
    pub fn send(&mut self, packet: &[u8]) {
        let Conditions { loss, duplication, delay, jitter } = self.conditions;
        let copies = 1 + u32::from(self.dice.f32() < duplication);
        for _ in 0..if self.dice.f32() < loss { 0 } else { copies } {
            let arrival = self.now + u64::from(delay) + u64::from(self.dice.u32(..=jitter));
            self.by_arrival.entry(arrival).or_default().push(packet.to_vec());
        }
    }

    /// Hands over the packets that arrive now, and lets one tick pass.
    pub fn tick(&mut self, mut deliver: impl FnMut(&[u8])) {
        let arrivals = self.by_arrival.remove(&self.now).unwrap_or_default();
        arrivals.iter().for_each(|packet| deliver(packet));
        self.now += 1;
    }
}

#[derive(Debug)]
struct Line {
    up: SimulatedLink,
    down: SimulatedLink,
    is_new: bool,
}

/// A server's transport whose clients are in the same process, each behind a pair of [`SimulatedLink`]s.
///
/// A tick passes for the packets to a side whenever that side receives.
#[derive(Debug)]
pub struct SimulatedNetwork {
    /// Those of each direction of the next connection.
    pub conditions: Conditions,
    dice: fastrand::Rng,
    lines: BTreeMap<ClientId, SimulatedSocket>,
}

impl SimulatedNetwork {
    /// A perfect network with no client.
    pub fn new(seed: u64) -> Self {
        Self {
            conditions: Conditions::default(),
            dice: fastrand::Rng::with_seed(seed),
            lines: BTreeMap::new(),
        }
    }

    /// A client's transport, in place of any with this id.
    pub fn connect(&mut self, client: ClientId) -> SimulatedSocket {
        let [up, down] = [(); 2].map(|()| SimulatedLink::new(self.dice.u64(..)));
        let mut socket = SimulatedSocket(Arc::new(Mutex::new(Line { up, down, is_new: true })));
        socket.set_conditions(self.conditions);
        self.lines.insert(client, SimulatedSocket(socket.0.clone()));
        socket
    }
}

impl ServerTransport for SimulatedNetwork {
    fn receive(&mut self, server: &mut Server) -> io::Result<()> {
        self.lines.retain(|&client, socket| {
            let mut line = socket.line();
            if std::mem::take(&mut line.is_new) {
                server.connect(client);
            }
            line.up.tick(|packet| server.receive(client, packet));
            server.is_in_touch(client)
        });
        Ok(())
    }

    fn send(&mut self, client: ClientId, packet: &[u8]) {
        self.lines.get(&client).into_iter().for_each(|socket| socket.line().down.send(packet));
    }
}

/// A client's end of a [`SimulatedNetwork`]. Dropping it is a crash: the server is not told.
#[derive(Debug)]
pub struct SimulatedSocket(Arc<Mutex<Line>>);

impl SimulatedSocket {
    /// Changes both directions.
    pub fn set_conditions(&mut self, conditions: Conditions) {
        let mut line = self.line();
        (line.up.conditions, line.down.conditions) = (conditions, conditions);
    }

    fn line(&self) -> MutexGuard<'_, Line> {
        self.0.lock().unwrap_or_else(|it| it.into_inner())
    }
}

impl ClientTransport for SimulatedSocket {
    fn receive(&mut self, deliver: &mut dyn FnMut(&[u8])) -> io::Result<()> {
        self.line().down.tick(deliver);
        Ok(())
    }

    fn send(&mut self, packet: &[u8]) {
        self.line().up.send(packet);
    }
}
