//! What each Outer cell holds, as names of records. The serde types here are part of the format.

use std::{
    collections::BTreeMap,
    fmt,
    sync::{Arc, Weak},
};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{
    Cell,
    ledger::{Ledger, Record},
};

/// One cell at one time. The default is a cell that has never been written.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Version {
    /// Whether it still holds what the store has under the cell's own key, if that is anything.
    pub(super) has_original: bool,
    /// The generator has yet to fill it. While it has its original, that decides.
    pub(super) is_ungenerated: bool,
    /// One, or none if it is empty. A flush adds another for the entities that have strayed into it.
    pub(super) parts: Vec<Part>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Part {
    pub(super) record: Record,
    /// The positions of the entities that have never been awake, as ranges. They are not in the record,
    /// so that waking alone does not change it.
    pub(super) unseen: Vec<(u32, u32)>,
}

impl Default for Version {
    fn default() -> Self {
        Self { has_original: true, is_ungenerated: false, parts: Vec::new() }
    }
}

type Chunk = BTreeMap<Cell, Version>;

/// Clones share every chunk of neighbouring cells that neither has changed, so a snapshot copies nothing.
#[derive(Clone, Default)]
pub(super) struct Versions {
    chunks: Arc<BTreeMap<[i32; 3], Arc<Chunk>>>,
    /// Whose records these are.
    ledger: Weak<Ledger>,
}

fn chunk_of(cell: Cell) -> [i32; 3] {
    cell.0.map(|place| place >> 3)
}

impl Versions {
    pub(super) fn empty(ledger: &Arc<Ledger>) -> Self {
        Self { chunks: Arc::default(), ledger: Arc::downgrade(ledger) }
    }

    pub(super) fn get(&self, cell: Cell) -> Option<&Version> {
        self.chunks.get(&chunk_of(cell))?.get(&cell)
    }

    pub(super) fn of(&self, cell: Cell) -> Version {
        self.get(cell).cloned().unwrap_or_default()
    }

    pub(super) fn set(&mut self, cell: Cell, version: Version) {
        let is_default = version == Version::default();
        if is_default && self.get(cell).is_none() {
            return;
        }
        let chunks = Arc::make_mut(&mut self.chunks);
        let chunk = Arc::make_mut(chunks.entry(chunk_of(cell)).or_default());
        _ = if is_default { chunk.remove(&cell) } else { chunk.insert(cell, version) };
        if chunk.is_empty() {
            chunks.remove(&chunk_of(cell));
        }
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (Cell, &Version)> {
        self.chunks.values().flat_map(|chunk| chunk.iter()).map(|(&cell, version)| (cell, version))
    }

    pub(super) fn is_of(&self, ledger: &Arc<Ledger>) -> bool {
        self.ledger.as_ptr() == Arc::as_ptr(ledger)
    }

    /// The same, with the records that `find` gives in this ledger. It fails with a cell that lacks one.
    pub(super) fn in_ledger(
        &self,
        ledger: &Arc<Ledger>,
        find: impl Fn(u64) -> Option<Record>,
    ) -> Result<Self, Cell> {
        let mut found = Self::empty(ledger);
        for (cell, version) in self.iter() {
            let mut version = version.clone();
            for part in &mut version.parts {
                part.record = find(part.record.id()).ok_or(cell)?;
            }
            found.set(cell, version);
        }
        Ok(found)
    }
}

impl Serialize for Versions {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Vec::from_iter(self.iter()).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Versions {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut versions = Self::default();
        for (cell, version) in Vec::deserialize(deserializer)? {
            versions.set(cell, version);
        }
        Ok(versions)
    }
}

impl fmt::Debug for Versions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} stored cells", self.iter().count())
    }
}
