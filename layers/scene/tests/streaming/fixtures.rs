//! Stores that every later release must open. Never write them anew: a new format gets new files
//! beside them.
//!
//! `village` is a folder of `.cell` files, with the save of its world. `town` is a database of the same
//! entities, with two slots and an exit.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::mpsc,
};

use serde::{Deserialize, Serialize};
use tempfile::TempDir;
use turnstile_ecs::prelude::*;
use turnstile_scene::*;

use crate::support::get;

#[derive(Component, Clone, Serialize, Deserialize)]
#[turnstile(saved, name = "name")]
struct Name(String);

#[derive(Component, Clone, Debug, Serialize, Deserialize)]
#[turnstile(saved, name = "lamp", version = 2)]
struct Lamp(u16);

#[derive(Component, Clone, Portable)]
#[turnstile(saved, name = "watches")]
struct Watches(Vec<Entity>);

#[derive(Clone, Serialize, Deserialize)]
struct Owes(u32);

impl Relation for Owes {
    const MANY_TARGETS: bool = true;
}

/// It had been unloaded by the flush, as had `FIELD` and `WILDS`.
const INN: Cell = Cell([-1, 0, -2]);
/// It was Inner at the flush.
const GATE: Cell = Cell([0, 0, 0]);
/// It was Margin at the flush.
const KEEP: Cell = Cell([1, 0, 0]);
/// All that it had was deleted.
const FIELD: Cell = Cell([3, 0, -1]);
/// A sheep strayed there, and the generator has yet to fill it.
const WILDS: Cell = Cell([-50, 0, 400]);

const PLAYER: PersistentId = PersistentId(u64::MAX);

/// What there is once every cell is Inner. The generator adds only the weed.
const VILLAGE: [&str; 12] = [
    "attic; disabled Lamp(40); children [bat]",
    "bat",
    "cellar; Lamp(15)",
    "dog; [6.0, 0.0, 6.0] to [7.0, 1.0, 7.0] on 1; streamed",
    "guard; [2.0, 0.0, 2.0] to [3.0, 2.0, 3.0] on 1; streamed; MeshClass(2); \
     watches [dog, lord, player, nobody]; owes [30 to lord, 4 to dog]",
    "inn; [-8.0, 0.0, -18.5] to [-2.0, 6.0, -12.0] on 6; streamed; PersistentId(1); MeshClass(7); \
     watches [bat]; children [attic, cellar]",
    "lord; [14.0, 9.0, 4.0] to [15.0, 11.0, 5.0] on 1; streamed; PersistentId(2)",
    "player; [5.0, 0.0, 5.0] to [5.0, 2.0, 5.0] on 1; PersistentId(18446744073709551615); \
     sees 1.0 2.0 0.5",
    "recruit; dormant; [8.0, 0.0, 8.0] to [9.0, 2.0, 9.0] on 1; streamed",
    "sheep; [-496.0, 0.0, 4004.0] to [-495.0, 1.0, 4005.0] on 1; streamed",
    "statue; dormant; [-9.0, 0.0, -11.0] to [-8.0, 3.0, -10.5] on 1; streamed",
    "weed of cell (-50, 0, 400)",
];

fn path_of(name: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "tests", "fixtures", name].iter().collect()
}

/// A store writes to its folder, so it never gets the fixture itself.
fn copy_of_folder(name: &str) -> TempDir {
    let copy = TempDir::new().unwrap();
    for file in fs::read_dir(path_of(name)).unwrap().map(Result::unwrap) {
        fs::write(copy.path().join(file.file_name()), fs::read(file.path()).unwrap()).unwrap();
    }
    copy
}

/// All that an entity has, with names in place of handles.
fn describe(world: &World, entity: Entity) -> String {
    let name = |it| match world.is_alive(it) {
        true => get::<Name>(world, it).unwrap().0,
        false => "nobody".to_owned(),
    };
    let list = |what: &str, items: Vec<String>| {
        (!items.is_empty()).then(|| format!("{what} [{}]", items.join(", ")))
    };
    let area = |it: Bounds| {
        let [min, max] = [it.min(), it.max()].map(<[f32; 3]>::from);
        format!("{min:?} to {max:?} on {}", it.layers())
    };
    let sight = |it: Observer| format!("sees {:?} {:?} {:?}", it.inner, it.margin, it.hysteresis);
    let (entities, lamps) = (world.entities(), world.read_storage::<Lamp>());
    let disabled = (&entities, lamps.disabled()).join().find(|it| it.0 == entity);
    let (debts, family) = (world.links::<Owes>(), world.links::<ChildOf>());
    let debts = debts.targets(entity).with_data();
    let watched = get::<Watches>(world, entity).into_iter().flat_map(|it| it.0);
    let parts = [
        Some(name(entity)),
        entities.is_dormant(entity).then(|| "dormant".to_owned()),
        get(world, entity).map(area),
        get(world, entity).map(|Streamed| "streamed".to_owned()),
        get::<PersistentId>(world, entity).map(|it| format!("{it:?}")),
        get::<MeshClass>(world, entity).map(|it| format!("{it:?}")),
        get(world, entity).map(sight),
        get::<Lamp>(world, entity).map(|it| format!("{it:?}")),
        disabled.map(|(_, lamp)| format!("disabled {lamp:?}")),
        list("watches", watched.map(name).collect()),
        list("owes", debts.map(|(to, debt)| format!("{} to {}", debt.0, name(to))).collect()),
        list("children", family.sources(entity).map(name).collect()),
    ];
    Vec::from_iter(parts.into_iter().flatten()).join("; ")
}

struct Game {
    world: World,
    streaming: Streaming,
}

impl Game {
    fn on(folder: &Path) -> Self {
        let mut world = World::new();
        world.register::<Lamp>();
        world.register::<MeshClass>();
        world.register::<Name>();
        world.register::<Watches>();
        world.declare_relation::<Owes>(|it| it.saved("owes"));
        let grid = Grid::new([10.0, f32::INFINITY, 10.0]);
        let streaming = Streaming::new(&mut world, grid, FolderStore::open(folder).unwrap());
        let sow = |world: &mut World, cell| _ = world.spawn(Name(format!("weed of {cell}")));
        Self { world, streaming: streaming.unwrap().with_generator(sow) }
    }

    fn spawn_player(&mut self) -> Entity {
        let area = Bounds::new([5.0, 0.0, 5.0], [5.0, 2.0, 5.0]);
        self.world.spawn((Name("player".into()), area, PLAYER, Observer::new(1.0, 2.0, 0.5)))
    }

    fn wake(&mut self, cells: &[Cell]) {
        self.world.spawn_batch(cells.iter().map(|&cell| CellPin(cell, Zone::Inner)));
        self.streaming.catch_up(&mut self.world).unwrap();
    }

    /// Every entity but the pins, awake or dormant.
    fn contents(&mut self) -> Vec<String> {
        let mut all = Save::of(&mut self.world, []).unwrap().entities().to_vec();
        all.retain(|&it| get::<CellPin>(&self.world, it).is_none());
        let mut lines = Vec::from_iter(all.into_iter().map(|it| describe(&self.world, it)));
        lines.sort();
        lines
    }
}

fn contents_of(folder: &Path) -> Vec<String> {
    let mut game = Game::on(folder);
    game.spawn_player();
    // The guard comes before the lord whom he watches.
    game.wake(&[GATE]);
    game.wake(&[INN, KEEP, FIELD, WILDS]);
    game.contents()
}

#[test]
fn the_folder_opens_in_a_new_world_and_then_needs_its_files_no_more() {
    let folder = copy_of_folder("village");
    drop(FolderStore::open(&folder).unwrap());
    for file in fs::read_dir(path_of("village")).unwrap() {
        fs::remove_file(folder.path().join(file.unwrap().file_name())).unwrap();
    }
    assert_eq!(contents_of(folder.path()), VILLAGE);
}

#[test]
fn the_folder_is_whole_after_any_one_of_its_cells_has_been_written_anew() {
    for cell in [INN, GATE, KEEP, FIELD] {
        let folder = copy_of_folder("village");
        let mut game = Game::on(folder.path());
        let player = game.spawn_player();
        game.world.remove_bundle::<Observer>(player);
        game.wake(&[cell]);
        game.streaming.close(&mut game.world, []).unwrap();
        assert_eq!(contents_of(folder.path()), VILLAGE, "{cell}");
    }
}

#[test]
fn the_folder_is_not_claimed_for_another_grid() {
    let folder = copy_of_folder("village");
    let store = FolderStore::open(&folder).unwrap();
    let refusal = Streaming::new(&mut World::new(), Grid::new([7.0; 3]), store);
    assert!(matches!(refusal, Err(StreamError::OtherGrid { .. })));
    assert_eq!(contents_of(folder.path()), VILLAGE);
}

#[test]
fn the_database_opens_in_a_new_world() {
    let folder = copy_of_folder("town");
    assert_eq!(contents_of(folder.path()), VILLAGE);
}

#[test]
fn the_slots_and_the_exit_of_the_database_open() {
    let folder = copy_of_folder("town");
    let mut game = Game::on(folder.path());
    assert!(game.streaming.slots().iter().map(|it| &it.name).eq(["away", "home"]));
    for slot in [Some("home"), None, Some("away")] {
        match slot {
            Some(slot) => _ = game.streaming.load_slot(slot, &mut game.world, []).unwrap(),
            None => assert!(game.streaming.resume(&mut game.world, []).unwrap()),
        }
        game.wake(&[INN, GATE, KEEP, FIELD, WILDS]);
        assert_eq!(game.contents(), VILLAGE, "{slot:?}");
    }
}

#[test]
fn the_folder_opens_as_a_kill_would_leave_it() {
    let folder = copy_of_folder("village");
    let path = |name: &str| folder.path().join(name);
    fs::create_dir(path("flushed")).unwrap();
    fs::rename(path("-1_0_-2.cell"), path("flushed/-1_0_-2.cell")).unwrap();
    fs::create_dir(path("unflushed")).unwrap();
    for stale in ["-1_0_-2.cell", "unflushed/0_0_0.cell", "draft"] {
        fs::write(path(stale), "never to be read").unwrap();
    }
    assert_eq!(contents_of(folder.path()), VILLAGE);
}

#[test]
fn the_save_opens_with_its_folder() {
    let (folder, save) =
        (copy_of_folder("village"), fs::read(path_of("village.postcard")).unwrap());
    let mut game = Game::on(folder.path());
    Load::in_place(&mut game.world, []).from_bytes(&save).unwrap();

    let world = &game.world;
    let zones = Vec::from_iter(world.fetch::<Cells>().iter());
    assert_eq!(zones, [(GATE, Zone::Inner), (KEEP, Zone::Margin)]);
    let pins = Vec::from_iter(world.read_storage::<CellPin>().join().copied());
    assert_eq!(pins, [CellPin(KEEP, Zone::Margin)]);
    let lord = game.streaming.find(world, PersistentId(2)).unwrap();
    assert!(world.entities().is_dormant(lord));

    let (sender, heard) = mpsc::channel();
    let listen = move |events: EventReader<Transition>| {
        events.iter().for_each(|it| sender.send((it.cell, it.from, it.to)).unwrap());
    };
    let mut schedule = Schedule::builder().add(Stage::Update, listen).build().unwrap();
    schedule.run(&mut game.world).unwrap();
    assert_eq!(Vec::from_iter(heard.try_iter()), [(KEEP, Zone::Inner, Zone::Margin)]);

    game.wake(&[INN, KEEP, FIELD, WILDS]);
    assert_eq!(game.contents(), VILLAGE);
}
