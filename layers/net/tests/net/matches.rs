//! Seeded random matches with everything at once: a host who plays, prediction, grants, stalls, reconnects, a
//! streamed world that loads older slots, and clients that meddle with their replicas.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use fastrand::Rng;
use serde::{Deserialize, Serialize};
use turnstile_ecs::prelude::*;
use turnstile_net::*;
use turnstile_scene::{
    Bounds, Driver, Grid, MemoryStore, Observer, PersistentId, Scene, Streamed, Streaming,
};

use crate::support::{Name, *};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind")]
enum Item {
    Coins { count: u32 },
    Scroll { words: String },
}

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[turnstile(saved, with(replicated))]
struct Pack(HashMap<u8, Item>);

fn pack(dice: &mut Rng) -> Pack {
    let item = |key: u8| match dice.u32(..4) {
        0 => (key, Item::Scroll { words: "ha".repeat(dice.usize(..3)) }),
        _ => (key, Item::Coins { count: key.into() }),
    };
    Pack((0..4).map(item).collect())
}

/// Both sides run it. A hero has a `Purse`, and a shot has a `Health`, which is its fuse.
fn rules(world: &mut World) {
    world.run(
        |(entities, inputs): (Entities, Read<Inputs<Steer>>),
         (owners, purses, balls): (
            ReadStorage<Owner>,
            ReadStorage<Purse>,
            ReadStorage<Predicted>,
        ),
         (mut places, mut fuses, cargo): (
            WriteStorage<Place>,
            WriteStorage<Health>,
            ReadStorage<Cargo>,
        ),
         mut commands: Commands| {
            for (hero, owner, _, mut place) in (&entities, &owners, &purses, &mut places).join() {
                let steer = inputs.get(owner.0).copied().unwrap_or_default();
                place.0 += f32::from(steer.push);
                if steer.fires {
                    let number =
                        (1 << 14) + (inputs.tick() % 1024) * 16 + (owner.0.0 % 4) as u32 * 4;
                    let parts = Children([name(number + 1), name(number + 2)]);
                    let fuse = Health(3 + inputs.tick() % 30);
                    let shot = commands
                        .spawn((
                            name(number),
                            *owner,
                            SpawnKey(inputs.tick()),
                            Room(0),
                            fuse,
                            parts,
                        ))
                        .id();
                    commands.insert(hero, Target(shot));
                }
                if steer.push == 3 {
                    let picked =
                        (&entities, &cargo).join().filter(|it| it.1.0[0] == place.0 as u8 % 8);
                    picked.for_each(|(coin, _)| commands.delete(coin));
                }
            }
            let pushes: f32 = inputs.iter().map(|it| f32::from(it.1.push)).sum();
            (&balls, &mut places).join().for_each(|(_, mut place)| place.0 += pushes);
            for (shot, _, fuse) in (&entities, &owners, &mut fuses).join() {
                fuse.0 = fuse.0.saturating_sub(1);
                if fuse.0 == 0 {
                    commands.delete(shot);
                }
            }
        },
    );
}

/// The model of interest. Every root has a room, and nothing else has.
fn sees(world: &World, player: &Guest, entity: Entity) -> bool {
    let root = world.links::<ChildOf>().ancestors(entity).last().unwrap_or(entity);
    match get::<Private>(world, root) {
        Some(Private(client)) => client == player.id,
        None => {
            get(world, root) == Some(Owner(player.id))
                || get::<Room>(world, root).is_some_and(|it| it.0 <= player.room)
        }
    }
}

fn sight(world: &World, id: ClientId, sees: impl Fn(Entity) -> bool) -> BTreeMap<Name, String> {
    let name_of = |entity| get::<Name>(world, entity).filter(|_| sees(entity));
    let describe = |it| {
        let is_own = get(world, it) == Some(Owner(id));
        let purse = get::<Purse>(world, it).filter(|_| is_own || get::<Room>(world, it).is_none());
        let pack = get::<Pack>(world, it).map(|it| BTreeMap::from_iter(it.0));
        let children = Vec::from_iter(world.links::<ChildOf>().sources(it).map(name_of));
        let target = get::<Target>(world, it).map(|it| name_of(it.0));
        let values = (
            get::<Place>(world, it),
            get::<Health>(world, it),
            get::<Cargo>(world, it),
            get::<Predicted>(world, it),
        );
        format!("{is_own} {purse:?} {pack:?} {children:?} {target:?} {values:?}")
    };
    world.entities().join().filter_map(|it| Some((name_of(it)?, describe(it)))).collect()
}

type Ear = Box<dyn FnMut(&World) -> Vec<Received<Chat>>>;

struct Guest {
    id: ClientId,
    room: u32,
    world: World,
    client: Client,
    socket: SimulatedSocket,
    stall: u32,
    /// The names that it has been allowed to see.
    allowed: BTreeSet<Name>,
    /// The last line of chat that it has heard on this connection.
    heard: Option<u32>,
    chats: Ear,
}

struct Match {
    dice: Rng,
    scene: Scene,
    server: Server,
    network: SimulatedNetwork,
    guests: Vec<Guest>,
    stall: u32,
    names: u32,
    lines: u32,
    slots: u32,
}

/// The server has only the cells around the heroes in memory.
fn in_cell(cell: u8) -> Bounds {
    Bounds::around([f32::from(cell) * 100.0 + 50.0, 50.0, 50.0], [1.0; 3])
}

fn any(world: &World, dice: &mut Rng) -> Entity {
    dice.choice(Vec::from_iter(world.entities().join())).unwrap_or(NOBODY)
}

impl Match {
    fn new(seed: u64) -> Self {
        let (mut world, mut config) = (new_world(), ServerConfig::default());
        world.register::<Pack>();
        (config.first_tick, config.interest) = (u32::MAX - 150, Interest::Rooms(vec![]));
        config.budget = [600, 8192][seed as usize % 2];
        let (mut server, mut network) =
            (Server::new(&mut world, config), SimulatedNetwork::new(seed));
        server.on_new_player(|world, id| {
            let number = 2 * (id.0 % 4) as u32;
            let sight = (in_cell(0), Observer::new(4.0, 8.0, 1.0));
            world.spawn((
                name(number),
                Purse(number),
                Place(0.0),
                Room(1),
                sight,
                Children([name(number + 1)]),
            ))
        });
        world.spawn((name(8), Place(0.0), Room(0), Predicted));
        let mut scene = Scene::new(world, Driver::builder().build().unwrap());
        let streaming =
            Streaming::new(&mut scene.world, Grid::new([100.0; 3]), MemoryStore::default())
                .unwrap();
        scene.subsystems.register(streaming.waiting()).unwrap();
        let guest = |id| {
            let mut world = new_world();
            let (client, chats) =
                (Client::new(&mut world, ClientConfig::default()), Box::new(listen(&mut world)));
            let (socket, allowed) = (network.connect(ClientId(id)), BTreeSet::new());
            Guest {
                id: ClientId(id),
                room: 0,
                world,
                client,
                socket,
                stall: 0,
                allowed,
                heard: None,
                chats,
            }
        };
        let guests = (0..3).map(guest).collect();
        Self {
            dice: Rng::with_seed(seed),
            scene,
            server,
            network,
            guests,
            stall: 0,
            names: 8,
            lines: 0,
            slots: 0,
        }
    }

    fn act(&mut self) {
        let Self { dice, scene, server, .. } = self;
        let world = &mut scene.world;
        let (entity, other, guest) =
            (any(world, dice), any(world, dice), &mut self.guests[dice.usize(..3)]);
        let is_root = get::<Room>(world, entity).is_some();
        match dice.u32(..100) {
            0..12 => {
                self.names += 2;
                let bundle = (
                    name(self.names),
                    Cargo(vec![dice.u8(..8); 20]),
                    pack(dice),
                    Room(dice.u32(..3)),
                );
                let id = dice.bool().then_some(PersistentId(self.names.into()));
                world.spawn((
                    bundle,
                    Streamed,
                    in_cell(dice.u8(..3)),
                    id,
                    Children([name(self.names + 1)]),
                ));
            }
            12..16 => _ = world.delete_entity(entity),
            16..22 => world
                .component_mut::<Bounds>(entity)
                .into_iter()
                .for_each(|it| *it = in_cell(dice.u8(..3))),
            22..28 => {
                world.component_mut::<Place>(entity).into_iter().for_each(|mut it| it.0 += 7.0)
            }
            28..36 => _ = world.insert_bundle(entity, pack(dice)),
            36..44 => world
                .component_mut::<Cargo>(entity)
                .into_iter()
                .for_each(|it| it.0.insert(dice.usize(1..20), 9)),
            44..48 => _ = world.insert_bundle(entity, Target(other)),
            48..52 if is_root => set(world, entity, Room(dice.u32(..3))),
            52..54 if is_root && get::<Owner>(world, entity).is_none() => {
                set(world, entity, Private(guest.id))
            }
            54..56 if is_root && get::<Private>(world, entity).is_none() => {
                set(world, entity, Owner(guest.id))
            }
            56..58 => _ = world.remove_bundle::<Private>(entity),
            58..62 => {
                let parent = world.links::<ChildOf>().target(entity).unwrap_or(NOBODY);
                world.links_mut::<ChildOf>().move_before(entity, None, parent);
            }
            62..68 => server.grant::<Pack>(entity, guest.id),
            68..70 => server.revoke::<Pack>(entity),
            70..76 => {
                self.lines += 1;
                outbox(world).send(To::All, Chat(self.lines.to_string(), Some(entity)));
            }
            76..78 => guest.room = dice.u32(..3),
            78..82 => {
                let loss = [0.0, 0.05, 0.3, 1.0][dice.usize(..4)];
                guest.socket.set_conditions(conditions(loss, 0.1, dice.u32(..6), dice.u32(..5)));
            }
            82 => guest.stall = dice.u32(..25),
            83 if dice.bool() => self.stall = dice.u32(..25),
            84 if dice.bool() => {
                guest.client = Client::new(&mut guest.world, ClientConfig::default());
                (guest.socket, guest.heard) = (self.network.connect(guest.id), None);
            }
            85 => {
                scene.save_slot(&self.slots.to_string()).unwrap();
                self.slots += 1;
            }
            86 if self.slots > 0 && dice.bool() => {
                _ = scene.load_slot(&dice.u32(..self.slots).to_string()).unwrap()
            }
            87.. => {
                let (world, entity) = (&mut guest.world, dice.usize(..));
                let replicas = Vec::from_iter(
                    (&world.entities(), &world.read_storage::<Replica>()).join().map(|it| it.0),
                );
                let entity =
                    replicas.get(entity % replicas.len().max(1)).copied().unwrap_or(NOBODY);
                match dice.u32(..8) {
                    0 => _ = world.delete_entity(entity),
                    1 => _ = world.insert_bundle(entity, Place(-1.0)),
                    2 => _ = world.remove_bundle::<(Place, Pack, Cargo)>(entity),
                    3 => _ = world.set_dormant(entity, true),
                    _ => world
                        .component_mut::<Pack>(entity)
                        .into_iter()
                        .for_each(|it| *it = pack(dice)),
                }
            }
            _ => {}
        }
    }

    fn tick(&mut self, is_lively: bool) {
        let Self { dice, scene, server, network, guests, .. } = self;
        scene.step().unwrap();
        let world = &mut scene.world;
        let mut steer = |_: &World| Steer {
            push: dice.i8(-2..4) * i8::from(is_lively),
            fires: is_lively && dice.u8(..8) == 0,
        };
        self.stall = self.stall.saturating_sub(1);
        if self.stall == 0 {
            guests.iter().for_each(|it| {
                server.set_interest(it.id, Interest::Rooms((0..=it.room).collect()))
            });
            for notice in server.play(world, network, &mut steer, rules).unwrap() {
                let is_fine = match &notice {
                    Notice::Left(_, reason) => reason.to_string().contains("connected again"),
                    other => matches!(other, Notice::Joined(_) | Notice::WriteRefused { .. }),
                };
                assert!(is_fine, "{notice:?}");
            }
        }
        for guest in guests {
            let allowed = world
                .entities()
                .join()
                .filter(|&it| sees(world, guest, it))
                .filter_map(|it| get::<Name>(world, it))
                .collect::<Vec<_>>();
            guest.allowed.extend(allowed);
            guest.stall = guest.stall.saturating_sub(1);
            if guest.stall > 0 {
                continue;
            }
            let Guest { id, world, client, socket, .. } = guest;
            match id.0 {
                0 => client.watch(world, socket, |_: &mut World| ()).unwrap(),
                _ => client.play(world, socket, &mut steer, rules).unwrap(),
            }
            client.interpolate(world, 0.5);
            assert!(!matches!(client.status(), Status::Ended(_)), "{:?}", client.status());
            for (name, _) in
                (&world.read_storage::<Name>(), &world.read_storage::<Replica>()).join()
            {
                assert!(guest.allowed.contains(name), "{name:?} has leaked");
            }
            for line in (guest.chats)(world).iter().map(|it| it.event.0.parse().unwrap()) {
                assert!(
                    guest.heard.replace(line).is_none_or(|last| last + 1 == line),
                    "a line is lost"
                );
            }
        }
    }
}

fn play(seed: u64) {
    let mut game = Match::new(seed);
    for _ in 0..200 {
        (0..game.dice.u32(..5)).for_each(|_| game.act());
        game.tick(true);
    }
    game.guests.iter_mut().for_each(|it| it.socket.set_conditions(Conditions::default()));
    (0..220).for_each(|_| game.tick(false));
    for guest in &game.guests {
        let expected = sight(&game.scene.world, guest.id, |it| sees(&game.scene.world, guest, it));
        let found = sight(&guest.world, guest.id, |_| true);
        for name in found.keys().chain(expected.keys()) {
            assert_eq!(found.get(name), expected.get(name), "seed {seed}, {}, {name:?}", guest.id);
        }
        assert_eq!(
            guest.world.entities().join().count(),
            expected.len(),
            "seed {seed}, {}",
            guest.id
        );
        assert!(guest.heard.is_none_or(|it| it == game.lines), "seed {seed}");
    }
}

#[test]
fn every_client_ends_with_the_servers_view_and_learns_nothing_else() {
    (0..2).for_each(play);
}

#[test]
#[ignore = "slow"]
fn many_more_matches() {
    (2..std::env::var("MATCHES").map_or(300, |it| it.parse().unwrap())).for_each(play);
}
