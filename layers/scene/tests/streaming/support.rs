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

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trades(pub u32);

impl Relation for Trades {
    const MANY_TARGETS: bool = true;
}

#[derive(Component, Clone, Copy, Debug, PartialEq, Portable)]
#[turnstile(saved, name = "aim")]
pub struct Aim(pub Entity);

pub fn get<T: Component + Clone>(world: &World, entity: Entity) -> Option<T> {
    let storage = world.read_storage::<T>();
    storage.get_even_if_dormant(entity).cloned()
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

pub type Records = BTreeMap<Cell, Vec<u8>>;

/// A store that can be looked into, and made to fail or to stand still.
#[derive(Clone, Default)]
pub struct Disk {
    pub records: Arc<Mutex<Records>>,
    pub is_full: Arc<AtomicBool>,
    pub is_unreadable: Arc<AtomicBool>,
    pub bytes_written: Arc<AtomicUsize>,
    pub brake: Arc<Mutex<()>>,
    /// If it is there, it gets what a kill after each change would leave.
    pub moments: Arc<Mutex<Option<Vec<Records>>>>,
}

impl Disk {
    pub fn with(records: Records) -> Self {
        Self { records: Arc::new(records.into()), ..Self::default() }
    }

    pub fn contents(&self) -> Records {
        self.records.lock().unwrap().clone()
    }

    pub fn size(&self) -> usize {
        self.records.lock().unwrap().values().map(Vec::len).sum()
    }

    /// Since the last call.
    pub fn take_bytes_written(&self) -> usize {
        self.bytes_written.swap(0, SeqCst)
    }

    fn change(&self, change: impl FnOnce(&mut Records)) -> io::Result<()> {
        drop(self.brake.lock());
        if self.is_full.load(SeqCst) {
            return Err(io::ErrorKind::StorageFull.into());
        }
        change(&mut self.records.lock().unwrap());
        self.moments.lock().unwrap().iter_mut().for_each(|it| it.push(self.contents()));
        Ok(())
    }
}

impl CellStore for Disk {
    fn read(&mut self, key: Cell) -> io::Result<Option<Vec<u8>>> {
        drop(self.brake.lock());
        match self.is_unreadable.load(SeqCst) {
            true => Err(io::ErrorKind::PermissionDenied.into()),
            false => Ok(self.records.lock().unwrap().get(&key).cloned()),
        }
    }

    fn write(&mut self, key: Cell, bytes: &[u8]) -> io::Result<()> {
        self.bytes_written.fetch_add(bytes.len(), SeqCst);
        self.change(|records| _ = records.insert(key, bytes.to_vec()))
    }

    fn commit(&mut self) -> io::Result<()> {
        Ok(())
    }

    fn remove(&mut self, key: Cell) -> io::Result<()> {
        self.change(|records| _ = records.remove(&key))
    }

    fn keys(&mut self) -> io::Result<Vec<Cell>> {
        Ok(self.records.lock().unwrap().keys().copied().collect())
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
        world.register::<Aim>();
        world.register::<Coin>();
        world.declare_relation::<Trades>(|it| it.saved("trades"));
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

    pub fn on(store: impl CellStore) -> Self {
        Self::new(store, Streaming::waiting)
    }

    /// Waits until it is committed.
    pub fn save(&mut self, slot: &str) -> Result<(), StreamError> {
        self.streaming.save_slot(slot, &mut self.world, [])?;
        self.streaming.wait_for_saves()
    }

    pub fn load(&mut self, slot: &str) -> Result<(), StreamError> {
        self.streaming.load_slot(slot, &mut self.world, []).map(drop)
    }

    pub fn slots(&mut self) -> Vec<String> {
        self.streaming.slots().into_iter().map(|slot| slot.name).collect()
    }

    pub fn set_value(&mut self, number: u32, value: u32) {
        self.world.insert_bundle(self.holder(number), Coin { number, value }).unwrap();
    }

    /// Wakes the road from -1,000 to 1,000, and gives each coin with its value.
    pub fn try_census(&mut self) -> Result<Vec<(u32, u32)>, StreamError> {
        let everywhere = self.world.spawn((at(0.0), Observer::new(1000.0, 1000.0, 0.0)));
        let outcome = self.streaming.catch_up(&mut self.world);
        self.world.delete_entity(everywhere).unwrap();
        outcome.map(|()| coins(&self.world).into_iter().map(|it| (it.0, it.1.1)).collect())
    }

    #[track_caller]
    pub fn census(&mut self) -> Vec<(u32, u32)> {
        self.try_census().unwrap()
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
    for entity in (0..4096).map(|index| entities.entity(index)) {
        if let Some(&Coin { number, value }) = storage.get_even_if_dormant(entity) {
            assert_eq!(found.insert(number, (entity, value)), None, "coin {number} comes twice");
        }
    }
    found
}
