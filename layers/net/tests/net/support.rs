//! One game's types, and a server with its clients over simulated links.

use serde::{Deserialize, Serialize};
use turnstile_ecs::{prelude::*, shrev::EventChannel};
use turnstile_net::*;

#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[storage(WatchedStorage)]
#[turnstile(saved, with(replicated, interpolated))]
pub struct Place(pub f32);

impl Interpolate for Place {
    fn interpolate(&self, next: &Self, share: f32) -> Self {
        Self(self.0 + (next.0 - self.0) * share)
    }
}

#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[turnstile(saved, with(replicated))]
pub struct Health(pub u32);

/// Its bytes can be found in a packet.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[storage(VecStorage)]
#[turnstile(saved, with(replicated))]
pub struct Name(pub [u8; 8]);

pub fn name(number: u32) -> Name {
    Name((u64::from(number) << 32 | u64::from(u32::from_le_bytes(*b"NAME"))).to_le_bytes())
}

#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[storage(HashMapStorage)]
#[turnstile(saved, with(replicated, owner_only))]
pub struct Purse(pub u32);

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[turnstile(saved, with(replicated))]
pub struct Cargo(pub Vec<u8>);

#[derive(Component, Clone, Copy, Debug, PartialEq, Portable)]
#[turnstile(saved, with(replicated))]
pub struct Target(pub Entity);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Owes(pub u8);

impl Relation for Owes {
    const MANY_TARGETS: bool = true;
}

#[derive(Clone, Debug, PartialEq, Portable)]
pub struct Score(pub u32, pub Option<Entity>);

#[derive(Clone, Debug, PartialEq, Portable)]
pub struct Chat(pub String, pub Option<Entity>);

#[derive(Clone, Debug, PartialEq, Portable)]
pub struct Spark(pub u32, pub Option<Entity>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Double(pub u32);

impl Call for Double {
    type Reply = u32;
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Steer {
    pub push: i8,
    pub fires: bool,
}

pub fn new_world() -> World {
    let mut world = World::new();
    world.register::<Place>();
    world.register::<Health>();
    world.register::<Name>();
    world.register::<Purse>();
    world.register::<Cargo>();
    world.register::<Target>();
    world.declare_relation::<ChildOf>(replicated);
    world.declare_relation::<Owes>(|it| replicated(it.saved("Owes")));
    world.declare_resource::<Score>(|it| replicated(it.saved("Score")));
    world.declare_event::<Chat>(|it| reliable(it.stable_name("Chat")));
    world.declare_event::<Spark>(|it| unreliable(it.stable_name("Spark")));
    world.declare_event::<Double>(|it| callable(it.stable_name("Double")));
    world.declare_event::<Steer>(|it| input(it.stable_name("Steer")));
    world
}

/// Starts to collect the events of one type. The function returns those since its last call.
pub fn listen<E: Clone + Send + Sync + 'static>(
    world: &mut World,
) -> impl FnMut(&World) -> Vec<E> + use<E> {
    let mut reader = world.entry().or_insert_with(EventChannel::<E>::new).register_reader();
    move |world| world.fetch::<EventChannel<E>>().read(&mut reader).cloned().collect()
}

pub fn get<T: Component + Clone>(world: &World, entity: Entity) -> Option<T> {
    world.read_storage::<T>().get(entity).cloned()
}

pub fn set<T: Component>(world: &World, entity: Entity, value: T) {
    world.write_storage().insert(entity, value).unwrap();
}

pub fn outbox(world: &mut World) -> &mut Outbox {
    world.get_mut().unwrap()
}

pub fn conditions(loss: f32, duplication: f32, delay: u32, jitter: u32) -> Conditions {
    let mut it = Conditions::default();
    (it.loss, it.duplication, it.delay, it.jitter) = (loss, duplication, delay, jitter);
    it
}

pub struct Player {
    pub id: ClientId,
    pub world: World,
    pub client: Client,
    pub up: SimulatedLink,
    pub down: SimulatedLink,
    /// What the server sent it in the last tick.
    pub packets: Vec<Vec<u8>>,
}

impl Player {
    pub fn find(&self, number: u32) -> Option<Entity> {
        let (entities, names) = (self.world.entities(), self.world.read_storage::<Name>());
        (&entities, &names).join().find(|it| *it.1 == name(number)).map(|it| it.0)
    }

    pub fn get<T: Component + Clone>(&self, number: u32) -> Option<T> {
        get(&self.world, self.find(number)?)
    }

    pub fn replicas(&self) -> usize {
        self.world.read_storage::<Replica>().count()
    }

    pub fn bytes(&self) -> usize {
        self.packets.iter().map(Vec::len).sum()
    }

    pub fn set_link(&mut self, conditions: Conditions) {
        (self.up.conditions, self.down.conditions) = (conditions, conditions);
    }
}

pub struct Net {
    pub world: World,
    pub server: Server,
    pub players: Vec<Player>,
    pub notices: Vec<Notice>,
    pub seed: u64,
}

pub const FIRST: ClientId = ClientId(0);
pub const SECOND: ClientId = ClientId(1);

impl Net {
    pub fn with(config: ServerConfig) -> Self {
        let mut world = new_world();
        let server = Server::new(&mut world, config);
        Self { world, server, players: Vec::new(), notices: Vec::new(), seed: 0 }
    }

    /// Its clients have joined.
    pub fn new(clients: usize) -> Self {
        let mut net = Self::with(ServerConfig::default());
        (0..clients).for_each(|_| net.join(new_world()));
        net.run(4);
        net.notices.clear();
        net
    }

    pub fn join(&mut self, mut world: World) {
        let id = ClientId(self.players.len() as u64);
        self.server.connect(id);
        let client = Client::new(&mut world, ClientConfig::default());
        let [up, down] = [0, 1].map(|way| SimulatedLink::new(self.seed << 16 | id.0 << 1 | way));
        self.players.push(Player { id, world, client, up, down, packets: Vec::new() });
    }

    pub fn tick_with(&mut self, serve: impl FnOnce(&mut World), mut play: impl FnMut(&mut Player)) {
        let Self { world, server, players, .. } = self;
        for player in &mut *players {
            player.up.tick(|packet| server.receive(player.id, packet));
            player.packets.clear();
        }
        self.notices.extend(server.update(world));
        serve(world);
        server.send(world, |id, packet| {
            assert!(packet.len() <= MAX_PACKET_BYTES);
            if let Some(player) = players.get_mut(id.0 as usize) {
                player.down.send(packet);
                player.packets.push(packet.to_vec());
            }
        });
        for player in players {
            player.down.tick(|packet| player.client.receive(packet));
            player.client.update(&mut player.world);
            play(player);
            player.client.send(&mut player.world, |packet| {
                assert!(packet.len() <= MAX_PACKET_BYTES);
                player.up.send(packet);
            });
        }
    }

    pub fn run(&mut self, ticks: usize) {
        (0..ticks).for_each(|_| self.tick_with(|_| (), |_| ()));
    }

    /// Runs until every client has acknowledged everything.
    #[track_caller]
    pub fn settle(&mut self) {
        for _ in 0..2000 {
            self.run(1);
            if self.players.iter().all(|player| self.server.is_caught_up(player.id)) {
                return;
            }
        }
        panic!("it does not settle: {:?}", self.notices);
    }

    pub fn reason(&self, client: ClientId) -> Option<&Reason> {
        self.notices.iter().find_map(|notice| match notice {
            Notice::Left(id, reason) if *id == client => Some(reason),
            _ => None,
        })
    }
}
