//! The subsystem, as its user sees it.

mod exit;
mod replays;
mod rounds;
mod slots;

use std::{collections::BTreeMap, fmt, sync::Arc};

use turnstile_ecs::{event::Events, prelude::*};

use self::{
    exit::{Exit, Play},
    rounds::{Answer, Direction},
};
use super::{
    Cell, CellPin, CellStore, Cells, Grid, Observer, PersistentId, Stored, StreamError, Streamed,
    Transition, Zone,
    archive::{Archive, Name},
    depot::Depot,
    dormancy::{Parked, Seen},
    identity::Directory,
    interest::Want,
    ledger::Ledger,
    members::Members,
    restart::{inherit, replace_stand_ins},
    versions::{Version, Versions},
    worker::Worker,
};
use crate::{
    phase::{Boundary, Witness},
    spatial::Bounds,
    subsystem::{HookResult, Methods, Subsystem},
};

const UPDATES_BEFORE_RETRY: u32 = 60;

type Generator = dyn FnMut(&mut World, Cell) + Send;

/// Keeps the cells near [`Observer`]s in memory, and the others in a [`CellStore`].
///
/// Register it as the subsystem `streaming`, which works at the boundary, or call
/// [`update`](Self::update) once in each frame. Its methods take the world that it was made for.
///
/// Each cell is a save, so the world must know a cell's types before it reads that cell.
///
/// An update loads and unloads only a few cells, as [`with_budget`](Self::with_budget) says. So the cells around an
/// observer that has jumped arrive over several frames. [`catch_up`](Self::catch_up) waits for them all.
///
/// A cell that returns is no news to the simulation, so `OnInsert` and `Added` see each entity once. Leaving a state
/// deletes its `DeleteOnExit` entities wherever they are.
///
/// # What lasts
///
/// | Call | Keeps | For |
/// |---|---|---|
/// | [`save_slot`](Self::save_slot) | The world, its schedules and every cell | [`load_slot`](Self::load_slot) |
/// | [`flush`](Self::flush) | Every cell | The next new world on this store |
/// | [`close`](Self::close), or dropping a [`Scene`](crate::Scene) | Both | The next new world, and [`resume`](Self::resume) |
/// | Dropping this, outside a `Scene` | Every cell, as of the latest update | The next new world |
///
/// A `Streaming` that is dropped cannot reach its world. So outside a `Scene`, each update ends by bringing a
/// [`Backup`](turnstile_ecs::snapshot::Backup) of the world's `saved` components and links up to date.
/// [`without_backup`](Self::without_backup) spares a game that calls `close` this cost.
///
/// A `Snapshot` keeps the cells that it needs in the store, so a restore can cross any unloading. A plain
/// `Save` does so only until it is dropped. Its bytes load while the store still has its cells, as it does for
/// a save made at the latest flush. Otherwise the load is refused, and the world is as it was.
///
/// # Faults
///
/// An error names its cell or its slot, and the update does the rest.
///
/// | Fault | Result |
/// |---|---|
/// | A write fails, as on a full disk | The cell stays in memory, dormant. Entities go only when the store has exactly them |
/// | A read fails, or a record is damaged | The cell stays Outer, and its record stays as it is. Entities that enter it wait in memory |
/// | The process is killed, or panics | Each slot is old or new. A new world gets every cell as of the last flush or exit |
///
/// # Costs
///
/// | What | Cost |
/// |---|---|
/// | An update | The cells in range of each observer and in memory, and each word in which `Bounds` were borrowed mutably or a parent changed |
/// | An update outside a `Scene` | Also a clone of each word of `saved` components that has changed. The backup holds a second copy of them all |
/// | Between Inner and Margin | A toggle of each component in the cell. The budget does not limit this |
/// | A load | A merge, or the generator, in the frame. Reading, checking and decoding are on another thread |
/// | An unload | A clone of the cell and its deletion, in the frame. Encoding and writing are on that thread. Unless it is `waiting`, the frame also clones and hashes the cell once more, to see that nobody has edited it |
/// | Memory | About 50 bytes for each streamed entity in memory, and about 200 for each cell that has been written and each [`Stored`] entity |
/// | Disk | A cell is written whole when it leaves, unless the store has the same already |
/// | A checksum, or a plain `Save` | Also a few numbers for each cell that has been written |
pub struct Streaming {
    grid: Grid,
    generator: Option<Box<Generator>>,
    max_loads: usize,
    max_unloads: usize,
    waits: bool,
    members: Members,
    directory: Directory,
    wants: BTreeMap<Cell, Want>,
    /// The cells that have failed, each with the number of updates for which it is left alone.
    resting: BTreeMap<Cell, u32>,
    /// A cell has one job at a time.
    under_way: BTreeMap<Cell, Direction>,
    /// What each cell in memory was read from. It stays in the store, in case the cell leaves unchanged.
    sources: BTreeMap<Cell, Version>,
    /// Of the latest call.
    transitions: Vec<Transition>,
    errors: Vec<StreamError>,
    /// Why the cells of the last flush or exit cannot be listed.
    damage: Option<String>,
    exit: Exit,
    cell_worker: Worker<Vec<(Cell, Answer)>>,
    /// Apart from the other, so that no cell waits while a whole world is encoded.
    slot_worker: Worker<Result<(), StreamError>>,
    /// Those that no call has returned yet.
    failed_saves: Vec<StreamError>,
    ledger: Arc<Ledger>,
    /// Last, so that it can remove the records that the other fields name.
    depot: Arc<Depot>,
}

impl Streaming {
    /// Prepares a world, and starts the threads that read and write. Call it before the world's first
    /// snapshot, and before loading a save.
    ///
    /// The world gets the cells of the store's last flush or exit. For a new game, call
    /// [`starting_afresh`](Self::starting_afresh).
    pub fn new(world: &mut World, grid: Grid, store: impl CellStore) -> Result<Self, StreamError> {
        if Snapshot::exists_of(world) {
            return Err(StreamError::EarlierSnapshot);
        }
        let cell_worker = Worker::start("turnstile cells").map_err(StreamError::NoThread)?;
        let slot_worker = Worker::start("turnstile slots").map_err(StreamError::NoThread)?;
        let archive = Archive::open(Box::new(store), grid)?;
        let (ledger, latest) = (archive.ledger().clone(), archive.game(&Name::Latest).cloned());
        let damage = latest.as_ref().and_then(|it| it.versions.clone().err());
        declare_types(world);
        let mut cells = world.entry::<Cells>().or_insert_with(|| {
            let (body, versions) = latest.map(|it| (it.body, it.versions.ok())).unzip();
            Cells::new(versions.flatten().unwrap_or_else(|| Versions::empty(&ledger)), body)
        });
        cells.claim_records(&ledger)?;
        drop(cells);
        let depot = Depot::new(archive);
        slots::vet_loads(world, &ledger, &depot);
        replays::lend_store(world, &depot);
        Ok(Self {
            grid,
            generator: None,
            max_loads: 8,
            max_unloads: 8,
            waits: false,
            members: Members::default(),
            directory: Directory::default(),
            wants: BTreeMap::new(),
            resting: BTreeMap::new(),
            under_way: BTreeMap::new(),
            sources: BTreeMap::new(),
            transitions: Vec::new(),
            errors: Vec::new(),
            damage,
            exit: Exit::default(),
            cell_worker,
            slot_worker,
            failed_saves: Vec::new(),
            ledger,
            depot,
        })
    }

    /// Begins a new game: the world gets none of the cells of the last flush or exit. Slots stay, and so does the
    /// game that [`resume`](Self::resume) loads, until this one ends.
    ///
    /// # Panics
    /// If the world has had an update or a load, or is not the one that was given to [`new`](Self::new).
    #[must_use]
    #[track_caller]
    pub fn starting_afresh(self, world: &mut World) -> Self {
        let cells = world.get_mut::<Cells>().filter(|_| self.exit.play == Play::NotBegun);
        let cells = cells
            .expect("call `starting_afresh` right after `Streaming::new`, with the same world");
        *cells = Cells::new(Versions::empty(&self.ledger), None);
        self
    }

    /// Has `generate` fill each cell that the store does not have, when an observer or a pin first wants
    /// it. It runs in the frame, in place of a load, and spawns [`Streamed`] entities. `maintain` follows, so
    /// observers see them before they fall dormant.
    ///
    /// After a rollback it may be asked again, so let it depend on the cell alone.
    #[must_use]
    pub fn with_generator(
        mut self,
        generate: impl FnMut(&mut World, Cell) + Send + 'static,
    ) -> Self {
        self.generator = Some(Box::new(generate));
        self
    }

    /// How many cells one update may load, and how many it may unload. Both start at 8. With no unloads,
    /// cells stay in memory for good.
    ///
    /// The nearest are read first.
    #[must_use]
    pub fn with_budget(mut self, loads: usize, unloads: usize) -> Self {
        (self.max_loads, self.max_unloads) = (loads, unloads);
        self
    }

    /// Has each update wait for the reads and writes that it starts. Then frames and handles do not
    /// depend on the store's speed, and the inspector can replay them. Give the inspector's copy of the game a
    /// [`MemoryStore`](crate::MemoryStore): a replay reads its cells from the real game's store.
    #[must_use]
    pub fn waiting(mut self) -> Self {
        self.waits = true;
        self
    }

    /// Keeps no backup of the world, so that dropping this keeps nothing since the last flush. It is for a game that
    /// always calls [`close`](Self::close). A [`Scene`](crate::Scene) needs no backup, and keeps none.
    #[must_use]
    pub fn without_backup(mut self) -> Self {
        self.attend();
        self
    }

    /// One frame's work: calls `maintain`, follows the observers and what has moved, and loads and unloads
    /// within the budget.
    ///
    /// After an error it does the rest. It returns the first, and [keeps the others](Self::other_errors). A cell that has failed
    /// is tried again 60 updates later.
    pub fn update(&mut self, world: &mut World) -> Result<(), StreamError> {
        self.with_lent_store(world, Self::update_on_own_store)
    }

    fn update_on_own_store(&mut self, world: &mut World) -> Result<(), StreamError> {
        // The world may run no schedule.
        world.get_mut().into_iter().for_each(Events::<Transition>::age);
        self.resting.retain(|_, updates| {
            *updates -= 1;
            *updates > 0
        });
        self.call(world, |this, world| {
            this.exchange(world, (this.max_loads, this.max_unloads), this.waits);
        })
    }

    /// Updates and waits until every cell is where it is wanted, as at a loading screen. Cells that have
    /// failed are tried once more.
    pub fn catch_up(&mut self, world: &mut World) -> Result<(), StreamError> {
        self.resting.clear();
        self.call(world, |this, world| {
            // Each round looks at every cell, so their number must not grow with the cells'.
            let cells =
                world.fetch::<Cells>().statuses().len() + this.members.occupied_cells().len();
            let raise =
                |budget: usize| if budget == 0 { 0 } else { budget.max(32).max(cells / 16) };
            while this.exchange(world, (raise(this.max_loads), raise(this.max_unloads)), true) {}
        })
    }

    /// The entity with this id, awake or dormant, if it is in memory.
    pub fn find(&mut self, world: &World, id: PersistentId) -> Option<Entity> {
        self.directory.present(world, id)
    }

    /// The same, or its handle if it is [`Stored`]. A new world has those from its first update on.
    pub fn find_anywhere(&mut self, world: &World, id: PersistentId) -> Option<Entity> {
        self.directory.present_or_stored(world, id)
    }

    /// What the latest `update` or `catch_up` did, in order. Systems get the same as events.
    ///
    /// A restore or a load makes no transition: compare with [`Cells`] after one.
    pub fn transitions(&self) -> &[Transition] {
        &self.transitions
    }

    /// The errors of the latest `update`, `catch_up` or `wait_for_saves`, after the one that it returned.
    pub fn other_errors(&self) -> &[StreamError] {
        &self.errors
    }

    fn call(
        &mut self,
        world: &mut World,
        work: impl FnOnce(&mut Self, &mut World),
    ) -> Result<(), StreamError> {
        self.transitions.clear();
        self.errors.clear();
        self.prepare(world)?;
        self.follow_observers(world);
        let play = if self.wants.is_empty() { Play::Idle } else { Play::Played };
        self.exit.play = self.exit.play.max(play);
        work(self, world);
        for (id, holders) in self.directory.new_duplicates(world) {
            self.report(StreamError::DuplicateId(id, holders));
        }
        self.prepare_for_drop(world);
        let cells = world.fetch::<Cells>();
        self.sources.retain(|&cell, _| cells.zone(cell) != Zone::Outer);
        self.collect_saves(false);
        self.first_error()
    }

    /// A slot that was not saved comes first, since only the caller can try that again.
    fn first_error(&mut self) -> Result<(), StreamError> {
        self.errors.splice(..0, self.failed_saves.drain(..));
        if self.errors.is_empty() { Ok(()) } else { Err(self.errors.remove(0)) }
    }

    /// Leaves nothing pending in the world, and gives it what it has yet to get from the store.
    fn prepare(&mut self, world: &mut World) -> Result<(), StreamError> {
        let cells = world.get_mut::<Cells>().ok_or(StreamError::OtherWorld)?;
        cells.claim_records(&self.ledger)?;
        if let Some(record) = cells.inheritance.clone() {
            let body = match &self.damage {
                Some(cause) => Err(cause.as_str().into()),
                None => self.depot.archive().records.read(record.id()).map_err(Into::into),
            };
            let outcome = body.and_then(|body| inherit(world, &body, &mut self.directory));
            outcome.map_err(StreamError::UnloadableStart)?;
        }
        // Or an entity that is waiting to be deleted could be written, and return.
        world.maintain();
        replace_stand_ins(world, &mut self.directory);
        Ok(())
    }

    fn report(&mut self, error: StreamError) {
        self.resting.extend(error.cell().map(|cell| (cell, UPDATES_BEFORE_RETRY)));
        self.errors.push(error);
    }
}

fn register_types(world: &mut World) {
    world.register::<Bounds>();
    world.register::<CellPin>();
    world.register::<Observer>();
    world.register::<Parked>();
    world.register::<PersistentId>();
    world.register::<Seen>();
    world.register::<Stored>();
    world.register::<Streamed>();
    world.links_mut::<ChildOf>();
}

fn declare_types(world: &mut World) {
    register_types(world);
    world.declare_event::<Transition>(|it| it.saved("turnstile_scene::Transition"));
    Cells::declare(world);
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
