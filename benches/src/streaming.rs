//! Saved games of a streamed world, in a database on disk.

use std::time::{Duration, Instant};

use bench_kit::{
    Entry,
    Library::{Reference, Turnstile},
    Routine, Work,
};
use tempfile::TempDir;
use turnstile_ecs::prelude::*;
use turnstile_scene::{
    Bounds, Cell, CellPin, DrawList, Driver, FolderStore, Grid, MeshClass, MeshTable, Scene,
    SpatialIndex, Streamed, Streaming, Zone,
};

#[path = "../../layers/scene/examples/city/model/mod.rs"]
#[allow(dead_code, unused_imports)]
mod model;

use self::model::{Aircraft, City};

const CELLS: i32 = 10_000;
const IN_A_CELL: usize = 16;

pub fn enter(work: Work) -> Vec<Entry> {
    match work {
        Work::SaveSlotAgain => vec![
            Turnstile.entry("turnstile", save_again),
            Reference.entry("turnstile-first", || Routine::fresh(Row::new, Row::save)),
        ],
        Work::FrameWhileSaving => vec![
            Turnstile.entry("turnstile", || frames(Flight::longest_while_saving)),
            Reference.entry("turnstile-median", || frames(Flight::median)),
        ],
        _ => Vec::new(),
    }
}

/// A row of cells, none of which an observer wants.
struct Row {
    world: World,
    streaming: Streaming,
    _folder: TempDir,
}

impl Row {
    fn new() -> Self {
        let (mut world, folder) = (World::new(), TempDir::new().unwrap());
        let store = FolderStore::open(&folder).unwrap();
        let streaming = Streaming::new(&mut world, Grid::new([10.0; 3]), store).unwrap();
        let places = (0..CELLS).flat_map(|x| [x as f32 * 10.0 + 5.0; IN_A_CELL]);
        world.spawn_batch(places.map(|x| (Bounds::around([x, 5.0, 5.0], [1.0; 3]), Streamed)));
        Self { world, streaming, _folder: folder }
    }

    /// The cells that have changed leave, and the slot is committed.
    fn save(&mut self) {
        self.streaming.catch_up(&mut self.world).unwrap();
        self.streaming.save_slot("quick", &mut self.world, []).unwrap();
        self.streaming.wait_for_saves().unwrap();
    }

    fn change_one_in_a_hundred(&mut self) {
        let pins = (0..CELLS).step_by(100).map(|x| CellPin(Cell([x, 0, 0]), Zone::Inner));
        let pins = self.world.spawn_batch(pins);
        self.streaming.catch_up(&mut self.world).unwrap();
        let mut bounds = self.world.write_storage::<Bounds>();
        (&mut bounds).join().for_each(|it| *it = it.on_layers(it.layers().wrapping_add(1)));
        drop(bounds);
        self.world.delete_entities(&pins).unwrap();
    }
}

fn save_again() -> Routine {
    let mut row = Row::new();
    row.save();
    Routine::prepared(row, Row::change_one_in_a_hundred, Row::save)
}

/// The `city` example at a million objects, with frames that do not wait for the store.
struct Flight {
    scene: Scene,
    _folder: TempDir,
}

#[derive(Default)]
struct Views(Vec<DrawList>);

impl turnstile_ecs::OutputResource for Views {}

fn look(
    (city, table): (ReadExpect<City>, Read<MeshTable>),
    (bounds, classes, fleet): (ReadStorage<Bounds>, ReadStorage<MeshClass>, ReadStorage<Aircraft>),
    mut views: Write<Views>,
) {
    let cameras = Vec::from_iter(fleet.join().map(|aircraft| aircraft.camera(&city)));
    table.harvest(&SpatialIndex::of(&bounds), &classes, &cameras, &mut views.0).unwrap();
}

impl Flight {
    fn new() -> Self {
        let (mut world, city, folder) =
            (World::new(), City::new(1_000_000), TempDir::new().unwrap());
        world.insert(city);
        world.insert(model::meshes().unwrap());
        model::take_off(&mut world, &city);
        let store = FolderStore::open(&folder).unwrap();
        let streaming = Streaming::new(&mut world, City::grid(), store).unwrap();
        let streaming = streaming.with_generator(move |world, cell| city.build_block(world, cell));
        let systems = (model::fly, model::drive).in_order();
        let driver = Driver::builder().simulate_a(|it| it.add(Stage::Fixed, systems)).harvest(look);
        let mut scene = Scene::new(world, driver.build().unwrap());
        scene.subsystems.register(streaming).unwrap();
        (0..300).for_each(|_| scene.step().unwrap());
        Self { scene, _folder: folder }
    }

    fn frame(&mut self, saves: bool) -> Duration {
        let start = Instant::now();
        if saves {
            self.scene.save_slot("quick").unwrap();
        }
        self.scene.step().unwrap();
        start.elapsed()
    }

    fn median(&mut self) -> Duration {
        let mut times = [(); 31].map(|()| self.frame(false));
        times.sort_unstable();
        times[15]
    }

    /// From the frame that asks for the save until it is committed.
    fn longest_while_saving(&mut self) -> Duration {
        let mut longest = self.frame(true);
        while self.scene.streaming().unwrap().is_saving() {
            longest = longest.max(self.frame(false));
        }
        longest
    }
}

fn frames(measure: fn(&mut Flight) -> Duration) -> Routine {
    let mut flight = Flight::new();
    Routine::self_timed(move || measure(&mut flight))
}
