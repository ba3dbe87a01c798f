//! The routine of the cases on replication. After each tick it checks every client against a model.

use crate::{
    Routine,
    random::{Random, hash},
};

/// A late client's snapshot may take a few ticks.
const JOINING_TICKS: usize = 8;
const WEIGHED_TICKS: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Server,
    Client,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Match {
    pub entities: usize,
    pub clients: usize,
    /// The nth entity and the nth client are in room `n % rooms`. With one, there is no interest at all.
    pub rooms: usize,
    pub percent_changing: usize,
    pub is_watched: bool,
    pub timed: Side,
}

/// A server and its clients, joined by queues.
pub trait Replicates: 'static {
    /// The nth entity has a position of zeros, and a health of `n`.
    fn new(game: Match) -> Self;
    /// Adds 1 to the first coordinate of these entities.
    fn write(&mut self, entities: &[usize]);
    /// Takes the clients' packets, and queues the server's. Returns the bytes of those.
    fn server_tick(&mut self) -> usize;
    /// Each applies the server's packets, and queues its own.
    fn clients_tick(&mut self);
    /// The sum of [`digest`] over what one client has.
    fn digest(&mut self, client: usize) -> u64;
}

#[inline]
pub fn digest(position: [f32; 3], health: u32) -> u64 {
    hash(position[0].to_bits().into(), health.into()) >> 24
}

struct Model<R> {
    game: Match,
    contestant: R,
    random: Random,
    order: Vec<usize>,
    coordinates: Vec<f32>,
}

impl<R: Replicates> Model<R> {
    fn check(&mut self) {
        let mut digests = vec![0; self.game.rooms];
        for (n, &x) in self.coordinates.iter().enumerate() {
            digests[n % self.game.rooms] += digest([x, 0.0, 0.0], n as u32);
        }
        for client in 0..self.game.clients {
            assert_eq!(self.contestant.digest(client), digests[client % self.game.rooms]);
        }
    }

    fn write(&mut self) {
        let count = self.game.entities * self.game.percent_changing / 100;
        let chosen = self.random.choose(&mut self.order, count);
        chosen.iter().for_each(|&n| self.coordinates[n] += 1.0);
        self.contestant.write(chosen);
    }

    fn tick(&mut self) -> usize {
        let bytes = self.contestant.server_tick();
        self.contestant.clients_tick();
        bytes
    }
}

pub fn replicate<R: Replicates>(game: Match) -> Routine {
    let (order, coordinates) = ((0..game.entities).collect(), vec![0.0; game.entities]);
    let mut model =
        Model { game, contestant: R::new(game), random: Random::default(), order, coordinates };
    (0..JOINING_TICKS).for_each(|_| _ = model.tick());
    let mut bytes = 0;
    for _ in 0..WEIGHED_TICKS {
        model.check();
        model.write();
        bytes += model.tick();
    }
    let prepare = move |model: &mut Model<R>| {
        if game.timed == Side::Server {
            model.contestant.clients_tick();
        }
        model.check();
        model.write();
        if game.timed == Side::Client {
            model.contestant.server_tick();
        }
    };
    let mut routine = Routine::prepared(model, prepare, move |model| match game.timed {
        Side::Server => _ = model.contestant.server_tick(),
        Side::Client => model.contestant.clients_tick(),
    });
    routine.bytes_sent = Some(bytes as f64 / WEIGHED_TICKS as f64);
    routine
}
