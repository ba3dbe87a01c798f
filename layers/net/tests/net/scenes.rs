//! A host whose world is in a streamed scene.

use serde::{Deserialize, Serialize};
use turnstile_ecs::{prelude::*, snapshot::FrameInputs};
use turnstile_net::*;
use turnstile_scene::{
    Bounds, Cell, Driver, Grid, MemoryStore, Observer, Ray, Scene, Streamed, Streaming,
};

#[derive(Event, Serialize, Deserialize)]
#[turnstile(name = "scenes::Walk", with(input))]
struct Walk(i8);

/// Sums up what a player has seen of the others.
#[derive(Component, Clone, Default, Serialize, Deserialize)]
#[turnstile(saved, name = "scenes::Memory")]
struct Memory(f32);

#[derive(Event, Serialize, Deserialize)]
#[turnstile(name = "scenes::Shout", with(reliable, from_client))]
struct Shout(u32);

/// Sums up the shouts and the notices.
#[derive(Resource, Clone, Default, Serialize, Deserialize)]
#[turnstile(saved, name = "scenes::Noise")]
struct Noise(u32);

const GUEST: ClientId = ClientId(7);

fn at(x: f32) -> Bounds {
    Bounds::around([x, 0.0, 0.0], [0.5; 3])
}

fn walk(inputs: Read<Inputs<Walk>>, owners: ReadStorage<Owner>, mut bounds: WriteStorage<Bounds>) {
    for (owner, bounds) in (&owners, &mut bounds).join() {
        *bounds = bounds.translated([inputs.get(owner.0).map_or(0.0, |it| it.0.into()), 0.0, 0.0]);
    }
}

fn look(past: Past<Bounds>, owners: ReadStorage<Owner>, mut memories: WriteStorage<Memory>) {
    for (owner, memory) in (&owners, &mut memories).join() {
        let hits = past.seen_by(owner.0).all_hits(&Ray::new([-200.0, 0.0, 0.0], [1.0, 0.0, 0.0]));
        memory.0 = hits.iter().map(|it| it.1).sum();
    }
}

fn hear(
    shouts: EventReader<Received<Shout>>,
    notices: EventReader<Notice>,
    mut noise: Write<Noise>,
) {
    noise.0 += shouts.iter().map(|it| it.event.0).sum::<u32>() + notices.iter().len() as u32;
}

fn new_scene(store: MemoryStore) -> Scene {
    let rules =
        Driver::builder().simulate_a(|it| it.add(Stage::Update, (walk, look, hear).in_order()));
    let mut scene = Scene::new(World::new(), rules.build().unwrap());
    let grid = Grid::new([10.0, f32::INFINITY, f32::INFINITY]);
    let streaming =
        Streaming::new(&mut scene.world, grid, store).unwrap().starting_afresh(&mut scene.world);
    let plant =
        |world: &mut World, Cell([x, ..])| _ = world.spawn((at(x as f32 * 10.0 + 5.0), Streamed));
    scene.subsystems.register(streaming.with_generator(plant).waiting()).unwrap();
    scene
}

struct Game {
    scene: Scene,
    server: Server,
    network: SimulatedNetwork,
    guest: Option<(World, Client, SimulatedSocket)>,
}

impl Game {
    fn on(store: MemoryStore) -> Self {
        let (mut scene, mut config) = (new_scene(store), ServerConfig::default());
        scene.world.declare::<Bounds>(|it| interpolated(replicated(it)));
        config.interest = Interest::NearCharacter { enter: 8.0, leave: 8.0 };
        config.hides_absent_players = true;
        let mut server = Server::new(&mut scene.world, config);
        server.on_new_player(|world, _| {
            world.spawn((at(0.0), Observer::new(12.0, 12.0, 0.0), Memory(0.0)))
        });
        let mut network = SimulatedNetwork::new(1);
        network.conditions.delay = 3;
        Self { scene, server, network, guest: None }
    }

    fn join(&mut self) {
        let mut world = World::new();
        world.declare::<Bounds>(|it| interpolated(replicated(it)));
        let client = Client::new(&mut world, ClientConfig::default());
        self.guest = Some((world, client, self.network.connect(GUEST)));
        self.play(60, 0);
    }

    fn tick(&mut self, way: i8, step: impl Step<Scene>) {
        self.server.play(&mut self.scene, &mut self.network, |_| Walk(-way), step).unwrap();
        if let Some((world, client, socket)) = &mut self.guest {
            client.play(world, socket, |_| Walk(way), |world: &mut World| world.run(walk)).unwrap();
            client.interpolate(world, 0.5);
        }
    }

    fn play(&mut self, ticks: u32, way: i8) {
        (0..ticks).for_each(|_| self.tick(way, Scene::step));
    }

    fn seen_by_guest(&self) -> Vec<i32> {
        let bounds = self.guest.as_ref().unwrap().0.read_storage::<Bounds>();
        let mut places = Vec::from_iter(bounds.join().map(|it| it.centre().x as i32));
        places.sort_unstable();
        places
    }

    fn characters_awake(&self) -> usize {
        self.scene.world.read_storage::<Owner>().join().count()
    }
}

#[test]
fn a_guest_sees_what_is_near_its_character_even_after_a_load() {
    let mut game = Game::on(MemoryStore::default());
    game.play(1, 0);
    game.scene.save_slot("alone").unwrap();
    game.join();
    game.play(50, 1);
    game.play(30, 0);
    assert_eq!(game.seen_by_guest(), [45, 50, 55]);

    game.scene.load_slot("alone").unwrap();
    game.play(30, 0);
    assert_eq!(game.seen_by_guest(), [-5, 0, 0, 5]);
}

#[test]
fn a_character_is_dormant_while_its_player_is_away() {
    let mut game = Game::on(MemoryStore::default());
    game.join();
    game.play(50, 1);
    game.play(30, 0);
    game.scene.save_slot("together").unwrap();
    assert_eq!(game.characters_awake(), 2);

    game.guest.as_mut().unwrap().1.disconnect("bye");
    game.play(10, 0);
    assert_eq!(game.characters_awake(), 1);
    game.scene.load_slot("together").unwrap();
    game.play(1, 0);
    assert_eq!(game.characters_awake(), 1);

    game.join();
    assert_eq!((game.characters_awake(), game.seen_by_guest()), (2, vec![45, 50, 55]));
}

#[test]
fn a_new_game_leaves_the_cells_of_the_last_exit_and_keeps_the_slots() {
    let (store, trees) =
        (MemoryStore::default(), |it: &Game| it.scene.world.read_storage::<Streamed>().count());
    let mut game = Game::on(store.clone());
    game.play(3, 0);
    let planted = trees(&game);
    game.scene.world.spawn((at(1.0), Streamed));
    game.scene.save_slot("one more").unwrap();
    drop(game);

    let mut game = Game::on(store);
    game.play(3, 0);
    assert_eq!(trees(&game), planted);
    game.scene.load_slot("one more").unwrap();
    assert_eq!(trees(&game), planted + 1);
}

#[test]
fn a_copy_with_no_server_replays_each_tick_from_its_snapshot_and_its_inputs() {
    let (mut game, mut ticks) = (Game::on(MemoryStore::default()), Vec::new());
    game.join();
    for tick in 0..120 {
        if tick == 30 {
            game.scene.world.spawn(at(3.0));
        }
        let (world, client, _) = game.guest.as_mut().unwrap();
        match tick {
            10 | 11 | 40 => world.fetch_mut::<Outbox>().send(To::Server, Shout(100)),
            110 => client.disconnect("bye"),
            _ => {}
        }
        game.tick(if tick < 60 { 1 } else { -1 }, |scene: &mut Scene| {
            let (world, schedules) = scene.simulation();
            let start = (Snapshot::take(world, schedules).unwrap(), FrameInputs::of(world));
            scene.step().map(|()| ticks.push((start, scene.world.checksum())))
        });
    }

    assert_eq!(game.scene.world.fetch::<Noise>().0, 303);
    let mut copy = new_scene(MemoryStore::default());
    for ((snapshot, inputs), checksum) in ticks.iter().rev() {
        let (world, schedules) = copy.simulation();
        snapshot.restore(world, schedules).unwrap();
        inputs.give_to(world);
        copy.step().unwrap();
        assert_eq!(copy.world.checksum(), *checksum);
    }
    copy.close().unwrap();
}

#[test]
fn a_game_that_reads_arrivals_is_saved_before_its_first_tick() {
    let mut scene = new_scene(MemoryStore::default());
    let (world, schedules) = scene.simulation();
    Snapshot::take(world, schedules).unwrap();
    scene.save_slot("new game").unwrap();
    scene.load_slot("new game").unwrap();
}
