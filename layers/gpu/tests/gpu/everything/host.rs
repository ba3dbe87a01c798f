//! A streamed scene that simulates the game, with its snapshots and saved games.

use std::{
    collections::BTreeMap,
    io,
    sync::{Arc, Mutex},
};

use turnstile_ecs::prelude::*;
use turnstile_net::Inputs;
use turnstile_scene::{Cell, CellPin, CellStore, Grid, Scene, Streaming, Zone};

use super::game::{self, CELL, ROAD, Steer};

type Files = BTreeMap<Cell, Vec<u8>>;

#[derive(Clone, Default)]
struct Folder(Arc<Mutex<Files>>);

impl CellStore for Folder {
    fn read(&mut self, cell: Cell) -> io::Result<Option<Vec<u8>>> {
        Ok(self.0.lock().unwrap().get(&cell).cloned())
    }

    fn write(&mut self, cell: Cell, bytes: &[u8]) -> io::Result<()> {
        self.0.lock().unwrap().insert(cell, bytes.to_vec());
        Ok(())
    }

    fn commit(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub struct SavedGame {
    frame: usize,
    slot: String,
}

pub struct Host {
    pub scene: Scene,
    /// How many frames lie behind the world.
    pub frame: usize,
    /// How many cells have been written and let go, in abandoned frames too.
    pub unloads: usize,
    folder: Folder,
    history: Option<History>,
}

impl Host {
    pub fn new(unloads_in_a_frame: usize) -> Self {
        Self::on(Folder::default(), unloads_in_a_frame)
    }

    /// A new process on a copy of this one's store.
    pub fn twin(&mut self, unloads_in_a_frame: usize) -> Self {
        self.scene.streaming().unwrap().wait_for_saves().unwrap();
        let files = self.folder.0.lock().unwrap().clone();
        Self::on(Folder(Arc::new(files.into())), unloads_in_a_frame)
    }

    fn on(folder: Folder, unloads_in_a_frame: usize) -> Self {
        let mut scene = Scene::new(game::new_world(), game::server_phases().build().unwrap());
        game::set_up_server(&mut scene.world);
        let grid = Grid::new([CELL as f32, f32::INFINITY, f32::INFINITY]);
        let streaming = Streaming::new(&mut scene.world, grid, folder.clone()).unwrap();
        let streaming =
            streaming.with_generator(game::generate).with_budget(16, unloads_in_a_frame);
        scene.subsystems.register(streaming.waiting()).unwrap();
        Self { scene, frame: 0, unloads: 0, folder, history: None }
    }

    pub fn step(&mut self, inputs: Inputs<Steer>) {
        self.scene.world.insert(inputs);
        self.scene.step().unwrap();
        self.frame += 1;
        let transitions = self.scene.subsystems.get::<Streaming>().unwrap().transitions();
        self.unloads += transitions.iter().filter(|it| it.to == Zone::Outer).count();
        self.record();
    }

    /// Runs the frames of the log that are still ahead.
    pub fn catch_up(&mut self, log: &[Inputs<Steer>]) {
        log[self.frame..].iter().for_each(|inputs| self.step(inputs.clone()));
    }

    pub fn begin_history(&mut self) {
        self.history = Some(History::new(8));
        self.record();
    }

    fn record(&mut self) {
        let (world, schedules) = self.scene.simulation();
        if let Some(history) = &mut self.history {
            history.record(world, schedules).unwrap();
        }
    }

    /// Goes back so many frames, or as far as it can.
    pub fn roll_back(&mut self, frames: usize) {
        let (world, schedules) = self.scene.simulation();
        self.frame -= self.history.as_mut().unwrap().undo(frames, world, schedules).unwrap();
    }

    pub fn save(&mut self) -> SavedGame {
        let slot = format!("frame {}", self.frame);
        self.scene.save_slot(&slot).unwrap();
        SavedGame { frame: self.frame, slot }
    }

    /// It ends the history, whose frames are of another time.
    pub fn load(&mut self, saved: &SavedGame) {
        (self.history, self.frame) = (None, saved.frame);
        self.scene.load_slot(&saved.slot).unwrap();
    }

    /// Wakes every cell, those in the store too.
    pub fn whole_road(&mut self) -> &World {
        let Scene { world, subsystems, .. } = &mut self.scene;
        world.spawn_batch((-1..=ROAD / CELL).map(|x| CellPin(Cell([x, 0, 0]), Zone::Inner)));
        subsystems.get_mut::<Streaming>().unwrap().catch_up(world).unwrap();
        world
    }
}
