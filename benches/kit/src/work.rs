//! The pieces of work, described without reference to any library.

use crate::{population::Population, scene};

/// Entities touched by one iteration of a structural change.
pub const BATCH: usize = 10_000;
/// Systems in a frame of empty or tiny systems.
pub const SYSTEMS: usize = 100;
/// Entities that the join of a small system matches.
pub const SMALL_MATCHES: usize = 20;
/// Entities that the join of a tiny system matches.
pub const TINY_MATCHES: usize = 10;
/// Components written between two reads of the changes.
pub const CHANGES: usize = 10;
/// Events sent and read in one frame.
pub const EVENTS: u32 = 100_000;

#[derive(Clone, Copy)]
pub enum Work {
    Join(Join),
    /// A frame of [`churn`](crate::frames::churn), in the default storage.
    Churn(Population),
    /// A frame of [`regroup`](crate::frames::regroup), on so many entities.
    Regroup(usize),
    /// Sum column 0 of every entity, by handle, in random order.
    Lookup(Population, Storage),
    /// Give [`BATCH`] entities a third component, then take it away.
    AddRemove,
    /// The same through a queue, applied after each half.
    AddRemoveDeferred,
    /// Switch a component off and on. A library that cannot do so adds and removes it.
    Toggle,
    /// Spawn [`BATCH`] entities of three components, then delete them, one at a time, in a world
    /// that knows 15 component types.
    SpawnDelete,
    /// The same through Turnstile's spawner. The peers do as before.
    SpawnDeleteBySpawner,
    /// The same in a world that knows 300 types, beside the one that knows 15.
    SpawnDeleteAmongManyTypes,
    /// The same through a queue, applied after each half. A join finds what to delete.
    SpawnDeleteDeferred,
    /// Spawn [`BATCH`] entities of four components into an empty world, in one call.
    SpawnBatch,
    Mandelbrot,
    /// The two-term join in the default storage, split across threads.
    ParallelJoin(Population),
    /// A frame of [`SYSTEMS`] systems that share no data, and each do one short
    /// [`link`](crate::kernels::link).
    IndependentSystems,
    /// A frame of [`SYSTEMS`] systems that have no data and no body.
    EmptySystems(Executor),
    /// A frame of the 40 [`small_systems!`](crate::small_systems), in the default storage.
    SmallSystems,
    /// A frame of [`SYSTEMS`] systems on the specs API, one after another, that each join two
    /// columns of [`TINY_MATCHES`] entities.
    TinySystems,
    /// A frame in which one system sends [`EVENTS`] events, and another sums as many.
    Events(Sending, Delivery),
    /// Two independent chains of [`link`](crate::kernels::link)s.
    Chains,
    /// Write [`CHANGES`] tracked components by handle, then find them as changes.
    ReadChanges(Population),
    /// A two-term join that writes a tracked component.
    WriteTracked(Population),
    /// A two-term join in the default storage and a read of its journal, beside the join alone.
    WriteJournalled(Population, Style),
    /// A part of the specs API that other libraries lack, on so many entities.
    Specs(SpecsOnly, usize),
    /// Draw, use and return an uncontended ticket for one storage.
    Ticket,
    /// A frame of a game, with about so many entities.
    Game(Title, usize, Executor),
    /// The same on the global pool, beside the frame on one thread.
    GameBesideOneThread(Title, usize),
    /// A frame of the battle with one of Turnstile's features on, beside the frame with it off.
    GameWith(Feature, usize),
    /// A frame of the battle on the specs API.
    SpecsGame(usize, Executor),
    /// A frame of [`propagate`](crate::gameplay::transforms::propagate).
    Propagate(Tree, Moving),
    /// Spawn a tree of [`BATCH`] nodes, then delete its root.
    SpawnDeleteTree,
    /// Give another parent to some of [`BATCH`] siblings.
    MoveChildren,
    /// [`AddRemove`](Self::AddRemove), with a reaction to each insertion and each removal.
    React(Reactor),
    /// Find entities by value, beside a `HashMap` with this hasher.
    FindByValue(Hasher),
    /// Change a few indexed values, beside building a map anew.
    KeepIndexUp,
    /// Make [`BATCH`] entities of four components from a template, beside doing so from bundles.
    Instantiate(Prefab),
    /// Something of the inspector, beside the frame without it.
    Inspect(Inspection),
    /// One tick of replication, on the server or on its client.
    Replicate(crate::net::Match),
    /// A client's first view of so many entities, beside one of a tenth as many.
    FirstView(usize),
    /// Take a snapshot and restore an earlier one, after some components were written.
    Rewind(Written),
    /// Compare two snapshots that differ in 100 of so many entities, beside 100 of 10,000.
    Compare(usize),
    /// Save so many entities in the binary format, and load them into an empty world.
    SaveAndLoad(usize),
    /// Flush a million rows of 64 bytes to the GPU, beside plain writes.
    Mirror(Dirty),
    /// Save a slot after 1% of 10,000 cells have changed, beside the first save.
    SaveSlotAgain,
    /// The longest frame of a streamed city while a slot is saved, beside its median frame.
    FrameWhileSaving,
    /// Spatial queries.
    Scene(scene::Layout, scene::Task),
}

/// Which game is played.
#[derive(Clone, Copy, Debug)]
pub enum Title {
    Battle,
    Meadow,
}

#[derive(Clone, Copy)]
pub enum Inspection {
    /// No page and no history.
    Idle,
    /// The entities that change are of one kind, or else scattered.
    History {
        is_scattered: bool,
    },
    /// On a million entities, beside the same with no page.
    PageOpen,
    WhoChanged,
}

/// The rows that have changed before a flush.
#[derive(Clone, Copy)]
pub enum Dirty {
    Nothing,
    /// A random 1%.
    Scattered,
    /// The same, in a `WatchedStorage`.
    ScatteredWatched,
    /// 1%, side by side.
    Together,
    All,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Written {
    /// All four components of one kind of entity, which is 1% of the world.
    RareKind,
    All,
}

#[derive(Clone, Copy)]
pub struct Join {
    pub population: Population,
    pub shape: Shape,
    pub style: Style,
    pub storage: Storage,
}

impl Join {
    pub fn two_terms(population: Population) -> Self {
        Self { population, shape: Shape::Terms(2), style: Style::ForEach, storage: Storage::Vec }
    }
}

/// Which columns a join reads. It always writes column 0.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    /// From 1 to 6 columns of `[f32; 2]`.
    Terms(usize),
    /// Two columns of `[f32; 3]`.
    Wide3,
    /// Two columns of `[f32; 16]`.
    Wide16,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    ForEach,
    For,
}

/// Only the specs lineage has this choice. The other libraries ignore it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Storage {
    Vec,
    Dense,
    /// What a plain `#[derive(Component)]` picks. On the specs API, that is `Dense`.
    Default,
    /// Dense, and reached through a `Group` where there is one.
    Grouped,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sending {
    OneByOne,
    Batch,
}

/// When Turnstile's reader gets an event. bevy's gets it in the same frame.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Delivery {
    NextFrame,
    SameFrame,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Executor {
    Parallel,
    Sequential,
    /// A library runs in parallel. bevy enters both of its executors, since either may win.
    Either,
}

#[derive(Clone, Copy)]
pub enum SpecsOnly {
    Flagged,
    DerefFlagged,
    Restricted,
    LendGet,
    Entries,
    Save,
    Load,
}

#[derive(Clone, Copy)]
pub enum Feature {
    SharedDispatcher,
    SharedSchedule,
    Profiling,
    ViewObserver,
}

#[derive(Clone, Copy)]
pub enum Tree {
    /// Three levels below the root, with about 46 children for each parent.
    Wide,
    /// 813 chains of 123 nodes below the root.
    Deep,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Moving {
    All,
    /// A random 1% of the leaves, and others in each frame.
    FewLeaves,
}

#[derive(Clone, Copy)]
pub enum Reactor {
    Hook,
    Observer,
}

#[derive(Clone, Copy)]
pub enum Hasher {
    Std,
    Fx,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Prefab {
    Single,
    /// A root and three children.
    Tree,
}

/// Expands to `$join!(width; name column, ...)` for the columns that a [`Shape`] reads.
#[macro_export]
macro_rules! by_shape {
    ($shape:expr, $join:ident) => {
        match $shape {
            $crate::work::Shape::Terms(1) => $join!(2;),
            $crate::work::Shape::Terms(2) => $join!(2; b 1),
            $crate::work::Shape::Terms(3) => $join!(2; b 1, c 2),
            $crate::work::Shape::Terms(4) => $join!(2; b 1, c 2, d 3),
            $crate::work::Shape::Terms(5) => $join!(2; b 1, c 2, d 3, e 4),
            $crate::work::Shape::Terms(6) => $join!(2; b 1, c 2, d 3, e 4, f 5),
            $crate::work::Shape::Terms(terms) => panic!("no join has {terms} terms"),
            $crate::work::Shape::Wide3 => $join!(3; b 1),
            $crate::work::Shape::Wide16 => $join!(16; b 1),
        }
    };
}

/// Expands to `$each!(column)` for 15 columns.
#[macro_export]
macro_rules! fifteen_columns {
    ($each:ident) => {
        $crate::fifteen_columns!($each: 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14)
    };
    ($each:ident: $($column:literal)*) => {{ $($each!($column);)* }};
}

/// Expands to a chain of 40 systems, each a `$join::<WRITTEN, READ>` that also reads column 0, and
/// so matches one bundle.
#[macro_export]
macro_rules! small_systems {
    ($join:ident) => {
        $crate::small_systems!($join: 6 1, 7 1, 8 1, 9 1, 10 2, 11 2, 12 2, 13 2)
    };
    ($join:ident: $($written:literal $read:literal),*) => {{
        let eight = || ($($join::<$written, $read>,)*).chain();
        (eight(), eight(), eight(), eight(), eight()).chain()
    }};
}

/// Expands to a routine that runs `$body` on each item of `$iter`, in the given [`Style`].
/// The statements in braces come first in every iteration.
#[macro_export]
macro_rules! walk {
    ($style:expr, { $($open:tt)* }, $iter:expr, |$item:pat_param| $body:expr) => {
        match $style {
            $crate::work::Style::ForEach => $crate::Routine::repeat(move || {
                $($open)*
                $iter.for_each(|$item| $body);
            }),
            $crate::work::Style::For => $crate::Routine::repeat(move || {
                $($open)*
                for $item in $iter {
                    $body;
                }
            }),
        }
    };
}
