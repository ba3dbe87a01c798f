//! Records that never change, each with a checksum, on top of a store.
//!
//! ```text
//! "TSCELL" | format: u16 | CRC-32 of the id and the body: u32 | body
//! ```
//!
//! An id is a hash of the content, so what the store has already is not written again.

use std::{
    io::{self, ErrorKind},
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Arc,
};

use serde::{Serialize, de::DeserializeOwned};

use crate::streaming::{
    Cell, CellStore,
    ledger::{Ledger, Record},
};

const MAGIC_AND_FORMAT: &[u8; 8] = b"TSCELL\x02\x00";
/// The first number of every record's key. An `f32` that far out saturates, or is a multiple of 128.
const KEY_SPACE: i32 = i32::MIN + 1;
/// The two copies of the catalog, which are the only records that are ever replaced.
pub(super) const CATALOG_IDS: [u64; 2] = [0, 1];

pub(in crate::streaming) struct Records {
    store: Box<dyn CellStore>,
    pub(super) ledger: Arc<Ledger>,
    has_uncommitted: bool,
}

impl Records {
    pub(super) fn new(store: Box<dyn CellStore>) -> Self {
        Self { store, ledger: Arc::default(), has_uncommitted: false }
    }

    /// The body of a record. Damage has the kind `InvalidData`.
    pub(in crate::streaming) fn read(&mut self, id: u64) -> io::Result<Vec<u8>> {
        self.read_if_there(id)?.ok_or_else(|| damaged(id, "is missing"))
    }

    pub(super) fn read_if_there(&mut self, id: u64) -> io::Result<Option<Vec<u8>>> {
        let Some(mut bytes) = self.ask(|store| store.read(key_of(id)))? else { return Ok(None) };
        let rest = bytes.strip_prefix(MAGIC_AND_FORMAT);
        let rest = rest.ok_or_else(|| damaged(id, "begins wrongly, or is of a later release"))?;
        let (sum, body) = rest.split_first_chunk().ok_or_else(|| damaged(id, "is cut short"))?;
        if *sum != checksum(id, body) {
            return Err(damaged(id, "has a wrong checksum"));
        }
        bytes.drain(..bytes.len() - body.len());
        Ok(Some(bytes))
    }

    /// What an earlier release wrote under the cell's own key.
    pub(in crate::streaming) fn original(&mut self, cell: Cell) -> io::Result<Option<Vec<u8>>> {
        if id_of(cell).is_some() { Ok(None) } else { self.ask(|store| store.read(cell)) }
    }

    /// The cells that have an original, and the ids of the records.
    pub(in crate::streaming) fn list(&mut self) -> io::Result<(Vec<Cell>, Vec<u64>)> {
        let mut keys = self.ask(|store| store.keys())?;
        let ids = keys.iter().filter_map(|&key| id_of(key)).collect();
        keys.retain(|&key| id_of(key).is_none());
        Ok((keys, ids))
    }

    /// A record with this body, or with one that `means_the_same`. It is safe only after a commit.
    pub(in crate::streaming) fn put(
        &mut self,
        hash: u64,
        body: &[u8],
        means_the_same: impl Fn(&[u8]) -> bool,
    ) -> io::Result<Record> {
        let ids = (0..).map(|nth| hash.wrapping_add(nth)).filter(|id| !CATALOG_IDS.contains(id));
        for id in ids {
            if let Some(known) = self.ledger.find(id) {
                match self.read(id) {
                    Ok(old) if old == body || means_the_same(&old) => return Ok(known),
                    Ok(_) => continue,
                    // Writing it again mends it for all that name it.
                    Err(error) if error.kind() == ErrorKind::InvalidData => {}
                    Err(error) => return Err(error),
                }
            }
            self.write(id, body)?;
            return Ok(self.ledger.claim(id));
        }
        unreachable!("the ledger does not have every id")
    }

    pub(in crate::streaming) fn put_bytes(&mut self, body: &[u8]) -> io::Result<Record> {
        self.put(u64::from(crc32fast::hash(body)) << 32 ^ body.len() as u64, body, |_| false)
    }

    pub(super) fn write(&mut self, id: u64, body: &[u8]) -> io::Result<()> {
        self.has_uncommitted = true;
        let bytes = [MAGIC_AND_FORMAT, &checksum(id, body)[..], body].concat();
        self.ask(|store| store.write(key_of(id), &bytes))
    }

    pub(super) fn remove_garbage(&mut self) {
        for id in self.ledger.take_garbage() {
            self.has_uncommitted = true;
            if self.ask(|store| store.remove(key_of(id))).is_err() {
                // It is garbage again, for the next time.
                self.ledger.claim(id);
            }
        }
    }

    pub(super) fn has_uncommitted(&self) -> bool {
        self.has_uncommitted
    }

    pub(super) fn commit(&mut self) -> io::Result<()> {
        if self.has_uncommitted {
            self.ask(|store| store.commit())?;
            self.has_uncommitted = false;
        }
        Ok(())
    }

    fn ask<T>(&mut self, call: impl FnOnce(&mut dyn CellStore) -> io::Result<T>) -> io::Result<T> {
        catch_unwind(AssertUnwindSafe(|| call(&mut *self.store)))
            .unwrap_or_else(|_| Err(io::Error::other("the store has panicked")))
    }
}

pub(in crate::streaming) fn pack(value: &impl Serialize) -> Vec<u8> {
    postcard::to_allocvec(value).expect("postcard takes all of the store's own types")
}

/// The value at the start of a body, and what follows it.
pub(in crate::streaming) fn unpack<T: DeserializeOwned>(body: &[u8]) -> io::Result<(T, &[u8])> {
    postcard::take_from_bytes(body).map_err(|error| {
        io::Error::new(ErrorKind::InvalidData, format!("a record's header is damaged: {error}"))
    })
}

fn key_of(id: u64) -> Cell {
    Cell([KEY_SPACE, (id >> 32) as i32, id as i32])
}

fn id_of(Cell([space, high, low]): Cell) -> Option<u64> {
    (space == KEY_SPACE).then(|| u64::from(high as u32) << 32 | u64::from(low as u32))
}

fn checksum(id: u64, body: &[u8]) -> [u8; 4] {
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(&id.to_le_bytes());
    hasher.update(body);
    hasher.finalize().to_le_bytes()
}

pub(super) fn damaged(id: u64, how: &str) -> io::Error {
    io::Error::new(ErrorKind::InvalidData, format!("the store is damaged: record {id:016x} {how}"))
}
