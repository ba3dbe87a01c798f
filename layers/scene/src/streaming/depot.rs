//! Cells on their way into the archive and out of it. Encoding and decoding happen outside its lock.

use std::{
    collections::BTreeMap,
    io::{self, ErrorKind},
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError},
};

use turnstile_ecs::{Decoder, Entity, save::SaveError};

use super::{
    Cell, PersistentId, StreamError,
    archive::Archive,
    file::{Cause, CellFile, Original},
    identity::Place,
    transfer::CellCopy,
    versions::{Part, Version},
};

pub(super) struct Depot {
    archive: Mutex<Archive>,
    /// Where the originals have their ids. It is made when one of them first refers to another entity.
    ids_of_originals: OnceLock<BTreeMap<PersistentId, Place>>,
}

/// A cell that is to be written.
pub(super) struct Outgoing {
    pub(super) cell: Cell,
    /// `None` if it has no entities.
    pub(super) copy: Option<CellCopy>,
    pub(super) is_ungenerated: bool,
    /// Whether it is just like a cell that the store does not have.
    pub(super) is_blank: bool,
}

pub(super) struct Written {
    pub(super) version: Version,
    /// `None` if it has no entities.
    pub(super) digest: Option<u64>,
    pub(super) is_ungenerated: bool,
    pub(super) kept: Vec<Entity>,
}

pub(super) struct Incoming {
    pub(super) version: Version,
    pub(super) original: Option<Original>,
    /// The entities of other originals that this one refers to.
    pub(super) referred: Vec<(PersistentId, Place)>,
    pub(super) parts: Vec<CellFile>,
}

struct Encoded {
    body: Vec<u8>,
    digest: u64,
    unseen: Vec<(u32, u32)>,
    kept: Vec<Entity>,
}

impl Depot {
    pub(super) fn new(archive: Archive) -> Arc<Self> {
        let ledger = archive.ledger().clone();
        let depot =
            Arc::new(Self { archive: Mutex::new(archive), ids_of_originals: OnceLock::new() });
        let weak = Arc::downgrade(&depot);
        _ = ledger.reader.set(Box::new(move |id| Some(weak.upgrade()?.archive().records.read(id))));
        depot
    }

    pub(super) fn archive(&self) -> MutexGuard<'_, Archive> {
        self.archive.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn read(
        &self,
        (cell, version): (Cell, Version),
        decoder: &Decoder,
    ) -> Result<Incoming, StreamError> {
        let read_part = |part: &Part| {
            let body = self.archive().records.read(part.record.id());
            let body = body.map_err(|cause| unreadable(cell, cause))?;
            catching(|| CellFile::decode(&body, decoder))
                .map_err(|cause| StreamError::Unloadable(cell, cause))
        };
        let parts = version.parts.iter().map(read_part).collect::<Result<_, _>>()?;
        let original = if version.has_original { self.original(cell, decoder)? } else { None };
        let ids = original.iter().flat_map(|it| &it.file.header.outside).filter_map(|it| it.id);
        let place_of = |id| {
            let places = self.ids_of_originals.get_or_init(|| self.search_originals(decoder));
            Some((id, *places.get(&id)?))
        };
        let referred = ids.filter_map(place_of).collect();
        Ok(Incoming { version, original, referred, parts })
    }

    fn original(&self, cell: Cell, decoder: &Decoder) -> Result<Option<Original>, StreamError> {
        let mut archive = self.archive();
        let (bytes, grid) = (archive.records.original(cell), archive.grid);
        drop(archive);
        let Some(bytes) = bytes.map_err(|cause| unreadable(cell, cause))? else { return Ok(None) };
        let original = catching(|| Original::decode(&bytes, (cell, grid), decoder));
        original.map(Some).map_err(|cause| StreamError::Unloadable(cell, cause))
    }

    /// An original that cannot be read is reported when its own cell is wanted.
    fn search_originals(&self, decoder: &Decoder) -> BTreeMap<PersistentId, Place> {
        let (cells, mut places) = (self.archive().records.list(), BTreeMap::new());
        for cell in cells.map(|it| it.0).unwrap_or_default() {
            let Ok(Some(Original { file, .. })) = self.original(cell, decoder) else { continue };
            for (entity, &id) in file.save.components::<PersistentId>() {
                let position = file.save.entities().partition_point(|&it| it < entity) as u32;
                places.insert(id, Place { cell, part: 0, position });
            }
        }
        places
    }

    /// Writes the records that the store lacks, and commits them together.
    pub(super) fn write(
        &self,
        cells: Vec<Outgoing>,
        decoder: &Decoder,
    ) -> Vec<(Cell, Result<Written, StreamError>)> {
        let encode = |mut cell: Outgoing| {
            let encoded = cell.copy.take().map(|copy| catching(|| Ok(encode(copy)?))).transpose();
            (encoded.map_err(|cause| unwritable(cell.cell, cause)), cell)
        };
        let encoded = Vec::from_iter(cells.into_iter().map(encode));

        let mut archive = self.archive();
        let put = |(encoded, cell): (Result<_, _>, Outgoing)| {
            let written = encoded.and_then(|encoded| {
                put(&mut archive, &cell, encoded, decoder)
                    .map_err(|cause| StreamError::Write(cell.cell, cause))
            });
            (cell.cell, written)
        };
        let mut outcomes = Vec::from_iter(encoded.into_iter().map(put));
        if let Err(error) = archive.commit_records() {
            // Inside the lock, so that nobody finds a record that the store may not have.
            for (cell, outcome) in &mut outcomes {
                if outcome.as_ref().is_ok_and(|it| it.digest.is_some()) {
                    let cause = io::Error::new(error.kind(), error.to_string());
                    *outcome = Err(StreamError::Write(*cell, cause));
                }
            }
        }
        outcomes
    }
}

fn encode(copy: CellCopy) -> Result<Encoded, SaveError> {
    let kept = copy.kept.clone();
    let (file, unseen) = copy.finish();
    Ok(Encoded { body: file.encode()?, digest: file.digest()?, unseen, kept })
}

fn put(
    archive: &mut Archive,
    cell: &Outgoing,
    encoded: Option<Encoded>,
    decoder: &Decoder,
) -> io::Result<Written> {
    let is_ungenerated = cell.is_ungenerated;
    let mut version = Version { has_original: false, is_ungenerated, parts: Vec::new() };
    let Some(Encoded { body, digest, unseen, kept }) = encoded else {
        // A flight through empty space leaves nothing behind.
        if cell.is_blank && archive.records.original(cell.cell)?.is_none() {
            version = Version::default();
        }
        return Ok(Written { version, digest: None, is_ungenerated, kept: Vec::new() });
    };
    // A type's version is not in the digest, so the old record is read as it would be loaded.
    let means_the_same = |old: &[u8]| {
        catching(|| Ok(CellFile::decode(old, decoder)?.digest()?)).is_ok_and(|it| it == digest)
    };
    archive.begin()?;
    version
        .parts
        .push(Part { record: archive.records.put(digest, &body, means_the_same)?, unseen });
    Ok(Written { version, digest: Some(digest), is_ungenerated, kept })
}

fn unwritable(cell: Cell, cause: Cause) -> StreamError {
    match cause.downcast() {
        Ok(refusal) => StreamError::Unsavable(cell, refusal),
        Err(other) => StreamError::Write(cell, io::Error::other(other)),
    }
}

fn unreadable(cell: Cell, cause: io::Error) -> StreamError {
    match cause.kind() {
        ErrorKind::InvalidData => StreamError::Unloadable(cell, cause.into()),
        _ => StreamError::Read(cell, cause),
    }
}

/// For work that runs the serde code of the user's types.
pub(super) fn catching<T>(work: impl FnOnce() -> Result<T, Cause>) -> Result<T, Cause> {
    catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err("a saved type's own code has panicked".into()))
}
