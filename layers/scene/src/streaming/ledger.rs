//! Which records of the store something still names: the world, a snapshot, a `Save` or a slot.

use std::{
    collections::BTreeMap,
    fmt, io, mem,
    sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, Weak},
};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Names a record, and keeps it in the store. One that was deserialized keeps nothing, until the
/// ledger [finds](Ledger::find) it.
#[derive(Clone)]
pub(super) struct Record(Arc<Claim>);

struct Claim {
    id: u64,
    ledger: Weak<Ledger>,
}

impl Record {
    pub(super) fn id(&self) -> u64 {
        self.0.id
    }

    /// Its body, unless its store has been closed.
    pub(super) fn read(&self) -> Option<io::Result<Vec<u8>>> {
        self.0.ledger.upgrade()?.reader.get()?(self.id())
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        if let Some(ledger) = self.ledger.upgrade() {
            ledger.pages().released.push(self.id);
        }
    }
}

impl PartialEq for Record {
    fn eq(&self, other: &Self) -> bool {
        self.id() == other.id()
    }
}

impl fmt::Debug for Record {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.id())
    }
}

impl Serialize for Record {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.id().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Record {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        u64::deserialize(deserializer).map(|id| Self(Arc::new(Claim { id, ledger: Weak::new() })))
    }
}

type Reader = dyn Fn(u64) -> Option<io::Result<Vec<u8>>> + Send + Sync;

#[derive(Default)]
pub(super) struct Ledger {
    pages: Mutex<Pages>,
    pub(super) reader: OnceLock<Box<Reader>>,
}

#[derive(Default)]
struct Pages {
    claims: BTreeMap<u64, Weak<Claim>>,
    /// Some may have been claimed again since.
    released: Vec<u64>,
}

impl Ledger {
    fn pages(&self) -> MutexGuard<'_, Pages> {
        self.pages.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The record, if something names it.
    pub(super) fn find(&self, id: u64) -> Option<Record> {
        self.pages().claims.get(&id)?.upgrade().map(Record)
    }

    /// For a record that the store has.
    pub(super) fn claim(self: &Arc<Self>, id: u64) -> Record {
        let mut pages = self.pages();
        let known = pages.claims.entry(id).or_default();
        Record(known.upgrade().unwrap_or_else(|| {
            let claim = Arc::new(Claim { id, ledger: Arc::downgrade(self) });
            *known = Arc::downgrade(&claim);
            claim
        }))
    }

    /// The records that have lost their last name.
    pub(super) fn take_garbage(&self) -> Vec<u64> {
        let pages = &mut *self.pages();
        let mut garbage = mem::take(&mut pages.released);
        garbage.retain(|id| {
            let is_unnamed = pages.claims.get(id).is_some_and(|it| it.strong_count() == 0);
            is_unnamed && pages.claims.remove(id).is_some()
        });
        garbage
    }
}
