//! Replication, with the packets handed over in memory.

use bench_kit::{
    Entry,
    Library::{Reference, Turnstile},
    Routine,
    net::{Match, Replicates, Side, digest, replicate},
};
use serde::{Deserialize, Serialize};
use turnstile_ecs::{prelude::*, specs::AccessMut};
use turnstile_net::{Client, ClientId, Interest, Room, Server, ServerConfig, replicated};

#[derive(Component, Default, Serialize, Deserialize)]
#[storage(WatchedStorage)]
#[turnstile(name = "Position", with(replicated))]
struct WatchedPosition([f32; 3]);

#[derive(Component, Default, Serialize, Deserialize)]
#[turnstile(name = "Position", with(replicated))]
struct PlainPosition([f32; 3]);

#[derive(Component, Serialize, Deserialize)]
#[turnstile(name = "Health", with(replicated))]
struct Health(u32);

trait Position: Component<Storage: Default> + Default + Send + Sync {
    fn get(&self) -> [f32; 3];
    fn advance(&mut self);
}

macro_rules! positions {
    ($($type:ty),*) => {$(
        impl Position for $type {
            fn get(&self) -> [f32; 3] {
                self.0
            }

            fn advance(&mut self) {
                self.0[0] += 1.0;
            }
        }
    )*};
}

positions!(WatchedPosition, PlainPosition);

/// Packets, end to end.
#[derive(Default)]
struct Queue {
    bytes: Vec<u8>,
    lengths: Vec<usize>,
}

impl Queue {
    fn push(&mut self, packet: &[u8]) {
        self.bytes.extend_from_slice(packet);
        self.lengths.push(packet.len());
    }

    fn drain(&mut self, mut take: impl FnMut(&[u8])) {
        let mut rest = &self.bytes[..];
        self.lengths.drain(..).for_each(|length| take(rest.split_off(..length).unwrap()));
        self.bytes.clear();
    }
}

struct Player {
    world: World,
    client: Client,
    down: Queue,
    up: Queue,
}

struct Game<P> {
    world: World,
    server: Server,
    entities: Vec<Entity>,
    players: Vec<Player>,
    position: std::marker::PhantomData<P>,
}

impl<P: Position> Replicates for Game<P> {
    fn new(game: Match) -> Self {
        let new_world = || {
            let mut world = World::new();
            world.register::<P>();
            world.register::<Health>();
            world
        };
        let (mut world, mut config) = (new_world(), ServerConfig::default());
        config.budget = usize::MAX;
        let mut server = Server::new(&mut world, config);
        let bundle = |n: usize| (P::default(), Health(n as u32), Room((n % game.rooms) as u32));
        let entities = world.spawn_batch((0..game.entities).map(bundle));
        let join = |n: usize| {
            server.connect(ClientId(n as u64));
            if game.rooms > 1 {
                let room = (n % game.rooms) as u32;
                server.set_interest(ClientId(n as u64), Interest::Rooms(vec![room]));
            }
            let mut world = new_world();
            let client = Client::new(&mut world, Default::default());
            Player { world, client, down: Queue::default(), up: Queue::default() }
        };
        let players = (0..game.clients).map(join).collect();
        Self { world, server, entities, players, position: std::marker::PhantomData }
    }

    fn write(&mut self, entities: &[usize]) {
        let mut positions = self.world.write_storage::<P>();
        for &n in entities {
            positions.get_mut(self.entities[n]).unwrap().access_mut().advance();
        }
    }

    fn server_tick(&mut self) -> usize {
        let (Self { world, server, players, .. }, mut bytes) = (self, 0);
        for (n, player) in (0..).zip(&mut *players) {
            player.up.drain(|packet| server.receive(ClientId(n), packet));
        }
        server.update(world);
        server.send(world, |ClientId(n), packet| {
            bytes += packet.len();
            players[n as usize].down.push(packet);
        });
        bytes
    }

    fn clients_tick(&mut self) {
        for Player { world, client, down, up } in &mut self.players {
            down.drain(|packet| client.receive(packet));
            client.update(world);
            client.send(world, |packet| up.push(packet));
        }
    }

    fn digest(&mut self, client: usize) -> u64 {
        let world = &self.players[client].world;
        let (positions, healths) = (world.read_storage::<P>(), world.read_storage::<Health>());
        (&positions, &healths)
            .join()
            .map(|(position, health)| digest(position.get(), health.0))
            .sum()
    }
}

pub fn routine(game: Match) -> Routine {
    match game.is_watched {
        true => replicate::<Game<WatchedPosition>>(game),
        false => replicate::<Game<PlainPosition>>(game),
    }
}

/// Both sides' work until a new client has the whole world, under the default budget.
fn first_view(entities: usize) -> Routine {
    let (clients, rooms, percent_changing, timed) = (1, 1, 0, Side::Server);
    let game = Match { entities, clients, rooms, percent_changing, is_watched: false, timed };
    let prepare = move |ready: &mut Option<Game<PlainPosition>>| {
        let new = ready.insert(Game::new(game));
        new.server.set_budget(ClientId(0), ServerConfig::default().budget);
    };
    Routine::prepared(None, prepare, |ready| {
        let game = ready.as_mut().expect("it has been prepared");
        while !game.server.is_caught_up(ClientId(0)) {
            game.server_tick();
            game.clients_tick();
        }
    })
}

pub fn first_views(entities: usize) -> Vec<Entry> {
    vec![
        Turnstile.entry("turnstile", move || first_view(entities)),
        Reference.entry("turnstile-tenth", move || first_view(entities / 10)),
    ]
}
