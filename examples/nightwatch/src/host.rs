//! The game as its host runs it: a streamed scene, a server, and perhaps the inspector.

use std::path::{Path, PathBuf};

use turnstile_ecs::prelude::*;
use turnstile_inspect::Inspector;
use turnstile_net::{Notice, Server, ServerConfig, ServerTransport};
use turnstile_scene::{CellStore, Driver, MemoryStore, Scene, Streaming};

use crate::{
    Outcome,
    rules::{self, bestiary::Bestiary, controls::Controls, heroes, map},
};

pub struct Host {
    pub scene: Scene,
    pub server: Server,
    pub inspector: Option<Inspector>,
    enemies: PathBuf,
    /// The world before it had monsters or a seed, as a save.
    beginning: Vec<u8>,
}

fn new_scene(store: impl CellStore) -> Outcome<Scene> {
    let mut scene = Scene::new(World::new(), Driver::builder().simulate_a(rules::all).build()?);
    let streaming =
        Streaming::new(&mut scene.world, map::grid(), store)?.starting_afresh(&mut scene.world);
    // A tick that waits for its cells comes out the same each time, so the inspector can replay it.
    scene.subsystems.register(streaming.with_generator(map::generate).waiting())?;
    Ok(scene)
}

/// The game with no server and no files, in which a recording can be replayed.
pub fn scene_for_replays() -> Scene {
    new_scene(MemoryStore::default()).expect("the rules make a schedule")
}

impl Host {
    /// The store holds the slots, and the cells that are not in memory.
    pub fn new(store: impl CellStore, enemies: &Path, seed: u64) -> Outcome<Self> {
        let mut scene = new_scene(store)?;

        let mut config = ServerConfig::default();
        config.interest = map::interest();
        config.hides_absent_players = true;
        let mut server = Server::new(&mut scene.world, config);
        server.on_new_player(heroes::spawn);
        server.guess_inputs(|last: Controls| Some(last.held()));

        let (world, schedules) = scene.simulation();
        let beginning = Save::of(world, schedules)?.to_bytes()?;
        let mut host = Self { scene, server, inspector: None, enemies: enemies.into(), beginning };
        host.populate(seed)?;
        Ok(host)
    }

    fn populate(&mut self, seed: u64) -> Outcome {
        let bestiary = Bestiary::load(&mut self.scene.world, &self.enemies)?;
        self.scene.world.insert(bestiary);
        self.scene.world.insert(Random::new(seed));
        Ok(())
    }

    /// From now on, the inspector keeps the latest ticks. It replays them in a scene of its own.
    pub fn inspect(&mut self) -> &mut Inspector {
        self.inspector.insert(Inspector::new(scene_for_replays))
    }

    pub fn tick(
        &mut self,
        transport: &mut dyn ServerTransport,
        controls: impl FnOnce(&World) -> Controls,
    ) -> Outcome<Vec<Notice>> {
        let step = |scene: &mut Scene| match &mut self.inspector {
            Some(inspector) => inspector.run(scene),
            None => scene.step(),
        };
        Ok(self.server.play(&mut self.scene, transport, controls, step)?)
    }

    /// Returns once the slot is on the disk.
    pub fn save(&mut self, slot: &str) -> Outcome {
        self.scene.save_slot(slot)?;
        Ok(self.scene.streaming()?.wait_for_saves()?)
    }

    /// Guests stay connected. Each gets the hero that the slot has for it, or a new one.
    pub fn load(&mut self, slot: &str) -> Outcome {
        self.scene.load_slot(slot)?;
        Ok(())
    }

    /// Reads the monsters' file again. It is tried first, so that a mistake in it leaves the present game as it is.
    pub fn new_game(&mut self, seed: u64) -> Outcome {
        Bestiary::load(&mut World::new(), &self.enemies)?;
        let (world, schedules) = self.scene.simulation();
        Load::in_place(world, schedules).from_bytes(&self.beginning)?;
        self.populate(seed)
    }
}
