//! The saved games of a store. The serde types here are part of the format.
//!
//! ```text
//! catalog --> for each game: its body, and its list of cells --> their records
//! ```
//!
//! A game's records are committed before the catalog names them, and what it replaces is removed only
//! after that. So a kill at any moment leaves each game old or new.

mod index;
mod records;

use std::{
    collections::BTreeMap,
    hash::{BuildHasher, RandomState},
    io::{self, ErrorKind},
    sync::Arc,
    time::{Duration, SystemTime},
};

use serde::{Deserialize, Serialize};

use self::records::{CATALOG_IDS, damaged};
pub(super) use self::records::{Records, pack, unpack};
use super::{
    CellStore, Grid, StreamError,
    file::Original,
    ledger::{Ledger, Record},
    versions::Versions,
};

/// A saved game, as [`Streaming::slots`](crate::Streaming::slots) lists it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SaveSlot {
    /// The name under which it was saved.
    pub name: String,
    /// When it was written.
    pub saved_at: SystemTime,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum Name {
    /// The cells that a new world starts with: those of the latest flush or exit.
    Latest,
    /// Those of the latest flush, which a plain `Save` of that moment relies on.
    Flushed,
    /// The whole game, at the latest exit that had its world.
    Exit,
    Slot(String),
}

#[derive(Serialize, Deserialize)]
struct Catalog {
    /// A number that its writer drew when it opened the store.
    writer: u64,
    cell_size: [f32; 3],
    /// The latest whole list of cells.
    base: Option<u64>,
    games: Vec<Listing>,
    exit_fault: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct Listing {
    name: Name,
    body: u64,
    index: u64,
    since_epoch: Duration,
}

/// It keeps its records in the store.
#[derive(Clone)]
pub(super) struct Game {
    pub(super) body: Record,
    /// Or why its list cannot be read.
    pub(super) versions: Result<Versions, String>,
    list: index::Written,
    since_epoch: Duration,
}

pub(super) struct Archive {
    pub(super) records: Records,
    pub(super) grid: Grid,
    games: BTreeMap<Name, Game>,
    /// Why the latest exit could not save the whole game.
    pub(super) exit_fault: Option<String>,
    base: Option<u64>,
    /// That of the catalog that was found, and this one's own.
    writers: [u64; 2],
    has_catalog: bool,
    /// Of the commits that have failed since the last good one. The store may have taken them all the same.
    in_doubt: Vec<Game>,
}

impl Archive {
    pub(super) fn open(store: Box<dyn CellStore>, grid: Grid) -> Result<Self, StreamError> {
        let (mut records, own) = (Records::new(store), RandomState::new().hash_one(()));
        let catalog = read_catalog(&mut records).map_err(StreamError::Open)?;
        let (originals, mut ids) = records.list().map_err(StreamError::Open)?;
        let of_original = |cell| Original::cell_size(&records.original(cell).ok()??);
        let stored = catalog.as_ref().map(|it| it.cell_size);
        let stored = stored.or_else(|| originals.into_iter().find_map(of_original));
        if let Some(stored) = stored.filter(|&it| it != grid.cell_size) {
            return Err(StreamError::OtherGrid { stored, given: grid.cell_size });
        }
        let mut archive = Self {
            records,
            grid,
            games: BTreeMap::new(),
            exit_fault: None,
            base: None,
            writers: [own; 2],
            has_catalog: catalog.is_some(),
            in_doubt: Vec::new(),
        };
        let Some(catalog) = catalog else {
            let lost = || StreamError::Open(damaged(CATALOG_IDS[0], "is missing"));
            return if ids.is_empty() { Ok(archive) } else { Err(lost()) };
        };
        for listing in catalog.games {
            match archive.read_game(&listing) {
                Ok(game) => _ = archive.games.insert(listing.name, game),
                Err(error) => {
                    // Or dropping the archive would remove the records of the games that were read.
                    archive.records.ledger = Arc::default();
                    return Err(StreamError::Open(error));
                }
            }
        }
        (archive.writers[0], archive.base) = (catalog.writer, catalog.base);
        archive.exit_fault = catalog.exit_fault;
        // What a killed process has left. A damaged list may name any of it.
        if archive.games.values().all(|game| game.versions.is_ok()) {
            ids.retain(|id| !CATALOG_IDS.contains(id));
            ids.into_iter().for_each(|id| drop(archive.records.ledger.claim(id)));
        }
        Ok(archive)
    }

    fn read_game(&mut self, listing: &Listing) -> io::Result<Game> {
        let (versions, list) = match index::read(&mut self.records, listing.index) {
            Ok((versions, list)) => (Ok(versions), list),
            Err(error) if error.kind() == ErrorKind::InvalidData => {
                let index = self.records.ledger.claim(listing.index);
                (Err(error.to_string()), index::Written { base: index.clone(), index })
            }
            Err(error) => return Err(error),
        };
        let body = self.records.ledger.claim(listing.body);
        Ok(Game { body, versions, list, since_epoch: listing.since_epoch })
    }

    pub(super) fn ledger(&self) -> &Arc<Ledger> {
        &self.records.ledger
    }

    pub(super) fn game(&self, name: &Name) -> Option<&Game> {
        self.games.get(name)
    }

    pub(super) fn slots(&self) -> Vec<SaveSlot> {
        let slot = |(name, game): (&Name, &Game)| match name {
            Name::Slot(name) => {
                let saved_at = SystemTime::UNIX_EPOCH.checked_add(game.since_epoch);
                let saved_at = saved_at.unwrap_or(SystemTime::UNIX_EPOCH);
                Some(SaveSlot { name: name.clone(), saved_at })
            }
            _ => None,
        };
        self.games.iter().filter_map(slot).collect()
    }

    /// To be called before any record is put. Records without a catalog would look like a damaged store.
    pub(super) fn begin(&mut self) -> io::Result<()> {
        if self.has_catalog { Ok(()) } else { self.publish([]) }
    }

    /// Makes the records that have been put safe.
    pub(super) fn commit_records(&mut self) -> io::Result<()> {
        if self.records.has_uncommitted() {
            self.check_sole_writer()?;
            self.records.remove_garbage();
        }
        self.records.commit()
    }

    /// It has no name until it is [published](Self::publish).
    pub(super) fn write_game(&mut self, body: &[u8], versions: Versions) -> io::Result<Game> {
        self.begin()?;
        let base = self.base.and_then(|id| self.ledger().find(id));
        let list = index::write(&mut self.records, &versions, base)?;
        self.base = Some(list.base.id());
        let since_epoch = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        Ok(Game { body: self.records.put_bytes(body)?, versions: Ok(versions), list, since_epoch })
    }

    /// Gives games their names, or with `None` deletes them, all in one step.
    pub(super) fn publish(
        &mut self,
        changes: impl IntoIterator<Item = (Name, Option<Game>)>,
    ) -> io::Result<()> {
        self.check_sole_writer()?;
        self.commit_records()?;
        let mut games = self.games.clone();
        for (name, game) in changes {
            self.in_doubt.extend(game.clone());
            _ = match game {
                Some(game) => games.insert(name, game),
                None => games.remove(&name),
            };
        }
        let listing = |(name, game): (&Name, &Game)| Listing {
            name: name.clone(),
            body: game.body.id(),
            index: game.list.index.id(),
            since_epoch: game.since_epoch,
        };
        let catalog = pack(&Catalog {
            writer: self.writers[1],
            cell_size: self.grid.cell_size,
            base: self.base,
            games: games.iter().map(listing).collect(),
            exit_fault: self.exit_fault.clone(),
        });
        CATALOG_IDS.into_iter().try_for_each(|id| self.records.write(id, &catalog))?;
        self.records.commit()?;
        (self.games, self.in_doubt, self.has_catalog) = (games, Vec::new(), true);
        self.give_space_back();
        Ok(())
    }

    /// What stays after an error here is found by the next to open the store.
    fn give_space_back(&mut self) {
        self.records.remove_garbage();
        _ = self.records.commit();
    }

    /// For a store without a lock: of two that have it open, the first to save a game keeps it.
    fn check_sole_writer(&mut self) -> io::Result<()> {
        match read_catalog(&mut self.records) {
            Ok(Some(catalog)) if !self.writers.contains(&catalog.writer) => Err(io::Error::new(
                ErrorKind::ResourceBusy,
                "the store is in use by another `Streaming`, which has saved to it. Drop one \
                 before making the next",
            )),
            // The next catalog replaces a damaged one.
            Err(error) if error.kind() != ErrorKind::InvalidData => Err(error),
            _ => Ok(()),
        }
    }
}

impl Drop for Archive {
    fn drop(&mut self) {
        if self.check_sole_writer().is_ok() {
            self.give_space_back();
        }
    }
}

/// The first copy is never the older.
fn read_catalog(records: &mut Records) -> io::Result<Option<Catalog>> {
    let mut read = |id| records.read_if_there(id)?.map(|it| Ok(unpack(&it)?.0)).transpose();
    let first: io::Result<Option<Catalog>> = read(CATALOG_IDS[0]);
    match first {
        Ok(None) => read(CATALOG_IDS[1]),
        Err(error) if error.kind() == ErrorKind::InvalidData => {
            read(CATALOG_IDS[1])?.ok_or(error).map(Some)
        }
        first => first,
    }
}
