//! Where Outer cells and saved games are kept.

mod folder;

use std::{
    collections::BTreeMap,
    io,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

pub use self::folder::FolderStore;
use super::Cell;

/// Keeps bytes under keys, for one [`Streaming`](crate::Streaming) at a time.
///
/// A key is three numbers, in the form of a [`Cell`]. Streaming chooses keys that no real cell has, and adds
/// its own checksums. It reads a real cell's key only for what an earlier release wrote there.
///
/// The store needs no transactions. A saved game becomes current by one small write, after all that it names
/// has been committed.
pub trait CellStore: Send + 'static {
    /// What was last written, committed or not. `None` says that nothing is there, so when in doubt, fail.
    fn read(&mut self, key: Cell) -> io::Result<Option<Vec<u8>>>;

    /// Replaces what the key had, wholly or not at all.
    fn write(&mut self, key: Cell, bytes: &[u8]) -> io::Result<()>;

    /// Makes the writes and removals so far outlast the process. Entities leave memory only after `Ok`.
    /// After an error, any of those since the last commit may be lost.
    fn commit(&mut self) -> io::Result<()>;

    /// Gives back the space of a key that nothing names any more. The default writes no bytes to it.
    fn remove(&mut self, key: Cell) -> io::Result<()> {
        self.write(key, &[])
    }

    /// Every key, in any order. It is how the records that a killed process left are found and removed,
    /// so a store that two can open at once should keep the default, which lists none.
    fn keys(&mut self) -> io::Result<Vec<Cell>> {
        Ok(Vec::new())
    }
}

/// A store in memory, for tests and for worlds that are not kept. Its clones share each write at once.
#[derive(Clone, Debug, Default)]
pub struct MemoryStore(Arc<Mutex<BTreeMap<Cell, Vec<u8>>>>);

impl MemoryStore {
    fn records(&self) -> MutexGuard<'_, BTreeMap<Cell, Vec<u8>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl CellStore for MemoryStore {
    fn read(&mut self, key: Cell) -> io::Result<Option<Vec<u8>>> {
        Ok(self.records().get(&key).cloned())
    }

    fn write(&mut self, key: Cell, bytes: &[u8]) -> io::Result<()> {
        self.records().insert(key, bytes.to_vec());
        Ok(())
    }

    fn commit(&mut self) -> io::Result<()> {
        Ok(())
    }

    fn remove(&mut self, key: Cell) -> io::Result<()> {
        self.records().remove(&key);
        Ok(())
    }
}
