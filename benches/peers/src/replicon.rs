//! bevy_replicon, with its default postcard encoding, and its cheapest way to set visibility.

// Its derives look for `bevy_ecs`, which would otherwise be the newer one.
use bevy_for_ggrs::{self as bevy, ecs as bevy_ecs};

use bench_kit::{
    Entry, Library, Work,
    net::{Match, Replicates, digest, replicate},
};
use bevy::{
    prelude::{App, Component, Entity, MinimalPlugins, Mut, PluginGroup, PostUpdate},
    state::app::StatesPlugin,
};
use bevy_replicon::{
    prelude::*,
    server::visibility::{client_visibility::ClientVisibility, registry::FilterRegistry},
    shared::replication::registry::ReplicationRegistry,
    test_app::{ServerTestAppExt, TestClientEntity},
};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

#[derive(Component, Serialize, Deserialize)]
struct Position([f32; 3]);

#[derive(Component, Serialize, Deserialize)]
struct Health(u32);

struct Game {
    server: App,
    entities: Vec<Entity>,
    /// Each with the entity that stands for it on the server.
    clients: Vec<(App, Entity)>,
    numbers: FxHashMap<Entity, usize>,
}

fn new_app() -> App {
    let mut app = App::new();
    app.add_plugins((
        MinimalPlugins,
        StatesPlugin,
        RepliconPlugins.set(ServerPlugin::new(PostUpdate)),
    ));
    app.replicate::<Position>().replicate::<Health>().finish();
    app
}

impl Game {
    fn hide_other_rooms(&mut self, rooms: usize) {
        let world = self.server.world_mut();
        let bit = world.resource_scope(|world, mut filters: Mut<FilterRegistry>| {
            world.resource_scope(|world, mut registry: Mut<ReplicationRegistry>| {
                filters.register_scope::<Entity>(world, &mut registry, ScopeLifetime::WhileVisible)
            })
        });
        for (client, (_, connection)) in self.clients.iter().enumerate() {
            let mut visibility = world.get_mut::<ClientVisibility>(*connection).unwrap();
            for (n, &entity) in self.entities.iter().enumerate() {
                visibility.set(entity, bit, n % rooms == client % rooms);
            }
        }
    }
}

impl Replicates for Game {
    fn new(game: Match) -> Self {
        let mut server = new_app();
        let join = |_| {
            let mut client = new_app();
            server.connect_client(&mut client);
            let connection = **client.world().resource::<TestClientEntity>();
            (client, connection)
        };
        let clients: Vec<_> = (0..game.clients).map(join).collect();
        let numbers = clients.iter().enumerate().map(|(n, client)| (client.1, n)).collect();
        let bundle = |n: usize| (Replicated, Position([0.0; 3]), Health(n as u32));
        let entities = server.world_mut().spawn_batch((0..game.entities).map(bundle)).collect();
        let mut this = Self { server, entities, clients, numbers };
        if game.rooms > 1 {
            this.hide_other_rooms(game.rooms);
        }
        this
    }

    fn write(&mut self, entities: &[usize]) {
        for &n in entities {
            self.server.world_mut().get_mut::<Position>(self.entities[n]).unwrap().0[0] += 1.0;
        }
    }

    fn server_tick(&mut self) -> usize {
        let mut messages = self.server.world_mut().resource_mut::<ServerMessages>();
        for (client, connection) in &mut self.clients {
            for (channel, message) in
                client.world_mut().resource_mut::<ClientMessages>().drain_sent()
            {
                messages.insert_received(*connection, channel, message);
            }
        }
        self.server.update();
        let (mut messages, mut bytes) =
            (self.server.world_mut().resource_mut::<ServerMessages>(), 0);
        for (connection, channel, message) in messages.drain_sent() {
            bytes += message.len();
            let world = self.clients[self.numbers[&connection]].0.world_mut();
            world.resource_mut::<ClientMessages>().insert_received(channel, message);
        }
        bytes
    }

    fn clients_tick(&mut self) {
        self.clients.iter_mut().for_each(|(client, _)| client.update());
    }

    fn digest(&mut self, client: usize) -> u64 {
        let world = self.clients[client].0.world_mut();
        let mut all = world.query::<(&Position, &Health)>();
        all.iter(world).map(|(position, health)| digest(position.0, health.0)).sum()
    }
}

pub fn enter(work: Work) -> Vec<Entry> {
    let Work::Replicate(game) = work else { return Vec::new() };
    vec![Library::Bevy.entry("bevy-replicon", move || replicate::<Game>(game))]
}
