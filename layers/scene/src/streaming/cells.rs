//! Which zone each cell is in, and what the Outer ones hold.

use std::{collections::BTreeMap, sync::Arc};

use serde::{Deserialize, Serialize};
use turnstile_ecs::prelude::*;

use super::{
    Cell, StreamError,
    ledger::{Ledger, Record},
    versions::Versions,
};

/// How present a cell is. They are ordered from `Outer` up to `Inner`.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub enum Zone {
    /// It is in the store.
    #[default]
    Outer,
    /// It is in memory, and its entities are dormant.
    Margin,
    /// It simulates.
    Inner,
}

/// An event: a cell has moved to a neighbouring zone. Each way between Outer and Inner is two of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Transition {
    /// Which cell.
    pub cell: Cell,
    /// Where it was. From `Outer`, it has been loaded.
    pub from: Zone,
    /// Where it is. At `Outer`, it has been written and its entities are gone.
    pub to: Zone,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Status {
    pub(super) zone: Zone,
    /// Where observers and pins would have it. Hysteresis goes by this, and so not by the disk's speed.
    pub(super) wanted: Zone,
    /// The generator has yet to fill it, as only entities that strayed have been there.
    pub(super) is_ungenerated: bool,
}

/// Copied on write, so that a snapshot shares it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(from = "Vec<(Cell, Status)>", into = "Vec<(Cell, Status)>")]
struct Statuses(Arc<BTreeMap<Cell, Status>>);

impl From<Vec<(Cell, Status)>> for Statuses {
    fn from(statuses: Vec<(Cell, Status)>) -> Self {
        Self(Arc::new(BTreeMap::from_iter(statuses)))
    }
}

impl From<Statuses> for Vec<(Cell, Status)> {
    fn from(statuses: Statuses) -> Self {
        statuses.0.iter().map(|(&cell, &status)| (cell, status)).collect()
    }
}

/// A resource that has the zone of every cell, and names what the store holds for each Outer one.
/// Snapshots, saves and checksums include it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Cells {
    statuses: Statuses,
    pub(super) versions: Versions,
    /// How many new worlds this game has been taken into. A stored handle is good in the one that wrote it.
    pub(super) epoch: u64,
    /// What a new world has yet to take over from the last one.
    pub(super) inheritance: Option<Record>,
    /// The records that a [`CellPacker`](crate::CellPacker) has put in a save. A world's is empty.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) packed: Vec<(u64, Vec<u8>)>,
}

impl Cells {
    /// Where a cell is now. One that is still being read is `Outer`.
    pub fn zone(&self, cell: Cell) -> Zone {
        self.status(cell).zone
    }

    /// The Inner and Margin cells, in ascending order.
    pub fn iter(&self) -> impl Iterator<Item = (Cell, Zone)> {
        self.statuses().map(|(cell, it)| (cell, it.zone)).filter(|it| it.1 != Zone::Outer)
    }

    pub(super) fn declare(world: &mut World) {
        const NAME: &str = "turnstile_scene::Cells";
        // In version 1, every Outer cell had its original.
        let with_originals = |statuses| Self { statuses, ..Self::default() };
        world.declare_resource::<Self>(|it| {
            it.saved(NAME).version(2).migrate(NAME, 1, with_originals)
        });
    }

    pub(super) fn new(versions: Versions, inheritance: Option<Record>) -> Self {
        Self { versions, inheritance, ..Self::default() }
    }

    /// Has it keep its records in the store, as one that came from a save does not yet.
    pub(super) fn claim_records(&mut self, ledger: &Arc<Ledger>) -> Result<(), StreamError> {
        if !self.versions.is_of(ledger) {
            let versions = self.versions.in_ledger(ledger, |id| ledger.find(id));
            let versions = versions.map_err(|cell| StreamError::CellsGone(Some(cell)))?;
            if let Some(record) = &mut self.inheritance {
                *record = ledger.find(record.id()).ok_or(StreamError::CellsGone(None))?;
            }
            self.versions = versions;
        }
        Ok(())
    }

    pub(super) fn status(&self, cell: Cell) -> Status {
        self.statuses.0.get(&cell).copied().unwrap_or_default()
    }

    /// Of the cells that are in memory, or are wanted there.
    pub(super) fn statuses(&self) -> impl ExactSizeIterator<Item = (Cell, Status)> {
        self.statuses.0.iter().map(|(&cell, &status)| (cell, status))
    }

    pub(super) fn change(&mut self, cell: Cell, change: impl FnOnce(&mut Status)) {
        let before = self.status(cell);
        let mut status = before;
        change(&mut status);
        if status != before {
            let statuses = Arc::make_mut(&mut self.statuses.0);
            match status.zone.max(status.wanted) {
                Zone::Outer => statuses.remove(&cell),
                _ => statuses.insert(cell, status),
            };
        }
    }
}
