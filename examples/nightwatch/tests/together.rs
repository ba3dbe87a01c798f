//! The game's features in combination: a host and a guest, behind a link with a round trip of 200 ms.

use std::{
    fs, io,
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use glam::Vec2;
use nightwatch::{
    bot,
    guest::Guest,
    headless::sight_of,
    host::{Host, scene_for_replays},
    options::ENEMIES,
    rules::{
        bestiary::Bestiary,
        controls::Controls,
        damage::Health,
        guns::Gun,
        heroes::Hero,
        inventory::{Inventory, Item, Pickup},
        looks::Look,
        map,
        monsters::Monster,
        night::{Beacon, LIVES, Night, TICKS_TO_LIGHT},
        physics::{Body, Obstacle, Pose, Velocity, placed},
    },
};
use serde_json::{Value, json};
use turnstile_ecs::{prelude::*, snapshot::RecordedInput};
use turnstile_inspect::Recording;
use turnstile_net::{
    Characters, ClientId, Inputs, OwnEntities, SimulatedNetwork, SimulatedSocket, Smoothed,
};
use turnstile_scene::{Cell, CellStore, MemoryStore, PersistentId, Streamed};

const GUEST: ClientId = ClientId(1);

fn idle(_: &World) -> Controls {
    Controls::default()
}

struct Game {
    host: Host,
    network: SimulatedNetwork,
    guest: Option<(Guest, SimulatedSocket)>,
}

impl Game {
    fn on(store: impl CellStore) -> Self {
        let mut network = SimulatedNetwork::new(1);
        network.conditions.delay = 6;
        Self { host: Host::new(store, Path::new(ENEMIES), 1).unwrap(), network, guest: None }
    }

    /// Late in the night, so that every kind of monster comes soon.
    fn late() -> Self {
        let mut game = Self::on(MemoryStore::default());
        game.play(10, idle, idle);
        game.world().fetch_mut::<Night>().ticks = 100_000;
        game
    }

    fn without_monsters() -> Self {
        let mut game = Self::on(MemoryStore::default());
        game.world().insert(Bestiary::default());
        game.play(10, idle, idle);
        game
    }

    fn join(&mut self) {
        self.guest = Some((Guest::new().unwrap(), self.network.connect(GUEST)));
        self.play(90, idle, idle);
    }

    fn play(
        &mut self,
        ticks: u32,
        host: impl Fn(&World) -> Controls,
        guest: impl Fn(&World) -> Controls,
    ) {
        for _ in 0..ticks {
            self.host.tick(&mut self.network, &host).unwrap();
            self.host.server.interpolate(&self.host.scene.world, 0.5);
            if let Some((it, socket)) = &mut self.guest {
                it.tick(socket, &guest).unwrap();
                it.client.interpolate(&it.world, 0.5);
            }
        }
    }

    fn world(&mut self) -> &mut World {
        &mut self.host.scene.world
    }

    fn guest(&self) -> &Guest {
        &self.guest.as_ref().unwrap().0
    }

    fn hero(&self, player: ClientId) -> Entity {
        self.host.scene.world.fetch::<Characters>().get(player).unwrap()
    }

    fn get<T: Component + Copy>(&self, entity: Entity) -> T {
        *self.host.scene.world.component(entity).unwrap()
    }

    fn put(&mut self, player: ClientId, at: Vec2) {
        let hero = self.hero(player);
        self.world().insert_bundle(hero, placed(at, 0.0)).unwrap();
    }

    /// Pauses until the guest has caught up, and returns what both sides then see around its hero.
    #[track_caller]
    fn agreed_sight(&mut self) -> String {
        self.play(40, |_| Controls { pauses: true, ..Controls::default() }, idle);
        let mirror = &self.guest().world;
        let seen = sight_of(mirror, OwnEntities::of(mirror).iter().next().unwrap());
        assert_eq!(seen, sight_of(&self.host.scene.world, self.hero(GUEST)));
        seen
    }

    fn call(&mut self, method: &str, params: Value) -> Value {
        let request = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params });
        let response =
            self.host.inspector.as_mut().unwrap().call(&mut self.host.scene, &request.to_string());
        let response: Value = serde_json::from_str(&response).unwrap();
        response.get("result").unwrap_or_else(|| panic!("{response}")).clone()
    }
}

#[test]
fn a_guest_predicts_its_dash_into_a_corner_exactly() {
    let mut game = Game::without_monsters();
    for (y, angle) in [(1.0, -0.8), (-1.0, 0.8)] {
        let wall = Body::Block { half_size: Vec2::new(1.7, 0.4) };
        game.world().spawn((placed(Vec2::new(4.0, y + 0.6), angle), wall, Obstacle, Look::Wall));
    }
    game.join();
    let (before, hero) = (game.guest().client.corrections(), game.hero(GUEST));
    let (start, dash) = (game.get::<Pose>(hero).at, |_: &World| Controls {
        dashes: true,
        ..Controls::new(Vec2::X, Vec2::X)
    });

    game.play(3, idle, dash);
    let mirror = &game.guest().world;
    let predicted =
        mirror.component::<Pose>(OwnEntities::of(mirror).iter().next().unwrap()).unwrap().at;
    assert!(predicted.x > start.x + 0.5 && game.get::<Pose>(hero).at == start);

    game.play(150, idle, dash);
    let end = game.get::<Pose>(hero).at;
    assert!((3.0..4.5).contains(&end.x), "the walls have not stopped it at {end}");
    assert_eq!(game.guest().client.corrections(), before);
}

#[test]
fn a_guest_hits_what_its_screen_shows() {
    let mut game = Game::without_monsters();
    game.join();
    let centre = game.get::<Pose>(game.hero(GUEST)).at;
    let target = game.world().spawn((Look::Bomb, Body::Ball { radius: 0.3 }, Health::new(1000)));
    let aim = |world: &World| {
        let (shown, looks) = (world.read_storage::<Smoothed<Pose>>(), world.read_storage::<Look>());
        let seen =
            (&shown, &looks).join().find(|it| *it.1 == Look::Bomb).map(|it| it.0.at - centre);
        Controls { fires: seen.is_some(), ..Controls::new(Vec2::ZERO, seen.unwrap_or(Vec2::X)) }
    };
    // It circles by its own width in three ticks, and the guest is over twelve behind.
    for tick in 0..160 {
        let at = centre + Vec2::from_angle(tick as f32 * 0.05) * 4.0;
        game.world().insert_bundle(target, placed(at, 0.0)).unwrap();
        game.play(1, idle, aim);
    }
    let shots = game.get::<Gun>(game.hero(GUEST)).shots;
    assert!(shots > 8);
    assert_eq!(u32::from(game.get::<Health>(target).lost), 10 * shots);
}

#[test]
fn a_load_takes_a_connected_guest_back_too() {
    let mut game = Game::late();
    game.host.save("alone").unwrap();
    game.join();
    game.play(200, bot::play, bot::play);
    let saved = game.agreed_sight();
    game.host.save("together").unwrap();
    game.play(100, bot::play, bot::play);
    assert_ne!(game.agreed_sight(), saved);

    game.host.load("together").unwrap();
    assert_eq!(game.agreed_sight(), saved);

    game.host.load("alone").unwrap();
    game.agreed_sight();
    assert!(game.get::<Pose>(game.hero(GUEST)).at.length() < 2.0);

    game.host.new_game(2).unwrap();
    game.play(20, bot::play, bot::play);
    game.agreed_sight();
    let looks = [ClientId::HOST, GUEST].map(|it| game.get::<Look>(game.hero(it)));
    assert_eq!(looks, [0, 1].map(|number| Look::Hero { number }));
    assert_eq!(game.world().fetch::<Night>().ticks, 20);
    assert_eq!(game.world().read_storage::<Beacon>().count(), 5);
}

#[test]
fn a_fight_goes_on_from_a_slot_as_it_first_did() {
    let mut game = Game::late();
    game.play(240, bot::play, idle);
    game.host.save("1").unwrap();
    let mut play_on = |loads: bool| {
        if loads {
            game.host.load("1").unwrap();
        }
        // The first ticks fire no shot, since the picture is still of before the load.
        game.play(3, idle, idle);
        game.play(200, bot::play, idle);
        (game.world().checksum(), game.get::<Health>(game.hero(ClientId::HOST)).lost)
    };
    assert_eq!(play_on(false), play_on(true));
}

#[test]
fn a_crate_stays_where_it_was_pushed_while_its_cell_is_stored() {
    let mut game = Game::without_monsters();
    let pushed = game.world().spawn((
        placed(Vec2::new(1.5, 0.3), 0.0),
        map::supply_crate(),
        Streamed,
        PersistentId(1),
    ));
    game.play(25, |_| Controls::new(Vec2::X, Vec2::X), idle);
    game.play(120, idle, idle);
    game.join();
    game.play(60, idle, idle);
    let left = game.get::<Pose>(pushed);
    assert!(left.at.x > 2.5 && left.angle != 0.0, "{left:?}");
    let (home, seen) = (game.get::<Pose>(game.hero(GUEST)).at, game.agreed_sight());
    let things = |sight: String| sight.split(',').next().unwrap().to_owned();

    let host_home = game.get::<Pose>(game.hero(ClientId::HOST)).at;
    [ClientId::HOST, GUEST].into_iter().for_each(|it| game.put(it, Vec2::new(300.0, 0.0)));
    game.agreed_sight();
    assert!(game.world().read_storage::<Pose>().get_dormant(pushed).is_none());
    assert!(
        game.guest().world.read_storage::<Pose>().join().all(|it| it.at.distance(left.at) > 10.0)
    );

    game.put(ClientId::HOST, host_home);
    game.put(GUEST, home);
    assert_eq!(things(game.agreed_sight()), things(seen));
    assert_eq!(game.get::<Pose>(pushed), left);
}

#[test]
fn the_inspector_replays_a_fight_exactly_and_rewinds_it_for_all() {
    let mut game = Game::late();
    game.join();
    game.play(120, bot::play, bot::play);
    game.host.inspect();
    let (then, frame) = (game.agreed_sight(), game.host.inspector.as_ref().unwrap().frame());
    game.play(60, bot::play, bot::play);
    // Cells are stored, and then read again.
    for x in [300.0, 0.0] {
        [ClientId::HOST, GUEST].into_iter().for_each(|it| game.put(it, Vec2::new(x, 0.0)));
        game.play(20, bot::play, bot::play);
    }

    let hero = game.hero(GUEST);
    let entity = format!("{}v{}", hero.id(), hero.generation().id());
    let mut writers = Vec::new();
    for frame in (frame + 1..frame + 100).step_by(2) {
        let blame = game.call(
            "history.who_changed",
            json!({ "entity": entity, "component": "Pose", "frame": frame }),
        );
        assert_eq!(blame["exact"], true, "{blame}");
        writers.extend(blame["changes"].as_array().unwrap().iter().map(|it| it["name"].clone()));
    }
    assert!(writers.contains(&json!("move_heroes")), "{writers:?}");

    game.call("time.rewind", json!({ "frame": frame }));
    assert_eq!(game.agreed_sight(), then);
    game.call("time.resume", json!({}));
    game.play(30, bot::play, bot::play);
    assert_ne!(game.agreed_sight(), then);
}

#[test]
fn a_recording_replays_a_join_a_journey_a_load_and_a_new_game() {
    let mut game = Game::late();
    game.host.inspect();
    game.join();
    [ClientId::HOST, GUEST].into_iter().for_each(|it| game.put(it, Vec2::new(300.0, 0.0)));
    game.play(20, bot::play, bot::play);
    game.host.save("far").unwrap();
    game.play(20, bot::play, bot::play);
    game.host.load("far").unwrap();
    game.play(20, bot::play, bot::play);
    game.host.new_game(2).unwrap();
    game.play(20, bot::play, bot::play);

    let file = game.host.inspector.as_ref().unwrap().recording().unwrap().to_bytes();
    let (recording, mut copy) = (Recording::from_bytes(&file).unwrap(), scene_for_replays());
    assert!(recording.frames().count() >= 170);
    recording.replay(&mut copy).unwrap();
    assert_eq!(copy.world.checksum(), game.world().checksum());
}

#[test]
fn a_recording_holds_the_players_controls_and_opens_on_another_host() {
    let mut game = Game::without_monsters();
    game.join();
    game.host.inspect();
    let walk = |way: Vec2| move |_: &World| Controls::new(way, way);
    game.play(2, walk(Vec2::X), walk(Vec2::Y));
    let size =
        |game: &Game| game.host.inspector.as_ref().unwrap().recording().unwrap().to_bytes().len();
    let short = size(&game);
    game.play(30, walk(Vec2::X), walk(Vec2::Y));
    assert!(size(&game) < short + 30 * 1000, "{} bytes after {short}", size(&game));

    let recording = game.host.inspector.as_ref().unwrap().recording().unwrap();
    recording.replay(scene_for_replays()).unwrap();

    // Another host opens it, and can ask about it.
    let mut other = Game::without_monsters();
    other.host.inspect();
    other.play(1, idle, idle);
    let data = game.call("recording.download", json!({}))["data"].clone();
    other.call("recording.upload", json!({ "data": data }));
    other.call("recording.open", json!({}));
    let hero = game.hero(GUEST);
    let entity = format!("{}v{}", hero.id(), hero.generation().id());
    let blame = other.call("history.who_changed", json!({ "entity": entity, "component": "Pose" }));
    assert_eq!(
        (&blame["exact"], &blame["changes"][0]["name"]),
        (&json!(true), &json!("move_heroes"))
    );
}

#[test]
fn the_stored_form_of_a_ticks_inputs_still_opens() {
    let mut game = Game::without_monsters();
    let (name, input) = game.world().attached::<RecordedInput>().next().unwrap();
    let controls = turnstile_ecs::Value::of(&Controls { aim: 9, ..Controls::default() }).unwrap();
    let stored = turnstile_ecs::Value::List(vec![7.into(), false.into(), 1.into(), controls]);
    (input.give)(game.world(), &stored).unwrap();

    let inputs = game.world().fetch::<Inputs<Controls>>();
    assert_eq!((name, inputs.tick(), inputs.get(GUEST).unwrap().aim), (Some("Controls"), 7, 9));
}

#[test]
fn a_new_game_after_a_load_is_as_a_fresh_one() {
    let first_sight = |game: &mut Game| {
        game.play(30, idle, idle);
        sight_of(&game.host.scene.world, game.hero(ClientId::HOST))
    };
    let mut game = Game::on(MemoryStore::default());
    let fresh = first_sight(&mut game);
    game.world().spawn((placed(Vec2::new(3.0, 0.0), 0.0), map::supply_crate(), Streamed));
    game.put(ClientId::HOST, Vec2::new(300.0, 0.0));
    game.play(20, idle, idle);
    game.host.save("far").unwrap();
    game.host.load("far").unwrap();
    game.play(5, idle, idle);

    game.host.new_game(1).unwrap();
    assert_eq!(first_sight(&mut game), fresh);
}

#[test]
fn a_new_game_reads_the_enemies_again_and_a_mistake_there_costs_nothing() {
    let file = Path::new(env!("CARGO_TARGET_TMPDIR")).join("edited-enemies.ron");
    let edit = |from, to| fs::write(&file, fs::read_to_string(ENEMIES).unwrap().replace(from, to));
    fs::copy(ENEMIES, &file).unwrap();
    let mut game = Game::on(MemoryStore::default());
    game.host = Host::new(MemoryStore::default(), &file, 1).unwrap();
    game.play(10, idle, idle);

    edit("speed: 3, points: 10", "sped: 3, points: 10").unwrap();
    let before = game.world().checksum();
    assert!(game.host.new_game(1).unwrap_err().to_string().contains("`speed`"));
    assert_eq!(game.world().checksum(), before);

    edit("points: 10", "points: 77").unwrap();
    game.host.new_game(1).unwrap();
    game.play(600, idle, idle);
    let points = Vec::from_iter(game.world().read_storage::<Monster>().join().map(|it| it.points));
    assert!(!points.is_empty() && points.iter().all(|&it| it == 77), "{points:?}");
}

#[test]
fn a_guest_picks_up_and_uses_items_and_keeps_them_while_away() {
    let mut game = Game::without_monsters();
    game.join();
    game.put(GUEST, Vec2::new(4.5, 0.0));
    let (hero, medkit) = (game.hero(GUEST), Item::Medkit);
    game.world().spawn((
        Pickup(medkit),
        Look::Pickup(medkit),
        placed(Vec2::new(5.0, 2.0), 0.0),
        Velocity::default(),
    ));
    game.world().insert_bundle(hero, Health { most: 100, lost: 70 }).unwrap();
    game.play(1, idle, |_| Controls { uses: Some(medkit), ..Controls::default() });
    game.play(1, idle, |_| Controls { uses: Some(Item::Bomb), ..Controls::default() });
    game.play(40, idle, idle);
    assert_eq!(game.get::<Health>(hero).lost, 20);

    game.guest.as_mut().unwrap().0.client.disconnect("bye");
    let (guest, socket) = game.guest.as_mut().unwrap();
    assert!(guest.tick(socket, idle).unwrap_err().to_string().contains("bye"));
    game.guest = None;
    game.play(10, idle, idle);
    assert_eq!(game.world().read_storage::<Hero>().join().count(), 1);

    game.join();
    let carried = Vec::from_iter(
        game.guest().world.read_storage::<Inventory>().join().map(|it| (it.medkits, it.bombs)),
    );
    assert_eq!(carried, [(1, 1)]);
}

#[test]
fn the_night_ends_with_the_last_life_or_the_last_beacon() {
    let mut game = Game::without_monsters();
    let hero = game.hero(ClientId::HOST);
    game.host.save("start").unwrap();
    for lives in (0..LIVES).rev() {
        assert!(game.get::<Hero>(hero).is_up() && game.get::<Health>(hero).lost == 0);
        game.world().insert_bundle(hero, Health { most: 100, lost: 100 }).unwrap();
        game.play(181, idle, idle);
        assert_eq!(game.world().fetch::<Night>().lives, lives);
    }
    assert!(game.world().fetch::<Night>().is_over() && !game.get::<Hero>(hero).is_up());

    game.host.load("start").unwrap();
    let places = game.world().run(|poses: ReadStorage<Pose>, mut beacons: WriteStorage<Beacon>| {
        (&mut beacons).join().for_each(|it| it.kindled_ticks = TICKS_TO_LIGHT - 5);
        Vec::from_iter((&poses, &beacons).join().map(|it| it.0.at))
    });
    for at in places {
        assert!(!game.world().fetch::<Night>().is_over());
        game.put(ClientId::HOST, at + Vec2::X * 3.0);
        game.play(5, idle, idle);
    }
    assert!(game.world().fetch::<Night>().is_won());
}

/// Flips a bit of all that it reads, once it has been told to.
struct Rotting(MemoryStore, Arc<AtomicBool>);

impl CellStore for Rotting {
    fn read(&mut self, key: Cell) -> io::Result<Option<Vec<u8>>> {
        let mut bytes = self.0.read(key)?;
        bytes
            .iter_mut()
            .flat_map(|it| it.last_mut())
            .for_each(|it| *it ^= u8::from(self.1.load(Relaxed)));
        Ok(bytes)
    }

    fn write(&mut self, key: Cell, bytes: &[u8]) -> io::Result<()> {
        self.0.write(key, bytes)
    }

    fn commit(&mut self) -> io::Result<()> {
        self.0.commit()
    }
}

#[test]
fn a_damaged_slot_is_refused_and_the_game_goes_on() {
    let rots = Arc::new(AtomicBool::new(false));
    let mut game = Game::on(Rotting(MemoryStore::default(), rots.clone()));
    game.play(10, idle, idle);
    game.host.save("1").unwrap();
    game.play(10, idle, idle);

    rots.store(true, Relaxed);
    let error = game.host.load("1").unwrap_err().to_string();
    assert!(error.contains("slot `1` cannot be loaded") && error.contains("damaged"), "{error}");
    game.play(10, idle, idle);
    assert_eq!(game.world().fetch::<Night>().ticks, 30);
}
