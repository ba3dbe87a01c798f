//! The subsystem, as its user sees it.

mod rounds;

use std::{collections::BTreeMap, fmt};

use turnstile_ecs::{event::Events, prelude::*};

use super::{
    Cell, CellPin, CellStore, Cells, Grid, Observer, PersistentId, StreamError, Streamed,
    Transition, cells::Versions, dormancy::Parked, identity::Directory, interest::Want,
    members::Members, worker::Worker,
};
use crate::{
    phase::{Boundary, Witness},
    spatial::Bounds,
    subsystem::{HookResult, Methods, Subsystem},
};

type Generator = dyn FnMut(&mut World, Cell) + Send;

/// Keeps the cells near [`Observer`]s in memory, and the others in a [`CellStore`].
///
/// Register it as the subsystem `streaming`, which works at the boundary, or call
/// [`update`](Self::update) once in each frame. **Only [`flush`](Self::flush) makes anything
/// last**, so call it before dropping this. Its methods take the world that it was made for, and may panic
/// on another.
///
/// Each cell is a save, so the world must know a cell's types before it reads that cell.
///
/// # Faults
///
/// An error names its cell, and the update does the rest.
///
/// | Fault | Result |
/// |---|---|
/// | A write fails, as on a full disk | The cell stays in memory, dormant. Entities go only when the store has exactly them |
/// | A read fails, or the file is damaged | The cell stays Outer, and is never written. Entities that enter it wait in memory. Each file has a CRC-32 |
/// | The process is killed, or ends without a flush | A `FolderStore` has every cell as of the last flush that committed. No entity is lost or doubled |
///
/// # Snapshots and saves
///
/// They hold the zones with the entities. The store does not rewind, so:
///
/// - A cell stays in memory while a snapshot from before its load is alive. With a ring of snapshots, it
///   leaves that much later.
/// - The frame at which a cell leaves thus depends on which snapshots live. Peers that compare checksums
///   should be [`waiting`](Self::waiting), with a budget of 0 unloads.
/// - A saved game is a `Save` of the world, made straight after `flush`, and the store as of that flush. So
///   copy the folder to keep a game past the next flush, and load it with a new `Streaming` on that copy.
/// - `delete_all`, or loading a save that was made without streaming, empties the cells that are in
///   memory, and they are written so.
///
/// # Costs
///
/// | What | Cost |
/// |---|---|
/// | An update | The cells in range of each observer and in memory, and each word in which `Bounds` were borrowed mutably or a parent changed |
/// | Between Inner and Margin | A toggle of each component in the cell. The budget does not limit this |
/// | A load | A merge, or the generator, in the frame. Reading, checking and decoding are on one other thread |
/// | An unload | A clone of the cell and its deletion, in the frame. Encoding and writing are on that thread. Unless it is `waiting`, the frame also clones and encodes the cell once more, to see that nobody has edited it |
/// | Memory | About 50 bytes for each streamed entity in memory, and nothing for an Outer cell |
/// | Disk | A cell is written whole each time that it leaves, changed or not |
pub struct Streaming {
    grid: Grid,
    worker: Worker,
    generator: Option<Box<Generator>>,
    max_loads: usize,
    max_unloads: usize,
    waits: bool,
    members: Members,
    directory: Directory,
    versions: Versions,
    wants: BTreeMap<Cell, Want>,
    /// The cells that have failed, each with the number of updates for which it is left alone.
    resting: BTreeMap<Cell, u32>,
    /// Of the latest call.
    transitions: Vec<Transition>,
    first_error: Option<StreamError>,
}

impl Streaming {
    /// Prepares a world, and starts the thread that reads and writes. Call it before the world's first
    /// snapshot, and before loading a save.
    pub fn new(world: &mut World, grid: Grid, store: impl CellStore) -> Result<Self, StreamError> {
        if Snapshot::exists_of(world) {
            return Err(StreamError::EarlierSnapshot);
        }
        let worker = Worker::start(Box::new(store)).map_err(StreamError::NoThread)?;
        world.register::<Bounds>();
        world.register::<CellPin>();
        world.register::<Observer>();
        world.register::<Parked>();
        world.register::<PersistentId>();
        world.register::<Streamed>();
        world.links_mut::<ChildOf>();
        world.declare_event::<Transition>(|it| it.saved("turnstile_scene::Transition"));
        world.declare_resource::<Cells>(|it| it.saved("turnstile_scene::Cells"));
        let mut versions = Versions::default();
        versions.note(&world.entry::<Cells>().or_insert_with(Cells::default));
        Ok(Self {
            grid,
            worker,
            generator: None,
            max_loads: 8,
            max_unloads: 8,
            waits: false,
            members: Members::default(),
            directory: Directory::default(),
            versions,
            wants: BTreeMap::new(),
            resting: BTreeMap::new(),
            transitions: Vec::new(),
            first_error: None,
        })
    }

    /// Has `generate` fill each cell that the store does not have, when an observer or a pin first wants
    /// it. It runs in the frame, in place of a load, and spawns [`Streamed`] entities. `maintain` follows, so
    /// observers see them before they fall dormant.
    ///
    /// After a rollback it may be asked again, so let it depend on the cell alone.
    #[must_use]
    pub fn with_generator(self, generate: impl FnMut(&mut World, Cell) + Send + 'static) -> Self {
        Self { generator: Some(Box::new(generate)), ..self }
    }

    /// How many cells one update may load, and how many it may unload. Both start at 8. With no unloads,
    /// cells stay in memory for good.
    ///
    /// The nearest are read first.
    #[must_use]
    pub fn with_budget(self, loads: usize, unloads: usize) -> Self {
        Self { max_loads: loads, max_unloads: unloads, ..self }
    }

    /// Has each update wait for the reads and writes that it starts. Then frames and handles do not
    /// depend on the store's speed.
    #[must_use]
    pub fn waiting(self) -> Self {
        Self { waits: true, ..self }
    }

    /// One frame's work: follows the observers and what has moved, and loads and unloads within the budget.
    ///
    /// After an error it does the rest. It returns the first, and logs the others. A cell that has failed
    /// is tried again 60 updates later.
    pub fn update(&mut self, world: &mut World) -> Result<(), StreamError> {
        // The world may run no schedule.
        world.get_mut().into_iter().for_each(Events::<Transition>::age);
        self.resting.retain(|_, updates| {
            *updates -= 1;
            *updates > 0
        });
        self.call(world, |this, world| {
            this.follow_observers(world);
            this.exchange(world, this.waits);
        })
    }

    /// Updates and waits until every cell is where it is wanted, as at a loading screen. Cells that have
    /// failed are tried once more.
    pub fn catch_up(&mut self, world: &mut World) -> Result<(), StreamError> {
        self.resting.clear();
        self.call(world, |this, world| {
            this.follow_observers(world);
            while this.exchange(world, true) {}
        })
    }

    /// Writes every cell that has anything in memory, [commits](CellStore::commit) the store, and waits for
    /// that. Their entities stay. After `Ok`, the store has each streamed entity exactly once.
    ///
    /// If a cell fails, nothing is committed.
    pub fn flush(&mut self, world: &mut World) -> Result<(), StreamError> {
        self.call(world, Self::write_all)
    }

    /// The entity with this id, awake or dormant, if it is in memory.
    pub fn find(&mut self, world: &World, id: PersistentId) -> Option<Entity> {
        self.directory.find(world, id)
    }

    /// What the latest `update`, `catch_up` or `flush` did, in order. Systems get the same as events.
    ///
    /// A restore or a load makes no transition: compare with [`Cells`] after one.
    pub fn transitions(&self) -> &[Transition] {
        &self.transitions
    }

    fn call(
        &mut self,
        world: &mut World,
        work: impl FnOnce(&mut Self, &mut World),
    ) -> Result<(), StreamError> {
        self.transitions.clear();
        self.versions.note(&world.fetch::<Cells>());
        work(self, world);
        self.versions.note(&world.fetch::<Cells>());
        self.first_error.take().map_or(Ok(()), Err)
    }
}

impl Subsystem for Streaming {
    fn name(&self) -> &'static str {
        "streaming"
    }

    fn boundary(&mut self, world: &mut World, _: Witness<'_, Boundary>) -> HookResult {
        Ok(self.update(world)?)
    }
}

impl Methods for Streaming {}

impl fmt::Debug for Streaming {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Streaming")
            .field("grid", &self.grid)
            .field("budget", &(self.max_loads, self.max_unloads))
            .field("waits", &self.waits)
            .finish_non_exhaustive()
    }
}
