//! A small co-op game, written as its author would: alone, hosted, and with a player who comes back.

use serde::{Deserialize, Serialize};
use turnstile_ecs::prelude::*;
use turnstile_net::*;

use crate::support::conditions;

#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[turnstile(saved, name = "coop::Position", with(replicated, interpolated))]
struct Position(f32);

impl Interpolate for Position {
    fn interpolate(&self, next: &Self, share: f32) -> Self {
        Self(self.0.interpolate(&next.0, share))
    }
}

#[derive(Event, Clone, Copy, Serialize, Deserialize)]
#[turnstile(name = "coop::Walk", with(input))]
struct Walk(i8);

#[derive(Event, Serialize, Deserialize)]
#[turnstile(name = "coop::Say", with(reliable, from_client))]
struct Say(String);

#[derive(Event, Serialize, Deserialize)]
#[turnstile(name = "coop::Said", with(reliable, from_server))]
struct Said(String);

#[derive(Event, Clone, Serialize, Deserialize)]
#[turnstile(name = "coop::Buy", with(callable, from_client))]
struct Buy(u32);

impl Call for Buy {
    type Reply = bool;
}

#[derive(Resource, Default)]
#[turnstile(outside_simulation)]
struct Screen(Vec<String>);

fn walk(
    inputs: Read<Inputs<Walk>>,
    owners: ReadStorage<Owner>,
    mut positions: WriteStorage<Position>,
) {
    for (owner, position) in (&owners, &mut positions).join() {
        position.0 += inputs.get(owner.0).map_or(0.0, |it| it.0.into());
    }
}

fn relay(notices: EventReader<Notice>, words: EventReader<Received<Say>>, mut news: Sender<Said>) {
    for notice in &notices {
        if let Notice::Joined(player) = notice {
            news.send(To::All, Said(format!("{player} is here")));
        }
    }
    for Received { sender, event, .. } in &words {
        let Peer::Client(player) = sender else { unreachable!() };
        news.send(To::All, Said(format!("{player}: {}", event.0)));
    }
}

fn sell(orders: EventReader<Asked<Buy>>, mut shop: Sender<Buy>) {
    orders.iter().for_each(|order| shop.reply(order, order.request.0 < 100));
}

fn print(
    news: EventReader<Received<Said>>,
    sales: EventReader<Answered<Buy>>,
    mut screen: Write<Screen>,
) {
    screen.0.extend(news.iter().map(|it| it.event.0.clone()));
    screen.0.extend(sales.iter().map(|it| format!("{:?}", it.reply)));
}

struct Host {
    world: World,
    server: Server,
    rules: Schedule,
}

impl Host {
    fn new() -> Self {
        let mut world = World::new();
        let mut server = Server::new(&mut world, ServerConfig::default());
        server.on_new_player(|world, _| world.spawn(Position(0.0)));
        let rules = Schedule::builder()
            .add(Stage::Update, (walk, relay, sell, print).chain())
            .build()
            .unwrap();
        Self { world, server, rules }
    }

    fn tick(&mut self, transport: &mut impl ServerTransport, way: i8) -> Vec<Notice> {
        self.server.play(&mut self.world, transport, |_| Walk(way), &mut self.rules).unwrap()
    }

    fn position(&self, player: ClientId) -> f32 {
        let character = self.world.fetch::<Characters>().get(player).unwrap();
        self.world.component::<Position>(character).unwrap().0
    }
}

struct Guest {
    world: World,
    client: Client,
    socket: SimulatedSocket,
    rules: Schedule,
}

const GUEST: ClientId = ClientId(7);

impl Guest {
    fn new(network: &mut SimulatedNetwork) -> Self {
        let mut world = World::new();
        let client = Client::new(&mut world, ClientConfig::default());
        let rules = Schedule::builder().add(Stage::Update, (walk, print)).build().unwrap();
        Self { world, client, socket: network.connect(GUEST), rules }
    }

    fn tick(&mut self, way: i8) -> Result<(), TickError> {
        self.client.play(&mut self.world, &mut self.socket, |_| Walk(way), &mut self.rules)
    }
}

fn own_position(world: &mut World) -> f32 {
    world.run(
        |me: Read<LocalPlayer>, owners: ReadStorage<Owner>, positions: ReadStorage<Position>| {
            (&owners, &positions).join().find(|it| Some(it.0.0) == me.0).unwrap().1.0
        },
    )
}

fn together() -> (Host, Guest, SimulatedNetwork) {
    let mut network = SimulatedNetwork::new(1);
    network.conditions = conditions(0.05, 0.0, 4, 0);
    let (mut host, mut guest) = (Host::new(), Guest::new(&mut network));
    play(&mut host, &mut guest, &mut network, 100, 0);
    (host, guest, network)
}

fn play(host: &mut Host, guest: &mut Guest, network: &mut SimulatedNetwork, ticks: u32, way: i8) {
    for _ in 0..ticks {
        host.tick(network, -way);
        guest.tick(way).unwrap();
    }
}

#[test]
fn the_game_runs_alone_with_no_socket() {
    let mut host = Host::new();
    assert_eq!(host.tick(&mut Offline, 2), [Notice::Joined(ClientId::HOST)]);
    host.world.fetch_mut::<Outbox>().send(To::Server, Say("hello?".into()));
    host.world.fetch_mut::<Outbox>().call(Peer::Server, Buy(5), 10);
    (0..3).for_each(|_| _ = host.tick(&mut Offline, 2));
    assert_eq!(own_position(&mut host.world), 8.0);
    assert_eq!(
        host.world.fetch::<Screen>().0,
        ["the host is here", "the host: hello?", "Ok(true)"]
    );

    host.server.interpolate(&host.world, 0.25);
    assert!(host.world.read_storage::<Smoothed<Position>>().join().map(|it| it.0).eq([6.5]));
}

#[test]
fn the_host_and_a_guest_play_by_the_same_systems_and_events() {
    let (mut host, mut guest, mut network) = together();
    assert!(host.server.clients().eq([GUEST, ClientId::HOST]));
    for world in [&mut host.world, &mut guest.world] {
        world.fetch_mut::<Screen>().0.clear();
        world.fetch_mut::<Outbox>().send(To::All, Say("go".into()));
    }
    play(&mut host, &mut guest, &mut network, 10, 1);
    assert_eq!([own_position(&mut host.world), own_position(&mut guest.world)], [-10.0, 10.0]);
    play(&mut host, &mut guest, &mut network, 90, 0);
    for world in [&host.world, &guest.world] {
        assert_eq!(world.fetch::<Screen>().0, ["the host: go", "client 7: go"]);
        assert_eq!(world.read_storage::<Position>().join().map(|it| it.0.abs()).sum::<f32>(), 20.0);
    }
}

#[test]
fn a_player_who_comes_back_gets_the_same_character_even_after_a_load() {
    let (mut host, mut guest, mut network) = together();
    play(&mut host, &mut guest, &mut network, 10, 1);
    play(&mut host, &mut guest, &mut network, 30, 0);
    for restarts in [false, true] {
        if restarts {
            let save = Save::of(&mut host.world, []).unwrap().to_bytes().unwrap();
            host = Host::new();
            Load::in_place(&mut host.world, []).from_bytes(&save).unwrap();
        }
        guest = Guest::new(&mut network);
        play(&mut host, &mut guest, &mut network, 100, 0);
        assert_eq!([host.position(GUEST), own_position(&mut guest.world)], [10.0; 2]);
        assert_eq!(host.world.read_storage::<Owner>().count(), 2);
    }
}

#[test]
fn an_event_in_the_wrong_direction_is_refused_where_it_is_sent() {
    let (mut host, mut guest, mut network) = together();
    guest.world.fetch_mut::<Outbox>().send(To::Server, Said("I have won".into()));
    let error = guest.tick(0).unwrap_err().to_string();
    assert!(error.contains("coop::Said") && error.contains("from_server"), "{error}");

    host.world.fetch_mut::<Outbox>().send(To::Client(GUEST), Say("psst".into()));
    host.tick(&mut network, 0);
    let notices = host.tick(&mut network, 0);
    assert!(
        matches!(&notices[..], [Notice::NotSent(it)] if it.type_name == "coop::Say"),
        "{notices:?}"
    );
}

#[test]
fn a_step_that_fails_is_reported_and_the_game_goes_on() {
    let (mut host, mut guest, mut network) = together();
    let fail = |world: &mut World| -> Result<(), String> {
        world.run(walk);
        Err("out of luck".into())
    };
    let error = host.server.play(&mut host.world, &mut network, |_| Walk(1), fail).unwrap_err();
    assert!(error.to_string().contains("out of luck") && host.position(ClientId::HOST) == 1.0);

    // The input reads the world: it turns back once the player has moved.
    let there_and_back = |world: &World| {
        let (owners, positions) = (world.read_storage::<Owner>(), world.read_storage::<Position>());
        Walk(if (&owners, &positions).join().all(|it| it.1.0 == 0.0) { 3 } else { -1 })
    };
    let mut guest_of_its_own = Guest::new(&mut network);
    let Guest { world, client, socket, .. } = &mut guest_of_its_own;
    let mut failures = 0;
    for _ in 0..150 {
        host.tick(&mut network, 0);
        failures += u32::from(matches!(
            client.play(world, socket, there_and_back, fail),
            Err(TickError::Step(_))
        ));
    }
    assert!(failures > 50 && (0.0..=3.0).contains(&own_position(world)));
    assert!(guest.tick(0).is_ok());
}

#[test]
fn players_get_new_characters_when_the_world_goes_back_to_before_they_joined() {
    for (is_loaded, ticks_alone) in [(false, 0), (false, 5), (true, 0), (true, 5)] {
        let (mut network, mut host) = (SimulatedNetwork::new(1), Host::new());
        (0..ticks_alone).for_each(|_| _ = host.tick(&mut network, 0));
        let save = Save::of(&mut host.world, []).unwrap().to_bytes().unwrap();
        let snapshot = Snapshot::take(&mut host.world, []).unwrap();
        let mut guest = Guest::new(&mut network);
        play(&mut host, &mut guest, &mut network, 30, 1);
        play(&mut host, &mut guest, &mut network, 10, 0);
        match is_loaded {
            true => _ = Load::in_place(&mut host.world, []).from_bytes(&save).unwrap(),
            false => snapshot.restore(&mut host.world, []).unwrap(),
        }
        for (ticks, way) in [(20, 0), (10, 1), (20, 0)] {
            play(&mut host, &mut guest, &mut network, ticks, way);
        }
        assert_eq!([own_position(&mut host.world), own_position(&mut guest.world)], [-10.0, 10.0]);
        assert_eq!(host.world.read_storage::<Owner>().count(), 2);
    }
}

#[test]
fn players_get_new_characters_in_a_level_that_no_server_has_saved() {
    let mut level = World::new();
    level.spawn_batch([Position(7.0); 4]);
    let level = Save::of(&mut level, []).unwrap().to_bytes().unwrap();
    let (mut host, mut guest, mut network) = together();
    Load::in_place(&mut host.world, []).from_bytes(&level).unwrap();
    play(&mut host, &mut guest, &mut network, 60, 0);
    assert_eq!([host.position(ClientId::HOST), host.position(GUEST)], [0.0; 2]);
    assert_eq!(guest.world.read_storage::<Position>().count(), 6);
}

#[test]
fn a_character_that_the_game_deletes_is_not_replaced_until_its_player_comes_back() {
    for is_removed in [false, true] {
        let (mut host, mut guest, mut network) = together();
        let character = host.world.fetch::<Characters>().get(GUEST).unwrap();
        host.world.delete_entity(character).unwrap();
        if is_removed {
            let characters = host.world.get_mut::<Characters>().unwrap();
            assert_eq!(characters.remove(GUEST), Some(character));
            assert_eq!((characters.get(GUEST), characters.iter().count()), (None, 1));
        }
        play(&mut host, &mut guest, &mut network, 5, 0);
        assert_eq!(host.world.read_storage::<Owner>().count(), 1);
        guest = Guest::new(&mut network);
        play(&mut host, &mut guest, &mut network, 100, 0);
        assert_eq!(own_position(&mut guest.world), 0.0);
    }
}
