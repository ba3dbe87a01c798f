//! How a storage asks for a visit the next time that its world is held exclusively.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use parking_lot::Mutex;

use super::TypeNumber;

/// What a storage is to be visited for.
#[derive(Clone, Copy)]
pub(crate) enum Maintenance {
    /// The world's storage of this type may be one that the registry has not met.
    Adopt,
    /// Its rows are out of order.
    Tidy,
    /// It has news for observers, or components that lack what they require.
    React,
}

/// Each world has one, so its address also tells worlds apart.
#[derive(Default)]
pub(crate) struct Reminders([List; 3]);

// No user code runs while a list is locked.
impl std::panic::RefUnwindSafe for Reminders {}

/// Lists are only taken with the world held exclusively, which orders the relaxed accesses.
#[derive(Default)]
struct List {
    has_any: AtomicBool,
    types: Mutex<Vec<TypeNumber>>,
}

impl Reminders {
    #[cold]
    pub(crate) fn ask(&self, job: Maintenance, number: TypeNumber) {
        let list = &self.0[job as usize];
        let mut types = list.types.lock();
        if !types.contains(&number) {
            types.push(number);
        }
        list.has_any.store(true, Relaxed);
    }

    #[inline(always)]
    pub(crate) fn has_any(&self, job: Maintenance) -> bool {
        self.0[job as usize].has_any.load(Relaxed)
    }

    /// Asks for the job on behalf of no storage.
    pub(crate) fn ask_for_the_world(&self, job: Maintenance) {
        self.0[job as usize].has_any.store(true, Relaxed);
    }

    /// Takes every reminder. Their order depends on timing.
    pub(crate) fn take_all(&self, job: Maintenance) -> Vec<TypeNumber> {
        let list = &self.0[job as usize];
        list.has_any.store(false, Relaxed);
        std::mem::take(&mut list.types.lock())
    }

    /// The reminders, which stay. Their order depends on timing.
    pub(crate) fn list(&self, job: Maintenance) -> Vec<TypeNumber> {
        self.0[job as usize].types.lock().clone()
    }

    pub(crate) fn count(&self, job: Maintenance) -> usize {
        self.0[job as usize].types.lock().len()
    }

    /// Takes the oldest reminder.
    pub(crate) fn take(&self, job: Maintenance) -> Option<TypeNumber> {
        let list = &self.0[job as usize];
        let mut types = list.types.lock();
        list.has_any.store(types.len() > 1, Relaxed);
        (!types.is_empty()).then(|| types.remove(0))
    }
}
