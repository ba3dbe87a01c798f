//! A road along x, in cells of 10, with coins on it and one observer.

use std::{
    collections::BTreeMap,
    io,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst},
    },
};

use serde::{Deserialize, Serialize};
use turnstile_ecs::prelude::*;
use turnstile_scene::*;

#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[turnstile(saved, name = "coin")]
pub struct Coin {
    pub number: u32,
    pub value: u32,
}

pub fn coin(number: u32) -> Coin {
    Coin { number, value: 0 }
}

pub fn grid() -> Grid {
    Grid::new([10.0, f32::INFINITY, f32::INFINITY])
}

pub fn cell(x: i32) -> Cell {
    Cell([x, 0, 0])
}

pub fn at(x: f32) -> Bounds {
    Bounds::around([x, 0.0, 0.0], [0.0; 3])
}

/// From the middle of a cell, that one is Inner and its two neighbours are Margin.
pub fn observer() -> Observer {
    Observer::new(2.0, 12.0, 1.0)
}

/// A store that can be made to fail, or to stand still.
#[derive(Clone, Default)]
pub struct Disk {
    pub cells: MemoryStore,
    pub is_full: Arc<AtomicBool>,
    pub is_unreadable: Arc<AtomicBool>,
    pub writes: Arc<AtomicUsize>,
    pub brake: Arc<Mutex<()>>,
}

impl CellStore for Disk {
    fn read(&mut self, cell: Cell) -> io::Result<Option<Vec<u8>>> {
        drop(self.brake.lock());
        match self.is_unreadable.load(SeqCst) {
            true => Err(io::ErrorKind::PermissionDenied.into()),
            false => self.cells.read(cell),
        }
    }

    fn write(&mut self, cell: Cell, bytes: &[u8]) -> io::Result<()> {
        drop(self.brake.lock());
        if self.is_full.load(SeqCst) {
            return Err(io::ErrorKind::StorageFull.into());
        }
        self.writes.fetch_add(1, SeqCst);
        self.cells.write(cell, bytes)
    }

    fn commit(&mut self) -> io::Result<()> {
        self.cells.commit()
    }
}

pub struct Road {
    pub world: World,
    pub streaming: Streaming,
    pub eye: Entity,
}

impl Road {
    /// The observer is in the middle of cell 0, and nothing is loaded yet.
    pub fn new(store: impl CellStore, configure: impl FnOnce(Streaming) -> Streaming) -> Self {
        let mut world = World::new();
        world.register::<Coin>();
        let streaming = configure(Streaming::new(&mut world, grid(), store).unwrap());
        let eye = world.spawn((at(5.0), observer()));
        Self { world, streaming, eye }
    }

    pub fn in_memory() -> Self {
        Self::new(MemoryStore::default(), Streaming::waiting)
    }

    pub fn drop_coin(&mut self, number: u32, x: f32) -> Entity {
        self.world.spawn((coin(number), at(x), Streamed))
    }

    pub fn put(&mut self, entity: Entity, x: f32) {
        self.world.insert_bundle(entity, at(x)).unwrap();
    }

    pub fn update(&mut self) -> Result<(), StreamError> {
        self.streaming.update(&mut self.world)
    }

    pub fn flush(&mut self) -> Result<(), StreamError> {
        self.streaming.flush(&mut self.world)
    }

    /// Moves the observer, and catches up.
    pub fn try_visit(&mut self, x: f32) -> Result<(), StreamError> {
        self.put(self.eye, x);
        self.streaming.catch_up(&mut self.world)
    }

    #[track_caller]
    pub fn visit(&mut self, x: f32) {
        self.try_visit(x).unwrap();
    }

    pub fn zone(&self, x: i32) -> Zone {
        self.world.fetch::<Cells>().zone(cell(x))
    }

    pub fn awake(&self) -> Vec<u32> {
        awake(&self.world)
    }

    pub fn present(&self) -> Vec<u32> {
        coins(&self.world).into_keys().collect()
    }

    #[track_caller]
    pub fn holder(&self, number: u32) -> Entity {
        coins(&self.world)[&number].0
    }
}

pub fn awake(world: &World) -> Vec<u32> {
    let mut numbers = Vec::from_iter(world.read_storage::<Coin>().join().map(|it| it.number));
    numbers.sort_unstable();
    numbers
}

/// Every coin in memory, awake or dormant, with its holder and its value. None may come twice.
#[track_caller]
pub fn coins(world: &World) -> BTreeMap<u32, (Entity, u32)> {
    let (entities, storage, mut found) = (world.entities(), world.read_storage(), BTreeMap::new());
    for entity in (0..2048).map(|index| entities.entity(index)) {
        if let Some(&Coin { number, value }) = storage.get(entity).or(storage.get_dormant(entity)) {
            assert_eq!(found.insert(number, (entity, value)), None, "coin {number} comes twice");
        }
    }
    found
}
