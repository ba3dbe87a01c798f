//! A client with a bot at the keys, and its bad link to the server.

use std::collections::BTreeSet;

use fastrand::Rng;
use turnstile_ecs::prelude::*;
use turnstile_net::{Client, ClientId, Owner, Received, SimulatedLink, Smoothed, SpawnKey};
use turnstile_scene::{PersistentId, Scene};

use super::game::{self, Kind, Place, ROAD, Shorn, Steer};

/// The sheep whose shearing the server has announced.
#[derive(Default)]
pub struct Heard(pub BTreeSet<PersistentId>);

fn listen(news: EventReader<Received<Shorn>>, mut heard: Write<Heard>) {
    heard.0.extend(news.iter().map(|it| it.event.0));
}

pub struct Player {
    pub id: ClientId,
    pub scene: Scene,
    pub client: Client,
    pub up: SimulatedLink,
    pub down: SimulatedLink,
    /// Whether it has ever spawned a dog ahead of the server.
    pub has_foreseen_a_dog: bool,
    predicted: Schedule,
    dice: Rng,
    way: i32,
}

impl Player {
    pub fn new(id: ClientId, dice: &mut Rng) -> Self {
        let phases = game::client_phases().simulate_a(|it| it.add(Stage::Update, listen));
        let mut scene = Scene::new(game::new_world(), phases.build().unwrap());
        let client = Client::new(&mut scene.world, Default::default());
        let [up, down] = [(); 2].map(|()| {
            let mut link = SimulatedLink::new(dice.u64(..));
            let bad = &mut link.conditions;
            (bad.loss, bad.duplication, bad.delay, bad.jitter) = (0.25, 0.1, 2, 3);
            link
        });
        let (predicted, dice) = (game::predicted_schedule(), dice.fork());
        Self { id, scene, client, up, down, has_foreseen_a_dog: false, predicted, dice, way: 1 }
    }

    pub fn tick(&mut self) {
        let Self { scene, client, up, down, predicted, dice, way, .. } = self;
        down.tick(|packet| client.receive(packet));
        client.update(&mut scene.world);
        match own_place(&mut scene.world) {
            Some(0) => *way = 1,
            Some(ROAD) => *way = -1,
            _ => {}
        }
        let steer = || Steer { way: *way, whistles: dice.u32(..10) == 0 };
        client.predict(&mut scene.world, steer, |world| predicted.run(world).unwrap()).unwrap();
        client.interpolate(&scene.world, 0.0);
        scene.step().unwrap();
        client.send(&mut scene.world, |packet| up.send(packet));
        self.has_foreseen_a_dog |= !scene.world.read_storage::<SpawnKey>().is_empty();
    }

    /// It holds once nothing has moved for a while.
    pub fn assert_shows_each_place(&self) {
        let world = &self.scene.world;
        let (shown, places) =
            (world.read_storage::<Smoothed<Place>>(), world.read_storage::<Place>());
        assert!(shown.join().map(|it| **it).eq(places.join().copied()));
    }
}

fn own_place(world: &mut World) -> Option<i32> {
    world.run(|owners: ReadStorage<Owner>, kinds: ReadStorage<Kind>, places: ReadStorage<Place>| {
        (&owners, &kinds, &places).join().find(|it| *it.1 == Kind::Shepherd).map(|it| it.2.0)
    })
}
