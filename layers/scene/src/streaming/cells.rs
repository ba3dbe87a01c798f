//! Which zone each cell is in, now and in the world's snapshots.

use std::{
    collections::BTreeMap,
    sync::{Arc, Weak},
};

use serde::{Deserialize, Serialize};

use super::Cell;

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

type Statuses = BTreeMap<Cell, Status>;

/// A resource that has the zone of every cell. Snapshots and saves hold it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(from = "Vec<(Cell, Status)>", into = "Vec<(Cell, Status)>")]
pub struct Cells(
    /// Copied on write, so that a snapshot's clone keeps its version alive for [`Versions`] to see.
    Arc<Statuses>,
);

impl Cells {
    /// Where a cell is now. One that is still being read is `Outer`.
    pub fn zone(&self, cell: Cell) -> Zone {
        self.status(cell).zone
    }

    /// The Inner and Margin cells, in ascending order.
    pub fn iter(&self) -> impl Iterator<Item = (Cell, Zone)> {
        self.statuses().map(|(cell, it)| (cell, it.zone)).filter(|it| it.1 != Zone::Outer)
    }

    pub(super) fn status(&self, cell: Cell) -> Status {
        self.0.get(&cell).copied().unwrap_or_default()
    }

    /// Of the cells that are in memory, or are wanted there.
    pub(super) fn statuses(&self) -> impl Iterator<Item = (Cell, Status)> {
        self.0.iter().map(|(&cell, &status)| (cell, status))
    }

    pub(super) fn change(&mut self, cell: Cell, change: impl FnOnce(&mut Status)) {
        let before = self.status(cell);
        let mut status = before;
        change(&mut status);
        if status != before {
            match status.zone.max(status.wanted) {
                Zone::Outer => Arc::make_mut(&mut self.0).remove(&cell),
                _ => Arc::make_mut(&mut self.0).insert(cell, status),
            };
        }
    }
}

impl From<Vec<(Cell, Status)>> for Cells {
    fn from(statuses: Vec<(Cell, Status)>) -> Self {
        Self(Arc::new(Statuses::from_iter(statuses)))
    }
}

impl From<Cells> for Vec<(Cell, Status)> {
    fn from(cells: Cells) -> Self {
        cells.statuses().collect()
    }
}

/// The versions of [`Cells`] that something still holds: the world, or a snapshot.
#[derive(Default)]
pub(super) struct Versions(Vec<Weak<Statuses>>);

impl Versions {
    /// To be called wherever a snapshot may have been taken before, or may be next.
    pub(super) fn note(&mut self, cells: &Cells) {
        let latest = Arc::downgrade(&cells.0);
        self.0.retain(|version| version.strong_count() > 0 && !version.ptr_eq(&latest));
        self.0.push(latest);
    }

    /// Whether a restore could lead to reading this cell again, so that its file must stay as it is.
    pub(super) fn rely_on_file_of(&self, cell: Cell) -> bool {
        let mut versions = self.0.iter().filter_map(Weak::upgrade);
        versions.any(|version| version.get(&cell).is_none_or(|it| it.zone == Zone::Outer))
    }
}
