//! The store on disk: one redb database in a folder.

use std::{
    collections::BTreeMap,
    fmt,
    fs::{self, File},
    io::{self, ErrorKind},
    mem,
    panic::{AssertUnwindSafe, catch_unwind},
    path::{Path, PathBuf},
};

use redb::{
    Builder, CompactionMode, Database, DatabaseError, ReadableDatabase, ReadableTable,
    ReadableTableMetadata, TableDefinition,
};

use super::{Cell, CellStore};

const FILE_NAME: &str = "cells.redb";
const DRAFT_NAME: &str = "cells.redb.new";
const RECORDS: TableDefinition<[i32; 3], &[u8]> = TableDefinition::new("records");
/// A cell is read once and then lives in the world, so the cache need hold only the tree's branches.
const CACHE_BYTES: usize = 128 << 10;

/// A folder with one database file, `cells.redb`. It is locked while it is open.
///
/// A cell that has not changed is not written again. The space of a cell that no slot, snapshot or running game
/// names is given back. It is used again at once, and the file shrinks when it is closed.
///
/// A new database takes in the `.cell` files that an earlier release left in the folder. They are not read
/// again, and can be deleted.
pub struct FolderStore {
    path: PathBuf,
    /// `None` after an error, since redb has to be opened anew then.
    database: Option<Database>,
    /// What the next commit does. `None` removes the key.
    pending: BTreeMap<Cell, Option<Vec<u8>>>,
    removed_bytes: u64,
}

impl FolderStore {
    /// Uses a folder, which is made if need be.
    ///
    /// # Errors
    /// [`ErrorKind::ResourceBusy`] if it is open already, in this process or another, and
    /// [`ErrorKind::InvalidData`] if the database is damaged.
    pub fn open(folder: impl AsRef<Path>) -> io::Result<Self> {
        let folder = folder.as_ref();
        let made = fs::create_dir_all(folder).and_then(|()| std::path::absolute(folder));
        let folder = made.map_err(naming(folder))?;
        let path = folder.join(FILE_NAME);
        let database = guarded(&path, || {
            if !path.try_exists()? {
                create(&folder)?;
            }
            Ok(builder().open(&path)?)
        })?;
        Ok(Self { path, database: Some(database), pending: BTreeMap::new(), removed_bytes: 0 })
    }

    fn with_database<T>(
        &mut self,
        work: impl FnOnce(&mut Database) -> Result<T, redb::Error>,
    ) -> io::Result<T> {
        guarded(&self.path, || {
            // Without its file, as on a drive that was unplugged, the store is not an empty one.
            let mut database =
                self.database.take().map_or_else(|| builder().open(&self.path), Ok)?;
            let outcome = work(&mut database)?;
            self.database = Some(database);
            Ok(outcome)
        })
        .inspect_err(|_| {
            self.database = guarded(&self.path, || Ok(builder().open(&self.path)?)).ok()
        })
    }
}

impl CellStore for FolderStore {
    fn read(&mut self, key: Cell) -> io::Result<Option<Vec<u8>>> {
        if let Some(pending) = self.pending.get(&key) {
            return Ok(pending.clone());
        }
        self.with_database(|database| {
            let table = database.begin_read()?.open_table(RECORDS)?;
            Ok(table.get(key.0)?.map(|it| it.value().to_vec()))
        })
    }

    fn write(&mut self, key: Cell, bytes: &[u8]) -> io::Result<()> {
        self.pending.insert(key, Some(bytes.to_vec()));
        Ok(())
    }

    fn commit(&mut self) -> io::Result<()> {
        let pending = mem::take(&mut self.pending);
        self.removed_bytes += self.with_database(|database| {
            let (mut transaction, mut removed_bytes) = (database.begin_write()?, 0);
            // Otherwise redb would take damage to the last commit for a kill, and silently undo it.
            transaction.set_two_phase_commit(true);
            let mut table = transaction.open_table(RECORDS)?;
            for (Cell(key), bytes) in pending {
                match bytes {
                    Some(bytes) => _ = table.insert(key, &*bytes)?,
                    None => removed_bytes += table.remove(key)?.map_or(0, |it| it.value().len()),
                }
            }
            drop(table);
            transaction.commit()?;
            Ok(removed_bytes as u64)
        })?;
        Ok(())
    }

    fn remove(&mut self, key: Cell) -> io::Result<()> {
        self.pending.insert(key, None);
        Ok(())
    }

    fn keys(&mut self) -> io::Result<Vec<Cell>> {
        let mut keys = self.with_database(|database| {
            let table = database.begin_read()?.open_table(RECORDS)?;
            let keys = table.iter()?.map(|row| Ok(Cell(row?.0.value())));
            let keys = keys.collect::<Result<Vec<_>, redb::Error>>()?;
            // Or a damaged page could make the store look new.
            match keys.len() as u64 == table.len()? && keys.is_sorted() {
                true => Ok(keys),
                false => Err(redb::Error::Corrupted("its list of records is wrong".into())),
            }
        })?;
        keys.retain(|key| !self.pending.contains_key(key));
        keys.extend(self.pending.iter().filter(|it| it.1.is_some()).map(|it| it.0));
        Ok(keys)
    }
}

impl Drop for FolderStore {
    fn drop(&mut self) {
        let Some(mut database) = self.database.take() else { return };
        // Compacting reads the whole file, so it waits until there is a share to gain.
        let is_due = fs::metadata(&self.path).is_ok_and(|it| self.removed_bytes > it.len() / 16);
        // Whatever fails here, every commit stands.
        _ = guarded(&self.path, move || Ok(is_due && database.compact(CompactionMode::Balanced)?));
    }
}

impl fmt::Debug for FolderStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FolderStore").field("path", &self.path).finish_non_exhaustive()
    }
}

fn builder() -> Builder {
    let mut builder = Builder::new();
    builder.set_cache_size(CACHE_BYTES);
    builder
}

/// The database gets its name only once it is whole, so a kill leaves none or all of it.
fn create(folder: &Path) -> Result<(), redb::Error> {
    let (draft, path) = (folder.join(DRAFT_NAME), folder.join(FILE_NAME));
    let database = match builder().create(&draft) {
        Err(error) if draft.is_file() && !matches!(error, DatabaseError::DatabaseAlreadyOpen) => {
            fs::remove_file(&draft)?;
            builder().create(&draft)
        }
        outcome => outcome,
    }?;
    // Another process may have been quicker.
    if path.try_exists()? {
        drop(database);
        return Ok(fs::remove_file(draft)?);
    }
    take_in_cell_files(&database, folder)?;
    database.close()?;
    fs::rename(draft, path)?;
    // Only Unix can open a folder, to wait until the name has reached the disk.
    Ok(if cfg!(unix) { File::open(folder)?.sync_all() } else { Ok(()) }?)
}

/// The files in `flushed` are of a commit that was cut short, and are the newer.
fn take_in_cell_files(database: &Database, folder: &Path) -> Result<(), redb::Error> {
    let transaction = database.begin_write()?;
    let mut table = transaction.open_table(RECORDS)?;
    for folder in [folder.to_owned(), folder.join("flushed")].into_iter().filter(|it| it.is_dir()) {
        for file in fs::read_dir(folder)? {
            let path = file?.path();
            if let Some(key) = cell_of(&path) {
                table.insert(key, &*fs::read(&path).map_err(naming(&path))?)?;
            }
        }
    }
    drop(table);
    Ok(transaction.commit()?)
}

/// Of a file such as `3_0_-2.cell`.
fn cell_of(path: &Path) -> Option<[i32; 3]> {
    let places = path.file_name()?.to_str()?.strip_suffix(".cell")?.split('_');
    places.map(|it| it.parse().ok()).collect::<Option<Vec<_>>>()?.try_into().ok()
}

/// redb trusts the pages that it reads, and can panic on a damaged one.
fn guarded<T>(path: &Path, work: impl FnOnce() -> Result<T, redb::Error>) -> io::Result<T> {
    let damaged = |cause: &dyn fmt::Display| {
        let text = format!("the database is damaged ({cause}). Put a backup in its place");
        io::Error::new(ErrorKind::InvalidData, text)
    };
    let error = match catch_unwind(AssertUnwindSafe(work)) {
        Ok(Ok(value)) => return Ok(value),
        Ok(Err(redb::Error::DatabaseAlreadyOpen)) => io::Error::new(
            ErrorKind::ResourceBusy,
            "the store is locked, since it is already in use by this process or another. Close it \
             there, or use another folder",
        ),
        Ok(Err(redb::Error::Io(error))) => match error.kind() {
            ErrorKind::InvalidData | ErrorKind::UnexpectedEof => damaged(&error),
            _ => error,
        },
        Ok(Err(redb::Error::Corrupted(cause))) => damaged(&cause),
        Ok(Err(lost @ redb::Error::TableDoesNotExist(_))) => damaged(&lost),
        Ok(Err(other)) => io::Error::other(other.to_string()),
        Err(_) => damaged(&"a page cannot be read"),
    };
    Err(naming(path)(error))
}

fn naming(path: &Path) -> impl FnOnce(io::Error) -> io::Error {
    move |error| io::Error::new(error.kind(), format!("{}: {error}", path.display()))
}
