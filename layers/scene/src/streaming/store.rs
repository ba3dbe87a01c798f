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
    /// What was last written. `None` says that nothing ever was, so when in doubt, fail.
    fn read(&mut self, cell: Cell) -> io::Result<Option<Vec<u8>>>;

    /// Replaces what the cell had, wholly or not at all. After `Ok`, its entities leave memory.
    fn write(&mut self, cell: Cell, bytes: &[u8]) -> io::Result<()>;
}

/// A folder with a file for each cell, such as `3_0_-2.cell`, for one [`Streaming`](crate::Streaming)
/// at a time. A file is replaced in one step, once the new one has reached the disk.
#[derive(Clone, Debug)]
pub struct FolderStore {
    folder: PathBuf,
}

impl FolderStore {
    /// Uses a folder, which is made if need be.
    pub fn open(folder: impl AsRef<Path>) -> io::Result<Self> {
        let folder = folder.as_ref();
        let made = fs::create_dir_all(folder).and_then(|()| std::path::absolute(folder));
        Ok(Self { folder: made.map_err(naming(folder))? })
    }

    /// Where a cell's file is, or would be.
    pub fn path_of(&self, Cell([x, y, z]): Cell) -> PathBuf {
        self.folder.join(format!("{x}_{y}_{z}.cell"))
    }

    fn replace(&self, path: &Path, draft: &Path, bytes: &[u8]) -> io::Result<()> {
        let mut file = File::create(draft)?;
        file.write_all(bytes)?;
        file.sync_all()?;
        drop(file);
        fs::rename(draft, path)?;
        // The new name must reach the disk too. Elsewhere a folder cannot be opened.
        if cfg!(unix) { File::open(&self.folder)?.sync_all() } else { Ok(()) }
    }
}

impl CellStore for FolderStore {
    fn read(&mut self, cell: Cell) -> io::Result<Option<Vec<u8>>> {
        let path = self.path_of(cell);
        match fs::read(&path) {
            // Without its folder, as on a drive that was unplugged, the cell may well exist.
            Err(error) if error.kind() == io::ErrorKind::NotFound && self.folder.is_dir() => {
                Ok(None)
            }
            outcome => outcome.map(Some).map_err(naming(&path)),
        }
    }

    fn write(&mut self, cell: Cell, bytes: &[u8]) -> io::Result<()> {
        // One name for all drafts, so that kills leave one behind at most.
        let (path, draft) = (self.path_of(cell), self.folder.join("draft"));
        let outcome = self.replace(&path, &draft, bytes);
        outcome.inspect_err(|_| _ = fs::remove_file(&draft)).map_err(naming(&path))
    }
}

fn naming(path: &Path) -> impl FnOnce(io::Error) -> io::Error {
    move |error| io::Error::new(error.kind(), format!("{}: {error}", path.display()))
}

/// A store in memory, for tests and for worlds that are not kept. Its clones share their cells.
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
}
