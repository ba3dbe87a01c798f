//! Where Outer cells are kept.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
    sync::{Arc, Mutex, PoisonError},
};

use super::Cell;

/// Keeps bytes for each cell. It is called from one thread, which is not the frame's.
pub trait CellStore: Send + 'static {
    /// What was last written, committed or not. `None` says that nothing ever was, so when in doubt, fail.
    fn read(&mut self, cell: Cell) -> io::Result<Option<Vec<u8>>>;

    /// Replaces what the cell had, wholly or not at all. After `Ok`, its entities leave memory.
    fn write(&mut self, cell: Cell, bytes: &[u8]) -> io::Result<()>;

    /// Makes the writes so far outlast the process, all or none. A [flush](crate::Streaming::flush) ends
    /// with it, when the store has each entity exactly once.
    ///
    /// A store may keep each write at once and do nothing here. After a kill, an entity that had moved
    /// between two cells may then be in both or in neither.
    fn commit(&mut self) -> io::Result<()>;
}

/// The cells that have been written since the last commit. Renaming it to [`COMMITTED`] is the commit.
const UNCOMMITTED: &str = "unflushed";
/// The cells of a commit that have yet to move up into the store's folder.
const COMMITTED: &str = "flushed";

/// A folder with a file for each cell, such as `3_0_-2.cell`, for one [`Streaming`](crate::Streaming)
/// at a time.
///
/// **Only a [flush](crate::Streaming::flush) makes anything last.** Cells that leave between flushes wait in
/// a subfolder, which the next process ignores. So however a process ends, the next finds every cell as
/// of one flush. Dropping it with such cells logs a warning.
#[derive(Debug)]
pub struct FolderStore {
    folder: PathBuf,
    /// Otherwise, whatever is in [`UNCOMMITTED`] was left by an earlier store.
    has_uncommitted: bool,
}

impl FolderStore {
    /// Uses a folder, which is made if need be.
    pub fn open(folder: impl AsRef<Path>) -> io::Result<Self> {
        let folder = folder.as_ref();
        let made = fs::create_dir_all(folder).and_then(|()| std::path::absolute(folder));
        Ok(Self { folder: made.map_err(naming(folder))?, has_uncommitted: false })
    }

    fn replace(&mut self, path: &Path, draft: &Path, bytes: &[u8]) -> io::Result<()> {
        if !self.has_uncommitted {
            let uncommitted = self.folder.join(UNCOMMITTED);
            if_found(fs::remove_dir_all(&uncommitted))?;
            fs::create_dir(uncommitted)?;
            self.has_uncommitted = true;
        }
        let mut file = File::create(draft)?;
        file.write_all(bytes)?;
        // Some file systems tell only now that they are full.
        file.sync_all()?;
        drop(file);
        fs::rename(draft, path)
    }

    fn commit_in_steps(&mut self) -> io::Result<()> {
        self.finish_commit()?;
        if self.has_uncommitted {
            let uncommitted = self.folder.join(UNCOMMITTED);
            sync_names(&uncommitted)?;
            fs::rename(uncommitted, self.folder.join(COMMITTED))?;
            self.has_uncommitted = false;
        }
        self.finish_commit()
    }

    /// It changes what no read gives, so it can be cut short anywhere.
    fn finish_commit(&self) -> io::Result<()> {
        let committed = self.folder.join(COMMITTED);
        let Some(files) = if_found(fs::read_dir(&committed))? else { return Ok(()) };
        let names = files.map(|file| Ok(file?.file_name())).collect::<io::Result<Vec<_>>>()?;
        sync_names(&self.folder)?;
        for name in names {
            fs::rename(committed.join(&name), self.folder.join(&name))?;
        }
        sync_names(&self.folder)?;
        fs::remove_dir(committed)
    }
}

impl CellStore for FolderStore {
    fn read(&mut self, cell: Cell) -> io::Result<Option<Vec<u8>>> {
        let own = self.has_uncommitted.then(|| self.folder.join(UNCOMMITTED));
        // Without its folder, as on a drive that was unplugged, the cell may well exist.
        let expected = own.clone().unwrap_or_else(|| self.folder.clone());
        fs::metadata(&expected).map_err(naming(&expected))?;
        for folder in own.into_iter().chain([self.folder.join(COMMITTED), self.folder.clone()]) {
            let path = folder.join(file_name(cell));
            if let Some(bytes) = if_found(fs::read(&path)).map_err(naming(&path))? {
                return Ok(Some(bytes));
            }
        }
        Ok(None)
    }

    fn write(&mut self, cell: Cell, bytes: &[u8]) -> io::Result<()> {
        let path = self.folder.join(UNCOMMITTED).join(file_name(cell));
        // One name for all drafts, so that kills leave one behind at most.
        let draft = self.folder.join("draft");
        let outcome = self.replace(&path, &draft, bytes);
        outcome.inspect_err(|_| _ = fs::remove_file(&draft)).map_err(naming(&path))
    }

    fn commit(&mut self) -> io::Result<()> {
        self.commit_in_steps().map_err(naming(&self.folder))
    }
}

impl Drop for FolderStore {
    fn drop(&mut self) {
        if self.has_uncommitted {
            log::warn!(
                "{}: cells were written since the last flush, and the next run will not see them. Call \
                 `Streaming::flush` before shutting down",
                self.folder.display()
            );
        }
    }
}

fn file_name(Cell([x, y, z]): Cell) -> String {
    format!("{x}_{y}_{z}.cell")
}

/// Waits until the names in a folder have reached the disk. Only Unix can open a folder for that.
fn sync_names(folder: &Path) -> io::Result<()> {
    if cfg!(unix) { File::open(folder)?.sync_all() } else { Ok(()) }
}

fn if_found<T>(outcome: io::Result<T>) -> io::Result<Option<T>> {
    match outcome {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        outcome => outcome.map(Some),
    }
}

fn naming(path: &Path) -> impl FnOnce(io::Error) -> io::Error {
    move |error| io::Error::new(error.kind(), format!("{}: {error}", path.display()))
}

/// A store in memory, for tests and for worlds that are not kept. Its clones share each write at once.
#[derive(Clone, Debug, Default)]
pub struct MemoryStore(Arc<Mutex<BTreeMap<Cell, Vec<u8>>>>);

impl CellStore for MemoryStore {
    fn read(&mut self, cell: Cell) -> io::Result<Option<Vec<u8>>> {
        Ok(self.0.lock().unwrap_or_else(PoisonError::into_inner).get(&cell).cloned())
    }

    fn write(&mut self, cell: Cell, bytes: &[u8]) -> io::Result<()> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).insert(cell, bytes.to_vec());
        Ok(())
    }

    fn commit(&mut self) -> io::Result<()> {
        Ok(())
    }
}
